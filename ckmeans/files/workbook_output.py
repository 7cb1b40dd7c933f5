"""Write a spreadsheet, with XlsxWriter."""

import datetime
import math
from pathlib import Path
from typing import Any

import xlsxwriter

from ckmeans.columns.roles import LONG_NUMBER
from ckmeans.files.table import FileTable
from ckmeans.files.workbook import plain_cell

_MOST_ROWS, _MOST_COLUMNS, _MOST_LETTERS = 1_048_575, 16_384, 32_767  # Excel's limits
_COLUMN_WIDTH = 14  # letters: room for a date
_DATE_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write(table: FileTable, path: Path) -> None:
    """Write one sheet, in which text is always text: never a formula, a link or a number."""
    if table.cells.height > _MOST_ROWS or table.cells.width > _MOST_COLUMNS:
        raise ValueError(
            f"A sheet holds {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns, but the table's "
            f"shape is {table.cells.shape}. Write .csv or .parquet instead."
        )
    settings = {"constant_memory": True, "remove_timezone": True}
    with xlsxwriter.Workbook(path, settings) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, table.cells.width - 1, _COLUMN_WIDTH)
        dates = {kind: book.add_format({"num_format": f}) for kind, f in _DATE_FORMATS.items()}
        bold = book.add_format({"bold": True})
        for j, name in enumerate(table.header):
            sheet.write_string(0, j, name, bold)
        for i, row in enumerate(table.cells.iter_rows(), 1):
            for j, cell in enumerate(map(plain_cell, row)):
                if type(cell) in dates:
                    sheet.write_datetime(i, j, cell, dates[type(cell)])
                elif _fits_a_cell(cell):
                    sheet.write(i, j, cell)
                elif cell is not None and sheet.write_string(i, j, str(cell)):
                    raise ValueError(
                        f"Row {table.rows[i - 1]}, column {table.header[j]!r} is longer than the "
                        f"{_MOST_LETTERS:,} letters of a sheet's cell. Write .csv instead."
                    )


def _fits_a_cell(cell: Any) -> bool:
    # A sheet keeps 15 digits, which would corrupt a longer identifier.
    if isinstance(cell, int):
        return abs(cell) < LONG_NUMBER
    return isinstance(cell, float) and math.isfinite(cell)
