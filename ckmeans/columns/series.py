"""One column of any container: what its type says, and its cells as numbers or as codes."""

import sys
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._messages import BadType, bad_cell
from ..kernels.arrow_text import code_texts
from .cells import is_a, is_missing
from .factors import Factor, distinct, factorize, looked_up
from .masses import BeliefColumn

THREADED_ROWS = 20_000  # below this, starting threads takes longer than coding the columns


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
    return unmasked(column)


def first_cells(column: Any, n: int) -> Any:
    if len(column) <= n:
        return column
    return column.head(n) if hasattr(column, "head") else column[:n]


def factor(column: Any, name: Any) -> Factor | BeliefColumn:
    return factors_of([column], [name], 1)[0]


def factors_of(columns: list[Any], names: list[Any], n_threads: int) -> list[Factor | BeliefColumn]:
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
    if is_fine or (is_plain(column.dtype) and not column.has_nulls()):
        return factorize(column.to_numpy()[:, None], [name])[0]
    return factorize(as_column(column.to_list())[:, None], [name])[0]


def storage_of(dtype: Any) -> Storage:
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


def is_plain(dtype: Any) -> bool:
    """Whether NumPy has this type of number."""
    if hasattr(dtype, "is_temporal"):  # polars
        return bool(dtype.is_float() or (dtype.is_integer() and "128" not in str(dtype)))
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def is_pandas_numbers(column: Any) -> bool:
    return is_a(column, "pandas", "Series") and is_plain(column.dtype)


def numbers_of(column: Any, name: Any, parse_text: bool) -> NDArray[Any]:
    if isinstance(column, BeliefColumn):
        raise ValueError(f"Column {name!r} is uncertain, not numeric. Use KPrototypes.")
    storage = storage_of(column.dtype)
    if storage is Storage.DATE:
        raise ValueError(
            f"Column {name!r} holds dates or times. Turn it into numbers (days since a start, "
            "say) or categories (the month), or drop it."
        )
    if getattr(column.dtype, "kind", "") == "c":
        raise complex_error(name)
    if storage is Storage.NUMBER and is_a(column, "pandas", "Series"):
        return column.to_numpy(np.float64, na_value=np.nan)
    if storage is Storage.NUMBER and is_a(column, "polars", "Series"):
        return np.asarray(column.cast(float).to_numpy())
    cells = unmasked(column)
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


def complex_error(name: Any) -> ValueError:
    return ValueError(
        f"Complex data not supported: column {name!r} holds complex numbers. Pass their real and "
        "imaginary parts as two columns."
    )


def unmasked(X: Any) -> NDArray[Any]:
    if is_a(X, "numpy.ma", "MaskedArray"):
        missing: Any = np.nan if X.dtype.kind == "f" else None
        return np.where(np.ma.getmaskarray(X), missing, X.data)
    return np.asarray(X)
