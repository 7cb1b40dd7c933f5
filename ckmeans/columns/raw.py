"""One face for the containers that users bring: arrays, lists, frames and dicts of columns."""

import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from functools import cached_property
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._messages import BadType, bad_cell
from ..kernels.arrow_text import code_texts
from ..kernels.sparse import SparseMatrix
from .cells import is_a, is_missing
from .factors import Factor, distinct, factorize, looked_up
from .masses import BeliefColumn
from .sparse import as_dense, as_scipy, as_sparse, from_scipy, is_scipy_sparse

THREADED_ROWS = 20_000  # below this, starting threads takes longer than coding the columns
WIDEST_LIST = 10_000  # a longer list is one of rows, which must not cost a pass to find out


class Storage(Enum):
    """What a column's type says of it."""

    NUMBER = auto()
    CATEGORY = auto()
    TEXT = auto()
    DATE = auto()
    OBJECT = auto()


_NUMPY_STORAGE = {
    **dict.fromkeys("iufc", Storage.NUMBER),
    **dict.fromkeys("UST", Storage.TEXT),
    **dict.fromkeys("mM", Storage.DATE),
    "b": Storage.CATEGORY,
}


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
            return [_storage(self.array.dtype)] * self.shape[1]
        if self.frame is not None:
            return [_storage(dtype) for dtype in self._dtypes]
        if self.sparse is not None:
            return [Storage.NUMBER] * self.shape[1]
        columns = map(self.column, range(self.shape[1]))
        return [
            Storage.OBJECT if isinstance(column, BeliefColumn) else _storage(column.dtype)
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
        if self.frame is not None and everything and all(map(_is_plain, self._dtypes)):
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
                numbers[i] = _numbers(self.column(j), self.name(j), parse_text)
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
        columns = (c.to_numpy() if _is_pandas_numbers(c) else c for c in map(self.column, chosen))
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
            return _factors(list(map(self.column, chosen)), names, n_threads)
        if self.array.dtype.kind == "c":
            raise _complex(names[0])
        block = self.array if len(chosen) == self.shape[1] else self.array[:, chosen]
        return list(factorize(block, names, n_threads))


def _as_list(items: Any) -> list[Any]:
    """Polars gives lists. Going through one of pandas' containers item by item is slow."""
    return list(items if isinstance(items, list) else items.tolist())


def _lists_columns(items: Sequence[Any]) -> bool:
    """A list is one of rows, unless it holds a BeliefColumn. A long one is not searched through."""
    return any(isinstance(item, BeliefColumn) for item in items[:WIDEST_LIST])


def as_column(column: Any) -> Any:
    """A series or BeliefColumn as it is, and anything else as a 1-D array."""
    if isinstance(column, BeliefColumn) or is_a(column, "polars", "Series"):
        return column
    if is_a(column, "pandas", "Series"):
        return column
    if is_a(column, "pandas", "Categorical"):
        return sys.modules["pandas"].Series(column)
    if isinstance(column, list | tuple | range):
        return np.fromiter(column, object, len(column))
    if np.ndim(column) != 1:
        raise ValueError(f"A column must be a list, a series or a 1-D array, not {column!r:.60}.")
    return _unmasked(column)


def first_cells(column: Any, n: int) -> Any:
    if len(column) <= n:
        return column
    return column.head(n) if hasattr(column, "head") else column[:n]


def factor(column: Any, name: Any) -> Factor | BeliefColumn:
    return _factors([column], [name], 1)[0]


def _factors(columns: list[Any], names: list[Any], n_threads: int) -> list[Factor | BeliefColumn]:
    n_rows = len(columns[0]) if columns else 0
    streams = {i: stream for i, column in enumerate(columns) if (stream := _text_stream(column))}
    texts = zip(streams, code_texts(streams.values(), n_rows, n_threads), strict=True)
    found: dict[int, Factor | BeliefColumn] = {i: Factor(*coded) for i, coded in texts if coded}
    rest = [i for i in range(len(columns)) if i not in found]
    arguments = [columns[i] for i in rest], [names[i] for i in rest]
    if n_threads < 2 or n_rows < THREADED_ROWS or len(rest) < 2:
        found.update(zip(rest, map(_factor, *arguments), strict=True))
    else:
        with ThreadPoolExecutor(n_threads) as pool:  # Arrow and polars let go of the GIL
            found.update(zip(rest, pool.map(_factor, *arguments), strict=True))
    return [found[i] for i in range(len(columns))]


def _text_stream(column: Any) -> Any:
    """The Arrow stream of a column that keeps its text in that format, or else None."""
    if is_a(column, "pandas", "Series"):
        dtype = column.dtype
        if dtype.type is not str or not getattr(dtype, "storage", "").startswith("pyarrow"):
            return None
        column = column.array.__arrow_array__()
    elif not (is_a(column, "polars", "Series") and column.dtype == sys.modules["polars"].String):
        return None
    return column.__arrow_c_stream__() if hasattr(column, "__arrow_c_stream__") else None


def _factor(column: Any, name: Any) -> Factor | BeliefColumn:
    if isinstance(column, BeliefColumn):
        return column
    if is_a(column, "polars", "Series"):
        return _polars_factor(column, name)
    if isinstance(column.dtype, np.dtype):
        return factorize(np.asarray(column)[:, None], [name])[0]
    if column.dtype.name == "category":
        codes, values = column.array.codes, column.array.categories.tolist()
    else:
        codes, values = column.array.factorize()
        values = values.tolist()
    return looked_up(codes, lambda code: values[code] if code >= 0 else None)


def _polars_factor(column: Any, name: Any) -> Factor:
    polars = sys.modules["polars"]
    if column.dtype == polars.String:
        column = column.cast(polars.Enum(column.drop_nulls().unique()))
    if column.dtype in (polars.Categorical, polars.Enum):
        indices = column.to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
        codes, rows = distinct(indices[:, None], [name], 1)[0]
        return Factor(codes, column.gather(rows).to_list())
    # Python's own dates and durations would lose the nanoseconds.
    is_fine = getattr(column.dtype, "time_unit", "") == "ns" and (column.to_physical() % 1000).max()
    if is_fine or (_is_plain(column.dtype) and not column.has_nulls()):
        return factorize(column.to_numpy()[:, None], [name])[0]
    return factorize(as_column(column.to_list())[:, None], [name])[0]


def _storage(dtype: Any) -> Storage:
    if hasattr(dtype, "is_temporal"):  # polars
        if dtype.is_numeric():
            return Storage.NUMBER
        if dtype.is_temporal():
            return Storage.DATE
        by_name = {"String": Storage.TEXT, "Object": Storage.OBJECT}
        return by_name.get(dtype.base_type().__name__, Storage.CATEGORY)
    if dtype.kind == "O" and not isinstance(dtype, np.dtype):  # pandas' own types
        if dtype.name.startswith("period"):
            return Storage.DATE
        if dtype.name == "category":
            return Storage.CATEGORY
        return Storage.TEXT if "str" in dtype.name else Storage.OBJECT
    return _NUMPY_STORAGE.get(dtype.kind, Storage.OBJECT)


def _is_plain(dtype: Any) -> bool:
    """Whether NumPy has this type of number."""
    if hasattr(dtype, "is_temporal"):  # polars
        return bool(dtype.is_float() or (dtype.is_integer() and "128" not in str(dtype)))
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def _is_pandas_numbers(column: Any) -> bool:
    return is_a(column, "pandas", "Series") and _is_plain(column.dtype)


def _numbers(column: Any, name: Any, parse_text: bool) -> NDArray[Any]:
    if isinstance(column, BeliefColumn):
        raise ValueError(f"Column {name!r} is uncertain, not numeric. Use KPrototypes.")
    storage = _storage(column.dtype)
    if storage is Storage.DATE:
        raise ValueError(
            f"Column {name!r} holds dates or times. Turn it into numbers (days since a start, "
            "say) or categories (the month), or drop it."
        )
    if getattr(column.dtype, "kind", "") == "c":
        raise _complex(name)
    if storage is Storage.NUMBER and is_a(column, "pandas", "Series"):
        return column.to_numpy(np.float64, na_value=np.nan)
    if storage is Storage.NUMBER and is_a(column, "polars", "Series"):
        return np.asarray(column.cast(float).to_numpy())
    cells = _unmasked(column)
    if cells.dtype.kind in "biuf":
        return cells
    cells = cells.astype(object)
    types = set(map(type, cells))
    if all(t in (float, int, bool, type(None)) for t in types):
        try:
            return cells.astype(np.float64)
        except OverflowError:
            pass
    return np.array([_number(cell, row, name, parse_text) for row, cell in enumerate(cells)])


def _number(cell: Any, row: int, name: Any, parse_text: bool) -> float:
    if is_missing(cell):
        return np.nan
    try:
        if isinstance(cell, complex) or (isinstance(cell, str | bytes) and not parse_text):
            raise ValueError("it is complex" if isinstance(cell, Number) else "it is text")
        return float(cell)
    except (TypeError, ValueError, OverflowError) as error:
        problem = (
            f"is {cell!r:.60}, not a real number ({error}). Correct it, or cluster the column as "
            "categories with KPrototypes or KModes."
        )
        raise bad_cell(row, name, problem, BadType) from None


def _complex(name: Any) -> ValueError:
    return ValueError(
        f"Complex data not supported: column {name!r} holds complex numbers. Pass their real and "
        "imaginary parts as two columns."
    )


def _unmasked(X: Any) -> NDArray[Any]:
    if is_a(X, "numpy.ma", "MaskedArray"):
        missing: Any = np.nan if X.dtype.kind == "f" else None
        return np.where(np.ma.getmaskarray(X), missing, X.data)
    return np.asarray(X)


def _matrix(X: Any, argument: str) -> NDArray[Any]:
    rows = list, tuple, np.ndarray
    if isinstance(X, list | tuple) and X and all(isinstance(row, rows) for row in X):
        array = _from_rows(X, argument)
    else:
        array = np.fromiter(X, object) if isinstance(X, list | tuple) else _unmasked(X)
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
