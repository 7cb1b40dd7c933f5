"""What a single cell is: missing, uncertain or a plain value, and where it sorts."""

import sys
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from .._messages import BadType, bad_cell

_NUMPY_SCALARS = np.number, np.bool_, np.str_
_SIMPLE = frozenset([str, int, float, bool, type(None)])


def is_a(value: Any, module: str, name: str) -> bool:
    """isinstance for an optional library, without importing it."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


def is_missing(cell: Any) -> bool:
    """None, NaN, NaT and pandas.NA."""
    if isinstance(cell, float | np.floating | np.datetime64 | np.timedelta64 | Decimal):
        return bool(cell != cell)
    if cell is None or isinstance(cell, str | int):
        return cell is None
    pandas = sys.modules.get("pandas")
    return pandas is not None and (cell is pandas.NA or cell is pandas.NaT)


def as_python(cell: Any) -> Any:
    """A NumPy number, truth value or string as Python's. NumPy counts a duration as a number."""
    is_plain = isinstance(cell, _NUMPY_SCALARS) and not isinstance(cell, np.timedelta64)
    return cell.item() if is_plain else cell


def are_simple(values: Iterable[Any]) -> bool:
    """Whether all are Python's own words, numbers or None, which spares a test of each."""
    return _SIMPLE.issuperset(map(type, values))


def is_uncertain(cell: Any) -> bool:
    return not isinstance(cell, str | int) and isinstance(cell, set | frozenset | Mapping)


def in_order(values: Any) -> list[Any]:
    """Sort values, so that nothing depends on the order of the rows. Unlike types go by name."""
    values = list(values)
    try:
        if are_simple(values) or not any(isinstance(value, frozenset) for value in values):
            return sorted(values)
    except TypeError:
        pass
    return sorted(values, key=_sort_key)


def _sort_key(value: Any) -> tuple[Any, ...]:
    if isinstance(value, frozenset):
        return 2, len(value), sorted(map(_sort_key, value))
    if isinstance(value, int | float):
        return 0, value
    return 1, type(value).__name__, str(value)


def unhashable(cell: Any, row: int, name: Any) -> ValueError:
    return bad_cell(
        row,
        name,
        f"is an unhashable {type(cell).__name__}: {cell!r:.60}. A category argument must be a "
        "string, a number or another hashable value. BeliefKModes and KPrototypes also take a set "
        "for 'one of these', and a dict of masses.",
        BadType,
    )
