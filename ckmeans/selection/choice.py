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
    """`scores[i]` belongs to `ks[i]`, and is above 0 if its clusters stand apart."""

    ks: list[int]
    scores: Floats
    best_k: int
    model: Any
    has_structure: bool


def choose_k(
    estimator: Any, X: Any, ks: Iterable[int] = range(2, 11), **fit_params: Any
) -> KChoice:
    """Fit a copy of `estimator` for each K, and keep the one that `scorer` rates highest.

    A K above the number of rows is passed over. Warns if no K gives clusters that stand apart.
    """
    last_step(estimator)
    if not np.iterable(ks) or not (ks := sorted({whole("Each of ks", k, 1) for k in ks})):
        raise ValueError("ks must list the numbers of clusters to try, such as range(2, 11).")
    n_rows = len(X) if isinstance(X, list) else getattr(X, "shape", [np.nan])[0]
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
