"""Sparse rows: reading SciPy's formats, and telling which tables are best kept that way."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from .._messages import bad_cell
from ..kernels.sparse import SparseMatrix
from .cells import is_a

Numbers = NDArray[Any] | SparseMatrix

# A narrower or fuller table is an ordinary one, whose every cell can be looked at.
MOST_ORDINARY_COLUMNS, MOST_FILLED_SHARE = 100, 0.1
# Sparse arithmetic cannot centre or rescale a cell before it squares it.
LARGEST, SMALLEST = 1e100, 1e-100
LEAST_RELATIVE_RANGE = 1e-4  # squared, that leaves half of float64's digits
MOST_DENSE_CELLS = 2**27  # 1 GiB
# A column or a row takes memory even if it is empty. Two clusters of twice as many columns would
# be past the limit on a model's size.
MOST_COLUMNS = MOST_EMPTY_ROWS = 2**24


def is_scipy_sparse(X: Any) -> bool:
    return is_a(X, "scipy.sparse", "sparray") or is_a(X, "scipy.sparse", "spmatrix")


def from_scipy(X: Any, argument: str) -> SparseMatrix:
    """Sorted rows of floats, with no duplicates or stored zeros. X itself is never changed."""
    if X.ndim != 2:
        raise ValueError(f"{argument} must be a 2-D table, but it has shape {X.shape}.")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"Complex data not supported: {argument} holds {X.dtype}, not reals.")
    check_shape(X, argument)
    # Narrowing could hide a bad index.
    if X.format == "csr" and X.indices.dtype == np.int32 and X.indptr.dtype.kind == "i":
        with suppress(ValueError):  # SciPy then says what is malformed
            if (matrix := _from_csr(X)).n_rows == X.shape[0] and matrix.is_canonical():
                return matrix
    return _from_csr(_canonical(X, argument))


def check_shape(X: Any, what: str) -> None:
    """Refuse a shape that would take gigabytes, however few the entries."""
    n_rows, n_columns = X.shape
    if n_columns > MOST_COLUMNS:
        raise ValueError(
            f"{what} has {n_columns:,} columns, and the limit is {MOST_COLUMNS:,}. Drop the empty "
            "ones, or hash into fewer."
        )
    if n_rows > MOST_EMPTY_ROWS and n_rows - X.nnz > MOST_EMPTY_ROWS:
        raise ValueError(
            f"{what} has {n_rows:,} rows for {X.nnz:,} entries, and the limit is "
            f"{MOST_EMPTY_ROWS:,} more rows than entries. Drop the empty rows."
        )


def well_formed(X: Any) -> Any:
    """X under a new wrapper, or a ValueError if converting it would leave its arrays.

    SciPy trusts the indices of a matrix that exists, and its flags go stale when they are edited.
    """
    if X.format in ("csr", "csc", "bsr"):
        _require_integers(X.indices, X.indptr)
        # SciPy skips its own look at the offsets when the last one is not above 0.
        if (X.indptr[1:] < X.indptr[:-1]).any():
            raise ValueError("indptr must not fall")
        X = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
        X.check_format()
    elif X.format == "coo":
        _require_integers(*X.coords)
        X = type(X)((X.data, X.coords), shape=X.shape)
    elif X.format == "dia":
        _require_integers(X.offsets)
        if len(X.offsets) != len(X.data):
            raise ValueError("each diagonal must have one offset")
        # A diagonal may lie outside the matrix, and one far outside overflows SciPy's integers.
        inside = (X.offsets > -X.shape[0]) & (X.offsets < X.shape[1])
        X = type(X)((X.data[inside], X.offsets[inside]), shape=X.shape)
    elif X.format == "lil":
        if len(X.rows) != X.shape[0] or list(map(len, X.rows)) != list(map(len, X.data)):
            raise ValueError("rows and data must have the same lengths")
        X = well_formed(X.tocsr())
    return X


def _require_integers(*indices: NDArray[Any]) -> None:
    if any(array.dtype.kind not in "iu" for array in indices):
        raise ValueError("its indices must be integers")


def _canonical(X: Any, argument: str) -> Any:
    from scipy.sparse import csr_array

    try:
        rows = csr_array(well_formed(X))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{argument} is a malformed sparse matrix: {error}.") from None
    if not (rows.has_canonical_format and rows.data.all()):
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
    return rows


def _from_csr(rows: Any) -> SparseMatrix:
    return SparseMatrix(
        np.require(rows.indptr, np.intp, ["C", "A"]),
        np.require(rows.indices, np.int32, ["C", "A"]),
        np.require(rows.data, np.float32 if rows.dtype == np.float32 else np.float64, ["C", "A"]),
        rows.shape[1],
    )


def as_scipy(matrix: SparseMatrix) -> Any:
    from scipy.sparse import csr_matrix

    return csr_matrix((matrix.values, matrix.columns, matrix.starts), matrix.shape)


def as_sparse(numbers: Numbers) -> SparseMatrix:
    if isinstance(numbers, SparseMatrix):
        return numbers
    is_filled = numbers != 0
    starts = np.append(0, np.count_nonzero(is_filled, axis=1).cumsum()).astype(np.intp)
    columns = np.broadcast_to(np.arange(numbers.shape[1], dtype=np.int32), numbers.shape)
    return SparseMatrix(starts, columns[is_filled], numbers[is_filled], numbers.shape[1])


def as_dense(numbers: Numbers) -> NDArray[Any]:
    if not isinstance(numbers, SparseMatrix):
        return numbers
    if numbers.n_rows * numbers.n_columns > MOST_DENSE_CELLS:
        raise ValueError(
            f"This looks at every cell, and a sparse matrix of shape {numbers.shape} has more than "
            f"{MOST_DENSE_CELLS:,}. Pass fewer rows, or use the model's describe()."
        )
    return numbers.dense().astype(numbers.values.dtype, copy=False)


def stacked(blocks: Sequence[Numbers]) -> Numbers:
    """The rows of all the blocks, which are sparse if all of those are."""
    matrices = [block for block in blocks if isinstance(block, SparseMatrix)]
    if len(matrices) < len(blocks):
        return np.concatenate(list(map(as_dense, blocks)))
    return SparseMatrix(
        np.concatenate([[0], *(np.diff(m.starts) for m in matrices)]).cumsum(dtype=np.intp),
        np.concatenate([matrix.columns for matrix in matrices]),
        np.concatenate([matrix.values for matrix in matrices]),
        matrices[0].n_columns,
    )


def first_copies(matrix: SparseMatrix) -> Indices:
    """The first of each set of identical rows."""
    firsts: dict[bytes, int] = {}
    for row, (first, end) in enumerate(pairwise(matrix.starts.tolist())):
        entries = matrix.columns[first:end].tobytes() + matrix.values[first:end].tobytes()
        firsts.setdefault(entries, row)
    return np.fromiter(firsts.values(), np.intp, len(firsts))


def rows_of_entries(matrix: SparseMatrix, per_row: NDArray[Any]) -> NDArray[Any]:
    """For each entry, the figure of its row."""
    return per_row.repeat(np.diff(matrix.starts))


def with_values(matrix: SparseMatrix, values: NDArray[Any]) -> SparseMatrix:
    return SparseMatrix(matrix.starts, matrix.columns, values, matrix.n_columns)


def is_moderate(matrix: SparseMatrix) -> bool:
    """Whether every entry is a number that can be squared."""
    values = matrix.values
    return float(values.min(initial=0)) >= -LARGEST and float(values.max(initial=0)) <= LARGEST


def refuse_immoderate(matrix: SparseMatrix, names: Sequence[Any]) -> None:
    if is_moderate(matrix):
        return
    entry = int(np.argmin(np.abs(matrix.values, dtype=np.float64) <= LARGEST))
    row, value = int(matrix.starts.searchsorted(entry, "right")) - 1, matrix.values[entry]
    found = "NaN" if np.isnan(value) else "infinite (Inf)" if np.isinf(value) else f"{value:g}"
    problem = (
        f"is {found}, but sparse rows hold only numbers within {LARGEST:g} of 0, and no gaps. "
        "Correct it, or make it 0."
    )
    raise bad_cell(row, names[matrix.columns[entry]], problem)


class Filling(NamedTuple):
    """How some rows fill their columns."""

    n_rows: int
    n_entries: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, matrix: SparseMatrix, n_threads: int) -> "Filling":
        return cls(matrix.n_rows, *matrix.spans(n_threads))

    @classmethod
    def pooled(cls, parts: Sequence["Filling"]) -> "Filling":
        n_rows, n_entries, low, high = zip(*parts, strict=True)
        return cls(
            sum(n_rows), np.sum(n_entries, axis=0), np.min(low, axis=0), np.max(high, axis=0)
        )

    def awkward_column(self) -> int | None:
        """One that sparse arithmetic would get wrong: too far from 0 for its range, or tiny."""
        size, extent = np.maximum(-self.low, self.high), self.high - self.low
        awkward = (extent > 0) & (extent < LEAST_RELATIVE_RANGE * size)
        if 0 < size.max() < SMALLEST:
            awkward = size > 0
        return int(awkward.argmax()) if awkward.any() else None


def is_mostly_zeros(n_entries: float, n_rows: int, n_columns: int) -> bool:
    return n_columns > MOST_ORDINARY_COLUMNS and n_entries <= MOST_FILLED_SHARE * n_rows * n_columns
