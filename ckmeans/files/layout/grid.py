"""A rectangle of text cells that remembers where in the file each row and column came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ckmeans._messages import listed
from ckmeans.files.addresses import column_letters
from ckmeans.files.matrices import of_each_cell

Mask = NDArray[np.bool_]
Numbers = NDArray[np.int64]
_ALL = slice(None)
_LISTED_RUNS = 6  # in a note: enough to show the pattern


@dataclass(frozen=True)
class Grid:
    """Cells as text. Rows and columns that a file leaves empty need not be in it."""

    cells: pl.DataFrame
    rows: Numbers
    """Each row's number in the file, from 1."""
    columns: Numbers
    """Each column's, likewise."""
    filled: Mask
    """For each cell, whether it holds anything visible."""
    lengths: Numbers
    """How many cells each row has in the file. They differ only in delimited text."""
    blanks_above: Numbers
    """How many blank rows the file has above each row."""

    @classmethod
    def of(
        cls, cells: pl.DataFrame, rows: Numbers, columns: Numbers, lengths: Numbers | None = None
    ) -> "Grid":
        filled = _filled(cells)
        blanks_above = rows - np.cumsum(filled.any(axis=1))
        lengths = np.full(len(rows), columns.max(initial=0)) if lengths is None else lengths
        return cls(cells, rows, columns, filled, lengths, blanks_above)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.columns)

    @cached_property
    def counts(self) -> Numbers:
        """The filled cells of each row."""
        return self.filled.sum(axis=1)

    @cached_property
    def after_blank(self) -> Mask:
        """Whether a blank row parts each row from the one before it."""
        blank = np.diff(self.blanks_above, prepend=self.blanks_above[:1]) > 0
        # In a double-spaced file, blank rows part nothing.
        return blank & (2 * blank.sum() <= len(self))

    @cached_property
    def usual_length(self) -> int:
        """The commonest of `lengths`."""
        return int(np.bincount(self.lengths).argmax())

    def row(self, i: int) -> list[str]:
        """One row's cells as the file spells them, with "" for the blank ones."""
        cells = zip(self.cells.row(i), self.filled[i], strict=True)
        return [cell if filled else "" for cell, filled in cells]

    def take(self, rows: Mask | slice = _ALL, columns: Mask | slice = _ALL) -> "Grid":
        """Keep some rows and columns. Keeping all, or a slice, copies nothing."""
        rows, columns = (_ALL if _is_all(which) else which for which in (rows, columns))
        cells = self.cells[rows] if isinstance(rows, slice) else self.cells.filter(rows)
        return Grid(
            cells if columns is _ALL else cells[:, np.arange(self.width)[columns].tolist()],
            self.rows[rows],
            self.columns[columns],
            self.filled[rows][:, columns],
            self.lengths[rows],
            self.blanks_above[rows],
        )

    def compact(self) -> "Grid":
        """Without its blank rows and columns."""
        return self.take(self.counts > 0, self.filled.sum(axis=0) > 0)

    def area(self) -> str:
        """Where the cells are, as `--range` spells it."""
        left, right = (column_letters(number) for number in self.columns[[0, -1]])
        return f"{left}{self.rows[0]}:{right}{self.rows[-1]}"


def within(numbers: Numbers, spans: Sequence[range]) -> Mask:
    """Which numbers lie in one of the spans."""
    inside = np.zeros(len(numbers), dtype=bool)
    for span in spans:
        inside |= (numbers >= span.start) & (numbers < span.stop)
    return inside


def named_rows(numbers: Numbers) -> str:
    """Such as `row 4`, or `rows 1-3, 62`."""
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    spans = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{'rows' if len(numbers) > 1 else 'row'} {listed(spans, _LISTED_RUNS)}"


def _is_all(which: Any) -> bool:
    return not isinstance(which, slice) and bool(which.all())


def _filled(cells: pl.DataFrame) -> Mask:
    if cells.is_empty():
        return np.zeros(cells.shape, dtype=bool)
    # A search is slow, and needless for a cell that starts with a visible ASCII character.
    is_plain = pl.first().is_between(pl.lit("!"), pl.lit("\x7f"), closed="left")
    columns = cells.get_columns()
    filled = of_each_cell(columns, is_plain.fill_null(False), bool)
    n_plain = zip(columns, map(np.count_nonzero, filled), strict=True)
    if doubtful := [j for j, (text, count) in enumerate(n_plain) if count < text.count()]:
        text = pl.when(~is_plain).then(pl.first())
        is_visible = text.str.contains(r"[^\s\p{Cc}]").fill_null(False)
        filled[doubtful] |= of_each_cell([columns[j] for j in doubtful], is_visible, bool)
    return filled.T
