"""How a column of text writes its numbers: with a point, with a comma, or as durations."""

from functools import cached_property
from warnings import warn

import polars as pl

from ckmeans.columns import number_text, written
from ckmeans.columns.name_hints import Hint, hint
from ckmeans.columns.number_text import CLOCK
from ckmeans.columns.roles import FEW_VALUES
from ckmeans.files.cells import ColumnOptions, cell_at
from ckmeans.files.table import FileTable

_DAY_HOURS = 24
_LONGEST_RACE = 8 * 3600  # seconds; under the name `time`, a later one is a time of day


def holds_durations(column: pl.Series) -> bool:
    """For a column of a date or time type. A workbook stores a race time as a time of day."""
    if column.dtype == pl.Time:
        return are_durations(column.name, written.sample(column.cast(pl.String)), False)
    return column.dtype == pl.Duration


def are_durations(name: str, cells: list[str], insisted: bool) -> bool:
    """Whether cells such as `2:15:30` tell how long, and not when."""
    read = {cell: number_text.seconds(cell) for cell in cells if CLOCK in cell}
    lengths = {cell: length for cell, length in read.items() if length is not None}
    if 2 * len(lengths) <= len(cells):
        return False
    named = hint(name)
    if insisted or named is Hint.DURATION or any("day" in cell for cell in lengths):
        return True
    past_midnight = any(int(cell.partition(CLOCK)[0]) > _DAY_HOURS for cell in lengths)
    if named is Hint.TIME:
        # With no seconds, 7:30 is as likely to be a time of day.
        has_seconds = all(cell.count(CLOCK) > 1 or "." in cell for cell in lengths)
        return past_midnight or (has_seconds and max(lengths.values()) < _LONGEST_RACE)
    return past_midnight and len(lengths) > FEW_VALUES  # a few may be ratios, such as 70:30


class DecimalMarks:
    """Takes a column's mark from its cells, or else from the rest of the file: `1,234` has two."""

    def __init__(self, table: FileTable, options: ColumnOptions) -> None:
        self.table, self.options = table, options
        # A file that has semicolons between its cells may have points between its thousands.
        self.semicolons = table.dialect.get("sep") == ";"

    @property
    def points_are_decimal(self) -> bool:
        """Whether `1.234` is sure to be less than 2, in a column with no comma."""
        return self.options.decimal == "." or not (self.options.decimal or self.semicolons)

    def of(self, text: pl.Series, cells: list[str]) -> str:
        """`cells` is the column's sample."""
        if self.options.decimal:
            return self.options.decimal
        marked = written.marked_sample(text)
        if mark := number_text.likelier_mark(marked):
            return mark
        point, comma = (number_text.numbers(marked, mark) for mark in ".,")
        unclear = [cell for cell in point if cell in comma and point[cell] != comma[cell]]
        usual = self.options.usual_decimals.get(text.name)
        if not unclear or 2 * len(unclear) < len(marked):
            return usual or "."
        if mark := self._file_mark or usual:
            return mark
        where = cell_at(self.table, text, (text == unclear[0]).arg_true()[0])
        if number_text.numbers([cell for cell in cells if cell not in marked], "."):
            raise ValueError(
                f"{where} may have a decimal mark or a thousands mark. "
                "Settle it with --decimal , or --decimal ."
            )
        # Either reading gives the same clusters, since it only changes the column's unit.
        warn(f"{where} was read as having decimals. If not, use --decimal.", stacklevel=2)
        return "," if "," in unclear[0] else "."

    @cached_property
    def _file_mark(self) -> str | None:
        texts = (column for column in self.table.cells if column.dtype == pl.String)
        marks = {written.decimal_mark(text) for text in texts} - {None}
        return marks.pop() if len(marks) == 1 else None
