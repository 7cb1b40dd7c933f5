"""What each column is: the one rule for Python and the command. docs/columns.md lists the signs.

Types and numbers are judged from the first rows. Categories are judged once they have been read,
when their distinct values are known anyway.
"""

import datetime
import math
import re
from collections.abc import Collection, Sequence
from enum import StrEnum
from itertools import islice
from numbers import Number
from typing import Any

import numpy as np

from .._checks import Floats
from .cells import is_a, is_missing
from .masses import BeliefColumn
from .name_hints import Hint, hint
from .raw import RawTable
from .series import Storage, first_cells
from .text import MOST_DIGITS, is_date, is_number

SAMPLE_ROWS = 10_000  # enough for a measurement to repeat a value, and a counter not to
GLANCE_ROWS = 1000  # enough to tell what type most cells have
FEW_VALUES = 20  # so few values are categories, however seldom they recur
FEW_LEVELS = 50  # so few fractions that recur are the levels of a scale
FEWEST_ROWS = 7  # fewer cells may well all differ by chance
MOST_VALUES = 2**18  # no clustering can use more categories, however often they recur
CHANCE = 1e-4  # whole numbers this unlikely to all differ were made to differ
LONG_NUMBER = 10**MOST_DIGITS  # more digits than a measurement, or a float, has
SERIAL_NUMBER = 10**8  # nine digits: telephone, account and company numbers
SERIAL_DAY = 10_000  # spreadsheets count days from 1900, so a date is a larger number
MOSTLY = 0.8  # the share of cells that must be dates, or of steps that must be equal
WORDY = 2  # spaces in a typical cell, from which it is a sentence rather than a name
FEWEST_CODES = 3  # among numbers, codes such as `C536` that are too many to be typos

# The least that the largest value is, in a column that holds what its name suggests.
_CODES_FROM = {
    Hint.IDENTIFIER: -math.inf,
    Hint.CODE: -math.inf,
    Hint.POSTCODE: 100,
    Hint.PHONE: 1e5,
}
_LETTERED_CODE = re.compile(r"[A-Z][A-Z\d./ -]*\d[A-Z]?|\d{4,}[A-Z]{1,2}")


class Role(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    ORDERED = "ordered"
    IDENTIFIER = "identifier"
    DATE = "date"
    FREE_TEXT = "free text"


# The roles that name or date a row instead of describing it, and what messages call them.
LEFT_OUT = {Role.IDENTIFIER: "an identifier", Role.DATE: "dates", Role.FREE_TEXT: "free text"}


def stored_role(rows: RawTable, j: int, storage: Storage) -> Role:
    """NUMBER, CATEGORY, ORDERED or DATE, by the column's type.

    Objects, and the strings of an all-text array, go by most of their cells.
    """
    if storage is Storage.NUMBER:
        return Role.NUMBER
    if storage is Storage.DATE:
        return Role.DATE
    column = rows.column(j)
    if storage is Storage.CATEGORY:
        return Role.ORDERED if getattr(column.dtype, "ordered", False) else Role.CATEGORY
    text_array = storage is Storage.TEXT and rows.array is not None
    if isinstance(column, BeliefColumn) or not (storage is Storage.OBJECT or text_array):
        return Role.CATEGORY
    cells = _filled(first_cells(column, GLANCE_ROWS))
    if text_array:
        n_numbers = sum(is_number(str(cell)) for cell in cells)
    else:
        n_numbers = sum(isinstance(cell, Number) and type(cell) is not bool for cell in cells)
        if 2 * sum(map(_is_time, cells)) > len(cells):
            return Role.DATE
    return Role.NUMBER if 2 * n_numbers > len(cells) else Role.CATEGORY


def roles_of_numbers(rows: RawTable, columns: Sequence[int]) -> dict[int, Role]:
    """Those of these numeric columns that are no measurements. It takes names to tell.

    CATEGORY stands for codes, such as postcodes, on which arithmetic means nothing.
    """
    if rows.names is None or not columns:
        return {}
    # Nearly every measurement shows a fraction or a repeat at once, and a frame may be very wide.
    first = np.sort(rows.first_numbers(columns, FEW_VALUES), axis=0)
    with np.errstate(invalid="ignore"):
        has_fraction = (first % 1 > 0).any(axis=0).tolist()
        short = ~(np.abs(first) >= LONG_NUMBER).any(axis=0)
        repeats = (short & (first[1:] == first[:-1]).any(axis=0)).tolist()
    doubtful = {}
    for j, fraction, repeat in zip(columns, has_fraction, repeats, strict=True):
        named = hint(rows.name(j))
        may_be_codes = not fraction and (named in _CODES_FROM or not repeat)
        if may_be_codes or named in (Hint.DATE, Hint.SAVED_INDEX):
            doubtful[j] = named
    if not doubtful:
        return {}
    sample = rows.head(SAMPLE_ROWS)
    roles = {j: _role_of_column(sample, j, named) for j, named in doubtful.items()}
    unnamed = [j for j in roles if roles[j] is Role.IDENTIFIER and doubtful[j] is Hint.NONE]
    roles |= dict.fromkeys(_ranks(sample, unnamed), Role.NUMBER)
    return {j: role for j, role in roles.items() if role is not Role.NUMBER}


def role_of_categories(name: Any, values: Collection[Any], n_cells: float) -> Role:
    """The role of a column of `n_cells` filled cells, with these distinct values.

    NUMBER stands for numbers that are stored as text or as categories.
    """
    some, named = list(islice(values, GLANCE_ROWS)), hint(name)
    texts = [value for value in some if isinstance(value, str)]
    if _mostly_dates(texts, len(some)):
        return Role.DATE
    if some and _is_time(some[0]):
        return Role.DATE if len(values) > FEW_VALUES else Role.CATEGORY
    if named is Hint.DATE and _are_serial_days(some):
        return Role.DATE
    if are_measurements(values, n_cells):
        return Role.NUMBER
    no_repeats = len(values) == n_cells
    if _has_stray_words(texts, len(some)) and not are_lettered_codes(name, texts, no_repeats):
        return Role.NUMBER
    as_id = len(values) > 1 and named in (Hint.IDENTIFIER, Hint.SAVED_INDEX)
    all_differ = no_repeats and (len(values) >= FEWEST_ROWS or as_id)
    many_ids = named is Hint.IDENTIFIER and len(values) > FEW_VALUES
    if all_differ or too_varied(len(values), n_cells) or many_ids:
        wordy = 2 * sum(text.count(" ") >= WORDY for text in texts) > len(some)
        return Role.FREE_TEXT if wordy else Role.IDENTIFIER
    return Role.CATEGORY


def are_lettered_codes(name: Any, texts: Collection[str], all_differ: bool) -> bool:
    """Whether distinct texts, of which most are numbers, are codes: `14`, `15`, `15A`, `16`."""
    named, words = hint(name), [text for text in texts if not is_number(text)]
    whole = np.unique([float(text) for text in texts if text.isdecimal()])
    if named is Hint.SAVED_INDEX or whole.max(initial=0) >= _CODES_FROM.get(named, math.inf):
        return True
    n_codes = sum(bool(_LETTERED_CODE.fullmatch(word)) for word in words)
    if n_codes >= FEWEST_CODES and 2 * n_codes > len(words):
        return True
    numbered = all(any(map(str.isdigit, word)) for word in words)
    return all_differ and numbered and _number_the_rows(named, whole)


def too_varied(n_values: int, n_cells: float) -> bool:
    """Whether values recur too seldom for rows to be grouped by them."""
    return n_values > min(max(FEW_VALUES, n_cells / 2), MOST_VALUES)


def are_measurements(values: Collection[Any], n_cells: float) -> bool:
    """Fractions, as numbers or as text, that are too varied to be the levels of a category."""
    if 2 * len(values) <= n_cells and len(values) < FEW_LEVELS:
        return False
    some = list(islice(values, GLANCE_ROWS))
    return 2 * sum(map(_is_fraction, some)) > len(some)


def _role_of_column(sample: RawTable, j: int, named: Hint) -> Role:
    try:
        values = sample.numbers([j], parse_text=True)[:, 0].astype(np.float64, copy=False)
    except ValueError:
        return Role.NUMBER  # reading the column names the cell that is none
    values = values[~np.isnan(values)]
    if not len(values) or not np.isfinite(values).all():
        return Role.NUMBER
    if named is Hint.SAVED_INDEX:
        return Role.IDENTIFIER  # even if it repeats, as it does where tables were stacked
    if named is Hint.DATE and _are_serial_days(values):
        return Role.DATE
    if (values % 1).any():
        return Role.NUMBER
    is_long = np.abs(values).max() >= LONG_NUMBER and isinstance(_filled(sample.column(j))[0], int)
    if is_long or values.max() >= _CODES_FROM.get(named, math.inf):
        return Role.CATEGORY
    return Role.IDENTIFIER if _number_the_rows(named, np.sort(values)) else Role.NUMBER


def _ranks(sample: RawTable, columns: list[int]) -> list[int]:
    """The columns that each put the rows in another order, from 1. A counter has no such twin."""
    orders: dict[int, Floats] = {}
    for j in columns if len(columns) > 1 else ():
        values = sample.numbers([j], parse_text=True)[:, 0]
        values = values[~np.isnan(values)]
        if values.min() == 1 and values.max() == len(values) and (np.diff(values) < 0).any():
            orders[j] = values
    return list(orders) if len({values.tobytes() for values in orders.values()}) > 1 else []


def _are_serial_days(values: Any) -> bool:
    try:
        days = np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        return False
    return bool(len(days) and (days > SERIAL_DAY).all())


def _number_the_rows(named: Hint, rising: Floats) -> bool:
    n, steps = len(rising), np.diff(rising)
    if n < FEWEST_ROWS or not steps.all() or named is Hint.RANK:
        return False
    if named is Hint.KEY:
        return True
    low, high = rising[0], rising[-1]
    if n < FEW_VALUES or high - low >= LONG_NUMBER:
        return False
    evenly_spaced = np.mean(steps == np.median(steps)) >= MOSTLY
    serial = low >= SERIAL_NUMBER and len(f"{low:.0f}") == len(f"{high:.0f}") and high < 2 * low
    if named in (Hint.DURATION, Hint.TIME):
        return bool(evenly_spaced or serial)  # runners cross the line one at a time
    # Measurements packed this closely would repeat a value, as birthdays do.
    log_chance = np.log1p(-np.arange(n) / (high - low + 1)).sum()
    return bool(evenly_spaced or serial or log_chance < math.log(CHANCE))


def _mostly_dates(texts: list[str], n_values: int) -> bool:
    if not any(map(is_date, texts[:FEW_VALUES])):
        return False
    return sum(map(is_date, texts)) > MOSTLY * n_values


def _has_stray_words(texts: list[str], n_values: int) -> bool:
    """Text of many values that is nearly all numbers, but not quite."""
    return n_values >= FEW_VALUES and MOSTLY * n_values < sum(map(is_number, texts)) < n_values


def _is_time(value: Any) -> bool:
    times = datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64
    return isinstance(value, times) or is_a(value, "pandas", "Period")


def _is_fraction(value: Any) -> bool:
    if isinstance(value, str):
        return is_number(value) and not value.strip().lstrip("+-").isdigit()
    return isinstance(value, float) and not value.is_integer()


def _filled(column: Any) -> list[Any]:
    cells = column.tolist() if isinstance(column, np.ndarray) else column.to_list()
    return [cell for cell in cells if not is_missing(cell)]
