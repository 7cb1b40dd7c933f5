"""What a survey needs of sparse columns, at the cost of their entries."""

from typing import cast

import numpy as np
from numpy.typing import NDArray

from .._checks import Indices
from ..columns.encoded import EncodedTable
from ..columns.sparse import Filling
from ..kernels.distinct import FEW_VALUES
from ..kernels.sparse import SparseMatrix
from ..sources import Source

SORTED_ENTRIES = 2**20  # at a time
# A column and one of its values, which NumPy sorts in that order.
Pairs = NDArray[np.complex128]


def filling(source: Source) -> Filling:
    return source.reduce(Filling.pooled, _filling)


def count_values(source: Source, found: Filling) -> Indices:
    """Each column's number of distinct values, 0 included. Past `FEW_VALUES` it stops counting."""
    pairs = source.reduce(_first_few, _pairs)
    n_values = np.bincount(pairs.real.astype(np.intp), minlength=len(found.low))
    return np.asarray(n_values + (found.n_entries < found.n_rows))


def _filling(table: EncodedTable) -> Filling:
    return Filling.of(cast(SparseMatrix, table.numbers), table.n_threads)


def _pairs(table: EncodedTable) -> Pairs:
    matrix, pairs = cast(SparseMatrix, table.numbers), np.empty(0, np.complex128)
    first = 0
    while first < len(matrix.values):
        span = slice(first, first := first + max(SORTED_ENTRIES, len(pairs)))
        pairs = _first_few([pairs, matrix.columns[span] + 1j * matrix.values[span]])
    return pairs


def _first_few(parts: list[Pairs]) -> Pairs:
    pairs = np.unique(np.concatenate(parts))
    places = np.arange(len(pairs)) - pairs.real.searchsorted(pairs.real)
    return np.asarray(pairs[places <= FEW_VALUES])
