"""Tables one under another, each opened by a blank row and a header of its own."""

from itertools import pairwise
from warnings import warn

import numpy as np

from ckmeans._messages import listed
from ckmeans.files.layout import names
from ckmeans.files.layout.grid import Grid, Mask
from ckmeans.files.layout.profile import Kind, Profile, Row
from ckmeans.files.layout.sides import SMALL, several_tables

_BLANKS = 200  # examined at each end of a file
_OPENING_ROWS = 6  # after a blank row: room for titles, a header and two rows of data


def without_stacked_tables(profile: Profile, kept: Mask) -> Grid:
    """Keep the table that is much larger than the others. Those with one header are one table."""
    grid = profile.grid
    starts = _starts(profile, kept)
    tables = [slice(a, b) for a, b in pairwise([*starts, len(grid)])]
    # Rows with one cell are titles and notes.
    sizes = np.array([np.sum(grid.counts[table] > 1) for table in tables])
    main = int(sizes.argmax())
    if len(tables) == 1:
        return grid
    areas = [grid.take(table).compact().area() for table in tables]
    if sizes.sum() - sizes[main] > max(SMALL * sizes[main], _OPENING_ROWS):
        raise several_tables(
            "one under another", [areas[i] for i in np.argsort(-sizes, kind="stable")]
        )
    warn(
        f"Read the table in {areas.pop(main)}, and left out {listed(areas)}. --range picks another.",
        stacklevel=2,
    )
    return grid.take(tables[main]).compact()


def _starts(profile: Profile, kept: Mask) -> list[int]:
    """The places at which a table starts."""
    grid = profile.grid
    after_blank = np.flatnonzero(grid.after_blank)
    sections = [0, *np.union1d(after_blank[:_BLANKS], after_blank[-_BLANKS:]).tolist()]
    starts, last_header, seen_data = [0], None, False
    for start, stop in pairwise([*sections, len(grid)]):
        places = range(start, min(stop, start + _OPENING_ROWS))
        rows = [row for row in profile.rows(places) if len(row.text) > 1]
        if rows and not kept[places].any() and _is_header(rows, profile):
            if seen_data and rows[0].cells != last_header:
                starts.append(start)
            last_header, rows = rows[0].cells, rows[1:]
        seen_data |= stop > places.stop or any(row.numbers or row.familiar for row in rows)
    return starts


def _is_header(rows: list[Row], profile: Profile) -> bool:
    first, below = rows[0], rows[1:]
    if not below or profile.is_annotated(first):
        return False
    if names.is_surely_no_data(first, profile) or names.has_years_for_names(first, profile):
        return True
    # The profile is that of the largest table, whose column of words may be one of numbers here.
    words = [j for j, cell in enumerate(first.cells) if profile.kind(cell) is Kind.WORD]
    return (
        len(words) == len(first.text) == len(set(first.text))
        and not first.familiar
        and len(below) > 1
        and any(all(profile.kind(row.cells[j]) is Kind.NUMBER for row in below) for j in words)
    )
