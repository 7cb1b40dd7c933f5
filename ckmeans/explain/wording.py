"""Numbers, shares and values as a reader wants to see them."""

import math
from collections.abc import Sequence
from typing import Any

from ..columns.cells import as_python

USUAL_DIGITS, MOST_DIGITS = 3, 15
IN_FULL = 1e-5, 1e15  # outside these, an exponent is easier to read than the zeros
ROUNDING = 1e-12  # beside a number this much larger, a number is what rounding left of 0
MOST_NAMES = 4


def number(value: float, digits: int = MOST_DIGITS) -> str:
    """With thousands apart, no needless zeros, and every digit of its whole part."""
    if value == 0:
        return "0"
    if not IN_FULL[0] <= abs(value) < IN_FULL[1]:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def numbers(values: Sequence[float]) -> list[str]:
    """Numbers that are read together, with enough digits to show their range."""
    size, span = max(map(abs, values)), max(values) - min(values)
    digits = USUAL_DIGITS
    if 0 < span < size < math.inf:
        digits = min(max(digits, int(math.log10(size / span)) + USUAL_DIGITS), MOST_DIGITS)
    return [number(value if abs(value) > ROUNDING * size else 0, digits) for value in values]


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    text = f"{share:.0%}"
    if text == "0%" and share > ROUNDING:
        return "<1%"
    return ">99%" if text == "100%" and share < 1 - ROUNDING else text


def count(rows: float) -> str:
    """Sample weights may make it a fraction."""
    return number(rows, USUAL_DIGITS)


def band(low: float | None, high: float | None) -> str:
    """Above `low`, and at most `high`."""
    ends = ("above", low), ("at most", high)
    return " but ".join(f"{word} {number(end)}" for word, end in ends if end is not None)


def column_name(name: Any) -> str:
    return f"column {name}" if isinstance(name, int) else str(name)


def listed(words: Sequence[str], conjunction: str) -> str:
    if len(words) > MOST_NAMES:
        words = [*words[: MOST_NAMES - 1], f"{len(words) - MOST_NAMES + 1:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def plain(value: Any) -> Any:
    """A value for JSON: NaN becomes None, and what JSON lacks becomes text."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(plain, value))
    value = as_python(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, str | int | float | None) else str(value)
