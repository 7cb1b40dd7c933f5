"""Read a spreadsheet, with calamine."""

import datetime
from dataclasses import replace
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
import polars as pl
import python_calamine

from ckmeans.columns.cells import is_missing
from ckmeans.columns.roles import LONG_NUMBER
from ckmeans.files.table import FileTable, ReadOptions, from_grid

_COVER_RATIO = 10  # a sheet so many times smaller than the largest is a cover page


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
    return replace(from_cells(rows, options), sheet=name)


def from_cells(rows: list[list[Any]], options: ReadOptions) -> FileTable:
    """Find the table in rows of Python values. A column of one type keeps that type."""
    columns = [[plain_cell(cell) for cell in column] for column in zip(*rows, strict=True)]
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


def plain_cell(cell: Any) -> Any:
    """Make a gap None, and a whole number an int: a sheet stores 7 as 7.0."""
    if cell == "" or is_missing(cell):
        return None
    return (
        int(cell)
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < LONG_NUMBER
        else cell
    )
