"""Read a table's columns of numbers, with their gap words and gap codes."""

from collections.abc import Iterable, Mapping
from itertools import compress, filterfalse
from typing import NamedTuple
from warnings import warn

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ckmeans._checks import Floats, Indices
from ckmeans.columns import number_text, written
from ckmeans.columns.gap_codes import gap_codes, without_codes
from ckmeans.columns.gap_words import Gaps, UserGaps, is_gap_among_numbers
from ckmeans.columns.number_text import CLOCK
from ckmeans.columns.roles import GLANCE_ROWS, SAMPLE_ROWS, are_lettered_codes
from ckmeans.columns.text import MOST_DIGITS, tidy
from ckmeans.columns.uncertain_text import parse
from ckmeans.files.cells import QUOTED_LETTERS, ColumnOptions, cell_at
from ckmeans.files.matrices import of_each_cell
from ckmeans.files.notation import DecimalMarks, are_durations
from ckmeans.files.table import FileTable

# A scale of so few numbers, with so many cells that are words, ends in something like "5+".
_SHORT_SCALE, _FEWEST_WORDS = 12, 3
# Leading zeros, or more digits than a float can hold.
_CODE = rf"(?m)^ *(0[0-9]+|[0-9]{{{MOST_DIGITS + 1},}}) *$"


class Numbers(NamedTuple):
    values: NDArray[np.floating]  # NaN for a gap
    mark: str | None  # if the column was text
    gaps: Gaps


class NumberReader:
    def __init__(
        self, table: FileTable, options: ColumnOptions, columns: Iterable[pl.Series]
    ) -> None:
        """`columns` are those that will be read."""
        self.table, self.options = table, options
        self.marks = DecimalMarks(table, options)
        self.user_gaps = UserGaps(options.na)
        self._bare = _bare_numbers(list(columns))

    def read(self, column: pl.Series, insisted: bool) -> Numbers | None:
        """A column as numbers, or None if it holds categories and the user did not insist."""
        if column.dtype == pl.Duration:
            seconds = column.dt.total_microseconds().cast(pl.Float64) / 1e6
            found = Numbers(seconds.to_numpy(), CLOCK, Gaps())
        elif column.dtype == pl.Float64 and column.name in self._bare:
            found = Numbers(self._bare[column.name], None, Gaps())
        elif column.dtype.is_numeric() or (insisted and column.dtype in (pl.Boolean, pl.Null)):
            floats = column if column.dtype == pl.Float32 else column.cast(pl.Float64)
            found = Numbers(floats.to_numpy(), None, Gaps(blanks=column.has_nulls()))
        elif insisted and column.dtype in (pl.Date, pl.Datetime):
            found = Numbers(column.cast(pl.Float64).to_numpy(), None, Gaps())
        elif insisted or column.dtype in (pl.String, pl.Time):
            text = column if column.dtype == pl.String else column.cast(pl.String)
            if not (parsed := self._from_text(text, insisted)):
                return None
            found = parsed
        else:
            return None
        values = without_codes(found.values, self.user_gaps.numbers(found.mark or "."))
        if (infinite := np.isinf(values)).any():
            where = cell_at(self.table, column, int(infinite.argmax()))
            raise ValueError(f"{where} is infinite. Mend it, or read it as a gap with --na inf.")
        return found._replace(values=values)

    def codes(self, columns: Mapping[str, Numbers]) -> dict[str, list[float]]:
        """The gap codes of the columns that have some."""
        if (settled := self.options.gap_codes) is not None:
            return {name: list(settled[name]) for name in columns if name in settled}
        if not self.options.find_codes:
            return {}
        plain = {name: c.values for name, c in columns.items() if c.mark != CLOCK}
        found = zip(plain, gap_codes(list(plain.values())), strict=True)
        return {name: codes for name, codes in found if codes}

    def _from_text(self, text: pl.Series, insisted: bool) -> Numbers | None:
        bare = self._bare.get(text.name)
        if not (mark := self._notation(text, bare, insisted)):
            return None
        values, words = written.numbers_and_words(text, mark, insisted, bare)
        words = words and self._unnamed(words)
        gap_words = frozenset(filter(is_gap_among_numbers, map(tidy, words)))
        if not insisted and (np.isnan(values).all() or _opens_a_scale(gap_words, values)):
            return None
        if strays := [word for word in words if tidy(word) not in gap_words]:
            self._check_strays(text, values, strays, insisted)
            return None
        if not insisted and _are_whole(values) and written.has(text, _CODE):
            return None
        return Numbers(values, mark, Gaps(gap_words, text.has_nulls()))

    def _notation(self, text: pl.Series, bare: Floats | None, insisted: bool) -> str | None:
        """The mark to read a column with, or None if a sample of its cells shows only words."""
        if self.options.usual_decimals.get(text.name) == CLOCK:
            return CLOCK
        all_bare = bare is not None and np.count_nonzero(np.isnan(bare)) == text.null_count()
        if all_bare and self.marks.points_are_decimal:
            return "."
        cells = written.sample(text)
        if CLOCK in "".join(cells):
            filled = [cell for cell in self._unnamed(cells) if not is_gap_among_numbers(tidy(cell))]
            if are_durations(text.name, filled, insisted):
                return CLOCK
        has_number = any(number_text.numbers([cell], mark) for cell in cells for mark in ".,")
        # Where most cells are gaps, the sample may have met nothing else.
        if insisted or has_number or all(map(is_gap_among_numbers, self._unnamed(cells))):
            # A cell that is a bare number has no comma.
            others = text if bare is None else text.filter(np.isnan(bare))
            if self.marks.points_are_decimal and not written.has(others, ","):
                return "."
            return self.marks.of(text, cells)
        return None

    def _unnamed(self, cells: list[str]) -> list[str]:
        """The cells that are neither blank nor named by `--na`."""
        tidied = list(map(tidy, cells))
        named = self.user_gaps.among(tidied) | {""}
        return [cell for cell, word in zip(cells, tidied, strict=True) if word not in named]

    def _check_strays(
        self, text: pl.Series, values: NDArray[np.floating], strays: list[str], insisted: bool
    ) -> None:
        """Stop at words among numbers, unless the column is plainly one of categories."""
        numbers = values[~np.isnan(values)]
        n_values = len(np.unique(numbers))
        if not insisted and len(strays) > n_values:
            return
        # A family's number repeats, but does not come back once the next family has begun.
        all_differ = np.count_nonzero(np.diff(numbers)) < n_values
        if not insisted and self._holds_categories(text, strays, bool(all_differ)):
            return
        rows: Indices = text.is_in(strays).arg_true().to_numpy()
        where, name = cell_at(self.table, text, int(rows[0])), text.name
        if not insisted and len(rows) >= _FEWEST_WORDS and n_values <= _SHORT_SCALE:
            warn(
                f"{where} is not a number, so that column was read as categories. If it is a "
                "gap, say so with --na.",
                stacklevel=2,
            )
            return
        raise ValueError(
            f"{where} is not a number, in a column of {len(numbers)} numbers. Mend it, read it as "
            f"a gap with --na={strays[0][:QUOTED_LETTERS]!r}, leave the row out with --skip "
            f"{self.table.rows[rows[0]]}, or use --categorical {name!r} or --drop {name!r}."
        )

    def _holds_categories(self, text: pl.Series, strays: list[str], all_differ: bool) -> bool:
        """Whether the words among a column's numbers are codes too, or uncertain cells."""
        name = "" if text.name in self.table.nameless else text.name
        first = self._unnamed(written.distinct_cells(text.head(SAMPLE_ROWS)))
        cells = set(map(tidy, [*first, *strays[:SAMPLE_ROWS]]))
        if are_lettered_codes(name, set(filterfalse(is_gap_among_numbers, cells)), all_differ):
            return True
        if not (separator := self.options.separator):
            return False
        try:
            return not all(isinstance(parse(cell, separator), str) for cell in cells)
        except ValueError:  # Reported with its row, if the column is kept.
            return True


def _bare_numbers(columns: list[pl.Series]) -> dict[str, Floats]:
    """Cast all at once the columns of text that have a number in their first rows.

    They share one matrix, so that an estimator can take a table of them without a copy. So do the
    columns of a table that holds only floats.
    """
    cast = pl.first().cast(pl.Float64, strict=False)
    if any(column.dtype != pl.Float64 or column.has_nulls() for column in columns):
        columns = [column for column in columns if column.dtype == pl.String]
    if columns and len(columns[0]) > GLANCE_ROWS:
        firsts = of_each_cell([column.head(GLANCE_ROWS) for column in columns], cast, float)
        columns = list(compress(columns, ~np.isnan(firsts).all(axis=1)))
    matrix = of_each_cell(columns, cast, float)
    return {column.name: values for column, values in zip(columns, matrix, strict=True)}


def _are_whole(values: NDArray[np.floating]) -> bool:
    # Most columns that have a fraction show one at a glance.
    return not any((part > np.floor(part)).any() for part in (values[:GLANCE_ROWS], values))


def _opens_a_scale(gap_words: frozenset[str], values: NDArray[np.floating]) -> bool:
    """Whether `None` stands where 0 would, as in None, 1, 2, 3."""
    if not any(word.lower() == "none" for word in gap_words):
        return False
    levels = np.unique(values[~np.isnan(values)])
    return len(levels) <= _SHORT_SCALE and np.array_equal(levels, 1 + np.arange(len(levels)))
