"""Tell numeric columns from categorical ones, and notice those that cannot be clustered."""

import datetime
import re
from numbers import Number
from typing import Any

import numpy as np

from ..table.columns import NOMINAL, Column
from ..table.factors import is_gap
from ..table.inputs import DATE, NUMBER, OBJECT, TEXT, Input
from ..table.masses import BeliefColumn

PEEK = 1000
FEWEST_FOR_AN_IDENTIFIER = 20
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|index|key|rownames?)$|^id[\W_])"
    r"|[a-z]I[dD]$|^Unnamed: "
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}")
_NUMBER = re.compile(r"\s*[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s*")


def is_numeric(rows: Input, j: int, kind: str) -> bool:
    """Go by the dtype. Objects, and the strings of an all-text array, go by their first cells."""
    if kind in (NUMBER, DATE):
        return True  # reading a date as a number raises an error that names the remedy
    column = rows.column(j)
    text_array = kind == TEXT and rows.array is not None
    if not (kind == OBJECT or text_array) or isinstance(column, BeliefColumn):
        return False
    cells = [cell for cell in _peek(column) if not is_gap(cell)]
    if text_array:
        return 2 * sum(bool(_NUMBER.fullmatch(str(cell))) for cell in cells) > len(cells)
    quantities = Number, datetime.date, datetime.time, datetime.timedelta
    return 2 * sum(isinstance(c, quantities) and type(c) is not bool for c in cells) > len(cells)


def numeric_identifiers(rows: Input, numeric: Any, n_rows: int, deviations: Any) -> list[int]:
    """Named columns of whole numbers, all different, that count the rows or are called a key."""
    found = []
    named = rows.names and rows.shape[0] >= FEWEST_FOR_AN_IDENTIFIER
    for j, deviation in zip(numeric, deviations, strict=True) if named else ():
        column = rows.column(j)
        if not _all_different(_peek(column, 4)) or not _all_different(values := _peek(column)):
            continue
        # Only evenly spaced numbers, in any order, have so little spread for their spacing.
        step = np.gcd.reduce(np.diff(np.array(values, np.int64)))
        n, spread = (len(values), np.std(values)) if len(values) < PEEK else (n_rows, deviation)
        counts_rows = abs(spread / (step * np.sqrt((n * n - 1) / 12)) - 1) < 1e-9
        if counts_rows or _ID_NAME.search(str(rows.name(j))):
            found.append(j)
    return found


def _all_different(cells: list[Any]) -> bool:
    whole = (isinstance(x, int | float) and abs(x) < 2**62 and x == int(x) for x in cells)
    return all(whole) and len(set(cells)) == len(cells)


def is_mostly_distinct(column: Column, n_rows: int) -> bool:
    """An identifier, free text or a measurement: its values hardly ever match."""
    n_values = len(column.values)
    return column.kind == NOMINAL and n_values >= FEWEST_FOR_AN_IDENTIFIER and 2 * n_values > n_rows


def holds_measurements(column: Column, n_rows: int) -> bool:
    """Fractions, as numbers or as text, too varied to be the levels of a category."""
    values = [v for value in column.values[:PEEK] for v in _members(value)]
    if 2 * len(column.values) <= n_rows and len(column.values) < 50:
        return False
    return 2 * sum(map(_is_fraction, values)) > len(values)


def has_stray_words(column: Column) -> bool:
    """Text that is nearly all numbers, of many values, but not quite."""
    others = sum(not _NUMBER.fullmatch(str(value)) for value in column.values)
    return len(column.values) >= FEWEST_FOR_AN_IDENTIFIER and 0 < 8 * others < len(column.values)


def holds_written_dates(column: Column) -> bool:
    values = column.values[:PEEK]
    return len(values) >= FEWEST_FOR_AN_IDENTIFIER and all(_DATE.match(str(v)) for v in values)


def _members(value: Any) -> Any:
    return value if isinstance(value, frozenset) else [value]


def _is_fraction(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_NUMBER.fullmatch(value)) and not value.strip().lstrip("+-").isdigit()
    return isinstance(value, float) and not value.is_integer()


def _peek(column: Any, n: int = PEEK) -> list[Any]:
    head = column.head(n) if hasattr(column, "head") else column[:n]
    return list(head.tolist() if isinstance(head, np.ndarray) else head.to_list())
