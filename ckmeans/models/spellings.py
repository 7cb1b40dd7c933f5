"""Tell a category that is new from a known one that is spelt in another way."""

from contextlib import suppress
from typing import Any

from .._checks import Indices
from ..columns.coded import UNCERTAIN, CodedColumn

MOST_COMPARED = 1000  # known values; a column with more is judged by its share of new ones
_TRUTHS = {"true": 1.0, "false": 0.0}


def strange_slots(known: CodedColumn, wider: CodedColumn, slots: Indices) -> list[int]:
    """Those of the slots of `wider` that hold no value that the fit has met."""
    new: list[int] = slots[slots >= known.n_slots].tolist()
    if wider.kind != UNCERTAIN:
        return new
    return [slot for slot in new if known.frame.isdisjoint(wider.values[slot - 1])]


def is_respelt(known: CodedColumn, values: list[Any]) -> list[bool]:
    """Whether each new value is a known one, but for its case, spaces or type."""
    if len(known.known_values) > MOST_COMPARED:
        return [False] * len(values)
    plain = set(map(_plain, known.known_values))
    if known.kind == UNCERTAIN:
        return [not plain.isdisjoint(map(_plain, subset)) for subset in values]
    return [_plain(value) in plain for value in values]


def _plain(value: Any) -> str | float:
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    text = "".join(text.split()).casefold()
    with suppress(ValueError):
        # Past this, floats would make different codes equal.
        if abs(number := float(text)) < 2**53:
            return number
    return _TRUTHS.get(text, text)
