"""Read a spreadsheet: choose the sheet, fill in its merged cells, and keep the cells' types."""

import datetime
from bisect import bisect_left
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ckmeans._messages import listed, warn
from ckmeans.columns.cells import is_missing
from ckmeans.columns.roles import LONG_NUMBER
from ckmeans.files.layout.find import find_table
from ckmeans.files.layout.grid import Grid
from ckmeans.files.sheets import Book, Sheet
from ckmeans.files.table import FileTable, ReadOptions

_COVER_RATIO = 10  # a sheet so many times smaller than the largest is a cover page
_COMPARED_ROWS = 2000  # of each sheet: no cover page is longer


def read(path: Path, options: ReadOptions) -> FileTable:
    """Read the sheet named in `options`, or else the first visible one that is no cover page."""
    book = Book(path)
    if options.sheet is not None and options.sheet not in book.names:
        raise ValueError(f"{path} has no sheet {options.sheet!r}. Its sheets are {book.names}.")
    if not book.names:
        raise ValueError(f"{path} has no sheet of cells.")
    name = options.sheet or _main_sheet(book)
    sheet = book.sheet(name)
    others = [
        repr(other) + ("" if other in book.visible else " (hidden)")
        for other in book.names
        if other != name and options.sheet is None
    ]
    advice = f" --sheet picks another: {listed(others)}." if others else ""
    warn(f"Read the sheet {name!r}.{advice}")
    _fill_merged(sheet)
    return replace(_table(sheet.rows, options), sheet=name)


def from_cells(rows: list[list[Any]], options: ReadOptions) -> FileTable:
    """Find the table in rows of Python values. A column of one type keeps that type."""
    return _table({i: dict(enumerate(row, 1)) for i, row in enumerate(rows, 1)}, options)


def plain_cell(cell: Any) -> Any:
    """Make a gap None, and a whole number an int: a sheet stores 7 as 7.0."""
    if cell == "" or is_missing(cell):
        return None
    return (
        int(cell)
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < LONG_NUMBER
        else cell
    )


def _main_sheet(book: Book) -> str:
    names = book.visible or book.names
    if len(names) == 1:
        return names[0]
    sizes = [_size(book.sheet(name, _COMPARED_ROWS)) for name in names]
    return next(
        n for n, size in zip(names, sizes, strict=True) if _COVER_RATIO * size >= max(sizes)
    )


def _size(sheet: Sheet) -> float:
    """The filled cells. A line of prose, alone in its row, counts for little."""
    rows = [list(row.values()) for row in sheet.rows.values()]
    return sum(
        1 / _COVER_RATIO if len(row) == 1 and isinstance(row[0], str) else len(row) for row in rows
    )


def _fill_merged(sheet: Sheet) -> None:
    """Give each cell of a merged range its value. A title, alone in its row, stays one cell."""
    numbers = list(sheet.rows)
    used = sorted({j for row in sheet.rows.values() for j in row}) if sheet.merged else []
    # The narrow ones go first, since they may give a wide one company.
    for rows, columns in sorted(sheet.merged, key=lambda cell: len(cell[1])):
        value = sheet.rows.get(rows.start, {}).get(columns.start)
        if value is None or (len(sheet.rows[rows.start]) == 1 and len(columns) > 1):
            continue
        for i in _among(numbers, rows):
            sheet.rows[i].update(dict.fromkeys(_among(used, columns), value))


def _among(ordered: list[int], span: range) -> list[int]:
    return ordered[bisect_left(ordered, span.start) : bisect_left(ordered, span.stop)]


def _table(rows: dict[int, dict[int, Any]], options: ReadOptions) -> FileTable:
    used = sorted({j for row in rows.values() for j in row})
    values = {j: [plain_cell(row.get(j)) for row in rows.values()] for j in used}
    as_text = ([None if cell is None else str(cell) for cell in values[j]] for j in used)
    # Not a generator: past its first thousand items, Polars takes them for rows.
    text = pl.DataFrame(
        [pl.Series(str(j), cells, pl.String) for j, cells in zip(used, as_text, strict=True)]
    )
    numbers = np.array(list(rows), dtype=np.int64)
    table, columns = find_table(Grid.of(text, numbers, np.array(used, dtype=np.int64)), options)
    place_of = {number: i for i, number in enumerate(rows)}
    places = [place_of.get(number) for number in table.rows.tolist()]
    typed = []
    for column, j in zip(table.cells, columns.tolist(), strict=True):
        body = [None if i is None else values[j][i] for i in places]
        types = {type(cell) for cell in body if cell is not None}
        uniform = len(types) == 1 or types in ({int, float}, {datetime.date, datetime.datetime})
        typed.append(pl.Series(column.name, body, strict=False) if uniform else column)
    return replace(table, cells=pl.DataFrame(typed))
