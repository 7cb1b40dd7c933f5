"""Rousseeuw's silhouette, in memory that grows with the rows alone."""

from typing import Any

import numpy as np

from .. import progress
from .._checks import Floats, whole
from ..algorithms.lloyd.metric import Metric
from ..columns.encoded import EncodedTable
from ..columns.series import as_column, factor
from ..kernels.sweep import reduce_distances
from .pipelines import prepared

BLOCK = 128  # rows measured against all others in one pass


def silhouette(
    model: Any,
    X: Any,
    labels: Any = None,
    *,
    per_row: bool = False,
    sample_size: int | None = None,
    random_state: int = 0,
) -> Any:
    """How much nearer rows are to their own cluster than to the next, from -1 to 1.

    Rows are compared in the model's scaling but without its learned weights, which would flatter
    it: by the root of the summed terms if any column is numeric, and otherwise by their sum.

    Parameters
    ----------
    model : a fitted estimator
    X : a table that the model takes
    labels : array, optional
        The clusters to rate. By default they are the model's.
    per_row : bool
        Whether to return each row's silhouette, and not their mean.
    sample_size : int, optional
        Use only so many rows. Time grows with the square of the rows.
    random_state : int
        The seed of that sample.

    Examples
    --------
    >>> from ckmeans import AdaptiveKMeans, silhouette
    >>> X = [[0.0], [1.0], [10.0], [11.0]]
    >>> round(silhouette(AdaptiveKMeans(2, random_state=0).fit(X), X), 2)
    0.9
    """
    if not hasattr(model, "fit"):
        raise TypeError("silhouette takes a fitted model first: silhouette(model, X).")
    model, X = prepared(model, X)
    source = model.open_rows(X)
    raw, _ = source.all_at_once("silhouette needs its rows in memory. Pass a sample of them.")
    fitted, table = model.state_.encode(raw, None, source.n_threads)
    predicted = fitted.label(table)
    labels = predicted if labels is None else factor(as_column(labels), "labels").codes
    if len(labels) != len(table):
        raise ValueError(f"labels has {len(labels)} entries, but X has {len(table)} rows.")
    if sample_size is not None and whole("sample_size", sample_size, 2) < len(table):
        rows = np.random.default_rng(random_state).choice(len(table), sample_size, replace=False)
        table, labels = table.take(np.sort(rows)), labels[np.sort(rows)]
    values = _silhouettes(table, fitted.metric, labels)
    return values if per_row else float(values.mean())


def _silhouettes(table: EncodedTable, metric: Metric, labels: Any) -> Floats:
    clusters, n, done = np.unique(labels), len(table), 0
    if len(clusters) < 2:
        raise ValueError("A silhouette needs two clusters or more, but these rows are all in one.")
    reduction = "sum of roots" if table.layout.n_numeric else "sum"
    own, nearest = np.zeros(n), np.full(n, np.inf)
    for cluster in clusters:
        members, total = np.flatnonzero(labels == cluster), np.zeros(n)
        for block in np.array_split(members, 1 + len(members) // BLOCK):
            model = metric.from_rows(table, block, filled=False)
            distances = model.measuring(table, metric.between_rows)
            total += reduce_distances(distances, reduction, table.n_threads)
            progress.report("silhouette", done := done + len(block), n)
        own[members] = total[members] / (len(members) - 1) if len(members) > 1 else np.nan
        total[members] = np.inf
        np.minimum(nearest, total / len(members), out=nearest)
    # By convention a row alone in its cluster scores 0, as does one at 0 from everything.
    with np.errstate(invalid="ignore"):
        return np.nan_to_num((nearest - own) / np.maximum(nearest, own))
