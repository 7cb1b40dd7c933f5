"""What guides the search: guesses at which columns matter, and signs that clusters are real."""

import numpy as np

from .._checks import Floats
from ..kernels.distance import Distances, Geometry
from ..kernels.seeding import Grouping, separated, shrink
from ..kernels.sweep import all_distances
from ..table.table import Table, numeric_table
from .metric import Metric
from .model import Stats, Summary

CORRELATED_ROWS, CORRELATED_COLUMNS = 1000, 256
CHANCE = 8  # n r^2 exceeds this for one unrelated pair of columns in 200
CLEAR = 10  # a chi-squared of two degrees exceeds this once in 150
LUMPY = 0.9  # a flat column scores 1.1
SIZEABLE = 8  # rows; fewer are outliers rather than a cluster
APART = 5  # standard deviations; the halves of a bell stand 2.7 apart, and of a flat column 3.5


def grouping(table: Table, metric: Metric, k: int) -> Floats:
    """Favour the columns that fall into groups by themselves, which standardising hides."""
    d = table.layout.n_numeric
    looseness = np.ones(len(metric.counts))
    looseness[:d] = Grouping().of(table.rows, k, table.n_threads) + 0.1 + 4 * metric.grain[:d]
    # Many lumps in a row lie close together in standard deviations, so any noise would drown them.
    drowned = np.where(looseness < LUMPY, 1, 100)
    return metric.weights_for(looseness * looseness * looseness * drowned)


def correlation(table: Table, metric: Metric) -> Floats:
    """Favour the columns that go with another, as a cluster's own columns do and noise does not."""
    d, step = table.layout.n_numeric, 1 + (len(table) - 1) // CORRELATED_ROWS
    excess = np.full(len(metric.counts), float(CLEAR))
    for columns in np.array_split(np.arange(d), 1 + d // CORRELATED_COLUMNS) if d > 1 else ():
        gaps = table.numbers[::step, columns] - metric.typical.centres[0, columns]
        gaps = np.ascontiguousarray(gaps.T * metric.inverse_deviation[columns, None])
        gaps[np.isnan(gaps)] = 0
        gaps -= gaps.mean(axis=1, keepdims=True)
        products = _products(gaps, table.n_threads)
        squares = products.diagonal() + 1e-9
        surprise = gaps.shape[1] * products * products / (squares[:, None] * squares)
        np.fill_diagonal(surprise, 0)
        excess[columns] = np.maximum(surprise - CHANCE, 0).sum(axis=1)
    return metric.weights_for(1 / (excess / (excess + CLEAR) + 0.02))


def _products(vectors: Floats, n_threads: int) -> Floats:
    """Dot products, from the distance kernel: BLAS's bits vary with the threads and processor."""
    ones, table = np.ones(vectors.shape[1]), numeric_table(vectors, n_threads)
    geometry = Geometry(0, ones, 0 * ones, ones, ones, ones, ones)
    distances = Distances(table.rows, geometry, vectors, None, None, vectors)
    squares = np.square(vectors).sum(axis=1)
    return (squares[:, None] + squares - all_distances(distances, n_threads)) / 2


def learned(table: Table, metric: Metric, stats: Stats) -> Floats:
    """Favour the columns that these clusters explain."""
    spread = metric.summary(table.layout, stats).spread / metric.overall
    within = (stats.sizes[:, None] * spread).sum(axis=0) / stats.sizes.sum()
    return metric.weights_for(np.square(within + 0.02 + metric.grain))


def believed(metric: Metric, summary: Summary, stats: Stats) -> Summary:
    """Shrink each cluster's centre and dispersion to the table's, where chance explains them."""
    usual = metric.typical.centres[0], metric.typical.spread[0], metric.inverse_deviation
    shrink(summary.centres, summary.spread, stats.members, *usual, CLEAR)
    return summary


def stand_apart(table: Table, metric: Metric, stats: Stats) -> bool:
    """Whether the clusters are all sizeable, with empty space between each two in some column.

    Such clusters are real, even where J is lower for slices through strongly correlated columns.
    """
    d, sizes = table.layout.n_numeric, stats.sizes
    if not d or stats.members.min() < SIZEABLE or 25 * len(sizes) * sizes.min() < sizes.sum():
        return False
    summary = metric.summary(table.layout, stats)
    reach = APART * np.sqrt(summary.spread[:, :d] / metric.overall[:d] + metric.grain[:d])
    reach = np.where(metric.counts[:d] > 0, reach * metric.deviation, np.inf)
    return separated(summary.centres, reach)
