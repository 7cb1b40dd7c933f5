"""Choose K, or any other setting, by the evidence for the clusters that it gives."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from .. import progress
from .._checks import Floats, whole
from .._messages import warn
from .pipelines import last_step
from .scoring import scorer


@dataclass
class KChoice:
    """What `choose_k` found.

    Attributes
    ----------
    ks : list of int
        The numbers of clusters that were tried.
    scores : array
        The score of each. It is above 0 if the clusters stand apart.
    best_k : int
        The one with the highest score.
    model : estimator
        The fitted copy that has `best_k` clusters.
    has_structure : bool
        Whether any score is above 0.
    """

    ks: list[int]
    scores: Floats
    best_k: int
    model: Any
    has_structure: bool


def choose_k(
    estimator: Any, X: Any, ks: Iterable[int] = range(2, 11), **fit_params: Any
) -> KChoice:
    """Choose the number of clusters: fit a copy for each, and keep what `scorer` rates highest.

    It warns if no number gives clusters that stand apart. `AdaptiveMixture` needs no such help,
    since it chooses by itself.

    Parameters
    ----------
    estimator : an estimator of this library, or a Pipeline that ends in one
        It is left as it is.
    X : any table that the estimator takes
    ks : whole numbers
        The numbers of clusters to try. One above the number of rows is passed over.
    **fit_params
        They are passed on to `fit`.

    Returns
    -------
    KChoice
        It has `best_k`, the fitted `model`, `ks`, `scores` and `has_structure`.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from ckmeans import AdaptiveKMeans, choose_k
    >>> X, _ = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> choose_k(AdaptiveKMeans(random_state=0), X, range(2, 5)).best_k
    3
    """
    last_step(estimator)
    n_rows = len(X) if isinstance(X, list) else getattr(X, "shape", [np.nan])[0]
    if isinstance(ks, range) and isinstance(n_rows, int):
        ks = (ks if ks.step > 0 else ks[::-1])[: n_rows + 1]  # a vast range is never listed
    if not np.iterable(ks) or not (ks := sorted({whole("Each of ks", k, 1) for k in ks})):
        raise ValueError("ks must list the numbers of clusters to try, such as range(2, 11).")
    if isinstance(n_rows, int):
        ks = [k for k in ks if k <= n_rows] or ks
    scores: list[float] = []
    best = None
    for k in ks:
        model = clone(estimator)
        last_step(model).set_params(n_clusters=k)
        with warnings.catch_warnings():
            if scores:  # the first fit has said what it makes of the columns
                warnings.filterwarnings("ignore", "Column .* looks like")
            scores.append(scorer(model.fit(X, **fit_params), X))
        if best is None or scores[-1] > max(scores[:-1]):
            best = model
        progress.report("choosing K", len(scores), len(ks))
    has_structure = bool(max(scores) > 0)
    if not has_structure:
        warn(
            f"No K in {ks} gives clusters that stand apart: X shows no clear structure. The best "
            "K's clusters may still be a useful segmentation."
        )
    return KChoice(ks, np.array(scores), ks[int(np.argmax(scores))], best, has_structure)
