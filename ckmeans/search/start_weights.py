"""Guesses at which columns matter, under which starts are drawn."""

import numpy as np

from .._checks import Floats
from ..algorithms.lloyd.metric import Metric, plain_geometry
from ..columns.encoded import EncodedTable, numeric_table
from ..kernels import steps
from ..kernels.distance import Distances
from ..kernels.grouping import Grouping
from ..kernels.sweep import all_distances
from ..statistics.clusters import ClusterStats, Summary

# Correlations are taken on so many rows, within groups of so many columns, to bound their cost.
CORRELATED_ROWS, CORRELATED_COLUMNS = 1000, 256
CHANCE = 8  # n r^2 exceeds this for one unrelated pair of columns in 200
CLEAR = 10  # a chi-squared of two degrees exceeds this once in 150
LUMPY = 0.9  # a flat column scores 1.1
LEAST_LOOSENESS = 0.1  # added to each grouping score, so that no one column takes all the weight
ROUNDING_PENALTY = 4  # a column of two or three values is lumpy by rounding alone
NOT_LUMPY_PENALTY = 100  # many lumps in a row lie close together, so any noise would drown them
LEAST_SHARE = 0.02  # keeps the ratio of any two guessed weights bounded
NO_VARIANCE = 1e-9  # keeps a constant column from dividing by 0


def by_grouping(table: EncodedTable, metric: Metric, k: int) -> Floats:
    """Favour the columns that fall into groups by themselves, which standardising hides."""
    d = table.layout.n_numeric
    looseness = np.ones(len(metric.multiplicity))
    scores = Grouping().of(table.rows, k, table.n_threads)
    looseness[:d] = scores + LEAST_LOOSENESS + ROUNDING_PENALTY * metric.rounding_variance[:d]
    penalty = np.where(looseness < LUMPY, 1, NOT_LUMPY_PENALTY)
    return metric.weights_for(looseness * looseness * looseness * penalty)


def by_correlation(table: EncodedTable, metric: Metric) -> Floats:
    """Favour the columns that go with another, as a cluster's own columns do and noise does not."""
    d, step = table.layout.n_numeric, 1 + (len(table) - 1) // CORRELATED_ROWS
    excess = np.full(len(metric.multiplicity), float(CLEAR))
    groups = np.array_split(np.arange(d), 1 + d // CORRELATED_COLUMNS) if d > 1 else []
    for columns in groups:
        scores = table.numbers[::step, columns] - metric.typical.centres[0, columns]
        scores = np.ascontiguousarray(scores.T * metric.inverse_std[columns, None])
        scores[np.isnan(scores)] = 0
        scores -= scores.mean(axis=1, keepdims=True)
        inner = products(scores, table.n_threads)
        squares = inner.diagonal() + NO_VARIANCE
        surprise = scores.shape[1] * inner * inner / (squares[:, None] * squares)
        np.fill_diagonal(surprise, 0)
        excess[columns] = np.maximum(surprise - CHANCE, 0).sum(axis=1)
    relevance = excess / (excess + CLEAR) + LEAST_SHARE
    return metric.weights_for(1 / relevance)


def products(vectors: Floats, n_threads: int) -> Floats:
    """Dot products, from the distance kernel: BLAS's bits vary with the threads and processor."""
    table = numeric_table(vectors, n_threads)
    distances = Distances(table.rows, plain_geometry(table.layout), vectors, None, None, vectors)
    squares = np.square(vectors).sum(axis=1)
    return (squares[:, None] + squares - all_distances(distances, n_threads)) / 2


def by_explained_share(table: EncodedTable, metric: Metric, stats: ClusterStats) -> Floats:
    """Favour the columns that these clusters explain."""
    relative = stats.summary(table.layout, metric.typical).dispersion / metric.overall_dispersion
    unexplained = (stats.sizes[:, None] * relative).sum(axis=0) / stats.sizes.sum()
    return metric.weights_for(np.square(unexplained + LEAST_SHARE + metric.rounding_variance))


def shrunk_to_overall(table: EncodedTable, metric: Metric, stats: ClusterStats) -> Summary:
    """Each cluster's centre and dispersion, shrunk to the table's where chance explains them."""
    summary = stats.summary(table.layout, metric.typical)
    steps.shrunk_to_overall(table.layout, summary, stats.sums, metric.typical, metric.geometry)
    return summary
