"""Decide from the numbers, never from their container, whether rows are sparse or directions."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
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


def with_row_form(
    schema: Schema, rows: InputSource, plan: ColumnPlan, metric: str, *, may_rescale: bool
) -> Schema:
    """The schema, with its `sparse` and `length_weights` settled.

    Unless `may_rescale`, "auto" takes the cosine only for rows that already have length 1.
    """
    head = plan.rows
    is_wide = sparse.is_mostly_zeros(0, 0, len(schema.numeric))
    first = None
    if head.sparse is None and (is_wide or metric == "auto"):
        first = _numbers(schema, head.head(FIRST_ROWS))
    may_be_sparse = is_wide and (
        first is None or np.count_nonzero(first) < PLAINLY_FILLED * first.size
    )
    filling = _sparse_filling(schema, rows, head.sparse) if may_be_sparse else None
    if filling is not None:
        schema = replace(schema, sparse=True)
    weights, is_cosine = plan.weights[schema.order], metric == "cosine"
    counted = (weights > 0).astype(np.float64)
    if metric == "auto" and (
        schema.sparse or first is None or are_unit(squared_lengths(first, counted))
    ):
        blocks = rows if schema.sparse else in_dense_blocks(rows)
        lengths: Lengths = blocks.map(partial(_lengths, schema, counted), Lengths.pooled)[0]
        if lengths.all_unit:
            is_cosine = lengths.any_oblique
        elif may_rescale and filling is not None:
            is_cosine = _are_amounts(filling, lengths, counted > 0)
    return replace(schema, length_weights=weights) if is_cosine else schema


def _are_amounts(filling: Filling, lengths: Lengths, is_counted: NDArray[np.bool_]) -> bool:
    """Whether sparse rows are like counts of words, whose distances would follow their lengths."""
    low, high = filling.low[is_counted], filling.high[is_counted]
    are_counts = high.max() > 1 and (high == np.floor(high)).all()
    return bool(low.min() >= 0 and (are_counts or lengths.variation > UNEVEN_LENGTHS))


def _sparse_filling(
    schema: Schema, rows: InputSource, matrix: SparseMatrix | None
) -> Filling | None:
    """None if the rows are to be dense. A sparse matrix may be too large for that."""
    if matrix is not None and not sparse.is_mostly_zeros(len(matrix.values), *matrix.shape):
        return None
    filling: Filling | None = rows.map(partial(_filling, schema, rows.block_threads), _pooled)[0]
    if filling is None:
        if matrix is not None:
            sparse.refuse_immoderate(matrix, schema.names)
        return None
    if not sparse.is_mostly_zeros(filling.n_entries.sum(), filling.n_rows, len(schema.numeric)):
        return None
    j = filling.awkward_column()
    if j is not None and matrix is not None:
        raise ValueError(
            f"Column {schema.kernel_names[j]!r} runs from {filling.low[j]:.17g} to "
            f"{filling.high[j]:.17g}, and sparse arithmetic would lose those differences. "
            "Subtract its mean, or change its unit."
        )
    return filling if j is None else None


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
