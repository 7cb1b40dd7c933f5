"""Split delimited text into a grid of cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from warnings import warn

import numpy as np
import polars as pl

from ckmeans.files.layout.grid import Grid, within
from ckmeans.files.table import ReadOptions

_LONGEST_CELL = 2**31 - 1  # letters; an open quote makes one cell of the rest of a file
_BATCH = 50_000  # rows held as Python strings at a time
_FIRST_BYTES = 100_000  # enough to show a file's habits
_FEWEST_SWALLOWED = 6  # cells; fewer may be an address with its commas


def split(data: bytes, sep: str, options: ReadOptions) -> Grid:
    """`data` is UTF-8. A row's number counts a cell of several lines as one, as a spreadsheet does."""
    csv.field_size_limit(_LONGEST_CELL)
    return _regular(data, sep) or _line_by_line(data, sep, options)


def _regular(data: bytes, sep: str) -> Grid | None:
    """Parse on all cores, if each line is a row and all rows are equally long."""
    first = data[: data.find(b"\n") + 1 or None]
    spaced_quotes = f'{sep} "'.encode() in data[:_FIRST_BYTES]
    if sep == " " or spaced_quotes or (b"\r" in data and re.search(rb"\r(?!\n)", data)):
        return None
    width = len(next(csv.reader([first.decode()], delimiter=sep)))
    schema = {str(j): pl.String for j in range(width)}
    try:
        cells = pl.read_csv(data, has_header=False, separator=sep, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if b'"' in data and cells.height != data.count(b"\n") + (not data.endswith(b"\n")):
        return None
    # Polars fills a short line with gaps, so the separators must be counted if the last column has any.
    if width > 1 and cells.to_series(-1).has_nulls():
        text = pl.concat(cells.get_columns())
        quoted = text.str.count_matches(sep, literal=True).sum() if b'"' in data else 0
        if data.count(sep.encode()) - quoted != cells.height * (width - 1):
            return None
    lengths = (
        np.full(cells.height, width)
        if width > 1
        else cells.to_series().is_not_null().to_numpy().astype(int)
    )
    return Grid.of(cells, np.arange(1, cells.height + 1), np.arange(1, width + 1), lengths)


def _line_by_line(data: bytes, sep: str, options: ReadOptions) -> Grid:
    """Parse any text, and keep the length of each row for the messages."""
    rows, parts, lengths = _rows(data, sep, options), [], []
    while batch := list(islice(rows, _BATCH)):
        lengths += map(len, batch)
        columns = list(zip_longest(*batch)) or [[None] * len(batch)]
        series = (pl.Series(str(j), column, pl.String) for j, column in enumerate(columns))
        parts.append(pl.DataFrame(series))
    cells = pl.concat(parts, how="diagonal")
    grid = Grid.of(
        cells, np.arange(1, cells.height + 1), np.arange(1, cells.width + 1), np.array(lengths)
    )
    return _without_doubled_tabs(grid) if sep == "\t" else grid


def _rows(data: bytes, sep: str, options: ReadOptions) -> Iterator[list[str | None]]:
    lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=""):
            # Aligned columns, as MATLAB's `save -ascii` writes them.
            lines.append(line.replace("\t", " ").strip() + "\n" if sep == " " else line)
            yield lines[-1]

    spaced = sep == " " or f'{sep} "'.encode() in data[:_FIRST_BYTES]
    noted = False
    for number, row in enumerate(
        csv.reader(remembered(), delimiter=sep, skipinitialspace=spaced), 1
    ):
        if len(lines) > 1:
            _refuse_open_quote(lines, number, len(row), sep, options)
            if not noted:
                warn(
                    f"A cell in row {number} spans several lines. If it should not, a quote is "
                    "left open there.",
                    stacklevel=2,
                )
            noted = True
        lines.clear()
        yield [cell or None for cell in row]


def _refuse_open_quote(
    lines: list[str], number: int, width: int, sep: str, options: ReadOptions
) -> None:
    """A quote left open swallows the rows after it, up to the next quote or the end."""
    if within(np.array([number]), options.keep_rows)[0]:
        return
    try:
        next(csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=True))
    except csv.Error:
        pass
    else:
        like_rows = all(line.count(sep) == width - 1 for line in lines)
        if not (like_rows and width > 1 and width * len(lines) >= _FEWEST_SWALLOWED):
            return
    raise ValueError(
        f"Row {number} opens a quote that takes in the next {len(lines) - 1} line(s). Close or "
        f"remove the quote. If that is one cell, use --keep-rows {number}."
    )


def _without_doubled_tabs(grid: Grid) -> Grid:
    """Where full rows differ in length, the spare tabs only line the columns up."""
    full = grid.counts == grid.counts.max()
    ends = grid.width - grid.filled[full, ::-1].argmax(axis=1)
    if 2 * full.sum() <= np.count_nonzero(grid.counts) or not np.ptp(ends):
        return grid
    warn("Read several tabs in a row as one, since the rows are full without them.", stacklevel=2)
    order = np.where(
        full[:, None], np.argsort(~grid.filled, axis=1, kind="stable"), np.arange(grid.width)
    )
    text = pl.concat(grid.cells.get_columns())
    places = order * len(grid) + np.arange(len(grid))[:, None]
    cells = pl.DataFrame({str(j): text.gather(column) for j, column in enumerate(places.T)})
    return Grid.of(cells, grid.rows, grid.columns, np.where(full, grid.counts, grid.lengths))
