"""The shape of each numeric column: its far cells, its long tail and its commonest value."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from .._checks import Floats, Indices
from ..columns.encoded import EncodedTable
from ..columns.transforms import Transform
from ..kernels import far_cells
from ..kernels.long_tails import log_curves
from ..kernels.reshaping import extremes
from ..kernels.sorted_cells import SortedCells
from ..sources import Source
from .overview import Overview

# Enough to place a column's outer 2%, and quick to sort. A wide table gets the fewer.
MOST_ROWS, FEWEST_ROWS, MOST_CELLS = 2048, 256, 2**19
_Cells = tuple[Floats, Floats | None]  # rows of a block, and their weights


@dataclass(frozen=True, eq=False)
class Probe:
    cells: SortedCells  # of some rows
    low: Floats  # of all the rows
    high: Floats
    n_cells: Floats  # that each column has in all, or as many as their sample weights stand for
    cell_weight: float  # the sample weight that counts as one cell

    @cached_property
    def heaviest_share(self) -> Floats:
        """The share of each column's cells that its commonest value has."""
        return self.cells.heaviest_shares()

    def pulling_in(self, source: Source, columns: Indices) -> Transform | None:
        """The transform that pulls in the far cells of these columns, if they have any."""
        ends, first_bin = far_cells.suspect_ends(
            self.cells, self.low, self.high, self.n_cells, columns
        )
        if not first_bin[-1]:
            return None
        bins = source.reduce(far_cells.pooled_bins, _binned_tails, ends, first_bin)
        low, high = far_cells.limits(ends, first_bin, bins, self.cell_weight)
        transform = Transform(low, high, edge=np.zeros(len(low)), width=np.zeros(len(low)))
        return None if transform.is_identity else transform

    def with_logarithms(self, limits: Transform | None, columns: Indices) -> Transform | None:
        """`limits`, and logarithms for those of the columns that are skewed, if any are."""
        low, high = self.low, self.high
        if limits is not None:
            low, high = np.maximum(low, limits.low), np.minimum(high, limits.high)
        if (curves := log_curves(self.cells, low, high, self.n_cells, columns)) is None:
            return None
        limits = limits or Transform.identity(len(low))
        return Transform(limits.low, limits.high, *curves)


def probe(source: Source, overview: Overview) -> Probe:
    count = min(max(MOST_CELLS // max(source.layout.n_numeric, 1), FEWEST_ROWS), MOST_ROWS)
    if len(source) <= 2 * count:
        cells = _sorted(source.map(_all_cells))
        low, high = cells.extremes()
    else:
        parts, lengths, lows, highs = zip(*source.map(_extent), strict=True)
        first_rows = dict(zip(parts, accumulate(lengths, initial=0), strict=False))
        cells = _sorted(source.map(_some_cells, _chosen_rows(len(source), count), first_rows))
        low, high = np.min(lows, axis=0), np.max(highs, axis=0)
    row_weight = overview.row_weight
    return Probe(cells, low, high, overview.stats.present[0] / row_weight, row_weight)


def _sorted(blocks: list[_Cells]) -> SortedCells:
    numbers, weights = blocks[0]
    if len(blocks) > 1:
        numbers = np.concatenate([rows for rows, _ in blocks])
        weights = np.concatenate([np.ones(len(rows)) if w is None else w for rows, w in blocks])
    cells = np.array(numbers.T, np.float64, order="C")
    if weights is None or not np.ptp(weights):
        cells.sort(axis=1)
        return SortedCells(cells)
    order = np.argsort(cells, axis=1)
    return SortedCells(np.take_along_axis(cells, order, axis=1), weights[order])


def _chosen_rows(n: int, count: int) -> Indices:
    """Steps of the golden ratio are spread evenly, and keep step with no cycle in the rows."""
    places = np.arange(count) * (np.sqrt(5) - 1) / 2 % 1
    return np.sort((places * n).astype(np.intp))


# These run where the blocks are.


def _extent(table: EncodedTable) -> tuple[int, int, Floats, Floats]:
    return table.part, len(table), *extremes(table.rows, table.n_threads)


def _all_cells(table: EncodedTable) -> _Cells:
    return table.numbers, table.weights


def _some_cells(table: EncodedTable, rows: Indices, first_rows: dict[int, int]) -> _Cells:
    """Rows are numbered through the whole table, so the same ones are taken however it is cut."""
    own = rows - first_rows[table.part]
    own = own[(own >= 0) & (own < len(table))]
    return table.numbers[own], None if table.weights is None else table.weights[own]


def _binned_tails(table: EncodedTable, ends: Floats, first_bin: Indices) -> Floats:
    return far_cells.binned_tails(table.rows, ends, first_bin)
