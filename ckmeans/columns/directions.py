"""Rows as directions: each is scaled to length 1, so that its distances are those of cosines."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._checks import Floats
from ..kernels.sparse import SparseMatrix
from .encoded import refuse_infinity
from .sparse import Numbers, rows_of_entries, with_values

LOOKS_UNIT = 2e-3  # in a squared length: room for half precision, or for a file's four decimals
ROUNDINGS = 16  # a row that is this many epsilons from unit length is not worth a copy
# Past these, a squared length has lost digits or overflowed.
SHORTEST, LONGEST = 1e-280, 1e280


def squared_lengths(numbers: Numbers, column_weights: Floats) -> Floats:
    if isinstance(numbers, SparseMatrix):
        return numbers.squared_lengths(column_weights)
    # Unlike a matrix product, this gives the same bits on any number of threads.
    return np.asarray(np.einsum("ij,ij,j->i", numbers, numbers, column_weights))


def are_unit(squares: Floats) -> bool:
    """Whether these squared lengths all look like 1, but for those of rows of zeros."""
    return not np.count_nonzero(squares[~(np.abs(squares - 1) <= LOOKS_UNIT)])


class Lengths(NamedTuple):
    """What some rows' lengths say of them."""

    all_unit: bool  # but for the rows of zeros
    any_oblique: bool  # rows that all lie on an axis are flags, not directions
    moments: Floats  # the number of rows, and the sums of their lengths and squared lengths

    @classmethod
    def of(cls, numbers: Numbers, counted: Floats) -> "Lengths":
        squares = squared_lengths(numbers, counted)
        with np.errstate(over="ignore"):
            moments = np.array([len(squares), np.sqrt(squares).sum(), squares.sum()])
        if not are_unit(squares):
            return cls(all_unit=False, any_oblique=False, moments=moments)
        if isinstance(numbers, SparseMatrix):
            n_entries = np.count_nonzero((counted > 0)[numbers.columns])
        else:
            n_entries = np.count_nonzero(numbers, axis=0)[counted > 0].sum()
        return cls(True, bool(n_entries > np.count_nonzero(squares)), moments)

    @classmethod
    def pooled(cls, parts: Sequence["Lengths"]) -> "Lengths":
        all_unit, any_oblique, moments = zip(*parts, strict=True)
        return cls(all(all_unit), any(any_oblique), np.sum(moments, axis=0))

    @property
    def variation(self) -> float:
        """The lengths' standard deviation, as a share of their mean."""
        n, total, squares = self.moments.tolist()
        return float(max(n * squares / total / total - 1, 0) ** 0.5) if total else 0.0


def unit_rows(numbers: Numbers, column_weights: Floats, names: Sequence[Any]) -> Numbers:
    """A row of zeros has no direction. If it is dense, it becomes a row of gaps."""
    squares = squared_lengths(numbers, column_weights)
    if isinstance(numbers, SparseMatrix):
        squares = np.where(squares > 0, squares, 1)
        if _all_ones(squares, numbers.values.dtype):
            return numbers
        values = rows_of_entries(numbers, np.sqrt(squares).astype(numbers.values.dtype))
        return with_values(numbers, np.divide(numbers.values, values, out=values))
    if _all_ones(squares, numbers.dtype):
        return numbers
    lengths = np.sqrt(squares)
    if len(odd := np.flatnonzero(~((squares > SHORTEST) & (squares < LONGEST)))):
        refuse_infinity(numbers[odd], names, odd)
        lengths[odd] = _careful_lengths(numbers[odd], column_weights)
    return np.asarray(np.divide(numbers, lengths[:, None], out=np.empty_like(numbers)))


def _all_ones(squares: Floats, dtype: Any) -> bool:
    return bool((np.abs(squares - 1) <= ROUNDINGS * np.finfo(dtype).eps).all())


def _careful_lengths(rows: Floats, column_weights: Floats) -> Floats:
    """Of rows that have gaps, or very large or small cells. NaN if there is no length."""
    cells = np.nan_to_num(rows.astype(np.float64)) * (column_weights > 0)
    peaks = np.abs(cells).max(axis=1)
    peaks[peaks == 0] = np.nan
    return np.asarray(peaks * np.sqrt(squared_lengths(cells / peaks[:, None], column_weights)))
