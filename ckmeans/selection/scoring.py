"""Score any fitted model by the evidence for the clusters that it gives some rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..algorithms.lloyd.metric import DistanceSettings
from ..algorithms.mixture.model import COVARIANCES
from ..columns.encoded import EncodedTable, join_tables
from ..columns.raw import RawTable
from ..columns.schema import Schema, Vocabulary, united
from ..models.fitted import Fitted
from ..search.evidence import score
from ..search.sampling import draw_evenly
from ..search.scaling import scaled
from ..search.stages import Stages
from ..search.term_evidence import term_score
from ..search.views import views
from ..sources import InMemory, InputSource
from .pipelines import prepared

SCORED_ROWS = 5000  # enough to rank two models, at a cost that does not grow with the table
# Under these settings a constant column still counts, so no row is dropped from beside its label.
EVERY_COLUMN = DistanceSettings(plain_sum=True)


def scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """Rate a fitted model's clusters of X. Pass it as `scoring=` to a grid search.

    Unlike `score`, it is fair across `n_clusters`, `beta` and every other setting.

    Parameters
    ----------
    estimator : a fitted estimator, or a Pipeline that ends in one
    X : any table that the estimator takes
        About 5,000 rows at most are looked at, always the same ones.
    y : ignored

    Returns
    -------
    float
        What the clusters tell about X, in nats a row. Higher is better. At 0 or below, no clusters
        stand apart.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from ckmeans import AdaptiveKMeans, scorer
    >>> X, _ = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> three, six = (AdaptiveKMeans(k, random_state=0).fit(X) for k in (3, 6))
    >>> scorer(three, X) > scorer(six, X)
    True
    """
    model, X = prepared(estimator, X)
    fitted, table, labels = _labelled_sample(model.state_, model.open_rows(X))
    if table.is_sparse:
        return term_score(table.numbers, fitted.metric.multiplicity, labels)
    # The model's weights and transforms are settings too, so the rows are judged afresh.
    counted = (fitted.metric.multiplicity > 0).astype(np.float64)
    counted[: table.layout.n_numeric] *= ~np.isnan(table.numbers).all(axis=0)
    informed = np.flatnonzero(~table.rows.blank(counted))
    table, labels = table.take(informed), labels[informed]
    if len(np.unique(labels)) < 2:
        return 0.0
    schema = replace(fitted.schema, transform=None)
    rows = scaled(schema, InMemory(table), counted, EVERY_COLUMN, may_transform=True)
    stages = Stages(rows.schema.transformed(table), [], rows.source)
    return score(labels, views(rows, stages), COVARIANCES)


def _labelled_sample(fitted: Fitted, rows: InputSource) -> tuple[Fitted, EncodedTable, Any]:
    """Some rows in the user's units, and the model with room for all their categories."""
    lengths, found = zip(
        *rows.map(partial(_survey, fitted.schema, rows.block_threads)), strict=True
    )
    fitted = fitted.with_values(united(found), learning=False)
    parts = rows.map(partial(_draw, fitted, rows.block_threads, SCORED_ROWS / sum(lengths)))
    table = join_tables([table for table, _ in parts])
    table = replace(table, weights=None, n_threads=rows.n_threads, part=0)
    return fitted, table, np.concatenate([labels for _, labels in parts])


def _survey(schema: Schema, n_threads: int, rows: RawTable, *_: Any) -> tuple[int, Vocabulary]:
    found = schema.read(rows, n_threads, learning=False).vocabulary if schema.coded else {}
    return rows.shape[0], found


def _draw(
    fitted: Fitted, n_threads: int, share: float, rows: RawTable, _: Any, part: int
) -> tuple[EncodedTable, Any]:
    table = fitted.encode_as_given(rows, None, n_threads, learning=False)[1]
    table = draw_evenly(replace(table, part=part), share, 0)
    return table, fitted.label(fitted.schema.transformed(table))
