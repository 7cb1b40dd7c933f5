"""Checks on arguments, and the way that warnings reach the caller."""

import math
import os
import sys
import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_REALS: Any = float, int, Real
_PACKAGE = os.path.dirname(__file__) + os.sep


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn, pointing at the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def whole(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, at least {least}, not {value!r}.")
    return int(value)


def real(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """A finite number from `low` (or `above` it) up to, but not including, `high`."""
    if isinstance(value, _REALS) and not isinstance(value, bool):
        number = float(value) if abs(value) < 1e308 else math.inf
        if math.isfinite(number) and (number > low if above else number >= low) and number < high:
            return number
    bounds = f", {'greater than' if above else 'at least'} {low:g}" if low > -math.inf else ""
    bounds += f" and below {high:g}" if high < math.inf else ""
    raise ValueError(f"{name} must be a finite number{bounds}, not {value!r}.")


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value.lower() not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")
    return value.lower()


def amounts(name: str, values: Any, n: int, each: str) -> Floats:
    """One finite number, zero or more, for each row or column. A single number serves for all."""
    try:
        if np.iscomplexobj(np.asarray(values)):
            raise TypeError("they are complex")
        array = np.array(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers, one per {each}: {error}") from None
    if array.ndim == 0:
        array = np.full(n, array)
    if array.shape != (n,):
        raise ValueError(
            f"{name} has shape {array.shape}, but needs one number per {each}: ({n},)."
        )
    bad = ~((array == 0) | ((array >= 1e-100) & (array <= 1e100)))
    if bad.any():
        raise BadRow(
            f"{name} is {array[bad][0]} at {each} ",
            int(bad.argmax()),
            ". It must be 0, or between 1e-100 and 1e100.",
        )
    return array


class BadRow(ValueError):
    """An error that names a row, whose number can be corrected when it was found in a block."""

    def __init__(self, before: str, row: int, after: str) -> None:
        super().__init__(before, row, after)

    def __str__(self) -> str:
        return "".join(map(str, self.args))

    def shifted(self, offset: int) -> "BadRow":
        before, row, after = self.args
        return type(self)(before, row + offset, after)


class BadType(BadRow, TypeError):
    """A cell of the wrong type."""


def bad_cell(row: int, column: Any, problem: str, error: type[BadRow] = BadRow) -> BadRow:
    where = "" if column is None else f", column {column!r},"
    return error("The cell in row ", int(row), f"{where} {problem}")
