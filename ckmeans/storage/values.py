"""Categories and parameters as JSON. What JSON lacks is written as {"type": ..., "value": ...}."""

import datetime
import math
import uuid
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any

import numpy as np

from ..columns.cells import as_python, in_order, is_a, is_missing

# Types that have a text form: the class, how to write it and how to read it. Subclasses come first.
_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime.datetime, lambda x: x.isoformat(), datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
    "datetime64": (np.datetime64, str, np.datetime64),
    "decimal": (Decimal, str, Decimal),
    "uuid": (uuid.UUID, str, uuid.UUID),
}
# Types that are made of other values, and how to put those together again.
_FROM_PARTS: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "range": lambda parts: range(*parts),
    "set": set,
    "frozenset": frozenset,
    "dict": lambda parts: dict(map(as_list, parts)),
    "array": lambda parts: np.fromiter(as_list(parts[1]), object).reshape(as_list(parts[0])),
    "floats": lambda parts: np.array(_floats(parts), np.float64),
    "fraction": lambda parts: Fraction(int(parts[0]), int(parts[1])),
    "timedelta": lambda parts: datetime.timedelta(*parts),
    "timedelta64": lambda parts: np.timedelta64(*parts),
    "interval": lambda parts: _interval(*parts),
    "timestamp": lambda parts: _timestamp(*parts),
    "period": lambda parts: _period(*parts),
}


def to_json(value: Any) -> Any:
    value = as_python(value)
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, list):
        return [to_json(item) for item in value]
    if is_missing(value) and not isinstance(value, float):
        return None
    for name, (kind, write, _) in _AS_TEXT.items():
        if isinstance(value, kind) and not is_a(value, "pandas", "Timestamp"):
            return {"type": name, "value": write(value)}
    name, parts = _parts(value)
    return {"type": name, "value": to_json(list(parts))}


def _parts(value: Any) -> tuple[str, Any]:
    if isinstance(value, tuple):
        return "tuple", value
    if isinstance(value, range):
        return "range", (value.start, value.stop, value.step)
    if isinstance(value, set | frozenset):
        return "set" if isinstance(value, set) else "frozenset", in_order(value)
    if isinstance(value, Mapping) or is_a(value, "pandas", "Series"):
        return "dict", map(list, value.items())
    if isinstance(value, Fraction):
        return "fraction", value.as_integer_ratio()
    if is_a(value, "pandas", "Timedelta") and value.nanoseconds:
        return _parts(value.asm8)
    if isinstance(value, datetime.timedelta):
        return "timedelta", (value.days, value.seconds, value.microseconds)
    if isinstance(value, np.timedelta64):
        unit, count = np.datetime_data(value.dtype)
        return "timedelta64", (int(value.astype(np.int64)) * count, unit)
    if is_a(value, "pandas", "Interval"):
        return "interval", (value.left, value.right, value.closed)
    if is_a(value, "pandas", "Timestamp"):
        zone = getattr(value.tzinfo, "key", None)
        # pandas cannot read an offset with seconds, such as Paris had until 1911.
        in_utc = value.tzinfo and value.utcoffset().seconds % 60
        return "timestamp", ((value.tz_convert("UTC") if in_utc else value).isoformat(), zone)
    if is_a(value, "pandas", "Period"):
        return "period", (value.ordinal, value.freqstr)
    if hasattr(value, "__array__") and (array := np.asarray(value)).ndim:
        if array.dtype.kind == "f":
            return "floats", array.tolist()
        return "array", (list(array.shape), list(array.flat))
    raise TypeError(
        f"A model file cannot hold {value!r:.60}, of type {type(value).__name__}. Turn such values "
        "into text or numbers before fitting."
    )


def _interval(left: Any, right: Any, closed: str) -> Any:
    pandas = import_module("pandas")
    if isinstance(left, datetime.timedelta | np.timedelta64):
        left, right = pandas.Timedelta(left), pandas.Timedelta(right)
    return pandas.Interval(left, right, closed)


def _timestamp(text: str, zone: str | None) -> Any:
    """The text has the offset. Only a zone from the system's database has a name too."""
    moment = import_module("pandas").Timestamp(text)
    return moment.tz_convert(zone) if zone else moment


def _period(place: int | str, frequency: str) -> Any:
    """Not every period can be read from its text, which is what older files hold."""
    given = {"value" if isinstance(place, str) else "ordinal": place}
    return import_module("pandas").Period(**given, freq=frequency)


def as_list(value: Any) -> list[Any]:
    """Where a list belongs, a range of a few bytes could stand for billions of items."""
    if not isinstance(value, list):
        raise ValueError(f"it has {value!r:.40} in place of a list")
    return value


def _floats(parts: Any) -> Any:
    return list(map(_floats, parts)) if isinstance(parts, list) else float(parts)


def from_json(value: Any) -> Any:
    if isinstance(value, list):
        return [from_json(item) for item in value]
    if not isinstance(value, dict):
        return value
    name, content = value["type"], value["value"]
    if name in _AS_TEXT and isinstance(content, str):
        return _AS_TEXT[name][2](content)
    if name in _FROM_PARTS and isinstance(content, list):
        return _FROM_PARTS[name](from_json(content))
    raise ValueError(f"it has a value of the unknown type {name!r:.40}")
