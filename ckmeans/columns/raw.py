"""One face for the containers that users bring: arrays, lists, frames and dicts of columns."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.sparse import SparseMatrix
from .cells import is_a
from .factors import Factor, factorize
from .masses import BeliefColumn
from .series import (
    Storage,
    as_column,
    complex_error,
    factors_of,
    first_cells,
    is_pandas_numbers,
    is_plain,
    numbers_of,
    storage_of,
    unmasked,
)
from .sparse import as_dense, as_scipy, as_sparse, from_scipy, is_scipy_sparse

WIDEST_LIST = 10_000  # a longer list is one of rows, which must not cost a pass to find out


class RawTable:
    """A table as it was given: one 2-D `array`, a `sparse` one, a `frame` or dict of columns."""

    def __init__(self, X: Any, argument: str = "X") -> None:
        self.array: Any = None
        self.frame: Any = None
        self._columns: list[Any] | None = None
        self.names: list[Any] | None = None
        if isinstance(X, np.ndarray):
            self.array = _matrix(X, argument)
        elif is_a(X, "pandas", "DataFrame") or is_a(X, "polars", "DataFrame"):
            self.frame, self.names = X, _as_list(X.columns)
        elif isinstance(X, SparseMatrix) or is_scipy_sparse(X):
            self.sparse = X if isinstance(X, SparseMatrix) else from_scipy(X, argument)
        elif isinstance(X, Mapping):
            self._columns, self.names = list(map(as_column, X.values())), list(X)
        elif isinstance(X, BeliefColumn):
            self._columns = [X]
        elif isinstance(X, list | tuple) and _lists_columns(X):
            self._columns = list(map(as_column, X))
        else:
            self.array = _matrix(X, argument)
        if self._columns is None:
            self.shape = X.shape if self.array is None else self.array.shape
        else:
            lengths = sorted({len(column) for column in self._columns})
            if len(lengths) > 1:
                raise ValueError(f"The columns of {argument} differ in length: {lengths}.")
            self.shape = max(lengths, default=0), len(self._columns)

    @cached_property
    def sparse(self) -> SparseMatrix | None:
        """The cells, if they came compressed: as a matrix, or as a frame's sparse columns."""
        if not (is_a(self.frame, "pandas", "DataFrame") and self.shape[1]):
            return None
        if all(getattr(t, "fill_value", None) == 0 and t.kind in "biuf" for t in self._dtypes):
            return from_scipy(self.frame.sparse.to_coo(), "X")
        return None

    @cached_property
    def _dtypes(self) -> list[Any]:
        """A frame's, which it works out anew each time that it is asked."""
        return _as_list(self.frame.dtypes)

    @property
    def is_sparse_matrix(self) -> bool:
        return self.names is None and self.sparse is not None

    @property
    def labels(self) -> Sequence[Any]:
        """The columns' names, or else their numbers."""
        return range(self.shape[1]) if self.names is None else self.names

    @cached_property
    def positions(self) -> dict[Any, int]:
        """Where the first column of each name stands."""
        return {name: j for j, name in reversed(list(enumerate(self.names or ())))}

    def name(self, j: int) -> Any:
        return j if self.names is None else self.names[j]

    def column(self, j: int) -> Any:
        if self.array is not None:
            return self.array[:, j]
        if self.is_sparse_matrix:
            return self.numbers([j])[:, 0]
        if self._columns is None:
            if is_a(self.frame, "polars", "DataFrame"):
                self._columns = self.frame.get_columns()
            else:
                self._columns = [column for _, column in self.frame.items()]
        return self._columns[j]

    def head(self, n: int) -> "RawTable":
        """The first rows."""
        if n >= self.shape[0]:
            return self
        if self.array is not None:
            return RawTable(self.array[:n])
        if self.frame is not None:
            return RawTable(self.frame.head(n))
        if self.sparse is not None:
            return RawTable(self.sparse[:n])
        firsts = RawTable(dict(enumerate(first_cells(c, n) for c in self._columns or ())))
        firsts.names = self.names
        return firsts

    def storage(self) -> list[Storage]:
        if self.array is not None:
            return [storage_of(self.array.dtype)] * self.shape[1]
        if self.frame is not None:
            return [storage_of(dtype) for dtype in self._dtypes]
        if self.sparse is not None:
            return [Storage.NUMBER] * self.shape[1]
        columns = map(self.column, range(self.shape[1]))
        return [
            Storage.OBJECT if isinstance(column, BeliefColumn) else storage_of(column.dtype)
            for column in columns
        ]

    def numbers(
        self, chosen: Sequence[int], parse_text: bool = False, optional: Sequence[int] = ()
    ) -> NDArray[Any]:
        """Those columns as floats, with NaN if missing. Float arrays and frames are not copied.

        An `optional` column that does not hold numbers becomes zeros.
        """
        if self.is_sparse_matrix:
            return as_dense(self.sparse_numbers(chosen))
        everything = len(chosen) == self.shape[1]
        block = self.array
        if self.frame is not None and everything and all(map(is_plain, self._dtypes)):
            block = self.frame.to_numpy()
        if not chosen:
            return np.empty((self.shape[0], 0))
        if block is not None and block.dtype.kind in "biuf":
            block = block if everything else block[:, chosen]
            # By letter: on Windows and Arm Macs, long double equals float64, but kernels refuse it.
            ready = block.dtype.char in "fd" and block.dtype.isnative and block.flags.aligned
            return block if ready else block.astype(np.float64)
        numbers = np.empty((len(chosen), self.shape[0]))
        for i, j in enumerate(chosen):
            try:
                numbers[i] = numbers_of(self.column(j), self.name(j), parse_text)
            except ValueError:
                if j not in optional:
                    raise
                numbers[i] = 0
        return numbers.T

    def first_numbers(self, chosen: Sequence[int], n: int) -> NDArray[Any]:
        """`numbers` of the first rows, with text parsed and every column optional."""
        if self._columns is None:
            return self.head(n).numbers(chosen, True, chosen)
        # Cutting a series, or splitting a frame again, takes ten times as long as cutting an array.
        columns = (c.to_numpy() if is_pandas_numbers(c) else c for c in map(self.column, chosen))
        firsts = RawTable({i: first_cells(column, n) for i, column in enumerate(columns)})
        return firsts.numbers(range(len(chosen)), True, range(len(chosen)))

    def sparse_numbers(self, chosen: Sequence[int], optional: Sequence[int] = ()) -> SparseMatrix:
        """`numbers`, compressed."""
        if self.sparse is None:
            return as_sparse(self.numbers(chosen, optional=optional))
        if len(chosen) == self.shape[1]:
            return self.sparse
        return from_scipy(as_scipy(self.sparse)[:, chosen], "X")

    def factors(self, chosen: Sequence[int], n_threads: int) -> list[Factor | BeliefColumn]:
        names = [self.name(j) for j in chosen]
        if self.array is None or not chosen:
            return factors_of(list(map(self.column, chosen)), names, n_threads)
        if self.array.dtype.kind == "c":
            raise complex_error(names[0])
        block = self.array if len(chosen) == self.shape[1] else self.array[:, chosen]
        return list(factorize(block, names, n_threads))


def _as_list(items: Any) -> list[Any]:
    """Polars gives lists. Going through one of pandas' containers item by item is slow."""
    return list(items if isinstance(items, list) else items.tolist())


def _lists_columns(items: Sequence[Any]) -> bool:
    """A list is one of rows, unless it holds a BeliefColumn. A long one is not searched through."""
    return any(isinstance(item, BeliefColumn) for item in items[:WIDEST_LIST])


def _matrix(X: Any, argument: str) -> NDArray[Any]:
    rows = list, tuple, np.ndarray
    if isinstance(X, list | tuple) and X and all(isinstance(row, rows) for row in X):
        array = _from_rows(X, argument)
    else:
        array = np.fromiter(X, object) if isinstance(X, list | tuple) else unmasked(X)
    if (
        array.ndim == 0
        or array.dtype.names
        or (array.ndim == 1 and isinstance(next(array.flat, None), Mapping))
    ):
        raise ValueError(
            f"{argument} must be a 2-D array, a list of rows, a pandas or polars DataFrame or a "
            f"dict of columns, not this {type(X).__name__}. Make a DataFrame of it first."
        )
    if array.ndim != 2:
        raise ValueError(
            f"{argument} must be a 2-D table of rows and columns, but this {type(X).__name__} has "
            f"shape {array.shape}{'' if array.size else ' and is empty'}. Reshape your data: "
            "reshape(-1, 1) makes one column, and reshape(1, -1) one row."
        )
    return array


def _from_rows(rows: Sequence[Any], argument: str) -> NDArray[Any]:
    width = len(rows[0])
    for i, row in enumerate(rows):
        if len(row) != width:
            raise ValueError(
                f"{argument} is ragged: row {i} has {len(row)} cells, and row 0 has {width}. "
                "Fill the gaps with None."
            )
    # NumPy would turn a mix of numbers and text into text.
    cells = np.fromiter(chain.from_iterable(rows), object, len(rows) * width)
    if set(map(type, cells)) in ({float}, {np.float64}):
        cells = cells.astype(np.float64)
    return cells.reshape(len(rows), width)
