"""Whether a row names the columns, or holds data."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ckmeans.files.layout.profile import Kind, Profile, Row

_YEARS = range(1800, 2101)
_UNLIKELY = 0.002  # a data row that is this odd is met in one table of 500
# So many numbers show a pattern, and so many more show it beyond doubt.
_PATTERN, _LONG_PATTERN = 3, 6
_NEARLY_ALL = 0.9


def has_words_for_names(row: Row, profile: Profile) -> bool:
    """Whether it holds words where the other rows hold figures, or other words."""
    if len(row.familiar) > len(row.novel) + len(row.misplaced):
        return False
    if row.misplaced:
        return len(row.misplaced) + len(row.novel) >= len(row.numbers)
    return not row.numbers and len(row.novel) > len(row.familiar)


def is_surely_no_data(row: Row, profile: Profile) -> bool:
    """Whether its words are too odd for a data row, even in a place where one is expected."""
    if row.numbers or row.familiar or len(set(row.text)) < 2:
        return False
    chance = math.prod(profile.columns[j].novelty for j in row.novel)
    return bool(row.misplaced) or (not profile.figures and chance < _UNLIKELY)


def has_years_for_names(row: Row, profile: Profile) -> bool:
    """Whether its numbers are years in order, above columns that do not hold years."""
    years = [_value(row.cells[j]) for j in row.numbers]
    if len(years) < 2 or not all(year in _YEARS for year in years):
        return False
    cells = np.concatenate([_others(row, j, profile) for j in row.numbers])
    like_years = (cells >= _YEARS.start) & (cells < _YEARS.stop) & (cells == cells.round())
    return _in_order(years) and 2 * like_years.sum() < len(cells)


def has_numbers_for_names(row: Row, profile: Profile) -> bool:
    """Whether its numbers are years, positions or doses, that are unlike the cells below."""
    if has_years_for_names(row, profile):
        return True
    values = [_value(row.cells[j]) for j in row.numbers]
    below = [_others(row, j, profile) for j in row.numbers]
    if not values or row.familiar or len(set(values)) < len(values) or not all(map(len, below)):
        return False
    pairs = list(zip(values, below, strict=True))
    far = all(max(c.min() - value, value - c.max()) > np.ptp(c) > 0 for value, c in pairs)
    whole = all(value % 1 == 0 and np.mean(c % 1 != 0) > _NEARLY_ALL for value, c in pairs)
    # Such as `id` before `1,2,3`, or the empty cell above the names of the rows.
    corner = bool(row.misplaced or (not row.cells[0] and profile.grid.filled[1:, 0].all()))
    if len(values) == 1:
        return values[0] in _YEARS and (far or whole or corner)
    if _in_order(values) and (row.misplaced or (far and len(values) >= _PATTERN)):
        return True
    if not _counts(values):
        return whole and (corner or len(values) >= _LONG_PATTERN)
    if any(_counts([_value(other[j]) for j in row.numbers]) for other in _next_rows(row, profile)):
        return False
    stands_out = far or whole or corner or len(values) >= _LONG_PATTERN
    return stands_out and (len(values) >= _PATTERN or values[0] == 0 or corner)


def _next_rows(row: Row, profile: Profile) -> list[tuple[str, ...]]:
    rows = list(profile.sample.values())
    return rows[rows.index(row.cells) + 1 :][:_PATTERN]


def _others(row: Row, j: int, profile: Profile) -> NDArray[np.float64]:
    """The numbers of the other rows in this column."""
    cells = (other[j] for other in profile.sample.values() if other != row.cells)
    values = np.array([_value(cell) for cell in cells if profile.kind(cell) is Kind.NUMBER])
    return values[np.isfinite(values)]


def _value(cell: str) -> float:
    """A plain number. One with a currency or with marked thousands is no name, and gives NaN."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _in_order(values: list[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def _counts(values: list[float]) -> bool:
    """Whether whole numbers go up in equal steps."""
    steps = {b - a for a, b in pairwise(values)}
    return values[0] % 1 == 0 and len(steps) == 1 and all(s > 0 and s % 1 == 0 for s in steps)
