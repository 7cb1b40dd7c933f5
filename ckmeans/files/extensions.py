"""Arrow's extension types, in which pandas saves periods and intervals, as plain columns."""

import json

import numpy as np
import polars as pl

_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_DAYS = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"]
_MONTHS_IN = {"M": 1, "Q": 3, "Y": 12, "A": 12}
# pandas' names for a period's length, before and since its version 2.2, and then NumPy's.
_UNITS = {"H": "h", "T": "m", "min": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}
_FIRST_MONDAY = np.datetime64("1969-12-22")  # starts week 0, if weeks end on Sunday

# Before its version 2, Polars drops the types that it has not been told of.
for _name in ("pandas.period", "pandas.interval"):
    pl.register_extension_type(_name, pl.Extension)


def plain_column(column: pl.Series) -> pl.Series:
    """A period becomes its start, an interval a category, and any other type what it stores."""
    if not isinstance(column.dtype, pl.BaseExtension):
        return column
    kind, stored = column.dtype.ext_name(), column.ext.storage()
    if kind == "pandas.period":
        return _starts(stored, json.loads(column.dtype.ext_metadata() or "")["freq"])
    if kind == "pandas.interval":
        return _intervals(stored, json.loads(column.dtype.ext_metadata() or "")["closed"])
    return stored


def _starts(periods: pl.Series, frequency: str) -> pl.Series:
    """Periods count from 1970. A frequency such as `Q-MAR` says where the year or week ends."""
    unit, _, end = frequency.lstrip("0123456789").partition("-")
    counts = periods.fill_null(0).to_numpy()
    if n_months := _MONTHS_IN.get(unit.removesuffix("E")):
        months = n_months * counts + _MONTHS.index(end or "DEC") - _MONTHS.index("DEC")
        starts = months.astype("datetime64[M]").astype("datetime64[D]")
    elif unit == "W":
        starts = _FIRST_MONDAY + 7 * counts + (_DAYS.index(end or "SUN") + 1) % 7
    elif unit == "B":
        starts = np.busday_offset(np.datetime64("1970-01-01"), counts)
    else:
        starts = counts.astype(f"datetime64[{_UNITS.get(unit, unit)}]")
        starts = starts if unit in ("D", "ns", "N") else starts.astype("datetime64[us]")
    return pl.Series(periods.name, starts).scatter(periods.is_null().arg_true(), None)


def _intervals(ends: pl.Series, closed: str) -> pl.Series:
    opening = "[" if closed in ("left", "both") else "("
    closing = "]" if closed in ("right", "both") else ")"
    left, right = (end.cast(pl.String) for end in ends.struct.unnest())
    return (opening + left + ", " + right + closing).cast(pl.Categorical).alias(ends.name)
