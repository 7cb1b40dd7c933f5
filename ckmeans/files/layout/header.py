"""The top of the table: titles, then the rows that name the columns, then units."""

import re
from typing import NamedTuple

from ckmeans._messages import warn
from ckmeans.files.layout import names
from ckmeans.files.layout.grid import Grid, Mask, named_rows
from ckmeans.files.layout.profile import TOP_ROWS, Kind, Profile, Row

_RULE = re.compile(r"[-=_:+]{3,}")  # a line drawn under the names


class Header(NamedTuple):
    names: list[str] | None
    """As the file spells them, or None if it has none."""
    rows: range
    """The places in the grid of the rows of names and units. The body starts where they stop."""


def find_header(profile: Profile, told: bool | None, kept: Mask) -> Header:
    """`told` is the user's word on whether there is a header, and `kept` the rows that are data."""
    grid = profile.grid
    n_top = min(TOP_ROWS, int(kept.argmax()) if kept.any() else len(grid))
    top = profile.rows(range(n_top))
    main = None if told is False or not top else _row_of_names(top, profile, bool(told))
    if main is None:
        if told is None and top:
            warn("The first row was read as data. If it names the columns, use --header.")
        return Header(None, range(0))
    stop = main + 1
    while stop < min(n_top, len(grid) - 1) and _is_second_header(top, stop, main, profile):
        stop += 1
    first, spelt = _joined_names(range(main, stop), grid)
    if first:
        warn(f"The table starts at row {grid.rows[first]}; what is above was left out.")
    if stop > main + 1:
        rows = named_rows(grid.rows[main + 1 : stop])
        warn(f"Read {rows} as more of the header, such as units. --keep-rows keeps a row as data.")
    if told is None and (top[main].numbers or not (top[main].misplaced or top[main].novel)):
        warn(f"Row {grid.rows[main]} was read as names. If it is data, use --no-header.")
    return Header(spelt, range(first, stop))


def _row_of_names(top: list[Row], profile: Profile, told: bool) -> int | None:
    """The fullest row of names above the first full row of data."""
    grid = profile.grid
    # The first column does not count: a title is in it, and a header above row names is not.
    solid = 2 * grid.filled[list(profile.sample)].sum(axis=0) > len(profile.sample)
    spread = grid.filled[: len(top), int(grid.width > 1) :].sum(axis=1)
    wide = [i for i in range(len(top)) if spread[i] >= max(1, solid[1:].sum() / 2)]
    plain = [i for i in wide if not profile.is_annotated(top[i])]
    # A comment is a header only if it is as long as the rows, as in `# x,y`.
    wide = [i for i in wide if i in plain or grid.lengths[i] == grid.usual_length]
    found: list[int] = []
    for i in wide:
        # With one column, a blank row is all that tells a title from a header.
        follows = i - 1 in found and i - 1 in plain and (grid.width > 1 or not grid.after_blank[i])
        if _names_columns(top[i], profile, top[i - 1] if follows else None):
            found.append(i)
        elif i in plain and grid.counts[i] >= profile.usual_count:
            break
    if not found:
        return _doubtful_row_of_names((plain or wide or [0])[0], top, profile, told)

    def merit(i: int) -> tuple[int, bool, int, int]:
        cells = [cell for j, cell in enumerate(top[i].cells) if j and cell and solid[j]]
        is_setting = i not in plain or (len(top[i].text), len(top[i].numbers)) == (2, 1)
        # A row that a blank parts from the next candidate is a title; of equals, the first wins.
        return len(cells) + len(set(cells)), not is_setting, grid.blanks_above[i], -i

    return max(found, key=merit)


def _doubtful_row_of_names(first: int, top: list[Row], profile: Profile, told: bool) -> int | None:
    """When nothing marks a row as names, the first full one is taken unless it looks like data."""
    grid = profile.grid
    if not (top[first].numbers or top[first].familiar):
        return first
    if first and not grid.after_blank[first] and not profile.is_annotated(above := top[first - 1]):
        # A header may leave most of its names blank, or be short because the separator is wrong.
        if len(above.text) > 1 and names.has_words_for_names(above, profile):
            return first - 1
        if not told and grid.lengths[first - 1] < grid.usual_length:
            return first - 1
    return first if told else None


def _names_columns(row: Row, profile: Profile, above: Row | None) -> bool:
    """`above` is the row just before, if that one names columns too."""
    if above is None:
        return names.has_words_for_names(row, profile) or names.has_numbers_for_names(row, profile)
    return names.is_surely_no_data(row, profile) or (
        _has_groups(above.cells) and names.has_years_for_names(row, profile)
    )


def _is_second_header(top: list[Row], i: int, main: int, profile: Profile) -> bool:
    """Whether a row under the names holds units, descriptions or the names' second halves."""
    row, header = top[i], top[main]
    if row.text and all(map(_RULE.fullmatch, row.text)):
        return True
    # A name that is merged over both rows is no category for being there twice.
    shared = [j for j, cell in enumerate(row.cells) if cell and cell == header.cells[j]]
    row = row._replace(familiar=[j for j in row.familiar if j not in shared])
    if row.cells == header.cells or row.familiar:
        return False
    if i > 1 and row.text == [row.cells[0]] and not (top[i - 1].cells[0] or top[i - 2].cells[0]):
        return not row.numbers  # Under several rows of names, pandas writes that of the index.
    if row.numbers:
        return _has_groups(header.cells) and names.has_years_for_names(row, profile)
    if row.misplaced:
        # One word among numbers may be a slip in a data row, unless it looks like a unit.
        unlabelled = any(
            c.kind is Kind.WORD and not row.cells[j] for j, c in enumerate(profile.columns)
        )
        return len(row.misplaced) > 1 or unlabelled or row.text[-1][0] in "([" or bool(shared)
    if not names.is_surely_no_data(row, profile):
        return False
    if shared or _has_groups(header.cells) or all(cell[0] in "([" for cell in row.text):
        return True
    first, second = profile.grid.rows[[main, i]]
    raise ValueError(
        f"Row {second} looks like a second header: no other row has its words, such as "
        f"{row.text[0]!r}. Leave one out with --skip {first} or --skip {second}, or keep it as "
        f"data with --keep-rows {second}."
    )


def _has_groups(cells: tuple[str, ...]) -> bool:
    """Whether names are repeated or missing, as where one stands above several columns."""
    return len(set(cells[1:]) - {""}) < len(cells) - 1


def _joined_names(rows: range, grid: Grid) -> tuple[int, list[str]]:
    """Where the header starts, and its names. Other rows complete the blank or repeated ones."""
    first, spelt = rows.start, grid.row(rows.start)
    repeated = len(set(spelt) - {""}) < sum(map(bool, spelt))
    if first and not grid.after_blank[first] and grid.lengths[first - 1] == grid.lengths[first]:
        above = grid.filled[first - 1]
        first -= bool(above[1:].any() and (repeated or (above & ~grid.filled[first]).any()))
    parts = [grid.row(i) for i in range(first, rows.stop)]
    lowest = max(k for k, part in enumerate(parts) if any(part[1:]) or k == rows.start - first)
    # An upper name spans the columns as far as the next one, where they have a lower name.
    for part in parts[:lowest]:
        for j in range(1, grid.width):
            part[j] = part[j] or (part[j - 1] if parts[lowest][j] else "")
    joined = [" ".join(dict.fromkeys(filter(None, pieces))) for pieces in zip(*parts, strict=True)]
    return first, joined if repeated else [a or b for a, b in zip(spelt, joined, strict=True)]
