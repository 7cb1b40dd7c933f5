"""The shape of each numeric column: its exact extremes, and some of its cells in order."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from .._checks import Floats, Indices
from ..columns.encoded import EncodedTable
from ..kernels.reshaping import extremes
from ..sources import Source
from .overview import Overview

# Enough to place a column's outer 2%, and quick to sort. A wide table gets the fewer.
MOST_ROWS, FEWEST_ROWS, MOST_CELLS = 2048, 256, 2**19
ROUNDING = 1e-9  # of a sum of weights


@dataclass(frozen=True, eq=False)
class Probe:
    rising: Floats  # columns x cells, with NaN last
    weights: Floats  # of those cells, 0 for NaN
    low: Floats  # of all the rows
    high: Floats
    n_cells: Floats  # that each column has in all, or as many as their sample weights stand for
    cell_weight: float  # the sample weight that counts as one cell

    @cached_property
    def heaviest_share(self) -> Floats:
        """The share of each column's cells that its commonest value has."""
        running = self.weights.cumsum(axis=1)
        before = running - self.weights
        before[:, 1:][self.rising[:, 1:] == self.rising[:, :-1]] = 0
        heaviest = (running - np.maximum.accumulate(before, axis=1)).max(axis=1)
        return np.asarray(heaviest / np.maximum(running[:, -1], np.finfo(float).tiny))

    def trimmed(self, share: Floats) -> tuple[Floats, Floats]:
        """Each column's range, once up to this share of its weight is gone from each end."""
        running = self.weights.cumsum(axis=1)
        total = running[:, -1:]
        allowed = share[:, None] * total * (1 + ROUNDING)
        first = np.argmax(running > allowed, axis=1)
        last = np.argmax(total - running <= allowed, axis=1)
        columns = np.arange(len(first))
        return self.rising[columns, first], self.rising[columns, last]


def probe(source: Source, overview: Overview) -> Probe:
    parts, lengths, lows, highs = zip(*source.map(_extent), strict=True)
    first_rows = dict(zip(parts, accumulate(lengths, initial=0), strict=False))
    found = source.map(_cells, _chosen_rows(len(source), source.layout.n_numeric), first_rows)
    numbers, row_weights = map(np.concatenate, zip(*found, strict=True))
    cells = np.array(numbers.T, np.float64, order="C")
    if np.ptp(row_weights):
        order = np.argsort(cells, axis=1)
        rising, weights = np.take_along_axis(cells, order, axis=1), row_weights[order]
    else:
        rising, weights = np.sort(cells, axis=1), np.ones(cells.shape)
    weights[np.isnan(rising)] = 0
    low, high = np.min(lows, axis=0), np.max(highs, axis=0)
    n_cells = overview.stats.present[0] / overview.row_weight
    return Probe(rising, weights, low, high, n_cells, overview.row_weight)


def _chosen_rows(n: int, n_columns: int) -> Indices:
    """Steps of the golden ratio are spread evenly, and keep step with no cycle in the rows."""
    count = int(np.clip(MOST_CELLS // max(n_columns, 1), FEWEST_ROWS, MOST_ROWS))
    if n <= 2 * count:
        return np.arange(n)
    places = np.arange(count) * (np.sqrt(5) - 1) / 2 % 1
    return np.sort((places * n).astype(np.intp))


def _extent(table: EncodedTable) -> tuple[int, int, Floats, Floats]:
    return table.part, len(table), *extremes(table.rows, table.n_threads)


def _cells(table: EncodedTable, rows: Indices, first_rows: dict[int, int]) -> tuple[Floats, Floats]:
    """Rows are numbered through the whole table, so the same ones are taken however it is cut."""
    own = rows - first_rows[table.part]
    own = own[(own >= 0) & (own < len(table))]
    return table.numbers[own], np.ones(len(own)) if table.weights is None else table.weights[own]
