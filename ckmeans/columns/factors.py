"""Turn a categorical column into small codes over its distinct cells."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._messages import DROP_COLUMN, advised
from ..kernels.distinct import FEW_VALUES, code_cells, code_objects
from ..kernels.recoding import recode
from .cells import as_python, is_missing, unhashable

Codes = NDArray[Any]
MAX_CATEGORIES = 2**24  # their Python objects alone then take a gigabyte


class Factor(NamedTuple):
    """Row i holds `values[codes[i] - 1]`, where None is missing. Every value occurs."""

    codes: Codes
    values: list[Any]

    def first_row(self, index: int) -> int:
        return int(np.argmax(self.codes == index + 1))

    def take(self, rows: Any) -> "Factor":
        return looked_up(self.codes[rows], lambda code: self.values[code - 1])


def factorize(array: NDArray[Any], names: Sequence[Any], n_threads: int = 1) -> list[Factor]:
    """Code each column of a 2-D array."""
    if array.dtype.kind == "T":
        array = array.astype(object)
    found = distinct(array, names, n_threads)
    for name, (_, rows) in zip(names, found, strict=False):
        check_categories(name, len(rows))
    return [Factor(codes, _plain(array[:, j][rows])) for j, (codes, rows) in enumerate(found)]


def check_categories(name: Any, count: int) -> None:
    if count > MAX_CATEGORIES:
        problem = f"Column {name!r} has more than {MAX_CATEGORIES:,} categories."
        raise advised(ValueError, problem, DROP_COLUMN)


def distinct(array: NDArray[Any], names: Sequence[Any], n_threads: int) -> list[tuple[Codes, Any]]:
    """Per column: codes from 1, and the row where each first stands.

    Cells are told apart by their bytes, and few enough objects by their addresses, so equal values
    may get different codes.
    """
    codes, counts, first_rows = code_cells(array, True, n_threads)
    found: list[tuple[Codes, Any]]
    found = [(codes[j], first_rows[j, :count]) for j, count in enumerate(counts.tolist())]
    for j, count in enumerate(counts.tolist()):
        if count > FEW_VALUES and array.dtype == object:
            found[j] = code_objects(array[:, j], _freezer(names[j]))
        elif count > FEW_VALUES:
            codes, counts, first_rows = code_cells(array[:, j : j + 1], False, 1)
            found[j] = codes[0], first_rows[0, : counts[0]]
    return found


def distinct_rows(array: NDArray[Any]) -> tuple[Codes, Any]:
    """`distinct`, for whole rows."""
    packed = np.ascontiguousarray(array)
    return distinct(packed.view(f"V{packed.itemsize * packed.shape[1]}"), [None], 1)[0]


def looked_up(indices: NDArray[Any], value_of: Callable[[int], Any]) -> Factor:
    """The factor of a column that already holds indices into a list of values."""
    codes, used = factorize(indices[:, None], [None])[0]
    return Factor(codes, [value_of(index) for index in used])


def renumber(codes: Codes, new: Any) -> Codes:
    """Replace code i by `new[i - 1]`."""
    table = np.zeros(len(new) + 1, np.int32)
    table[1:] = new
    return np.asarray(recode([codes], [table], 1)[0])


def code_type(n_codes: int) -> type:
    return np.uint8 if n_codes <= 256 else np.int32


def _plain(cells: NDArray[Any]) -> list[Any]:
    if cells.dtype.kind in "iubUS":
        return list(cells.tolist())
    values = list(cells) if cells.dtype.kind in "mM" else cells.tolist()
    return [None if is_missing(x) else as_python(x) for x in values]


def _freezer(name: Any) -> Callable[[Any, int], Hashable]:
    def freeze(cell: Any, row: int) -> Hashable:
        try:
            if isinstance(cell, set):
                return frozenset(cell)
            if isinstance(cell, Mapping):
                return Mapping, frozenset(cell.items())
        except TypeError:
            pass
        raise unhashable(cell, row, name)

    return freeze
