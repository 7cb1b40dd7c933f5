"""A column's type, for the formats that type each cell or that have only floats."""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Any

import polars as pl

from ckmeans.columns.roles import LONG_NUMBER

_LARGEST_INTEGER = 2**63 - 1


def typed_column(name: str, values: Sequence[Any]) -> pl.Series:
    """Numbers, booleans or lists, if all the cells are such. Any other mixture becomes text."""
    values = [None if value == "" or value != value else value for value in values]
    types = set(map(type, values)) - {type(None)}
    if types == {bool}:
        return pl.Series(name, values, pl.Boolean)
    if types == {int} and max(abs(value or 0) for value in values) <= _LARGEST_INTEGER:
        return pl.Series(name, values, pl.Int64)
    if types in ({float}, {int, float}):
        return pl.Series(name, values, pl.Float64, strict=False)
    if list in types:
        lists = [value if isinstance(value, list | None) else [value] for value in values]
        if set(map(type, chain.from_iterable(filter(None, lists)))) <= {int, float}:
            return pl.Series(name, lists, pl.List(pl.Float64), strict=False)
        return pl.Series(name, [cell and list(map(_text, cell)) for cell in lists], pl.List(str))
    return pl.Series(name, list(map(_text, values)), pl.String)


def without_decimals(column: pl.Series) -> pl.Series:
    """Floats that are all whole as integers, so that 25 is not written back as 25.0."""
    whole = column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < LONG_NUMBER)).all()
    return column.cast(pl.Int64) if whole else column


def _text(value: Any) -> str | None:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
