"""Write rows of values as a file, and read it back with the notes that were given."""

import csv
import warnings

import openpyxl

from ckmeans.files import formats
from ckmeans.files.table import ReadOptions


def save(path, rows, merged=(), **dialect):
    """A text file gets rows of equal length, as a spreadsheet saves them."""
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(path)
        return path
    width = max(map(len, rows))
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([*row, *[None] * (width - len(row))] for row in rows)
    return path


def read(path, **options):
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        table = formats.read(path, ReadOptions(**options))
    return table, " ".join(str(note.message) for note in notes)


def plain(rows):
    """Cells in a form that is the same for text and for typed formats."""

    def cell(value):
        try:
            return round(float(value), 6)
        except (TypeError, ValueError):
            return value

    return [[cell(value) for value in row] for row in rows]
