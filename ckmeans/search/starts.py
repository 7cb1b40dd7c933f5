"""Ways to choose the rows that the clusters start from. Each returns their row numbers."""

import math
from dataclasses import replace

import numpy as np

from .. import progress
from .._checks import Floats, Indices
from ..algorithms.lloyd.metric import Metric
from ..algorithms.lloyd.model import smallest_distances
from ..algorithms.loop import TIE
from ..columns.encoded import EncodedTable
from ..kernels.seeding import GreedyDraws
from ..kernels.sweep import reduce_distances

FARTHEST_EXACT_ROWS = 50_000  # all their pairs take a few seconds
PAIR_BLOCK = 128  # rows measured against all others in one pass
TRIM_SHARE = 1 / 8  # of the rows must be done with, before copying the rest is worth it


def random_rows(table: EncodedTable, _: Metric, k: int, rng: np.random.Generator) -> Indices:
    keys = rng.exponential(size=len(table)) / table.row_weights
    return np.argsort(keys, kind="stable")[np.arange(k) % len(table)]


def greedy_plus_plus(
    table: EncodedTable, metric: Metric, k: int, rng: np.random.Generator, weights: Floats
) -> Indices:
    """One start for each row of column `weights`, drawn side by side: starts x k."""
    n_starts, trials = len(weights), 2 + int(math.log(k))
    uniform = rng.random((k, n_starts, trials))
    running = table.row_weights.cumsum()
    first_rows = running.searchsorted(rng.random(n_starts) * running[-1])
    draws = GreedyDraws(
        table.rows, table.row_weights, metric.unsmoothed, metric.typical, table.n_threads
    )
    return draws.draw(weights, first_rows, uniform)


def huang(table: EncodedTable, metric: Metric, k: int, rng: np.random.Generator) -> Indices:
    """Draw each cell by its frequency, then take the nearest row not taken (Huang 1998)."""
    table = table.dense()
    layout, chances = table.layout, table.row_weights / table.row_weights.sum()
    donors = rng.choice(len(table), (k, layout.n_columns), p=chances)
    d = layout.n_numeric
    drawn = replace(
        table, numbers=np.take_along_axis(table.numbers, donors[:, :d], 0), weights=None
    )
    if table.codes is not None:
        codes = np.take_along_axis(table.codes, donors[:, d:].T, axis=1)
        drawn = replace(drawn, codes=np.ascontiguousarray(codes))
    rows, taken = [], np.zeros(len(table), bool)
    for i in range(k):
        distances = smallest_distances(table, metric.from_rows(drawn, [i]), metric.between_rows)
        rows.append(int(np.where(taken, np.inf, distances).argmin()))
        taken |= _from_row(table, metric, rows[-1]) == 0
    return np.array(rows)


def farthest(table: EncodedTable, metric: Metric, k: int, rng: np.random.Generator) -> Indices:
    """The two rows farthest apart, then each time the row farthest in sum from those taken."""
    rows = table.distinct_rows()
    if len(rows) > FARTHEST_EXACT_ROWS:
        rows = np.sort(rng.choice(rows, max(FARTHEST_EXACT_ROWS, min(k, len(rows))), replace=False))
    table = table.take(rows)
    taken = [_farthest_row(table, metric)]
    total = np.zeros(len(table))
    while len(taken) < min(k, len(table)):
        total += _from_row(table, metric, taken[-1])
        total[taken[-1]] = -np.inf
        taken.append(_first_largest(total))
    return np.resize(rows[taken], k)


def _farthest_row(table: EncodedTable, metric: Metric) -> int:
    """The first row of the first pair that lies farthest apart."""
    layout, n = table.layout, len(table)
    limit = math.inf
    if layout.n_columns == layout.n_nominal:
        limit = (metric.between_rows.gain_array * (metric.typical.dispersion[0] > 0)).sum()
    longest, best_block = -1.0, 0
    rest, offset = table, 0
    for first in range(0, n, PAIR_BLOCK):
        if first - offset >= int(TRIM_SHARE * len(rest)):
            # Pairs with earlier rows have been measured already.
            rest, offset = table.take(slice(first, None)), first
        block = np.arange(first, min(first + PAIR_BLOCK, n)) - offset
        distances = metric.from_rows(rest, block, filled=False).measuring(rest, metric.between_rows)
        length = reduce_distances(distances, "largest", table.n_threads).max()
        if length > longest * (1 + TIE):
            longest, best_block = length, first
        if longest >= limit * (1 - TIE):
            break
        progress.report("farthest pair", first, n)
    enough = longest * (1 - TIE)
    return next(
        row for row in range(best_block, n) if _from_row(table, metric, row).max() >= enough
    )


def _from_row(table: EncodedTable, metric: Metric, row: int) -> Floats:
    model = metric.from_rows(table, [row], filled=False)
    return smallest_distances(table, model, metric.between_rows)


def _first_largest(values: Floats) -> int:
    return int(np.argmax(values >= values.max() * (1 - TIE)))
