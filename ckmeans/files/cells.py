"""Read a column's cells as numbers or as categories."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from warnings import warn

import polars as pl

from ckmeans._messages import BadRow, listed
from ckmeans.columns import written
from ckmeans.columns.masses import BeliefColumn
from ckmeans.columns.text import MOST_DIGITS
from ckmeans.columns.uncertain_text import parse, parse_column
from ckmeans.files.table import FileTable

# A scale of so few values, with so many cells that are words, ends in something like "5+".
_SHORT_SCALE, _FEWEST_WORDS = 12, 3
_QUOTED_LETTERS = 40  # of a cell in a message: enough to find it by
_MARKS_DISAGREE = 0.5  # a cell's two readings are equal, or a thousand times apart
_CODE = rf"^\s*(0[0-9]+|[0-9]{{{MOST_DIGITS + 1},}})\s*$"


@dataclass(frozen=True)
class ColumnOptions:
    """What the user said about columns."""

    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ordered: Sequence[str] = ()
    """Each is `name=low,high`, or names whose values have a natural order."""
    profile: Sequence[str] = ()
    all_categorical: bool = False
    na: Sequence[str] = ()
    keep_na: bool = False
    separator: str | None = None
    decimal: str | None = None
    usual_decimals: dict[str, str] = field(default_factory=dict)
    """Each column's mark in an earlier file, for when this file does not show its own."""
    model_names: Sequence[Any] = ()
    """A saved model's own names for all its columns."""
    unread: Sequence[int] = ()
    """The places among those of the ones that it left out, which the file need not have."""
    positional: int = 0
    """The width of a model with no names, for which `numeric` lists positions."""
    verbatim: bool = False
    """Leave categories as they are, as a model fitted in Python has them."""


class CellReader:
    """Reads one table's columns, and remembers what it assumed."""

    def __init__(self, table: FileTable, options: ColumnOptions) -> None:
        self.table = table
        self.options = options
        self.decimals: dict[str, str] = {}
        self.missing_words: dict[str, set[str]] = {}

    def read(self, column: pl.Series, numeric: bool, categorical: bool) -> pl.Series:
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
            raise ValueError(f"Column {column.name!r} holds {column.dtype}. Use --drop on it.")
        if categorical or not (numeric or column.dtype.is_numeric() or column.dtype == pl.String):
            return self.categories(column)
        if column.dtype in (pl.Categorical, pl.Enum):
            column = column.cast(pl.String)
        if column.dtype == pl.String:
            values = self.numbers(column, numeric)
        else:
            values = column.cast(pl.Float64)
        if values is None or (not numeric and _holds_codes(column, values)):
            return self.categories(column)
        if values.is_infinite().any():
            where = self.first(column, values.is_infinite())
            raise ValueError(f"{where} is infinite. Mend it, or read it as a gap with --na inf.")
        return values.fill_nan(None)

    def categories(self, column: pl.Series) -> pl.Series:
        """Return text that is the same whichever format the value came from."""
        text = (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)
        if self.options.verbatim:
            return text
        distinct = text.drop_nulls().unique()
        if not self.options.keep_na:
            self.note_missing_words(distinct)
        clean = written.category_text(distinct, self.options.na, self.options.keep_na)
        return text if clean.equals(distinct) else text.replace(distinct, clean)

    def with_uncertain_cells(self, column: pl.Series) -> pl.Series | BeliefColumn:
        """Parse the uncertain cells of a column of categories, if the user named a separator."""
        if not self.options.separator or column.dtype != pl.String:
            return column
        try:
            return parse_column(column, self.options.separator)
        except BadRow as error:
            _, i, problem = error.args
            raise ValueError(f"{self.row(i)}{problem} {error.advice.command}".rstrip()) from None

    def note_missing_words(self, text: pl.Series) -> None:
        text = written.tidied(text)
        words = text.filter(written.is_missing_word(text)).unique()
        self.missing_words.setdefault(text.name, set()).update(words)

    def numbers(self, text: pl.Series, insisted: bool) -> pl.Series | None:
        """Parse a column that is mostly numbers, or return None for one that is not."""
        if self.options.na:
            text = text.set(text.str.strip_chars().is_in(list(self.options.na)), None)
        cells = written.sample(text)
        if insisted and cells.str.to_lowercase().is_in(list(written.TRUTH)).any():
            text = written.truth_as_digits(text)
        if not insisted and not any(written.parse_numbers(cells, mark).count() for mark in ".,"):
            return None
        if self.options.decimal != "," and self.table.dialect.get("sep") != ";":
            values = text.cast(pl.Float64, strict=False)
            if values.null_count() == text.null_count():
                self.decimals[text.name] = "."
                return values
        mark = self.options.decimal or self.decimal_mark(text)
        values = written.parse_numbers(text, mark)
        failed = values.is_null() & text.is_not_null()
        if failed.any():
            self.note_missing_words(text.filter(failed))
            words = written.without_missing(text.filter(failed), self.options.na)
            stray = failed.clone().scatter(failed.arg_true(), words.is_not_null())
            if stray.any():
                self.check_strays(text, values, stray, insisted)
                return None
        self.decimals[text.name] = mark
        return values

    def check_strays(
        self, text: pl.Series, values: pl.Series, stray: pl.Series, insisted: bool
    ) -> None:
        """Stop at words among numbers, unless the column is plainly one of categories."""
        name, count, separator = text.name, int(stray.sum()), self.options.separator
        if not insisted:
            wordy = text.filter(stray).n_unique() > values.drop_nulls().n_unique()
            if wordy or (separator and _has_uncertain_cells(text, separator)):
                return
            if count >= _FEWEST_WORDS and text.n_unique() <= _SHORT_SCALE:
                warn(
                    f"{self.first(text, stray)} is not a number, so that column was read as "
                    "categories. If it is a gap, say so with --na.",
                    stacklevel=2,
                )
                return
        row, word = self.table.rows[stray.arg_true()[0]], text.filter(stray)[0]
        raise ValueError(
            f"{self.first(text, stray)} is not a number, in a column of {values.count()} "
            f"numbers. Mend it, read it as a gap with --na={word[:_QUOTED_LETTERS]!r}, leave the "
            f"row out with --skip {row}, or use --categorical {name!r} or --drop {name!r}."
        )

    def decimal_mark(self, text: pl.Series) -> str:
        """Take the mark from the column, or else from the rest of the file: `1,234` has two."""
        commas = text.str.contains(",", literal=True).any()
        if not commas and self.table.dialect.get("sep") != ";":
            return "."
        if mark := written.decimal_mark(text) or self.file_mark:
            return mark
        if mark := self.options.usual_decimals.get(text.name):
            return mark
        cells = written.sample(text)
        ratio = written.parse_numbers(cells, ".") / written.parse_numbers(cells, ",")
        unclear = ((ratio - 1).abs() > _MARKS_DISAGREE) & ratio.is_not_nan()
        if not unclear.any() or 2 * ratio.count() < len(cells):
            return "."
        where = self.first(text, text == cells.filter(unclear)[0])
        if (ratio == 1).any():
            raise ValueError(
                f"{where} may have a decimal mark or a thousands mark. "
                "Settle it with --decimal , or --decimal ."
            )
        # Either reading gives the same clusters, since it only changes the column's unit.
        warn(f"{where} was read as having decimals. If not, use --decimal.", stacklevel=2)
        return "," if commas else "."

    @cached_property
    def file_mark(self) -> str | None:
        text = self.table.cells.select(pl.col(pl.String))
        marks = {written.decimal_mark(column) for column in text} - {None}
        return marks.pop() if len(marks) == 1 else None

    def first(self, column: pl.Series, mask: pl.Series) -> str:
        i = mask.arg_true()[0]
        return f"{self.row(i)}, column {column.name!r}: {str(column[i])[:_QUOTED_LETTERS]!r}"

    def row(self, i: int) -> str:
        file = "" if self.table.files is None else f"{self.table.files[i]}: "
        return f"{file}Row {self.table.rows[i]}"

    def report_missing_words(self, kept: list[str]) -> None:
        if names := [name for name in kept if self.missing_words.get(name)]:
            words = sorted(set().union(*(self.missing_words[name] for name in names)))
            text = f"Read {listed(map(repr, words))} as a gap in {listed(map(repr, names))}."
            in_categories = set(names) - self.decimals.keys()
            advice = " --keep-na makes it a category." if in_categories else ""
            warn(text + advice, stacklevel=2)


def _has_uncertain_cells(text: pl.Series, separator: str) -> bool:
    try:
        return not all(isinstance(parse(cell, separator), str) for cell in written.sample(text))
    except ValueError:  # Reported with its row, if the column is kept.
        return True


def _holds_codes(column: pl.Series, values: pl.Series) -> bool:
    """Whether text of whole numbers has leading zeros, or more digits than a float can hold."""
    if column.dtype != pl.String or not (values == values.round()).all():
        return False
    return bool(written.sample(column).str.contains(_CODE).any())
