"""Find the table in a grid of Python values. A column of one type keeps that type."""

import datetime
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ckmeans.columns.cells import is_missing
from ckmeans.columns.roles import LONG_NUMBER
from ckmeans.files.layout.find import find_table
from ckmeans.files.layout.grid import Grid
from ckmeans.files.table import FileTable, ReadOptions


def from_lists(rows: list[list[Any]], options: ReadOptions) -> FileTable:
    return from_cells({i: dict(enumerate(row, 1)) for i, row in enumerate(rows, 1)}, options)


def from_cells(rows: dict[int, dict[int, Any]], options: ReadOptions) -> FileTable:
    """`rows` has the cells by row and then by column, both from 1."""
    used = sorted({j for row in rows.values() for j in row})
    values = {j: [_plain_cell(row.get(j)) for row in rows.values()] for j in used}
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


def _plain_cell(cell: Any) -> Any:
    """Make a gap None, and a whole number an int: a sheet stores 7 as 7.0."""
    if cell == "" or is_missing(cell):
        return None
    return (
        int(cell)
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < LONG_NUMBER
        else cell
    )
