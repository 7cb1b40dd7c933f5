"""Whole default fits on the real tables that CKMEANS_DATA names, each with its quality."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import datasets
from .inputs import title
from .runner import OURS, Case, Entry

SKLEARN, TEN_STARTS = "scikit-learn", "KMeans(n_init=10)"
BY_BIC = "GaussianMixture, K from 1 to 10"


def _entry(name: str, library: str, task: str, **settings: Any) -> Entry:
    return Entry(name, library, f"real_tasks.{task}", settings)


def _tables(*groups: str) -> Iterator[tuple[str, dict]]:
    """Without a folder, the three tables that come with scikit-learn stand in for `numeric`."""
    folder = os.environ.get("CKMEANS_DATA")
    if folder or groups != ("numeric",):
        tables = {n: t for g in groups for n, t in datasets.load_group(g, folder).items()}
    else:
        tables = {name: datasets.load_bundled(name) for name in ("iris", "breast_cancer", "digits")}
    for name, (X, truth) in tables.items():
        k = len(np.unique(truth[truth != datasets.UNSCORED]))
        yield f"{name}, {title((*X.shape, k))}", {"X": X, "truth": truth, "K": k}


def real_kmeans(seed: int) -> Iterator[Case]:
    """A default `AdaptiveKMeans`. `KMeans` is handed standardised columns, outside its time."""
    entries = [
        _entry(OURS, OURS, "ours", estimator="AdaptiveKMeans", seed=seed),
        _entry(TEN_STARTS, SKLEARN, "kmeans", n_init=10, seed=seed),
        _entry("KMeans()", SKLEARN, "kmeans", n_init=1, seed=seed),
    ]
    for label, data in _tables("numeric"):
        yield Case(label, data, entries, {TEN_STARTS: 1.5, "KMeans()": None})


def real_mixture(seed: int) -> Iterator[Case]:
    """A default mixture, K given. mclust is timed inside R, with its default models."""
    ours = _entry(OURS, OURS, "ours", estimator="AdaptiveMixture", seed=seed)
    for label, data in _tables("numeric"):
        yield Case(label, data, [ours, _entry("mclust", "R", "mclust")], {"mclust": None})


def real_classes(seed: int) -> Iterator[Case]:
    """The same on categorical and mixed tables, against StepMix with five starts."""
    ours = _entry(OURS, OURS, "ours", estimator="AdaptiveMixture", seed=seed)
    for label, data in _tables("categorical", "mixed"):
        yield Case(label, data, [ours, _entry("StepMix", "StepMix", "stepmix")], {"StepMix": None})


def real_choice(seed: int) -> Iterator[Case]:
    """A default mixture that chooses K, against the best BIC of ten default `GaussianMixture`s."""
    entries = [
        _entry(OURS, OURS, "ours", estimator="AdaptiveMixture", seed=seed, chooses=True),
        _entry(BY_BIC, SKLEARN, "gaussian_mixture", seed=seed, chooses=True),
    ]
    for label, data in _tables("numeric"):
        yield Case(label, data, entries, {BY_BIC: None})


def large_choice(seed: int) -> Iterator[Case]:
    """The same on generated blobs, against one `GaussianMixture` that is told K."""
    entries = [
        _entry(OURS, OURS, "ours", estimator="AdaptiveMixture", seed=seed, chooses=True),
        _entry("GaussianMixture", SKLEARN, "gaussian_mixture", seed=seed),
    ]
    for apart in 5, 8:
        X, truth = datasets.blobs(*(shape := (10**6, 20, 8)), seed, apart)
        data = {"X": X, "truth": truth, "K": shape[2]}
        yield Case(f"{title(shape)}, {apart} apart", data, entries, {"GaussianMixture": 5})


def many_clusters(seed: int) -> Iterator[Case]:
    """Plain k-means against breathing k-means, with each one's sum of squares."""
    entries = [
        _entry(OURS, OURS, "plain_kmeans", seed=seed),
        _entry("BKMeans", "bkmeans", "breathing", seed=seed),
    ]
    tables = {
        "uniform": (np.random.default_rng(seed).random((5000, 3)), 60),
        "blobs": (datasets.blobs(20_000, 8, 40, seed, apart=7)[0], 40),
        "digits": (datasets.load_bundled("digits")[0], 25),
    }
    if os.environ.get("CKMEANS_DATA"):
        found = ((label.split(",")[0], data) for label, data in _tables("compact"))
        tables |= {name: (data["X"], data["K"]) for name, data in found if data["K"] >= 25}
    for name, (X, k) in tables.items():
        yield Case(f"{name}, {title((*X.shape, k))}", {"X": X, "K": k}, entries, {"BKMeans": 5})
