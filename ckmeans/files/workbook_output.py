"""Write a spreadsheet, with XlsxWriter."""

import datetime
import io
import math
import re
import tempfile
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any
from warnings import warn

import xlsxwriter

from ckmeans.columns.roles import LONG_NUMBER
from ckmeans.files.table import FileTable

_MOST_ROWS, _MOST_COLUMNS, _MOST_LETTERS = 1_048_575, 16_384, 32_767  # Excel's limits
_MOST_NAME_LETTERS = 31
# Excel has no earlier year, and a 29 February 1900 that other spreadsheets do not count.
_FIRST_MONTH = (1900, 3)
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
    # A zip file that failed to reach the disk would try again, and complain, as Python exits.
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"constant_memory": True, "remove_timezone": True, "tmpdir": scratch}
        book = xlsxwriter.Workbook(packed, {**settings, "use_zip64": True})
        try:
            _fill(book, table)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(str(error)) from error
        finally:
            # After a failure the rows' scratch file is still open, and Windows would not delete it.
            for sheet in book.worksheets():
                with suppress(OSError):
                    sheet.row_data_fh.close()
    path.write_bytes(packed.getbuffer())
    if table.sheet is not None:
        warn(
            f"The new workbook holds the values of the table in {table.sheet!r} only: no formulas, "
            "formatting or other sheets.",
            stacklevel=2,
        )


def _fill(book: Any, table: FileTable) -> None:
    sheet = book.add_worksheet(_sheet_name(table.sheet or ""))
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, table.cells.width - 1, _COLUMN_WIDTH)
    dates = {kind: book.add_format({"num_format": f}) for kind, f in _DATE_FORMATS.items()}
    bold = book.add_format({"bold": True})
    for j, name in enumerate(table.header):
        sheet.write_string(0, j, name, bold)
    for i, row in enumerate(table.cells.iter_rows(), 1):
        for j, cell in enumerate(map(_storable, row)):
            if type(cell) in dates:
                sheet.write_datetime(i, j, cell, dates[type(cell)])
            elif isinstance(cell, int | float):
                sheet.write(i, j, cell)
            elif cell is not None and sheet.write_string(i, j, cell):
                raise ValueError(
                    f"Row {table.rows[i - 1]}, column {table.header[j]!r} is longer than the "
                    f"{_MOST_LETTERS:,} letters of a sheet's cell. Write .csv instead."
                )


def _sheet_name(name: str) -> str:
    """LibreOffice allows names that Excel does not. XlsxWriter fills in an empty one."""
    return re.sub(r"[][:*?/\\]", "_", name)[:_MOST_NAME_LETTERS].strip("'")


def _storable(cell: Any) -> Any:
    """The cell as a number, a date or a gap if a sheet can hold it so, and otherwise as text."""
    if isinstance(cell, Decimal):
        cell = int(cell) if cell == int(cell) else float(cell)
    if cell is None or cell == "" or (isinstance(cell, float) and math.isnan(cell)):
        return None
    if isinstance(cell, int):
        fits = abs(cell) < LONG_NUMBER  # a sheet keeps 15 digits, too few for a long identifier
    elif isinstance(cell, float):
        fits = math.isfinite(cell)
    elif isinstance(cell, datetime.date):
        fits = (cell.year, cell.month) >= _FIRST_MONTH
    else:
        fits = type(cell) in _DATE_FORMATS
    return cell if fits else str(cell)
