"""Any table as plain points, for the starts and cuts that need straight lines."""

import numpy as np
from numpy.typing import NDArray

from ..algorithms.mixture.space import Space
from ..columns.encoded import EncodedTable
from ..columns.masses import spans

MISMATCH = 0.7  # the length of a category's mark: two that differ then lie about 1 apart
REACH = 1e15  # the square of a score still fits float32
BLOCK_CELLS = 2**15  # scored at a time, which stay in the cache
MOST_VALUES = 32  # of a column's commonest get a mark; rarer ones cannot tell clusters apart


def as_points(table: EncodedTable, space: Space, slots: list[slice]) -> NDArray[np.float32]:
    """Standard scores, then a mark for each category. A missing cell takes the table's mean.

    `slots` says where each coded column lies in a histogram.
    """
    scores, marks = _scores_and_marks(table, space, slots)
    return np.hstack([scores, *marks.values()]) if marks else scores


def points_by_column(
    table: EncodedTable, space: Space, slots: list[slice]
) -> dict[int, NDArray[np.float32]]:
    """The same, apart for each of the kernels' columns that counts."""
    (scores, marks), layout = _scores_and_marks(table, space, slots), table.layout
    first_ordered = layout.n_numeric + layout.n_nominal
    scored = [*range(layout.n_numeric), *range(first_ordered, layout.n_numeric + layout.n_modes)]
    return {column: scores[:, j : j + 1] for j, column in enumerate(scored)} | marks


def _scores_and_marks(
    table: EncodedTable, space: Space, slots: list[slice]
) -> tuple[NDArray[np.float32], dict[int, NDArray[np.float32]]]:
    layout, d = table.layout, table.layout.n_numeric
    scores = np.empty((len(table), space.n_scores), np.float32)
    scale = space.scale * np.sqrt(space.score_multiplicity)
    step = 1 + BLOCK_CELLS // max(d, 1)
    for first in range(0, len(table), step):
        with np.errstate(over="ignore", invalid="ignore"):  # in a column of weight 0
            block = (table.numbers[first : first + step] - space.origin[:d]) * scale[:d]
        block[~np.isfinite(block)] = 0
        scores[first : first + step, :d] = block.clip(-REACH, REACH)
    marks = {}
    for column, span in enumerate(slots):
        assert table.codes is not None
        codes = table.codes[column].astype(np.intp)
        if layout.n_nominal <= column < layout.n_modes:
            j = d + column - layout.n_nominal
            places = (space.positions[span][codes] - space.origin[j]) * scale[j]
            scores[:, j] = np.where(codes > 0, places, 0)
        elif weight := space.coded_multiplicity[column]:
            length = np.float32(MISMATCH * np.sqrt(weight))
            marks[d + column] = length * _marks(table, space, column, codes, span)
    return scores, marks


def _marks(
    table: EncodedTable, space: Space, column: int, codes: NDArray[np.intp], span: slice
) -> NDArray[np.float32]:
    """Rows x values: the mass that each cell gives each value, less its part of the usual mass."""
    n, n_slots = len(codes), span.stop - span.start
    rows, slots, masses = np.arange(n), codes, (codes > 0).astype(np.float64)
    if column >= table.layout.n_modes:
        cells = table.cells[column - table.layout.n_modes]
        start, at = spans(cells.start, codes)
        rows = np.repeat(rows, np.diff(start))
        first_mass = span.start - (
            table.layout.width - table.layout.histogram - table.layout.n_masses
        )
        slots, masses = cells.slot[at] - first_mass, cells.mass[at] * cells.commitment[codes[rows]]
        rows, slots, masses = _shared_out(space, span, rows, slots, masses)
    usual = np.bincount(slots, masses * table.row_weights[rows], n_slots)
    commonest = np.argsort(-usual, kind="stable")[: min(MOST_VALUES, np.count_nonzero(usual))]
    place = np.full(n_slots, len(commonest))
    place[commonest] = np.arange(len(commonest))
    width = len(commonest) + 1
    marks = np.bincount(rows * width + place[slots], masses, n * width).reshape(n, width)
    centred = marks[:, :-1] - marks.sum(axis=1, keepdims=True) * usual[commonest] / (
        usual.sum() or 1
    )
    return centred.astype(np.float32)


def _shared_out(
    space: Space, span: slice, rows: NDArray[np.intp], slots: NDArray[np.intp], masses: np.ndarray
) -> tuple[NDArray[np.intp], NDArray[np.intp], np.ndarray]:
    """Replace each entry on a focal set by equal entries on its values."""
    sets, values = space.members
    first = np.searchsorted(sets, np.arange(span.start, span.stop + 1))
    start, at = spans(first, slots.astype(np.intp))
    sizes = np.diff(start)
    single = sizes == 0
    return (
        np.concatenate([rows[single], np.repeat(rows, sizes)]),
        np.concatenate([slots[single], values[at] - span.start]),
        np.concatenate([masses[single], np.repeat(masses / np.maximum(sizes, 1), sizes)]),
    )
