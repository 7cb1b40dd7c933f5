"""The methods compared. Each is a function of `(X, k, seed)` that returns a `Fit`."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.cluster import KMeans
from sklearn.impute import SimpleImputer
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

import ckmeans

Fit = tuple[np.ndarray, float]  # labels, and the cost where costs are compared
Method = Callable[[Any, int, int], Fit]


class NotCached(Exception):
    """A slow peer has no stored result, and was not to be run."""


def estimator(name: str, k: int, seed: int, **settings: Any) -> Any:
    return getattr(ckmeans, name)(k, random_state=seed, **settings)


def ours(name: str, impute: bool = False, **settings: Any) -> Method:
    def method(X: Any, k: int, seed: int) -> Fit:
        model = estimator(name, k, seed, **settings)
        model.fit(_imputed(X) if impute else X)
        return model.labels_, getattr(model, "cost_", np.nan)

    return method


def original(X: np.ndarray, k: int, seed: int) -> Fit:
    """The MATLAB function's numbers, through its port, from one random start."""
    start = np.random.default_rng(seed).choice(len(X), k, replace=False) + 1
    return ckmeans.kmeans_adaptatif_pondere(X, k, start=start)[0], np.nan


@Memory(Path(__file__).parents[1] / ".cache", verbose=0).cache
def _peer(name: str, release: str, X: np.ndarray, k: int, seed: int, **settings: Any) -> Fit:
    """Stored under a hash of every argument, the peer's release and the data among them."""
    if name == "KMeans":
        return KMeans(k, n_init=10, random_state=seed).fit_predict(X), np.nan
    if name == "GaussianMixture":
        return GaussianMixture(k, covariance_type="diag", random_state=seed).fit_predict(X), np.nan
    from kmodes.kmodes import KModes
    from kmodes.kprototypes import KPrototypes

    if name == "KModes":
        model = KModes(k, n_init=10, random_state=seed, **settings).fit(X)
    else:
        model = KPrototypes(k, random_state=seed).fit(X, **settings)
    return model.labels_, model.cost_


class Peers:
    """The other libraries, each given the input in the form that it needs."""

    def __init__(self, run_slow: bool) -> None:
        self.run_slow = run_slow

    def kmeans(self, X: np.ndarray, k: int, seed: int) -> Fit:
        return _peer("KMeans", version("scikit-learn"), X, k, seed)

    def kmeans_scaled(self, X: np.ndarray, k: int, seed: int) -> Fit:
        return self.kmeans(scale(X), k, seed)

    def kmeans_one_hot(self, frame: pd.DataFrame, k: int, seed: int) -> Fit:
        one_hot = pd.get_dummies(frame.select_dtypes("category"), dummy_na=True).to_numpy(float)
        return self.kmeans(np.hstack([scale(_numbers(frame)), one_hot]), k, seed)

    def mixture(self, X: np.ndarray, k: int, seed: int) -> Fit:
        return _peer("GaussianMixture", version("scikit-learn"), scale(X), k, seed)

    def kmodes(self, init: str) -> Method:
        def method(X: np.ndarray, k: int, seed: int) -> Fit:
            # kmodes has no gaps, so None becomes a category. Cao's start draws nothing.
            return self._slow("KModes", X.astype(str), k, 0 if init == "Cao" else seed, init=init)

        return method

    def kprototypes(self, scaled: bool) -> Method:
        def method(frame: pd.DataFrame, k: int, seed: int) -> Fit:
            codes = [frame[column].cat.codes for column in frame.select_dtypes("category")]
            X = np.column_stack([*codes, scale(_numbers(frame)) if scaled else _numbers(frame)])
            return self._slow("KPrototypes", X, k, seed, categorical=list(range(len(codes))))

        return method

    def _slow(self, name: str, X: np.ndarray, k: int, seed: int, **settings: Any) -> Fit:
        arguments = name, version("kmodes"), X, k, seed
        if not (self.run_slow or _peer.check_call_in_cache(*arguments, **settings)):
            raise NotCached("run once without --ours")
        return _peer(*arguments, **settings)


def _numbers(frame: pd.DataFrame) -> np.ndarray:
    return _imputed(frame.select_dtypes("number").to_numpy())


def _imputed(X: Any) -> Any:
    if isinstance(X, pd.DataFrame):
        return X.fillna(X.mean(numeric_only=True))
    return SimpleImputer().fit_transform(X)
