"""Read a column's cells as numbers or as categories."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from warnings import warn

import polars as pl

from ckmeans import belief
from ckmeans._checks import BadRow
from ckmeans.files import kinds, numbers
from ckmeans.files.table import Table, tidy

_GAP = r"^(NA|[nN]/[aA]|NaN|nan|NULL|null|<NA>|\?|#N/A|#[A-Z/0]+[!?])$"
_TRUTH = {"true": "true", "vrai": "true", "false": "false", "faux": "false"}


@dataclass(frozen=True)
class ColumnOptions:
    """What the user said about columns. A model file keeps these, to read new rows alike."""

    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    all_categorical: bool = False
    na: Sequence[str] = ()
    keep_na: bool = False
    separator: str | None = None
    decimal: str | None = None
    usual_decimals: dict[str, str] = field(default_factory=dict)
    """Each column's mark in an earlier file, for when this file does not show its own."""
    model_names: Sequence[str] = ()
    """A saved model's own spelling of `columns`."""
    positional: int = 0
    """The width of a model with no names, for which `numeric` lists positions."""
    verbatim: bool = False
    """Leave categories as they are, as a model fitted in Python has them."""


class CellReader:
    """Reads one table's columns, and remembers what it assumed."""

    def __init__(self, table: Table, options: ColumnOptions) -> None:
        self.table = table
        self.options = options
        self.decimals: dict[str, str] = {}
        self.gap_words: dict[str, set[str]] = {}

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
        if values is None or (not numeric and kinds.holds_codes(column, values)):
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
        clean = self.without_gaps(distinct, self.options.keep_na)
        clean = clean.str.replace(r"^(-?[0-9]+)\.0$", "${1}")
        truth = clean.str.to_lowercase().replace_strict(_TRUTH, default=None)
        clean = truth.zip_with(truth.is_not_null(), clean)
        return text if clean.equals(distinct) else text.replace(distinct, clean)

    def with_doubts(self, column: pl.Series) -> pl.Series | belief.BeliefColumn:
        """Parse the uncertain cells of a column of categories, if the user named a separator."""
        if not self.options.separator or column.dtype != pl.String:
            return column
        try:
            return belief.parse_column(column, self.options.separator)
        except BadRow as error:
            _, i, problem = error.args
            raise ValueError(self.row(i) + problem) from None

    def without_gaps(self, text: pl.Series, keep_na: bool = False) -> pl.Series:
        text = text.str.normalize("NFC").str.replace_all(r"[\s\x00]+", " ").str.strip_chars()
        words = text.str.contains(_GAP) & (not keep_na)
        self.gap_words.setdefault(text.name, set()).update(text.filter(words).unique())
        return text.set(words | text.is_in(["", *map(tidy, self.options.na)]), None)

    def numbers(self, text: pl.Series, insisted: bool) -> pl.Series | None:
        """Parse a column that is mostly numbers, or return None for one that is not."""
        if self.options.na:
            text = text.set(text.str.strip_chars().is_in(list(self.options.na)), None)
        cells = numbers.sample(text)
        if insisted and cells.str.to_lowercase().is_in(list(_TRUTH)).any():
            text = text.str.to_lowercase().replace(_TRUTH).replace({"true": "1", "false": "0"})
        if not insisted and not any(numbers.parse(cells, mark).count() for mark in ".,"):
            return None
        if self.options.decimal != "," and self.table.dialect.get("sep") != ";":
            values = text.cast(pl.Float64, strict=False)
            if values.null_count() == text.null_count():
                self.decimals[text.name] = "."
                return values
        mark = self.options.decimal or self.decimal_mark(text)
        values = numbers.parse(text, mark)
        failed = values.is_null() & text.is_not_null()
        if failed.any():
            words = self.without_gaps(text.filter(failed))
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
            if wordy or (separator and uncertain_values(text, separator)):
                return
            # A short scale that ends in "5+" is ordinary; a single odd cell is a slip.
            if count >= 3 and text.n_unique() <= 12:
                warn(
                    f"{self.first(text, stray)} is not a number, so that column was read as "
                    "categories. If it is a gap, say so with --na.",
                    stacklevel=2,
                )
                return
        row, word = self.table.rows[stray.arg_true()[0]], text.filter(stray)[0]
        raise ValueError(
            f"{self.first(text, stray)} is not a number, in a column of {values.count()} "
            f"numbers. Mend it, read it as a gap with --na={word[:40]!r}, leave the row out "
            f"with --skip {row}, or use --categorical {name!r} or --drop {name!r}."
        )

    def decimal_mark(self, text: pl.Series) -> str:
        """Take the mark from the column, or else from the rest of the file: `1,234` has two."""
        commas = text.str.contains(",", literal=True).any()
        if not commas and self.table.dialect.get("sep") != ";":
            return "."
        if mark := numbers.decimal_mark(text) or self.file_mark:
            return mark
        if mark := self.options.usual_decimals.get(text.name):
            return mark
        cells = numbers.sample(text)
        ratio = numbers.parse(cells, ".") / numbers.parse(cells, ",")
        unclear = ((ratio - 1).abs() > 0.5) & ratio.is_not_nan()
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
        marks = {numbers.decimal_mark(column) for column in text} - {None}
        return marks.pop() if len(marks) == 1 else None

    def first(self, column: pl.Series, mask: pl.Series) -> str:
        i = mask.arg_true()[0]
        return f"{self.row(i)}, column {column.name!r}: {str(column[i])[:40]!r}"

    def row(self, i: int) -> str:
        file = "" if self.table.files is None else f"{self.table.files[i]}: "
        return f"{file}Row {self.table.rows[i]}"

    def report_gaps(self, kept: list[str]) -> None:
        if names := [name for name in kept if self.gap_words.get(name)]:
            words = sorted(set().union(*(self.gap_words[name] for name in names)))
            text = f"Read {listed(map(repr, words))} as a gap in {listed(map(repr, names))}."
            in_categories = set(names) - self.decimals.keys()
            warn(text + " --keep-na makes it a category." * bool(in_categories), stacklevel=2)


def uncertain_values(text: pl.Series, separator: str) -> set[str]:
    """Return every value named in a sample of cells, or nothing if none of them is uncertain."""
    values: set[str] = set()
    uncertain = False
    for cell in numbers.sample(text):
        try:
            parsed = belief.parse(cell, separator)
        except ValueError:  # Reported with its row, if the column is kept.
            uncertain = True
            continue
        uncertain |= not isinstance(parsed, str)
        for focal in parsed if isinstance(parsed, dict) else [parsed]:
            values.update(map(str, focal) if isinstance(focal, frozenset) else [str(focal)])
    return values if uncertain else set()


def listed(items: Iterable[str], most: int = 12) -> str:
    """Join the first few items, and count the rest."""
    items = list(items)
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")
