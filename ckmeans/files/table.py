"""A table as it stands in a file, and how to find it among the rows of a sheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from warnings import warn

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ckmeans.columns.text import is_number, tidy, unique_names

_TOTAL = re.compile(r"(?i)(grand )?tota(l|ls|ux)( général)?\s*:?|somme|sum")
_FIGURES = re.compile(r"\d[\d.,\s]*")  # such as `03.03.2024`: no number, and no name either
_TOP_ROWS = 200  # titles and a header lie within these
_ROWS_UNDER_HEADER = 5  # enough to show whether the data have decimals
# Numbers that count up are names from three on, or from two if they start at 0 as pandas' do.
_COUNTED_NAMES, _COUNTED_FROM_ZERO = 3, 2
# What MATLAB and R write among numbers. The other words for a gap, such as `?`, may be names.
_MISSING_NUMBERS = ("nan", "na")


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about a file. `None` leaves the choice to the reader."""

    sep: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: Sequence[range] = ()
    sheet: str | None = None
    variable: str | None = None


@dataclass(frozen=True)
class FileTable:
    """Cells as the file has them, under tidy and unique names."""

    cells: pl.DataFrame
    header: list[str]
    """The names as the file spells them."""
    rows: NDArray[np.int64]
    """Each row's number in the file, from 1."""
    dialect: dict[str, str] = field(default_factory=dict)
    """The separator and encoding, if the file was delimited text."""
    files: Any = None
    """Each row's file, if the table is part of a folder."""
    sheet: str | None = None
    """The sheet's name, if the file was a workbook."""

    @cached_property
    def nameless(self) -> set[str]:
        """The columns that the header leaves blank."""
        pairs = zip(self.cells.columns, self.header, strict=True)
        return {name for name, spelt in pairs if not tidy(spelt)}

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "FileTable":
        """Wrap a frame from a format that stores its own names and types."""
        cells = frame.rename(dict(zip(frame.columns, unique_names(frame.columns), strict=True)))
        return cls(cells, frame.columns, np.arange(1, frame.height + 1))


def from_grid(
    grid: pl.DataFrame,
    rows: NDArray[np.int64],
    options: ReadOptions,
    ragged: Sequence[tuple[int, str]] = (),
) -> FileTable:
    """Find the table in a grid of text, past titles and blank rows.

    `rows` numbers the grid's rows. `ragged` has the number and text of each line that did not fit
    the grid: one is forgiven only above the header, where it is a title.
    """
    keep = ~_blank(grid)
    for skipped in options.skip:
        keep &= (rows < skipped.start) | (rows >= skipped.stop)
    if not keep.all():
        grid, rows = grid.filter(keep), rows[keep]
    top = [[tidy(cell or "") for cell in row] for row in grid.head(_TOP_ROWS).rows()]
    if not top:
        raise ValueError("The file holds no rows.")
    # The first cell does not count: it is empty in a header above row names.
    fullest = max(range(len(top)), key=lambda i: sum(map(bool, top[i][1:])))
    titled = options.header is not False and _only_names(top[fullest], top[fullest + 1 :])
    first = fullest if titled else 0
    for number, text in ragged:
        if not (titled and number < rows[first]) and not any(number in r for r in options.skip):
            raise ValueError(
                f"Row {number} does not have {grid.width} cells like most others: {text[:60]!r}. "
                f"Mend it, leave it out with --skip {number}, or name the separator with --sep."
            )
    if first or any(number < rows[first] for number, _ in ragged):
        warn(f"The table starts at row {rows[first]}; what is above was left out.", stacklevel=2)
    has_header = _has_header(top[first:]) if options.header is None else options.header
    header = [(cell or "") if has_header else "" for cell in grid.row(first)]
    grid, rows = grid[first + has_header :], rows[first + has_header :]
    if grid.is_empty():
        raise ValueError("The file has a header but no rows. If that row is data, use --no-header.")
    if (blanks := rows[-1] - rows[0] + 1 - len(rows)) and not options.skip:
        warn(f"Left out {blanks} blank row(s) inside the table.", stacklevel=2)
    if not options.skip:
        _refuse_totals(grid, rows[-1])
    used = [j for j, name in enumerate(header) if name or grid[:, j].count()]
    names = unique_names(header[j] for j in used)
    cells = pl.DataFrame({name: grid[:, j] for name, j in zip(names, used, strict=True)})
    return FileTable(cells, [header[j] for j in used] if has_header else names, rows)


def _blank(grid: pl.DataFrame) -> NDArray[np.bool_]:
    blank = np.ones(grid.height, dtype=bool)
    for column in grid:
        if not blank.any():
            break
        blank &= (column.str.strip_chars().fill_null("") == "").to_numpy()
    return blank


def _is_data(cell: str) -> bool:
    """Whether a cell is in figures, or stands for a missing number, and so is no name."""
    return is_number(cell) or bool(_FIGURES.fullmatch(cell)) or cell.lower() in _MISSING_NUMBERS


def _recurs(row: list[str], below: list[list[str]]) -> list[bool]:
    """For each word of the row, whether its column holds it again."""
    return [
        any(other[j] == cell for other in below if other != row)
        for j, cell in enumerate(row)
        if cell and not _is_data(cell)
    ]


def _only_names(row: list[str], below: list[list[str]]) -> bool:
    return bool(below) and not any(map(_is_data, row)) and not any(_recurs(row, below))


def _has_header(top: list[list[str]]) -> bool:
    """Tell names from data, and say so whenever the first row could be either."""
    first, below = top[0], top[1:]
    numbers = [cell for cell in first if _is_data(cell)]
    recurs = _recurs(first, below)
    # Years, or pandas' default names 0, 1, 2, stand out above rows of other numbers.
    start = int(numbers[0]) if numbers and numbers[0].isdecimal() else -1
    fewest = _COUNTED_NAMES if start else _COUNTED_FROM_ZERO
    counts_up = numbers == [str(start + i) for i in range(max(len(numbers), fewest))]
    fractions = any(
        re.search(r"\d[.,]\d", cell) for row in below[:_ROWS_UNDER_HEADER] for cell in row
    )
    if numbers and all(recurs) and not (counts_up and fractions):
        warn("The first row was read as data. If it names the columns, use --header.", stacklevel=2)
        return False
    if numbers or all(recurs):
        warn("The first row was read as names. If it is data, use --no-header.", stacklevel=2)
    return True


def _refuse_totals(grid: pl.DataFrame, number: int) -> None:
    for column in grid:
        if _TOTAL.fullmatch(tidy(column[-1] or "")) and (column == column[-1]).sum() == 1:
            raise ValueError(
                f"Row {number} looks like a line of totals ({column[-1]!r}), which would skew the "
                f"clusters. Leave it out with --skip {number}, or keep it with --skip 0."
            )
