"""Rows of the body that hold no data: repeated headers, headings, comments and footnotes."""

import numpy as np

from ckmeans._messages import warn
from ckmeans.files.layout.grid import Grid, Mask, named_rows
from ckmeans.files.layout.profile import TOP_ROWS, Kind, Profile, Row

_EXAMINED = 1000  # odd rows, at each end of the table
_SENTENCE = 3  # words, at the fewest
_UNFAMILIAR = 0.1  # where new values are rarer than this, a lone new word is no category


def repeated_headers(body: Grid, header: Grid) -> Mask:
    """The copies of the header's rows, as at the top of each page or of each joined file."""
    copies = np.zeros(len(body), dtype=bool)
    for cells, filled in zip(header.cells.rows(), header.filled, strict=True):
        same = np.flatnonzero(body.counts == filled.sum())
        for j in np.flatnonzero(filled).tolist():
            if not len(same):
                break
            column = body.cells.to_series(j)
            # A joined file may bring its byte-order mark along.
            equal = (column == cells[j]) | (column == f"\ufeff{cells[j]}")
            same = same[equal.fill_null(False).to_numpy()[same]]
        copies[same] = True
    return copies


def remarks(profile: Profile, has_header: bool) -> Mask:
    """Rows of words that stand apart from the data, in a profile of the body."""
    body = profile.grid
    if profile.usual_count < 2:
        return _under_one_column(profile)
    found = np.zeros(len(body), dtype=bool)
    odd = (body.counts == 1) | (body.lengths != body.usual_length)
    places = np.flatnonzero(odd)
    # Where such rows abound they are ordinary, and only those at the ends are examined.
    places = np.union1d(places[:_EXAMINED], places[-_EXAMINED:])
    titles = np.minimum.accumulate(body.counts == 1) & (not has_header)
    apart = titles | body.after_blank | _has_headings(body)
    for i, row in zip(places, profile.rows(places.tolist()), strict=True):
        if body.counts[i] == 1:
            found[i] = _is_lone_remark(row, profile, apart[i])
        else:
            found[i] = profile.is_annotated(row) and not row.numbers
    found[_footer_start(profile, found) :] = True
    _note_lone_cells(body, found)
    return found


def after_totals(body: Grid, totals: Mask) -> Mask:
    """The last rows, if totals close the table above them and they are emptier than the data."""
    below = np.arange(len(body)) > np.flatnonzero(totals).max(initial=0)
    data = body.counts[~totals & ~below]
    closed = totals.any() and len(data) and (body.counts[below] < np.median(data)).all()
    return below & bool(closed and below.sum() < len(data))


def _note_lone_cells(body: Grid, found: Mask) -> None:
    """In a table with no other gap, a row of one cell may be a heading that nothing gives away."""
    lone, others = ~found & (body.counts == 1), body.counts[~found & (body.counts > 1)]
    if lone.any() and len(others) and others.min() == others.max() > 2:
        rows = named_rows(body.rows[lone])
        warn(f"Only one cell is filled in {rows}. If that is no data, leave it out with --skip.")


def _has_headings(body: Grid) -> bool:
    """Whether lone cells head the first rows and later ones, in a table with no other gap."""
    lone = body.counts == 1
    others = body.counts[~lone]
    each_heads_rows = lone[0] and not (lone & np.roll(lone, 1)).any()
    return bool(each_heads_rows and 1 < lone.sum() < len(others) and np.ptp(others) == 0)


def _is_lone_remark(row: Row, profile: Profile, apart: bool) -> bool:
    """A lone cell may be a row whose other cells are gaps, so something more must mark it."""
    j = next((j for j, cell in enumerate(row.cells) if cell), None)
    if j is None or row.numbers:
        return False
    cell, column = row.cells[j], profile.columns[j]
    if profile.kind(cell) is not Kind.WORD or column.in_data[cell]:
        return False
    longest = max((len(other.split()) for other in column.in_data), default=0)
    return (
        apart
        or column.kind is not Kind.WORD
        or profile.is_annotated(row)
        or len(cell.split()) >= max(_SENTENCE, 2 * longest)
        or (column.novelty < _UNFAMILIAR and profile.usual_count > 2 and column.values[cell] == 1)
    )


def _footer_start(profile: Profile, found: Mask) -> int:
    """Where the notes at the end begin, those of several cells included."""
    body = profile.grid
    start = len(body)
    places = range(len(body) - 1, max(len(body) // 2, len(body) - TOP_ROWS), -1)
    for i, row in zip(places, profile.rows(places), strict=True):
        thin = body.counts[i] < profile.usual_count
        wordy = bool(row.misplaced) and not row.numbers and not row.familiar
        annotated = profile.is_annotated(row)
        if not (found[i] or thin or wordy):
            break
        marked = (annotated and (thin or wordy)) or (wordy and (thin or body.after_blank[i]))
        if (start == i + 1 and (found[i] or marked)) or _opens_block_of_notes(row, i, profile):
            start = i
    return start


def _opens_block_of_notes(row: Row, i: int, profile: Profile) -> bool:
    """Whether a blank row and a new word open the last rows, which are emptier than any above."""
    body = profile.grid
    if not (body.after_blank[i] and row.text) or row.familiar:
        return False
    above = body.counts[:i][body.counts[:i] > 1]
    emptier = body.counts[i:].max() < above.min(initial=body.width)
    return bool(emptier) and profile.kind(row.text[0]) is Kind.WORD


def _under_one_column(profile: Profile) -> Mask:
    """Where most rows have one cell, only a last row that opens like a note is one."""
    found = np.zeros(len(profile.grid), dtype=bool)
    for i in range(len(found) - 1, 0, -1):
        row = profile.rows([i])[0]
        if row.familiar or not (
            profile.is_annotated(row) or (row.misplaced and profile.grid.after_blank[i])
        ):
            break
        found[i] = True
    return found
