"""Read a spreadsheet: choose the sheet, and fill in its merged cells."""

from bisect import bisect_left
from dataclasses import replace
from pathlib import Path

from ckmeans._messages import listed, warn
from ckmeans.files.sheets import Book, Sheet
from ckmeans.files.table import FileTable, ReadOptions
from ckmeans.files.typed_grid import from_cells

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
    return replace(from_cells(sheet.rows, options), sheet=name)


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
