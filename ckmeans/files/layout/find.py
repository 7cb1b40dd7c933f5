"""Find the table in a grid, from the outside in.

The table is the largest block of rows that look alike. What is surely no part of it is left out
with a note, and what may be either is an error that names the row and the options.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from ckmeans._messages import warn
from ckmeans.columns.text import unique_names
from ckmeans.files.layout import lengths, remarks, sides
from ckmeans.files.layout.grid import Grid, Mask, Numbers, named_rows, within
from ckmeans.files.layout.header import find_header
from ckmeans.files.layout.profile import Profile
from ckmeans.files.layout.stacks import without_stacked_tables
from ckmeans.files.layout.totals import totals
from ckmeans.files.table import FileTable, ReadOptions


class Found(NamedTuple):
    table: FileTable
    columns: Numbers
    """The number in the file of each of its columns."""


def find_table(whole: Grid, options: ReadOptions) -> Found:
    """Cut the table out of the grid, and name its columns."""
    profile = _main_block(whole, options)
    grid = profile.grid
    header = find_header(profile, options.header, within(grid.rows, options.keep_rows))
    head = grid.take(slice(header.rows.start, header.rows.stop))
    body = grid.take(slice(header.rows.stop, None))
    if not len(body):
        raise ValueError("The file has a header but no rows. If that row is data, use --no-header.")
    body = _data_rows(body, head, options)
    lengths.refuse_ragged_rows(body, head, within(body.rows, options.keep_rows))
    spelt = lengths.aligned_names(header.names, head, body) if header.names else [""] * grid.width
    if options.empty_rows:
        rows = _with_empty_rows(body, head, whole, options)
    else:
        rows = body.rows
        if blanks := body.blanks_above[-1] - body.blanks_above[0]:
            warn(f"Left out {blanks} blank row(s) inside the table.")
    used = np.ones(grid.width, dtype=bool)
    if not options.area:
        sides.refuse_twins(grid, spelt)
        used = ~sides.margin(body, spelt)
    body = body.take(columns=used)
    spelt = [name for name, is_used in zip(spelt, used, strict=True) if is_used]
    cells = body.cells if len(rows) == len(body) else _padded(body, rows)
    cells = cells.clone()
    cells.columns = unique_names(spelt)
    return Found(FileTable(cells, spelt if header.names else cells.columns, rows), body.columns)


def _main_block(whole: Grid, options: ReadOptions) -> Profile:
    """The profile of the table with its titles and notes, less any other table."""
    grid = whole.take(~within(whole.rows, options.skip))
    if options.area:
        rows, columns = options.area
        grid = grid.take(within(grid.rows, [rows]), within(grid.columns, [columns]))
    if not grid.filled.any():
        left = " that --skip and --range leave" if options.skip or options.area else ""
        raise ValueError(f"The file holds no rows{left}.")
    grid = grid.compact()
    if options.area:
        return Profile(grid, options.na)
    profile = Profile(sides.without_side_tables(grid), options.na)
    grid = without_stacked_tables(profile, within(profile.grid.rows, options.keep_rows))
    return profile if grid is profile.grid else Profile(grid, options.na)


def _data_rows(body: Grid, head: Grid, options: ReadOptions) -> Grid:
    def without(grid: Grid, found: Mask, what: str) -> Grid:
        found = found & ~within(grid.rows, options.keep_rows)
        if not found.any() or found.all():
            return grid
        which = named_rows(grid.rows[found])
        warn(f"Left out {which}: {what}. --keep-rows keeps a row as data.")
        return grid.take(~found)

    body = without(body, remarks.repeated_headers(body, head), "the header again")
    profile = Profile(body, options.na)
    body = without(body, remarks.remarks(profile, bool(len(head))), "headings or notes")
    profile = profile if body is profile.grid else Profile(body, options.na)
    summing = totals(profile, within(body.rows, options.keep_rows))
    below = remarks.after_totals(body, summing)[~summing]
    body = without(body, summing, "totals or averages of other rows")
    return without(body, below, "notes under the totals")


def _with_empty_rows(body: Grid, head: Grid, whole: Grid, options: ReadOptions) -> Numbers:
    """The numbers of the body's rows, and of the rows of empty cells among them."""
    filled = whole.rows[whole.filled.any(axis=1)]
    first = head.rows[-1] if len(head) else body.rows[0]
    # At the end of a text file, a line of separators is a row too.
    last = whole.rows[-1] if body.width > 1 and body.rows[-1] == filled[-1] else body.rows[-1]
    empty = np.setdiff1d(np.arange(first, last + 1), filled, assume_unique=True)
    no_cells = whole.rows[whole.lengths < body.lengths.min()]
    empty = empty[((body.width == 1) | ~np.isin(empty, no_cells)) & ~within(empty, options.skip)]
    if options.area:
        empty = empty[within(empty, options.area[:1])]
    return np.union1d(body.rows, empty) if len(empty) else body.rows


def _padded(body: Grid, rows: Numbers) -> pl.DataFrame:
    """The body's cells in these rows, with gaps in those that it lacks."""
    places = pl.Series(np.searchsorted(body.rows, rows)).set(
        pl.Series(~np.isin(rows, body.rows)), None
    )
    return body.cells.select(pl.all().gather(places))
