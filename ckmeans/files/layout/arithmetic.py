"""Whether a row's numbers were worked out from other rows.

A match is rated in digits: one of three digits would come about by chance in a row of a thousand.
"""

import warnings
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ckmeans.columns import written
from ckmeans.files.layout.grid import Mask, Numbers

Floats = NDArray[np.float64]
_MOST_DECIMALS = 6  # a cell with more is compared at this many
# Twice the standard deviation that rounding gives each term of a sum, in units of the last digit.
_ROUNDING = 0.6
_MOST_ROUNDING = 0.01  # of a sum; among small whole numbers, more would match anything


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
        self._units = _last_digit(X)
        self._term_unit = self._units.min(axis=0, where=counted, initial=1)
        self._centre, self._spread = self._of_plain(np.nanmedian), self._of_plain(np.nanstd)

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
        found = [
            self._centre,
            self._spread,
            self._counts[-1],
            *map(self._of_plain, (np.nanmin, np.nanmax)),
        ]
        n = np.maximum(self._counts[-1], 2)
        found.append(self._spread * np.sqrt(n / (n - 1)))
        return np.max([self._digits(rows, statistic) for statistic in found], axis=0)

    def _run(self, starts: Numbers, stops: Numbers) -> tuple[Floats, Floats]:
        return self._sums[stops] - self._sums[starts], self._counts[stops] - self._counts[starts]

    def _of_plain(self, statistic) -> Floats:
        with warnings.catch_warnings(action="ignore"):  # A column with no number gives NaN.
            return statistic(np.vstack([self.X[self.plain], self.X[:1] * np.nan]), axis=0)

    def _digits(self, rows: Numbers, expected: Floats, slack: Floats | float = 0) -> Floats:
        """Zero unless half of a row's numbers match: a total may hold rates beside its sums."""
        X = self.X[rows]
        tolerance = self._units[rows] * 0.501 + slack
        # A value that its neighbour shares, such as a year, says nothing either way.
        neighbour = self.X[np.where(rows > 0, rows - 1, 1)]
        telling = ~np.isnan(X) & (X != 0) & ((X != neighbour) | ~self.plain[rows - 1, None])
        matched = telling & (abs(X - expected) <= tolerance)
        room = np.fmax(abs(X - self._centre), self._spread)
        digits = np.log10(np.fmax(room / tolerance, 1)).sum(axis=1, where=matched)
        return np.where(2 * matched.sum(axis=1) >= telling.sum(axis=1), digits, 0)


def _last_digit(X: Floats) -> Floats:
    """The unit of each number's last decimal: 0.01 for 2.35, and 1 for 20."""
    units = np.full(X.shape, 10.0**-_MOST_DECIMALS)
    for decimals in reversed(range(_MOST_DECIMALS)):
        units[abs(X - X.round(decimals)) < 10.0**-_MOST_DECIMALS / 100] = 10.0**-decimals
    return units
