"""The other libraries, each given the table in the form that it needs, and their stored results."""

import hashlib
import json
import os
import resource
import signal
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

from .methods import Fit, NoResult, imputed

CACHE = Path(__file__).parents[1] / ".cache"
MOST_CORRELATED = 100  # columns; past it, GaussianMixture tries no full matrix
MCLUST_SECONDS = 10  # of processor time, for one table
MCLUST_COUNTS = 1, 9  # its default range of K


class Peers:
    """Each method takes `(X, k)`. With `run` false, a result that is not stored is not made."""

    def __init__(self, run: bool = True, mclust_seconds: int = MCLUST_SECONDS) -> None:
        self.run = run
        self.mclust_seconds = mclust_seconds

    def kmeans(self, X: Any, k: int) -> Fit:
        return self._stored(_kmeans, version("scikit-learn"), one_hot(X), k=k, n_init=10)

    def gaussian_mixture(self, X: Any, k: int) -> Fit:
        X = one_hot(X)
        shapes = ["spherical", "diag"]
        if X.shape[1] <= min(MOST_CORRELATED, len(X)):
            shapes += ["tied", "full"]
        return self._stored(_gaussian, version("scikit-learn"), X, k=k, shapes=shapes, n_init=3)

    def stepmix(self, X: Any, k: int) -> Fit:
        table, settings = for_stepmix(X, k)
        return self._stored(fit_stepmix, version("stepmix"), table, **settings)

    def mclust(self, X: np.ndarray, k: int | None) -> Fit:
        """With `k` of None, it chooses K as well as the model."""
        settings = {"counts": (k, k) if k else MCLUST_COUNTS, "seconds": self.mclust_seconds}
        X = imputed(X)
        return self._stored(_mclust, _mclust_release(), X[:, np.ptp(X, axis=0) > 0], **settings)

    def kmodes(self, X: pd.DataFrame, k: int, init: str) -> Fit:
        return self._stored(_kmodes, version("kmodes"), _codes(X), k=k, init=init, n_init=10)

    def kprototypes(self, X: pd.DataFrame, k: int) -> Fit:
        codes = _codes(X)
        table = np.hstack([codes, _standardised(imputed(_numbers(X)))])
        return self._stored(_kprototypes, version("kmodes"), table, k=k, coded=codes.shape[1])

    def _stored(self, fit: Callable[..., Fit], release: str, X: np.ndarray, **settings: Any) -> Fit:
        """Results are kept under a hash of the peer's release, its settings and its input."""
        key = hashlib.sha256(json.dumps([release, X.shape, settings], sort_keys=True).encode())
        key.update(X.astype(np.float32).tobytes())  # blind to the last bits, which vary with BLAS
        path = (
            CACHE / fit.__name__.lstrip("_").removeprefix("fit_") / f"{key.hexdigest()[:32]}.json"
        )
        if not path.exists():
            if not self.run:
                raise NoResult("not stored; run once without --ours")
            try:
                result = fit(X, **settings)
                record = vars(result) | {"labels": np.asarray(result.labels).tolist()}
            except NoResult as reason:
                record = {"reason": str(reason)}
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_suffix(".part").write_text(json.dumps(record))
            path.with_suffix(".part").replace(path)
        record = json.loads(path.read_text())
        if "reason" in record:
            raise NoResult(record["reason"])
        return Fit(**record | {"labels": np.array(record["labels"])})


def _numbers(X: Any) -> np.ndarray:
    return X if isinstance(X, np.ndarray) else X.select_dtypes("number").to_numpy(float)


def _standardised(numbers: np.ndarray) -> np.ndarray:
    return scale(numbers) if numbers.size else numbers


def _codes(frame: pd.DataFrame) -> np.ndarray:
    """A gap is -1."""
    return np.column_stack([frame[name].cat.codes for name in frame.select_dtypes("category")])


def one_hot(X: Any) -> np.ndarray:
    """Standardised numbers with means in their gaps, and a column for each category or gap."""
    parts = [_standardised(imputed(_numbers(X)))]
    if isinstance(X, pd.DataFrame):
        parts += [column[:, None] == np.unique(column) for column in _codes(X).T]
    return np.hstack(parts)


def _kmeans(X: np.ndarray, k: int, n_init: int) -> Fit:
    return Fit(KMeans(k, n_init=n_init, random_state=0).fit_predict(X))


def _gaussian(X: np.ndarray, k: int, shapes: list[str], n_init: int) -> Fit:
    models = (
        GaussianMixture(k, covariance_type=shape, n_init=n_init, random_state=0).fit(X)
        for shape in shapes
    )
    return Fit(min(models, key=lambda model: model.bic(X)).predict(X))


def for_stepmix(X: Any, k: int) -> tuple[np.ndarray, dict[str, Any]]:
    codes, numbers = _codes(X), _numbers(X)
    table = np.hstack([np.where(codes < 0, np.nan, codes), _standardised(numbers)])
    return table, {"k": k, "coded": codes.shape[1], "n_init": 5, "abs_tol": 1e-5}


def fit_stepmix(X: np.ndarray, k: int, coded: int, **settings: Any) -> Fit:
    from stepmix.stepmix import StepMix

    widths = {"categorical_nan": coded, "gaussian_diag_nan": X.shape[1] - coded}
    parts = {name: {"model": name, "n_columns": width} for name, width in widths.items() if width}
    model = StepMix(k, measurement=parts, random_state=0, progress_bar=0, **settings)
    return Fit(model.fit(X).predict(X))


@cache
def _mclust_release() -> str:
    command = ["Rscript", "-e", 'cat(format(packageVersion("mclust")))']
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise FileNotFoundError("R has no package mclust")
    return done.stdout


def _mclust(X: np.ndarray, counts: tuple[int, int], seconds: int) -> Fit:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table")
        table.write_bytes(X.astype(float).tobytes("F"))
        script = Path(__file__).with_name("mclust.R")
        done = subprocess.run(
            ["Rscript", script, table, *map(str, [len(X), *counts])],
            capture_output=True,
            text=True,
            env=os.environ | {"TMPDIR": folder},  # a killed R leaves its own folder behind
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds)),
        )
    cut_short = done.returncode == -signal.SIGKILL
    if done.returncode and not cut_short:
        raise RuntimeError(done.stderr.strip()[-150:])
    lines = done.stdout.split("\n")[:-1]
    if not lines:
        raise NoResult(f"no model within {seconds} s" if cut_short else "no model could be fitted")
    note = f"the best of the models fitted within {seconds} s" if cut_short else ""
    return Fit(np.array(lines[-1].split(), int), note=note)


def _kmodes(X: np.ndarray, k: int, **settings: Any) -> Fit:
    from kmodes.kmodes import KModes

    model = KModes(k, random_state=0, **settings).fit(X)
    return Fit(model.labels_, cost=float(model.cost_))


def _kprototypes(X: np.ndarray, k: int, coded: int) -> Fit:
    from kmodes.kprototypes import KPrototypes

    return Fit(KPrototypes(k, random_state=0).fit(X, categorical=list(range(coded))).labels_)
