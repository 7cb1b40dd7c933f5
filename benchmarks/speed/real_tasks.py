"""What is timed on real tables. A peer gets them in the form that it needs, outside its time."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..quality import peers
from ..quality.groups import ari
from ..quality.methods import imputed
from .worker import Run

MCLUST_SECONDS = 10  # past these it is stopped, and counted as having taken so long
MCLUST = """
suppressMessages(library(mclust))
X <- matrix(readBin('{path}', 'double', {size}), {n_rows})
invisible(Mclust(iris[, 1:4], 3, verbose = FALSE))
set.seed(0)
began <- Sys.time()
fit <- Mclust(X, {k}, verbose = FALSE)
cat(as.numeric(Sys.time() - began, units = 'secs'), fit$classification)
"""


def _scored(data: dict, fit: Callable[[], Any]) -> Run:
    def run() -> dict:
        labels = fit()
        return {"ari": lambda: ari(data["truth"], labels)}

    return run


def _costed(X: np.ndarray, fit: Callable[[], np.ndarray]) -> Run:
    def cost(labels: np.ndarray) -> float:
        parts = (X[labels == cluster] for cluster in np.unique(labels))
        return float(sum(part.var(axis=0).sum() * len(part) for part in parts))

    def run() -> dict:
        labels = fit()
        return {"cost": lambda: cost(labels)}

    return run


def ours(data: dict, estimator: str, seed: int, chooses: bool = False) -> Run:
    import ckmeans

    model = getattr(ckmeans, estimator)("auto" if chooses else data["K"], random_state=seed)
    return _scored(data, lambda: model.fit(data["X"]).labels_)


def kmeans(data: dict, n_init: int, seed: int) -> Run:
    from sklearn.cluster import KMeans

    X, model = peers.one_hot(data["X"]), KMeans(data["K"], n_init=n_init, random_state=seed)
    return _scored(data, lambda: model.fit(X).labels_)


def gaussian_mixture(data: dict, seed: int, chooses: bool = False) -> Run:
    from sklearn.mixture import GaussianMixture

    X = peers.one_hot(data["X"])

    def by_bic() -> np.ndarray:
        models = (GaussianMixture(k, random_state=seed).fit(X) for k in range(1, 11))
        return min(models, key=lambda model: model.bic(X)).predict(X)

    model = GaussianMixture(data["K"], random_state=seed)
    return _scored(data, by_bic if chooses else lambda: model.fit_predict(X))


def stepmix(data: dict) -> Run:
    import stepmix.stepmix  # noqa: F401  (so that its import is not timed)

    table, settings = peers.for_stepmix(data["X"], data["K"])
    return _scored(data, lambda: peers.fit_stepmix(table, **settings).labels)


def mclust(data: dict) -> Run:
    X = imputed(data["X"])
    X = X[:, np.ptp(X, axis=0) > 0]

    def run() -> dict:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "table")).write_bytes(X.astype(float).tobytes("F"))
            script = MCLUST.format(path=path, size=X.size, n_rows=len(X), k=data["K"])
            command = ["env", f"TMPDIR={folder}", "Rscript", "-e", script]
            try:
                done = subprocess.run(
                    command, capture_output=True, check=True, timeout=MCLUST_SECONDS + 1
                )
            except subprocess.TimeoutExpired:
                return {"seconds": MCLUST_SECONDS, "megabytes": None, "note": "stopped"}
        seconds, *labels = map(float, done.stdout.split())
        return {"seconds": seconds, "megabytes": None, "ari": ari(data["truth"], labels)}

    return run


def plain_kmeans(data: dict, seed: int) -> Run:
    from ckmeans import AdaptiveKMeans

    model = AdaptiveKMeans(data["K"], weighting="none", scale=False, random_state=seed)
    return _costed(data["X"], lambda: model.fit(data["X"]).labels_)


def breathing(data: dict, seed: int) -> Run:
    from bkmeans import BKMeans

    model = BKMeans(n_clusters=data["K"], random_state=seed)
    return _costed(data["X"], lambda: model.fit(data["X"]).labels_)
