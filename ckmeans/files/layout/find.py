"""Find the table in a grid, from the outside in.

The table is the largest block of rows that look alike. What is surely no part of it is left out
with a note, and what may be either is an error that names the row and the options.
"""

from typing import NamedTuple
from warnings import warn

import numpy as np
import polars as pl

from ckmeans.columns.text import unique_names
from ckmeans.files.layout import remarks, sides
from ckmeans.files.layout.grid import Grid, Mask, Numbers, named_rows, within
from ckmeans.files.layout.header import find_header
from ckmeans.files.layout.profile import Profile
from ckmeans.files.layout.stacks import without_stacked_tables
from ckmeans.files.layout.totals import totals
from ckmeans.files.table import FileTable, ReadOptions

_QUOTED_LETTERS = 60  # of a row in a message: enough to find it by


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
    _refuse_ragged_rows(body, head, options)
    spelt = _above_their_columns(header.names or [""] * grid.width, head, body)
    rows = _with_empty_rows(
        body, whole, grid.rows[header.rows.stop - 1] if header.names else None, options
    )
    used = np.ones(grid.width, dtype=bool)
    if not options.area:
        sides.refuse_twins(grid, spelt)
        used = ~sides.margin(body, spelt)
    body = body.take(columns=used)
    spelt = [name for name, is_used in zip(spelt, used, strict=True) if is_used]
    cells = body.cells if len(rows) == len(body) else _padded(body, rows)
    cells = pl.DataFrame(dict(zip(unique_names(spelt), cells.get_columns(), strict=True)))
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
        warn(f"Left out {which}: {what}. --keep-rows keeps a row as data.", stacklevel=2)
        return grid.take(~found)

    body = without(body, remarks.repeated_headers(body, head), "the header again")
    profile = Profile(body, options.na)
    body = without(body, remarks.remarks(profile), "headings or notes")
    profile = profile if body is profile.grid else Profile(body, options.na)
    summing = totals(profile, within(body.rows, options.keep_rows))
    below = remarks.after_totals(body, summing)[~summing]
    body = without(body, summing, "totals or averages of other rows")
    return without(body, below, "notes under the totals")


def _refuse_ragged_rows(body: Grid, head: Grid, options: ReadOptions) -> None:
    """A line with a separator too few or too many may have its cells in the wrong columns."""
    votes = np.bincount(np.r_[body.lengths, head.lengths[-1:]])
    usual = max(
        np.flatnonzero(votes == votes.max()), key=lambda n: (n in head.lengths, n in body.lengths)
    )
    ragged = np.flatnonzero((body.lengths != usual) & ~within(body.rows, options.keep_rows))
    if len(ragged) and votes[body.lengths].min() < len(body) + 1 and np.ptp(body.lengths):
        i, number = int(ragged[0]), body.rows[ragged[0]]
        text = " | ".join(cell or "" for cell in body.cells.row(i)[: body.lengths[i]])
        raise ValueError(
            f"Row {number} does not have {usual} cells like most others: "
            f"{text[:_QUOTED_LETTERS]!r}. Mend it, leave it out with --skip {number}, take it as "
            f"it is with --keep-rows {number}, or name the separator with --sep."
        )


def _above_their_columns(names: list[str], head: Grid, body: Grid) -> list[str]:
    """Check that a header line is as long as the lines below, or lacks only R's row names."""
    if not len(head):
        return names
    length, below = head.lengths.max(), body.usual_length
    last_named = body.columns[[bool(name) for name in names]].max(initial=0)
    unnamed = body.filled[:, body.columns > length].mean(axis=0) > 1 / 2
    if last_named <= below and not unnamed.any():
        return names
    if below == length + 1 == body.width and body.cells.to_series(0).is_unique().all():
        warn(
            "The header is one name short, so the first column was read as row names.", stacklevel=2
        )
        return ["", *names[:-1]]
    raise ValueError(
        f"Row {head.rows[0]} has {length} names, but the rows below have {below} cells. Mend it, "
        f"leave it out with --skip {head.rows[0]}, or name the separator with --sep."
    )


def _with_empty_rows(
    body: Grid, whole: Grid, header_row: int | None, options: ReadOptions
) -> Numbers:
    """The numbers of the table's rows. Blank ones are left out, unless each row needs a label."""
    if not options.empty_rows:
        if blanks := body.blanks_above[-1] - body.blanks_above[0]:
            warn(f"Left out {blanks} blank row(s) inside the table.", stacklevel=2)
        return body.rows
    filled = whole.rows[whole.filled.any(axis=1)]
    # At the end of a text file, a line of separators is a row too.
    last = whole.rows[-1] if body.width > 1 and body.rows[-1] == filled[-1] else body.rows[-1]
    empty = np.setdiff1d(
        np.arange(header_row or body.rows[0], last + 1), filled, assume_unique=True
    )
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
