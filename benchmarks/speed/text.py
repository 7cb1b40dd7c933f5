"""The cases on sparse rows and embeddings."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import datasets
from .runner import FASTEST, OURS, Case, Entry

SKLEARN = "scikit-learn"
# Rows, columns, clusters and words a row.
CORPORA = [(500, 3000, 4, 80), (20_000, 30_000, 20, 100), (200_000, 50_000, 8, 30)]
LARGE = [(10**5, 10**5, 20, 50), (10**6, 10**5, 20, 50)]
LARGE_LIMIT = 1500  # megabytes


def _entry(name: str, library: str, task: str, **settings: Any) -> Entry:
    return Entry(name, library, f"numeric_tasks.{task}", {"library": library, **settings})


def _case_data(name: str, X: Any, truth: np.ndarray, seed: int) -> tuple[str, dict]:
    k = len(np.unique(truth))
    start = X[np.random.default_rng(seed).choice(X.shape[0], k, replace=False)]
    label = f"{name}, {X.shape[0]:,} x {X.shape[1]:,}, K={k}"
    return label, {"X": X, "truth": truth, "start": start.toarray() if hasattr(X, "nnz") else start}


def _corpora(shapes: list, seed: int, *, real: bool) -> Iterator[tuple[str, dict]]:
    if real and (folder := os.environ.get("CKMEANS_DATA")):
        for name, (X, truth) in datasets.load_texts(folder).items():
            yield _case_data(name, X, truth, seed)
    for shape in shapes:
        yield _case_data("topics", *datasets.topics(*shape, seed), seed)


def sparse_iteration(seed: int) -> Iterator[Case]:
    """Plain k-means on TF-IDF, from the same start: a whole fit over its iterations (20 at most).
    Real collections are included if CKMEANS_DATA names them."""
    entries = [_entry(OURS, OURS, "plain_fit"), _entry(SKLEARN, SKLEARN, "plain_fit")]
    for label, data in _corpora([*CORPORA, LARGE[-1]], seed, real=True):
        yield Case(label, data, entries, {FASTEST: 2}, per_iteration=True)


def text(seed: int) -> Iterator[Case]:
    """A whole default fit on TF-IDF, and on dense embeddings, with its ARI."""
    ours, one = _entry(OURS, OURS, "default_fit"), _entry("KMeans()", SKLEARN, "default_fit")
    ten = _entry("KMeans(n_init=10)", SKLEARN, "default_fit", n_init=10)
    targets = {ten.name: 2, one.name: None}
    for label, data in _corpora(CORPORA, seed, real=True):
        yield Case(label, data, [ours, one, ten], targets)
    for n, d, k in (2000, 384, 10), (100_000, 768, 20):
        X, truth = datasets.blobs(n, d, k, seed, apart=7)
        X = (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32)
        yield Case(*_case_data("embeddings", X, truth, seed), [ours, one, ten], targets)


def sparse_growth(seed: int) -> Iterator[Case]:
    """A default fit, and the same at ten times the rows."""
    entries = [_entry(OURS, OURS, "default_fit"), _entry("KMeans()", SKLEARN, "default_fit")]
    for label, data in _corpora(LARGE, seed, real=False):
        yield Case(label, data, entries, memory_limit=LARGE_LIMIT)
