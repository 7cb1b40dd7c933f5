"""Checks on arguments."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._messages import BadRow

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
_REALS: Any = float, int, Real
# Weights outside this range would overflow or vanish in a sum of squares.
LIGHTEST, HEAVIEST = 1e-100, 1e100

# The range of each real parameter, for the estimators, the weight rules and model files alike.
_RANGES: dict[str, dict[str, Any]] = {
    "beta": {"low": 1, "above": True},
    "gamma": {"low": 0, "high": HEAVIEST},
    "momentum": {"low": 0, "high": 1},
    "sharpness": {"low": 0},
    "smoothing": {"low": 0, "high": HEAVIEST},
    "tol": {"low": 0},
}


def parameter(name: str, value: Any) -> float:
    """The value of the real parameter of this name, if it lies in its range."""
    return real(name, value, **_RANGES[name])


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


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value.lower() == "auto"


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def auto_or_flag(name: str, value: Any) -> bool | None:
    """None for "auto"."""
    if not is_auto(value) and not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, or 'auto', not {value!r}.")
    return None if is_auto(value) else bool(value)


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
    bad = ~((array == 0) | ((array >= LIGHTEST) & (array <= HEAVIEST)))
    if bad.any():
        raise BadRow(
            f"{name} is {array[bad][0]} at {each} ",
            int(bad.argmax()),
            ". It must be 0, or between 1e-100 and 1e100.",
        )
    return array
