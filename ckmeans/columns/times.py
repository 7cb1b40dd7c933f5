"""Equal dates and durations are one category, whatever their unit, zone and type."""

import datetime
from collections.abc import Collection
from typing import Any

import numpy as np

from .cells import are_simple

_TIME_TYPES = datetime.date, datetime.timedelta, np.datetime64, np.timedelta64
_MICROSECOND = datetime.timedelta(microseconds=1)
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
_NANOSECONDS |= {unit: 10**9 * n for unit, n in [("m", 60), ("h", 3600), ("D", 86_400)]}
_NANOSECONDS["W"] = 7 * _NANOSECONDS["D"]


class Times:
    """One value for each moment or duration among some categories, or sets of them.

    A model thus keeps the values of its fit, and knows them again in any other form.
    """

    def __init__(self, known: Collection[Any], new: Collection[Any] = ()) -> None:
        self._values: dict[Any, Any] = {}
        # Model files of format 1 hold a duration in nanoseconds as that whole number.
        self._known = set(known) if new else known
        for values in known, new:
            for time in sorted(times_among(values), key=repr):  # not by the order of the rows
                if key := _key(time):
                    self._values.setdefault(key, time)

    def usual(self, value: Any) -> Any:
        """The value that stands for this one. For anything but a known time, that is itself."""
        if isinstance(value, frozenset):
            return frozenset(map(self.usual, value)) if self._values else value
        if not isinstance(value, _TIME_TYPES) or not (key := _key(value)):
            return value
        kind, nanoseconds = key
        if kind == "m" and nanoseconds in self._known:
            return nanoseconds
        return self._values.get(key, value)


def times_among(values: Collection[Any]) -> list[Any]:
    """The dates and durations, also from inside sets."""
    if are_simple(values):
        return []
    members = (x for value in values for x in (value if isinstance(value, frozenset) else [value]))
    return [x for x in members if isinstance(x, _TIME_TYPES)]


def _key(time: Any) -> tuple[str, int] | None:
    """Its kind and its nanoseconds. A date is its midnight, and a time without a zone is in UTC."""
    time = getattr(time, "asm8", time)  # pandas' types hold a NumPy one
    if isinstance(time, datetime.timedelta):
        return "m", time // _MICROSECOND * 1000
    if isinstance(time, datetime.datetime):
        aware = time.replace(tzinfo=datetime.UTC) if time.utcoffset() is None else time
        return "M", (aware - _EPOCH) // _MICROSECOND * 1000
    if isinstance(time, datetime.date) or time.dtype in ("M8[Y]", "M8[M]"):
        time = np.datetime64(time, "D")
    unit, count = np.datetime_data(time.dtype)
    if unit not in _NANOSECONDS:  # such as a duration in months, which has no fixed length
        return None
    return time.dtype.kind, int(time.astype(np.int64)) * count * _NANOSECONDS[unit]
