"""What the clusters' moments and histograms say: all that a model has without its portrait.

A column's contrast runs from 0, where the cluster is like the other rows, to 1. For a number it is
one minus the overlap (Bhattacharyya's coefficient) of two bells fitted to the two sides; for a
category, half the squared distance between their frequencies. A weight cannot stand in for it: a
nearly constant column earns a high weight and tells nothing.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import erf

from .._checks import Floats, Indices
from ..columns.coded import CodedColumn
from ..models.fitted import Fitted
from ..statistics.clusters import ClusterStats, merge

# Of a column's variance, added to that within the clusters, so that no column decides alone.
LEAST_SPREAD = 0.1
# A wholly different category then counts as much as a number that differs by 4 deviations.
CATEGORY_GAIN = 8**0.5
COMPARED_AT_ONCE = 256  # clusters, so that no table of all pairs is ever held


def importances(fitted: Fitted) -> Floats:
    """The mean contrast over the rows, so that a cluster of one outlier counts for little."""
    total = (fitted.stats.sizes[:, None] * contrasts(fitted, all_others(fitted))).sum(axis=0)
    return total / (total.sum() or 1)


def all_others(fitted: Fitted) -> ClusterStats:
    """For each cluster, the statistics of all the others: those before it, and those after."""
    stats, unit = fitted.stats, fitted.metric.unit
    sides = []
    for order in slice(None), slice(None, None, -1):
        ordered = stats.select(order)
        others = ClusterStats(
            np.roll(ordered.sums, 1, axis=0), np.roll(ordered.reference, 1, axis=0)
        )
        others.sums[0] = 0
        # Doubling the reach each time gives running totals in log K merges.
        for reach in (2**i for i in range(len(stats.sums).bit_length())):
            merged = merge([others.select(slice(reach, None)), others.select(slice(-reach))], unit)
            others.sums[reach:], others.reference[reach:] = merged.sums, merged.reference
        sides.append(others.select(order))
    return merge(sides, unit)


def contrasts(fitted: Fitted, rest: ClusterStats) -> Floats:
    schema, stats, metric = fitted.schema, fitted.stats, fitted.metric
    d = schema.layout.n_numeric
    contrast = np.zeros(fitted.column_weights.shape)
    with np.errstate(divide="ignore", invalid="ignore"):
        usual = np.square(np.minimum(metric.robust_std, metric.std) * metric.unit)
        # One imagined row of the usual spread stops a tiny cluster from looking tight everywhere.
        inside = (stats.squares + usual) / (stats.present + 1)
        outside = rest.squares / rest.present
        shift = np.square((stats.reference - rest.reference) * metric.unit) / (
            4 * (inside + outside)
        )
        # An outlier elsewhere widens the other side, but does not make this one tight.
        ratio = np.fmin(np.sqrt(inside / np.minimum(outside, usual)), 1)
        overlap = np.sqrt(2 * ratio / (1 + ratio * ratio)) * np.exp(-shift)
        contrast[:, :d] = np.where(stats.present > 0, 1 - overlap, 0)
    for j, (_, (here, there)) in enumerate(_frequencies(fitted, rest), d):
        contrast[:, j] = np.square(here - there).sum(axis=1) / 2
    return schema.in_input_order(np.nan_to_num(contrast) * (metric.multiplicity > 0))


def _frequencies(fitted: Fitted, rest: ClusterStats) -> Iterator[tuple[CodedColumn, Floats]]:
    """Each coded column with the shares of its values: 2 (inside, outside) x clusters x values."""
    for column, span in fitted.schema.histogram_slots.items():
        counts = np.array([side.histogram[:, span][:, 1:] for side in (fitted.stats, rest)])
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = counts / counts.sum(axis=2, keepdims=True)
        yield column, shares


def shifts(fitted: Fitted, other: ClusterStats) -> Floats:
    """Clusters x numeric columns: how well one threshold parts two bells of the same width."""
    stats = fitted.stats
    with np.errstate(all="ignore"):
        variance = (stats.squares / stats.present + other.squares / other.present) / 2
        apart = np.abs(stats.reference - other.reference) * fitted.metric.unit
        return np.asarray(np.nan_to_num(erf(apart / np.sqrt(8 * variance))))


def nearest_clusters(fitted: Fitted) -> Indices:
    """The cluster with rows that is most like each one, or itself if there is none."""
    points, k = _standardised_centres(fitted), fitted.n_clusters
    lengths = np.where(fitted.stats.sizes > 0, np.square(points).sum(axis=1), np.inf)
    nearest = np.arange(k)
    for first in range(0, k, COMPARED_AT_ONCE):
        own = np.arange(first, min(first + COMPARED_AT_ONCE, k))
        # Unlike a matrix product, this gives the same bits on any number of threads.
        distances = lengths - 2 * np.einsum("ij,kj->ik", points[own], points)
        distances[own - first, own] = np.inf
        nearest[own] = np.where(np.isfinite(distances.min(axis=1)), distances.argmin(axis=1), own)
    return nearest


def _standardised_centres(fitted: Fitted) -> Floats:
    stats, metric = fitted.stats, fitted.metric
    d, counts = metric.n_numeric, metric.multiplicity > 0
    with np.errstate(all="ignore"):
        within = stats.squares.sum(axis=0) / stats.present.sum(axis=0)
        spread = np.sqrt(within + LEAST_SPREAD * np.square(metric.std * metric.unit))
        scores = (stats.reference - metric.typical.centres) * metric.unit / spread
        parts = [np.where(stats.present > 0, scores, 0) * counts[:d]]
        for j, (_, (shares, _)) in enumerate(_frequencies(fitted, stats), d):
            parts.append(CATEGORY_GAIN * shares * counts[j])
        points = np.hstack(parts)
        return np.where(np.isfinite(np.square(points) * points.size), points, 0)
