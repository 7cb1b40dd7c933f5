"""Split delimited text into a grid of cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from ckmeans._messages import warn
from ckmeans.files.layout.grid import Grid, Numbers, within
from ckmeans.files.sizes import MOST_COLUMNS, require_columns
from ckmeans.files.table import ReadOptions
from ckmeans.kernels.row_lengths import row_lengths

_LONGEST_CELL = 2**31 - 1  # letters; an open quote makes one cell of the rest of a file
_BATCH = 50_000  # rows held as Python strings at a time
_FIRST_BYTES = 100_000  # enough to show a file's habits
# Short rows are padded to the longest, which may add so many times the cells, and so many more.
_PADDING, _SMALL_GRID = 20, 5_000_000
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_FEWEST_SWALLOWED = 6  # cells; fewer may be an address with its commas


def split(data: bytes, sep: str, options: ReadOptions) -> Grid:
    """Parse UTF-8 text. As in a spreadsheet, a cell of several lines is in one row.

    Polars reads on all cores, but cannot say which line is at fault. So text that may have a fault
    is read line by line.
    """
    csv.field_size_limit(_LONGEST_CELL)
    spaced = sep == " " or f'{sep} "'.encode() in data[:_FIRST_BYTES]
    grid = None if spaced else _at_once(data, sep, options)
    if grid is not None and _is_rectangle(grid.lengths):
        return grid
    if grid is None:
        grid = _line_by_line(_rows(data, sep, spaced, options))
    return _without_doubled_tabs(grid) if sep == "\t" else grid


def _grid(cells: pl.DataFrame, lengths: Numbers) -> Grid:
    return Grid.of(cells, np.arange(cells.height) + 1, np.arange(cells.width) + 1, lengths)


def _at_once(data: bytes, sep: str, options: ReadOptions) -> Grid | None:
    """The grid, unless a quote, a line ending or a long row calls for a closer look."""
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    lengths = row_lengths(data, ord(sep), start)
    if lengths is None or not lengths.any():
        return None
    width = lengths.max()
    if width > MOST_COLUMNS or _is_too_ragged(width, len(lengths), lengths.sum()):
        return None
    is_rectangle = _is_rectangle(lengths)
    # A row that is skipped must not widen the others, nor count among the full ones.
    skipped = within(np.arange(len(lengths)) + 1, options.skip)
    if not is_rectangle and (lengths[skipped] == width).any():
        return None
    # A carriage return may end a row by itself, and Polars would not see that.
    if _LONE_RETURN.search(data[: data.find(b"\n") + 1 or None] if is_rectangle else data):
        return None
    # Polars takes the width from the first line, and fills up the shorter ones.
    has_ruler = bool(lengths[0] < width)
    schema = {str(j): pl.String for j in range(width)}
    if has_ruler:
        ruler = sep.join(f'"{name}"' for name in schema)
        data = f"{ruler}\n".encode() + memoryview(data)[start:]
    try:
        cells = pl.read_csv(data, has_header=has_ruler, separator=sep, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    return _grid(cells, lengths) if cells.height == len(lengths) else None


def _is_rectangle(lengths: Numbers) -> bool:
    """Whether all rows are equally long, but for blank ones at the end."""
    return bool((lengths[: np.count_nonzero(lengths)] == lengths.max()).all())


def _is_too_ragged(width: int, n_rows: int, n_cells: int) -> bool:
    return width * n_rows > _PADDING * n_cells + _SMALL_GRID


def _line_by_line(rows: Iterator[list[str | None]]) -> Grid:
    parts, lengths, width, n_cells = [], list[int](), 0, 0
    while batch := list(islice(rows, _BATCH)):
        lengths += map(len, batch)
        width, n_cells = max(width, *map(len, batch)), n_cells + sum(map(len, batch))
        require_columns("The text", width, "Check its line ends, or name the separator with --sep.")
        if _is_too_ragged(width, len(lengths), n_cells):
            number = np.argmax(lengths) + 1
            raise ValueError(
                f"Row {number} has {width} cells, far more than the others. Mend it, leave "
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
