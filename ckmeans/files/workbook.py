"""Spreadsheets: calamine reads them and XlsxWriter writes them."""

import datetime
import math
from dataclasses import replace
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
import polars as pl
import python_calamine
import xlsxwriter

from ckmeans.columns.cells import is_missing
from ckmeans.columns.roles import LONG_NUMBER
from ckmeans.files.table import FileTable, ReadOptions, from_grid

_MOST_ROWS, _MOST_COLUMNS, _MOST_LETTERS = 1_048_575, 16_384, 32_767  # Excel's limits
_COVER_RATIO = 10  # a sheet so many times smaller than the largest is a cover page
_COLUMN_WIDTH = 14  # letters: room for a date
_DATE_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def read(path: Path, options: ReadOptions) -> FileTable:
    """Read the sheet named in `options`, or else the first that is more than a cover page."""
    try:
        with python_calamine.CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if options.sheet is not None and options.sheet not in names:
                raise ValueError(f"{path} has no sheet {options.sheet!r}. Its sheets are {names}.")
            wanted = [options.sheet] if options.sheet else names
            sheets = [book.get_sheet_by_name(name) for name in wanted]
            most = max(sheet.height * sheet.width for sheet in sheets)
            sheet = next(
                sheet for sheet in sheets if _COVER_RATIO * sheet.height * sheet.width >= most
            )
            name, rows = sheet.name, sheet.to_python(skip_empty_area=False)
    except python_calamine.CalamineError as error:
        raise ValueError(f"{path} cannot be read as a workbook: {error}") from error
    if options.sheet is None and len(names) > 1:
        warn(f"Read the sheet {name!r} of {names}. --sheet picks another.", stacklevel=2)
    return from_cells(rows, options)


def from_cells(rows: list[list[Any]], options: ReadOptions) -> FileTable:
    """Find the table in rows of Python values. A column of one type keeps that type."""
    columns = [[_plain(cell) for cell in column] for column in zip(*rows, strict=True)]
    text = [[None if cell is None else str(cell) for cell in column] for column in columns]
    grid = pl.DataFrame([pl.Series(str(j), column, pl.String) for j, column in enumerate(text)])
    table = from_grid(grid, np.arange(1, len(rows) + 1), options)
    bodies = ([column[row - 1] for row in table.rows.tolist()] for column in columns)
    filled = (body for body in bodies if any(cell is not None for cell in body))
    typed = []
    for name, body in zip((c.name for c in table.cells if c.count()), filled, strict=True):
        types = {type(cell) for cell in body if cell is not None}
        if len(types) == 1 or types in ({int, float}, {datetime.date, datetime.datetime}):
            typed.append(pl.Series(name, body, strict=False))
    return replace(table, cells=table.cells.with_columns(typed))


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
            for j, cell in enumerate(map(_plain, row)):
                if type(cell) in dates:
                    sheet.write_datetime(i, j, cell, dates[type(cell)])
                elif _fits_a_cell(cell):
                    sheet.write(i, j, cell)
                elif cell is not None and sheet.write_string(i, j, str(cell)):
                    raise ValueError(
                        f"Row {table.rows[i - 1]}, column {table.header[j]!r} is longer than the "
                        f"{_MOST_LETTERS:,} letters of a sheet's cell. Write .csv instead."
                    )


def _plain(cell: Any) -> Any:
    """Make a gap None, and a whole number an int: a sheet stores 7 as 7.0."""
    if cell == "" or is_missing(cell):
        return None
    return (
        int(cell)
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < LONG_NUMBER
        else cell
    )


def _fits_a_cell(cell: Any) -> bool:
    # A sheet keeps 15 digits, which would corrupt a longer identifier.
    if isinstance(cell, int):
        return abs(cell) < LONG_NUMBER
    return isinstance(cell, float) and math.isfinite(cell)
