"""Decide from the numbers, never from their container, whether rows are sparse or directions."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._checks import Floats
from .._messages import Advice, advised, warn
from ..columns import sparse
from ..columns.directions import Lengths, are_unit, squared_lengths
from ..columns.raw import RawTable
from ..columns.schema import Schema
from ..columns.sparse import Filling
from ..kernels.sparse import SparseMatrix
from ..sources import InputSource, in_dense_blocks
from .column_plan import ColumnPlan

METRICS = "auto", "euclidean", "cosine"
FIRST_ROWS = 32  # nearly every table shows in these that it is ordinary, which spares it a pass
PLAINLY_FILLED = 0.5  # of the cells in those rows
UNEVEN_LENGTHS = 0.5  # deviation over mean: documents are above, and one-hot rows near 0
_CHOOSE_METRIC = Advice(
    "Use metric='cosine' or TF-IDF, or metric='euclidean' if length matters.",
    "Use --set metric=cosine, or --set metric=euclidean if length matters.",
)


def with_row_form(schema: Schema, rows: InputSource, plan: ColumnPlan, metric: str) -> Schema:
    """The schema, with its `sparse` and `length_weights` settled."""
    head = plan.rows
    is_wide = sparse.is_mostly_zeros(0, 0, len(schema.numeric))
    first = None
    if head.sparse is None and (is_wide or metric == "auto"):
        first = _numbers(schema, head.head(FIRST_ROWS))
    may_be_sparse = is_wide and (
        first is None or np.count_nonzero(first) < PLAINLY_FILLED * first.size
    )
    if may_be_sparse and _suits_sparse(schema, rows, head.sparse):
        schema = replace(schema, sparse=True)
    weights = plan.weights[schema.order]
    is_cosine = metric == "cosine" or (
        metric == "auto" and _are_directions(schema, rows, first, (weights > 0).astype(np.float64))
    )
    return replace(schema, length_weights=weights) if is_cosine else schema


def _are_directions(schema: Schema, rows: InputSource, first: Any, counted: Floats) -> bool:
    if not (schema.sparse or first is None or are_unit(squared_lengths(first, counted))):
        return False
    blocks = rows if schema.sparse else in_dense_blocks(rows)
    lengths: Lengths = blocks.map(partial(_lengths, schema, counted), Lengths.pooled)[0]
    if schema.sparse and not lengths.all_unit and lengths.variation > UNEVEN_LENGTHS:
        problem = (
            "X is mostly zeros and its rows differ much in length, as counts of words do, so the "
            "clusters will follow the lengths."
        )
        warn(advised(UserWarning, problem, _CHOOSE_METRIC))
    return lengths.all_unit and lengths.any_oblique


def _suits_sparse(schema: Schema, rows: InputSource, matrix: SparseMatrix | None) -> bool:
    """A dense table that does not is simply kept dense. A sparse one may be too large for that."""
    if matrix is not None and not sparse.is_mostly_zeros(len(matrix.values), *matrix.shape):
        return False
    filling: Filling | None = rows.map(partial(_filling, schema, rows.block_threads), _pooled)[0]
    if filling is None:
        if matrix is not None:
            sparse.refuse_immoderate(matrix, schema.names)
        return False
    if not sparse.is_mostly_zeros(filling.n_entries.sum(), filling.n_rows, len(schema.numeric)):
        return False
    j = filling.awkward_column()
    if j is not None and matrix is not None:
        raise ValueError(
            f"Column {schema.kernel_names[j]!r} runs from {filling.low[j]:.17g} to "
            f"{filling.high[j]:.17g}, and sparse arithmetic would lose those differences. "
            "Subtract its mean, or change its unit."
        )
    return j is None


# These run where the blocks are.


def _numbers(schema: Schema, rows: RawTable) -> Any:
    return schema.read(rows, 1, learning=True).numbers


def _filling(schema: Schema, n_threads: int, rows: RawTable, *_: Any) -> Filling | None:
    """None if some cell cannot stand in a sparse row."""
    numbers = rows.sparse_numbers(schema.numeric, schema.dropped)
    return Filling.of(numbers, n_threads) if sparse.is_moderate(numbers) else None


def _pooled(parts: list[Filling | None]) -> Filling | None:
    return None if None in parts else Filling.pooled([part for part in parts if part])


def _lengths(schema: Schema, counted: Floats, rows: RawTable, *_: Any) -> Lengths:
    return Lengths.of(_numbers(schema, rows), counted)
