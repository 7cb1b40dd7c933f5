"""Whether a row's numbers were worked out from other rows.

A match is rated in digits: one of three digits would come about by chance in a row of a thousand.
"""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import comb

from ckmeans.columns import written
from ckmeans.files.layout.grid import Mask, Numbers

Floats = NDArray[np.float64]
LIKELY, SURE = 1.5, 5.0  # digits that settle it for a row that is marked somehow, and for any row
LONGEST_GROUP = 5000  # rows under a subtotal that nothing marks
_USUAL_GROUP = 200  # rows; tried first, so that many short groups cost no more than their rows
_MOST_DECIMALS = 6  # a cell with more is compared at this many
_HALF = 0.501  # of the last digit, with room for a float's own error
# Twice the standard deviation that rounding gives each term of a sum, in units of the last digit.
_ROUNDING = 0.6
_MOST_ROUNDING = 0.01  # of a sum; among small whole numbers, more would match anything
_STALE = 0.2  # of a sum: how far off a total may be that was not brought up to date


def as_numbers(columns: Sequence[pl.Series]) -> Floats:
    """Columns of text as a matrix, with NaN for all that is not a finite number."""
    values = [written.parse_numbers(text, written.decimal_mark(text) or ".") for text in columns]
    X = np.column_stack([column.to_numpy() for column in values])
    return np.where(np.isfinite(X), X, np.nan)


class Ledger:
    """A table's numbers, ready to sum any run of its `plain` rows."""

    def __init__(self, X: Floats, plain: Mask) -> None:
        self.X, self.plain = X, plain
        counted = plain[:, None] & ~np.isnan(X)
        zeros = np.zeros((1, X.shape[1]))
        self._sums = np.vstack([zeros, np.where(counted, X, 0).cumsum(axis=0)])
        self._counts = np.vstack([zeros, counted.cumsum(axis=0)])
        self._sample = np.sort(X[np.flatnonzero(plain)[:LONGEST_GROUP]], axis=0)
        self._term_unit = _last_digit(self._sample).min(0, where=self._sample > -np.inf, initial=1)
        self._centre, self._spread = _of(np.nanmedian, self._sample), _of(np.nanstd, self._sample)
        self._towering = 2 * _of(np.nanmax, abs(self._sample))

    def sums(self, rows: Numbers, starts: Numbers, stops: Numbers) -> Floats:
        """The digits in which each row is the sum of the plain rows from its start to its stop."""
        total, n = self._run(starts, stops)
        slack = np.minimum(_ROUNDING * self._term_unit * np.sqrt(n), _MOST_ROUNDING * abs(total))
        return self._digits(rows, np.where(n > 1, total, np.nan), slack)

    def means(self, rows: Numbers, starts: Numbers, stops: Numbers) -> Floats:
        """As `sums`, for their mean."""
        total, n = self._run(starts, stops)
        return self._digits(rows, total / np.where(n > 1, n, np.nan))

    def statistics(self, rows: Numbers) -> Floats:
        """The digits in which each row is another statistic of all the plain rows."""
        plain, n = self.X[self.plain], self._counts[-1]
        found = [
            _of(statistic, plain) for statistic in (np.nanstd, np.nanmedian, np.nanmin, np.nanmax)
        ]
        found += [n, found[0] * np.sqrt(n / np.maximum(n - 1, 1))]
        return np.max([self._digits(rows, statistic) for statistic in found], axis=0)

    def best_match(self, rows: Numbers) -> Floats:
        """Try the group above each row, the group below, all that is above, and the whole table."""
        n, plain = len(self.X), self.plain
        firsts = np.flatnonzero(plain & ~np.r_[False, plain[:-1]])
        lasts = np.flatnonzero(plain & ~np.r_[plain[1:], False])
        group_start = np.r_[0, firsts][np.searchsorted(firsts, rows)]
        group_stop = np.r_[lasts + 1, n][np.searchsorted(lasts, rows)]
        top, bottom = np.zeros_like(rows), np.full_like(rows, n)
        runs = [(group_start, rows), (rows, group_stop), (top, rows), (top, bottom)]
        digits = [match(rows, *run) for run in runs for match in (self.sums, self.means)]
        return np.max([*digits, self.statistics(rows) * at_ends(~plain)[rows]], axis=0)

    def subtotals(self, start: int) -> Mask:
        """The rows that each sum the run above them, if such runs fill the table from `start`."""
        n, ends, digits = len(self.X), [start - 1], []
        while link := self._next_subtotal(ends[-1] + 1):
            ends.append(link[0])
            digits.append(link[1])
        found, groups = np.zeros(n, dtype=bool), np.diff(ends)
        if len(groups) > 1 and n - 1 - ends[-1] <= groups.max():
            # Any row of a group might have matched, which costs digits. And one sure sum, such as
            # the whole table's, must not vouch for another.
            found[ends[1:]] = np.minimum(digits - np.log10(groups), 2 * LIKELY).sum() >= SURE
        return found

    def _next_subtotal(self, start: int) -> tuple[int, float] | None:
        for length in (_USUAL_GROUP, LONGEST_GROUP):
            rows = np.arange(start, min(len(self.X), start + length))
            digits = self.sums(rows, np.full_like(rows, start), rows) * self.plain[rows]
            # A weak match may come by chance before the true one.
            if (good := digits >= max(LIKELY, digits.max(initial=0) / 2)).any():
                return int(rows[good.argmax()]), float(digits[good.argmax()])
        return None

    def _run(self, starts: Numbers, stops: Numbers) -> tuple[Floats, Floats]:
        return self._sums[stops] - self._sums[starts], self._counts[stops] - self._counts[starts]

    def _digits(self, rows: Numbers, expected: Floats, slack: Floats | float = 0) -> Floats:
        """Zero unless half of a row's numbers match: a total may hold rates beside its sums."""
        digits = np.zeros(len(rows))
        X = self.X[rows]
        error = abs(X - expected)
        near = (error <= _HALF + slack).any(axis=1)  # Most often, no row is.
        if not near.any():
            return digits
        exact = _HALF * _last_digit(X)
        tolerance = exact + slack
        # A value that the row above shares, such as a year, says nothing either way.
        shared = (self.X[rows - 1] == X) & self.plain[rows - 1, None]
        telling = (abs(X) > tolerance) & ~shared
        matched = telling & (error <= tolerance)
        good = near & (2 * matched.sum(axis=1) >= telling.sum(axis=1))
        chance = self._chance(rows[good], np.fmax(error, exact)[good])
        # Any choice of so many columns would have done.
        choices = comb(telling[good].sum(axis=1), matched[good].sum(axis=1))
        digits[good] = -np.log10(chance).sum(axis=1, where=matched[good]) - np.log10(choices)
        return digits

    def _chance(self, rows: Numbers, tolerance: Floats) -> Floats:
        """That a cell falls so near its value: by the column's spread, or by how common it is."""
        X = self.X[rows]
        # In a column that moves in small steps, such as a count, there is little room to miss.
        step = np.fmax(abs(X - self.X[rows - 1]), abs(X - self.X[(rows + 1) % len(self.X)]))
        room = np.fmax(np.fmin(np.fmax(abs(X - self._centre), self._spread), step), tolerance)
        neighbours = [
            np.searchsorted(column, x + within, "right") - np.searchsorted(column, x - within)
            for column, x, within in zip(self._sample.T, X.T, tolerance.T, strict=True)
        ]
        others = np.transpose(neighbours) - self.plain[rows, None]
        n = max(1, len(self._sample))
        # At most one row can tower over all the others.
        return np.maximum(tolerance / room, others / n) / np.where(abs(X) > self._towering, n, 1)


def nearly_the_sum(X: Floats, plain: Mask) -> Mask:
    """The rows that tower over the plain ones as their sum would, had a few been added or cut."""
    total, largest = np.nansum(X[plain], axis=0), _of(np.nanmax, abs(X[plain]))
    near = (abs(X - total) <= _STALE * abs(total)) & (abs(X) > 2 * largest)
    return 2 * near.sum(axis=1) > (~np.isnan(X)).sum(axis=1)


def at_ends(marked: Mask) -> Mask:
    """The marked rows with no other row between them and the top, or the bottom."""
    return np.minimum.accumulate(marked) | np.minimum.accumulate(marked[::-1])[::-1]


def _of(statistic: Callable[..., Floats], X: Floats) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # A column with no number gives NaN.
        return statistic(X, axis=0) if len(X) else np.full(X.shape[1], np.nan)


def _last_digit(X: Floats) -> Floats:
    """The unit of each number's last decimal: 0.01 for 2.35, and 1 for 20."""
    units = np.full(X.shape, 10.0**-_MOST_DECIMALS)
    for decimals in reversed(range(_MOST_DECIMALS)):
        units[np.isclose(X, X.round(decimals), rtol=1e-14, atol=0)] = 10.0**-decimals
    return units
