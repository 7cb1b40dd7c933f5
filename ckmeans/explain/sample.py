"""A bounded copy of a table's rows, in which small clusters are well represented."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..columns.encoded import EncodedTable, join_tables
from ..columns.schema import Schema
from ..models.fitted import Fitted
from ..sources import Source

MOST_ROWS = 20_000  # a share is then known to within a point
MOST_CELLS = 2**20  # 8 MB, however wide the table
FEWEST_ROWS = 100  # quartiles need as many, however wide the table
ROWS_A_BATCH = 1024  # copying as many is quicker than drawing from them
ROWS_A_CLUSTER = 500  # even of a small one, unless there are too many clusters for that


def row_budget(n_columns: int) -> int:
    return max(min(MOST_ROWS, MOST_CELLS // n_columns), FEWEST_ROWS)


def sampling_rates(sizes: Floats, budget: int) -> Floats:
    """The rows to draw per unit of each cluster's weight. They come to at most twice `budget`."""
    least = min(ROWS_A_CLUSTER, budget / len(sizes))
    return np.asarray(np.maximum(budget / sizes.sum(), least / np.where(sizes > 0, sizes, np.inf)))


def drawn_rows(
    labels: NDArray[np.int32], weights: Floats | None, rates: Floats, part: int
) -> tuple[Indices, Floats]:
    """Some rows of a block, in order, and the weight that each stands for."""
    rng = np.random.default_rng(part)
    if weights is not None:
        chances = np.minimum(weights * rates[labels], 1)
        rows = np.flatnonzero(rng.random(len(labels)) < chances)
        return rows, weights[rows] / chances[rows]
    rates = np.minimum(rates, 1)
    rows, is_small = _evenly(len(labels), rates.min(), rng), rates > rates.min()
    if is_small.any():
        rare = np.flatnonzero(is_small.take(labels))
        rare = rare[rng.random(len(rare)) < rates[labels[rare]]]
        rows = np.sort(np.concatenate([rows[~is_small[labels[rows]]], rare]))
    return rows, 1 / rates[labels[rows]]


def _evenly(n_rows: int, rate: float, rng: np.random.Generator) -> Indices:
    """A row at random from each stretch, which costs no pass over the rows."""
    n_stretches = int(np.ceil(n_rows * rate))
    rows = ((np.arange(n_stretches) + rng.random(n_stretches)) / rate).astype(np.intp)
    return rows[(rows < n_rows) & (np.diff(rows, prepend=-1) > 0)]


def sample_of(
    source: Source, fitted: Fitted, labels: NDArray[np.int32] | None, share: float = 1.0
) -> tuple[EncodedTable, bool]:
    """Rows in the user's units, and whether they are all. `labels` may be unknown.

    A batch is given its `share` of all the rows so far, so that a long stream copies few.
    """
    budget = row_budget(source.layout.n_columns)
    budget = max(int(share * budget), min(budget, ROWS_A_BATCH))
    if (table := source.gathered(budget)) is not None and len(table) <= budget:
        weights = None if table.weights is None else table.weights.copy()
        return replace(table, numbers=table.numbers.copy(), weights=weights), True
    if table is None:
        rates = sampling_rates(fitted.stats.sizes, budget)
        return source.reduce(join_tables, _draw, fitted, rates, None), False
    if labels is None or len(labels) != len(table):
        labels = labels_of(table, fitted)
    # A later batch has other clusters' sizes than the model, which has seen more rows.
    sizes = fitted.stats.sizes
    if fitted.stats.members.sum() != len(table):
        sizes = np.asarray(np.bincount(labels, table.weights, len(sizes)), np.float64)
    return _draw(table, fitted, sampling_rates(sizes, budget), labels), False


def _draw(
    table: EncodedTable, fitted: Fitted, rates: Floats, labels: NDArray[np.int32] | None
) -> EncodedTable:
    if labels is None and rates.min() == rates.max():
        labels = np.zeros(len(table), np.int32)  # they would change nothing
    elif labels is None:
        labels = labels_of(table, fitted)
    rows, weights = drawn_rows(labels, table.weights, rates, table.part)
    return replace(table.take(rows), weights=weights)


def labels_of(table: EncodedTable, fitted: Fitted) -> NDArray[np.int32]:
    return fitted.nearest(fitted.schema.transformed(table))[0]


def in_wider_schema(table: EncodedTable, schema: Schema, wider: Schema) -> EncodedTable:
    """The same rows, for a model that has met more categories since."""
    if schema.coded == wider.coded:
        return table
    slots = schema.slots_in(wider)[1].astype(np.int32)
    cells = tuple(column._replace(slot=slots[column.slot]) for column in table.cells)
    return replace(table, layout=wider.layout, cells=cells)
