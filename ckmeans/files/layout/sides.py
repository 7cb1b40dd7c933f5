"""What lies beside the table: other tables past an empty column, and remarks in the margin."""

import numpy as np

from ckmeans._messages import listed, warn
from ckmeans.columns.text import is_number
from ckmeans.files.addresses import column_letters
from ckmeans.files.layout.grid import Grid, Mask
from ckmeans.files.layout.profile import RARE

SMALL = 1 / 3  # of the table's size: up to this, what stands apart from it is an aside
# Blocks end together if they differ by no more rows than totals take, or than their gaps explain.
_SPARE_ROWS, _SPARE_GAPS = 2, 5


def without_side_tables(grid: Grid) -> Grid:
    """Of the blocks that empty columns part, keep the fullest and those that share its rows."""
    block_of = np.cumsum(np.diff(grid.columns, prepend=grid.columns[0]) > 1)
    if not block_of[-1]:
        return grid
    sizes = np.bincount(block_of, grid.filled.sum(axis=0))
    counts = np.add.reduceat(grid.filled, np.unique(block_of, return_index=True)[1], 1, np.int32)
    main = int(sizes.argmax())
    # Titles and footnotes would make the table seem longer than it is.
    in_table = 2 * counts[:, main] > np.median(counts[counts[:, main] > 0, main])
    joined = np.array([_shares_rows(count > 0, in_table) for count in counts.T])
    joined[main] = True

    def area(blocks: int | Mask) -> str:
        return grid.take(columns=np.isin(block_of, np.arange(len(sizes))[blocks])).compact().area()

    asides = np.flatnonzero(~joined).tolist()
    if rivals := [block for block in asides if sizes[block] > SMALL * sizes[joined].sum()]:
        raise several_tables("side by side", [area(joined), *map(area, rivals)])
    if asides:
        warn(f"Left out {listed(map(area, asides))}, beside the table.")
    return grid.take(columns=joined[block_of]).compact()


def refuse_twins(grid: Grid, header: list[str]) -> None:
    """The same names again, past an empty column, head a second table."""
    edges = (np.flatnonzero(np.diff(grid.columns) > 1) + 1).tolist()
    blocks = [slice(a, b) for a, b in zip([0, *edges], [*edges, grid.width], strict=True)]
    if edges and any(header[blocks[0]]) and header[blocks[0]] == header[blocks[1]]:
        raise several_tables("side by side", [grid.take(columns=b).area() for b in blocks])


def margin(body: Grid, header: list[str]) -> Mask:
    """The nameless columns that are empty, or that few rows fill and lie outside the others."""
    share = body.filled.mean(axis=0)
    named = np.array([bool(name) for name in header])
    solid = named | (share >= min(1 / 2 if named.any() else RARE, share.max()))
    if not named.any():
        # With no header to go by, only words are remarks.
        for j in np.flatnonzero(~solid & (share > 0)).tolist():
            solid[j] = is_number(body.cells[int(body.filled[:, j].argmax()), j])
    inner = np.flatnonzero(solid)
    aside = ~named & (share == 0)
    aside[: inner[0]] = aside[inner[-1] + 1 :] = True
    if remarks := body.columns[aside & (share > 0)].tolist():
        warn(
            f"Left out column {listed(map(column_letters, remarks))}, with no name and few cells. "
            "--range takes it in."
        )
    return aside


def several_tables(how: str, areas: list[str]) -> ValueError:
    return ValueError(
        f"The file holds tables {how}, in {listed(areas)}. Choose one, as in --range {areas[0]}."
    )


def _shares_rows(in_block: Mask, in_table: Mask) -> bool:
    shared = np.flatnonzero(in_block[in_table])
    outside = in_block.sum() - len(shared)
    if not len(shared) or outside > _SPARE_ROWS + RARE * len(shared):
        return False
    gaps = (shared[-1] - shared[0] + 1) / len(shared) - 1
    missed = max(shared[0], in_table.sum() - 1 - shared[-1])
    return bool(missed <= _SPARE_ROWS + _SPARE_GAPS * gaps)
