"""Choose K, or any other setting, by the evidence for the clusters that it gives."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from .. import progress
from .._checks import Floats, whole
from .._messages import warn
from ..columns.encoded import EncodedTable, join_tables
from ..columns.raw import RawTable
from ..estimators.base import Clusterer
from ..models.fitted import Fitted
from ..search.sampling import draw_evenly
from .evidence import evidence

SCORED_ROWS = 5000  # enough to rank two models, at a cost that does not grow with the table
SOME_STRUCTURE = 0.01  # nats a row


@dataclass
class KChoice:
    """`scores[i]` belongs to `ks[i]`, and is above 0 if its clusters beat having none."""

    ks: list[int]
    scores: Floats
    best_k: int
    model: Any
    has_structure: bool


def choose_k(
    estimator: Any, X: Any, ks: Iterable[int] = range(2, 11), **fit_params: Any
) -> KChoice:
    """Fit a copy of `estimator` for each K, and keep the one that `scorer` rates highest.

    A K above the number of rows is passed over. Warns if no K is better than one cluster.
    """
    last_step(estimator)
    if not np.iterable(ks) or not (ks := sorted({whole("Each of ks", k, 1) for k in ks})):
        raise ValueError("ks must list the numbers of clusters to try, such as range(2, 11).")
    n_rows = len(X) if isinstance(X, list) else getattr(X, "shape", [np.nan])[0]
    if isinstance(n_rows, int):
        ks = [k for k in ks if k <= n_rows] or ks
    scores, best = [], None
    for k in ks:
        model = clone(estimator)
        last_step(model).set_params(n_clusters=k)
        scores.append(scorer(model.fit(X, **fit_params), X))
        if best is None or scores[-1] > max(scores[:-1]):
            best = model
        progress.report("choosing K", len(scores), len(ks))
    has_structure = bool(max(scores) > SOME_STRUCTURE)
    if not has_structure:
        warn(f"No K in {ks} describes X better than one cluster does: it shows no clear structure.")
    return KChoice(ks, np.array(scores), ks[int(np.argmax(scores))], best, has_structure)


def scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """What a fitted model's clusters tell about X, in nats per row. Pass it as `scoring=`.

    Unlike `score`, it is fair across `n_clusters`, `beta` and every other setting. At 0 or below,
    the clusters are no better than none. It looks at up to 5,000 rows, always the same ones.
    """
    model, X = prepared(estimator, X)
    rows, fitted = model.open_rows(X), model.state_
    share = SCORED_ROWS / sum(rows.map(_count))
    parts = rows.map(partial(_labelled_sample, fitted, rows.block_threads, share))
    labels = np.concatenate([labels for _, labels in parts])
    return evidence(join_tables([table for table, _ in parts]), labels, fitted.metric.multiplicity)


def last_step(estimator: Any) -> Clusterer:
    model = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    if not isinstance(model, Clusterer):
        raise TypeError(
            f"Expected a ckmeans estimator, alone or ending a Pipeline, not {type(model).__name__}."
        )
    return model


def prepared(estimator: Any, X: Any) -> tuple[Clusterer, Any]:
    """The clusterer, and X as it reaches it."""
    has_earlier_steps = isinstance(estimator, Pipeline) and len(estimator) > 1
    return last_step(estimator), estimator[:-1].transform(X) if has_earlier_steps else X


def _count(rows: RawTable, *_: Any) -> int:
    return int(rows.shape[0])


def _labelled_sample(
    fitted: Fitted, n_threads: int, share: float, rows: RawTable, _: Any, part: int
) -> tuple[EncodedTable, Any]:
    fitted, table = fitted.encode(rows, None, n_threads)
    table = draw_evenly(replace(table, part=part), share, 0)
    return table, fitted.label(table)
