"""Split delimited text into a grid of cells."""

import csv
import io
from collections.abc import Iterator
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from ckmeans._messages import warn
from ckmeans.files.layout.grid import Grid, Numbers
from ckmeans.files.table import ReadOptions

_LONGEST_CELL = 2**31 - 1  # letters; an open quote makes one cell of the rest of a file
_BATCH = 50_000  # rows held as Python strings at a time
_FIRST_BYTES = 100_000  # enough to show a file's habits
# Short rows are padded to the longest, which may add so many times the cells, and so many more.
_PADDING, _SMALL_GRID = 20, 5_000_000
_FEWEST_SWALLOWED = 6  # cells; fewer may be an address with its commas


def split(data: bytes, sep: str, options: ReadOptions) -> Grid:
    """Parse UTF-8 text. As in a spreadsheet, a cell of several lines is in one row.

    Polars reads a plain rectangle, on all cores. It cannot tell a short line from one that ends in
    gaps, nor say which line is at fault, so other text is read line by line.
    """
    csv.field_size_limit(_LONGEST_CELL)
    spaced = sep == " " or f'{sep} "'.encode() in data[:_FIRST_BYTES]
    cells = None if spaced else _rectangle(data, sep)
    if cells is not None:
        return _grid(cells)
    grid = _line_by_line(_rows(data, sep, spaced, options))
    return _without_doubled_tabs(grid) if sep == "\t" else grid


def _grid(cells: pl.DataFrame, lengths: Numbers | None = None) -> Grid:
    return Grid.of(cells, np.arange(cells.height) + 1, np.arange(cells.width) + 1, lengths)


def _rectangle(data: bytes, sep: str) -> pl.DataFrame | None:
    """The cells, if all rows are as long as the first and no quote may have swallowed one."""
    if data.endswith((b"\n\n", b"\n\r\n")):
        data = data.rstrip(b"\r\n")
    first = data[: data.find(b"\n") + 1 or None].removesuffix(b"\n").removesuffix(b"\r")
    if b"\r" in first or not first:
        return None
    width = len(next(csv.reader([first.decode("utf-8-sig")], delimiter=sep)))
    schema = {str(j): pl.String for j in range(width)}
    try:
        cells = pl.read_csv(data, has_header=False, separator=sep, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    text, quoted = pl.concat(cells.get_columns()), b'"' in data
    if quoted and cells.height != data.count(b"\n") + (not data.endswith(b"\n")):
        long_cells = text.filter(text.str.contains("\n", literal=True))
        if (long_cells.str.count_matches(sep, literal=True) >= width - 1).any():
            return None
    if cells.to_series(-1).has_nulls():
        in_cells = text.str.count_matches(sep, literal=True).sum() if quoted else 0
        if data.count(sep.encode()) - int(in_cells) != cells.height * (width - 1):
            return None
    return cells


def _line_by_line(rows: Iterator[list[str | None]]) -> Grid:
    parts, lengths = [], list[int]()
    while batch := list(islice(rows, _BATCH)):
        lengths += map(len, batch)
        if max(lengths) * len(lengths) > _PADDING * sum(lengths) + _SMALL_GRID:
            number = np.argmax(lengths) + 1
            raise ValueError(
                f"Row {number} has {max(lengths)} cells, far more than the others. Mend it, leave "
                f"it out with --skip {number}, or name the separator with --sep."
            )
        columns = list(zip_longest(*batch)) or [(None,) * len(batch)]
        parts.append(pl.DataFrame([pl.Series(str(j), c, pl.String) for j, c in enumerate(columns)]))
    return _grid(pl.concat(parts, how="diagonal"), np.array(lengths))


def _rows(data: bytes, sep: str, spaced: bool, options: ReadOptions) -> Iterator[list[str | None]]:
    lines: list[str] = []  # of the row being read

    def remembered() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=""):
            # Aligned columns, as MATLAB's `save -ascii` writes them.
            lines.append(line.replace("\t", " ").strip() + "\n" if sep == " " else line)
            yield lines[-1]

    reader = csv.reader(remembered(), delimiter=sep, skipinitialspace=spaced)
    for number, row in enumerate(reader, 1):
        if len(lines) > 1 and not any(number in kept for kept in options.keep_rows):
            _check_quote(lines, number, len(row), sep)
        lines.clear()
        skipped = any(number in rows for rows in options.skip)
        yield [cell or None for cell in (row[:1] if skipped else row)]


def _check_quote(lines: list[str], number: int, width: int, sep: str) -> None:
    """A quote left open swallows the rows after it, up to the next quote or the end."""
    like_rows = all(line.count(sep) == width - 1 for line in lines)
    try:
        next(csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=True))
        is_open = like_rows and width > 1 and width * len(lines) >= _FEWEST_SWALLOWED
    except csv.Error:
        is_open = True
    opens = f"Row {number} opens a quote that takes in the next {len(lines) - 1} line(s)."
    if is_open:
        raise ValueError(f"{opens} Remove it, or if that is one cell, use --keep-rows {number}.")
    if like_rows:
        warn(f"{opens} They were read as one cell.")


def _without_doubled_tabs(grid: Grid) -> Grid:
    """Where most rows are full but end in different columns, the spare tabs only align them."""
    full = grid.counts == grid.counts.max()
    ends = grid.filled[full, ::-1].argmax(axis=1)
    if 2 * full.sum() <= np.count_nonzero(grid.counts) or not np.ptp(ends):
        return grid
    warn("Read several tabs in a row as one, since the rows are full without them.")
    filled_first = np.argsort(~grid.filled & full[:, None], axis=1, kind="stable")
    places = filled_first * len(grid) + np.arange(len(grid))[:, None]
    text = pl.concat(grid.cells.get_columns())
    cells = pl.DataFrame({str(j): text.gather(column) for j, column in enumerate(places.T)})
    return _grid(cells, np.where(full, grid.counts, grid.lengths))
