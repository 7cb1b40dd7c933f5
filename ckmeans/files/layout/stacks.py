"""Tables one under another, each opened by a blank row and a header of its own."""

from itertools import pairwise

import numpy as np

from ckmeans._messages import listed, warn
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
    if len(starts) == 1:
        return grid
    tables = [slice(a, b) for a, b in pairwise([*starts, len(grid)])]
    # Rows with one cell are titles and notes.
    sizes = np.array([np.sum(grid.counts[table] > 1) for table in tables], dtype=np.int64)
    order = np.argsort(-sizes, kind="stable")
    areas = [grid.take(tables[i]).compact().area() for i in order]
    largest, rest = sizes[order[0]], sizes[order[1:]].sum()
    if rest > max(SMALL * largest, min(_OPENING_ROWS, largest - 1)):
        raise several_tables("one under another", areas)
    others = listed(areas[1:])
    warn(f"Read {areas[0]} as the table, and left out {others}. --range picks another.")
    return grid.take(tables[order[0]]).compact()


def _starts(profile: Profile, kept: Mask) -> list[int]:
    """The places at which a table starts."""
    grid = profile.grid
    after_blank = np.flatnonzero(grid.after_blank)
    sections = [0, *np.union1d(after_blank[:_BLANKS], after_blank[-_BLANKS:]).tolist()]
    starts, seen_data = [0], False
    seen: set[tuple[str, ...]] = set()
    for start, stop in pairwise([*sections, len(grid)]):
        places = range(start, min(stop, start + _OPENING_ROWS))
        rows = [r for r in profile.rows(places) if len(r.text) > 1 and not profile.is_annotated(r)]
        new = len(rows) > 1 and rows[0].cells not in seen and not kept[places].any()
        if seen_data and new and _is_header(rows[0], rows[1:], profile):
            starts.append(start)
        seen.update(row.cells for row in rows)
        seen_data |= stop > places.stop or any(row.numbers or row.familiar for row in rows)
    return starts


def _is_header(first: Row, below: list[Row], profile: Profile) -> bool:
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
