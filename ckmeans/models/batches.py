"""Notice a batch that is unlike the rows before it, and draw rows to stand in for those.

A model keeps at most a sample of its rows. But rows that have its clusters' statistics, joined to
the new batch, let a fit start afresh: with a wider scaling, other transforms, and new clusters.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, xlogy

from .._checks import Floats, Indices
from ..columns.coded import UNCERTAIN
from ..columns.encoded import CellList, EncodedTable
from ..statistics.clusters import ClusterStats
from ..statistics.counting import count_labelled
from .fitted import Fitted

# A cluster's new rows must differ in some column by so many nats each, and so many in all. The
# first is a shift of one standard deviation, and the second is beyond chance in any table.
SURPRISE_PER_ROW, SURPRISE = 0.5, 25
# By chance, new rows' shares of k clusters differ from the model's by (k - 1) / 2 nats in all, and
# by k + LOPSIDED about once in 20,000 times.
LOPSIDED = 7
GROWTH = 0.1  # of a cluster's size; asking for as much makes refits ever rarer in a long stream
LEAST_VARIANCE = 1e-12  # of the table's, or of a unit: what a constant column is taken to have
STAND_INS = 4096  # in all, at most, unless there are very many clusters
LEAST_STAND_INS = 32  # for a cluster that has as many rows
COARSE = 1e-3  # a column with more rounding variance than this has at most about 30 values
ON_GRID = 1e-6  # of a step


def is_surprising(fitted: Fitted, batch: EncodedTable, at_last_fit: ClusterStats | None) -> bool:
    """Whether the rows that some cluster would get differ plainly from those that it has."""
    old, metric, (labels, _) = fitted.stats, fitted.metric, fitted.nearest(batch)
    if _is_lopsided(at_last_fit or old, old, labels, batch.row_weights):
        return True
    new = count_labelled(batch, labels, old.reference, metric.unit)
    row_weight = min(1.0, float(batch.row_weights.mean()))
    for rows, nats in _numeric_surprise(fitted, new), _coded_surprise(fitted, new):
        # The old rows must be enough to be surprised by, as well as the new.
        support = np.minimum(rows / row_weight, old.members[:, None])
        total = support * nats
        # A small batch, spread over several clusters, may show it only in all of them together.
        for count, found in (support, total), (support.sum(axis=0), total.sum(axis=0)):
            if (found > np.maximum(SURPRISE_PER_ROW * count, SURPRISE)).any():
                return True
    return False


def _is_lopsided(
    at_fit: ClusterStats, now: ClusterStats, labels: NDArray[np.int32], weights: Floats
) -> bool:
    """Whether the rows since a fit swell a few clusters, as the next class of a sorted table does.

    Their cells may not show it: the class can be near, come a few rows at a time, or be pulled in
    with the far cells.
    """
    k, usual = len(now.sizes), at_fit.sizes + weights.mean()
    added = np.maximum(now.sizes - at_fit.sizes, 0) + np.bincount(labels, weights, k)
    shares = added / added.sum()
    nats = xlogy(shares, shares * usual.sum() / usual).sum()
    # Rows of unequal weight tell as much as fewer equal ones.
    n_rows = (now.members - at_fit.members).sum() + 1 / np.square(weights / weights.sum()).sum()
    is_plain = nats > max(SURPRISE_PER_ROW, (k + LOPSIDED) / n_rows)
    return bool(is_plain and (added > GROWTH * at_fit.sizes).any())


def _numeric_surprise(fitted: Fitted, new: ClusterStats) -> tuple[Floats, Floats]:
    """Clusters x columns: new rows, and how much worse than an old one each fits the old bell."""
    old, metric, d = fitted.stats, fitted.metric, fitted.metric.n_numeric
    overall = np.square(metric.std * metric.unit)
    rounding = (metric.rounding_variance[:d] + LEAST_VARIANCE) * np.where(overall > 0, overall, 1)
    variance = (old.squares + overall) / (old.present + 1) + rounding
    shift = (new.reference - old.reference) * metric.unit
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        nats = ((new.squares / new.present + shift * shift) / variance - 1) / 2
    dropped = np.isin(fitted.schema.numeric, fitted.schema.dropped)
    return new.present, np.where((new.present > 0) & ~dropped, nats, 0)


def _coded_surprise(fitted: Fitted, new: ClusterStats) -> tuple[Floats, Floats]:
    """The same for categories, by the divergence of the new frequencies from the old."""
    spans = list(fitted.schema.histogram_slots.values())
    rows, nats = np.zeros((2, fitted.n_clusters, len(spans)))
    for j, span in enumerate(spans):
        before, after = (np.maximum(s.histogram[:, span][:, 1:], 0) for s in (fitted.stats, new))
        rows[:, j] = after.sum(axis=1)
        shares = after / np.maximum(rows[:, j, None], np.finfo(float).tiny)
        expected = (before + 1) / (before + 1).sum(axis=1, keepdims=True)
        # Few rows among many values diverge by chance alone.
        chance = np.count_nonzero(before + after, axis=1) / np.maximum(rows[:, j], 1)
        nats[:, j] = xlogy(shares, shares / expected).sum(axis=1) - chance
    return rows, nats


def stand_ins(
    fitted: Fitted, batch: EncodedTable, rng: np.random.Generator
) -> tuple[EncodedTable, Indices]:
    """Weighted rows with each cluster's size, means, variances and frequencies, and their labels.

    They are in the user's units, as `batch` is.
    """
    stats = fitted.stats
    wanted = np.maximum(STAND_INS * stats.sizes / stats.sizes.sum(), LEAST_STAND_INS)
    counts = np.minimum(np.maximum(stats.members, np.floor(stats.sizes)), wanted).astype(np.intp)
    clusters = np.flatnonzero(counts).tolist()
    steps = _grid_steps(fitted, batch)
    numbers = np.concatenate([_numbers(fitted, c, counts[c], steps, rng) for c in clusters])
    numbers = _on_grid(fitted.schema.in_user_units(numbers), steps, batch, rng)
    weights = np.concatenate([shared_out(stats.sizes[c], np.ones(counts[c])) for c in clusters])
    table = replace(batch, numbers=numbers, weights=weights)
    if batch.codes is not None:
        codes = np.concatenate([_codes(fitted, c, counts[c], rng) for c in clusters], axis=1)
        cells = tuple(_single_sets(span) for span in fitted.schema.uncertain.values())
        table = replace(table, codes=codes, cells=cells, has_missing=True)
    return table, np.repeat(np.arange(len(counts)), counts)


def _numbers(fitted: Fitted, c: int, n: int, steps: Floats, rng: np.random.Generator) -> Floats:
    stats, unit = fitted.stats, fitted.metric.unit
    quantiles = ndtri((np.arange(n) + 0.5) / n)
    scores = fitted.correlated(c, rng.permuted(np.tile(quantiles[:, None], len(unit)), axis=0))
    scores -= scores.mean(axis=0)
    scores /= np.maximum(scores.std(axis=0), np.finfo(float).tiny)
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = stats.squares[c] / stats.present[c]  # NaN where the cluster has no cell
    # Rounding to the grid will add up to a quarter of a step squared.
    std = np.sqrt(np.maximum(variance - np.square(steps * unit) / 4, 0)) / unit
    return np.asarray(stats.reference[c] + std * scores)


def _grid_steps(fitted: Fitted, batch: EncodedTable) -> Floats:
    """The step of each column that has a few evenly spaced values, such as 0 and 1; else 0."""
    metric, transform = fitted.metric, fitted.schema.transform
    rounding = metric.rounding_variance[: metric.n_numeric]
    steps = np.where(rounding > COARSE, np.sqrt(12 * rounding) * metric.std, 0)
    if transform is not None:
        steps[transform.width != 0] = 0
    for j in np.flatnonzero(steps).tolist():
        cells = batch.numbers[:, j][~np.isnan(batch.numbers[:, j])]
        places = (cells - cells[:1]) / steps[j]
        if not len(cells) or np.abs(places - places.round()).max() > ON_GRID:
            steps[j] = 0
    return steps


def _on_grid(
    numbers: Floats, steps: Floats, batch: EncodedTable, rng: np.random.Generator
) -> Floats:
    """Round up or down at random, which keeps the means."""
    for j in np.flatnonzero(steps).tolist():
        origin, step = np.nanmin(batch.numbers[:, j]), np.round(steps[j], 9) or steps[j]
        places = np.floor((numbers[:, j] - origin) / step + rng.random(len(numbers)))
        numbers[:, j] = origin + step * places
    return numbers


def _codes(fitted: Fitted, c: int, n: int, rng: np.random.Generator) -> NDArray[np.int32]:
    codes = np.empty((len(fitted.schema.coded), n), np.int32)
    for out, (column, span) in zip(codes, fitted.schema.histogram_slots.items(), strict=True):
        running = np.maximum(fitted.stats.histogram[c, span], 0).cumsum()
        if running[-1] > 0:
            out[:] = rng.permutation(running.searchsorted((np.arange(n) + 0.5) / n * running[-1]))
        else:
            out[:] = column.n_slots if column.kind == UNCERTAIN else 0
    return codes


def _single_sets(masses: slice) -> CellList:
    """A cell for each focal set of an uncertain column, and last one that says nothing."""
    n = masses.stop - masses.start
    return CellList(
        start=np.append(np.arange(n + 1), n).astype(np.intp),
        slot=np.arange(masses.start, masses.stop, dtype=np.int32),
        mass=np.ones(n),
        commitment=np.append(np.ones(n), 0),
    )


def shared_out(size: float, shares: Floats) -> Floats:
    """Weights in these proportions that add up to `size`; whole ones if it is whole."""
    ends = np.append(0, shares.cumsum()) * (size / shares.sum())
    return np.diff(ends.round() if size % 1 == 0 and size >= len(shares) else ends)


def matching(
    old_labels: Indices, new_labels: NDArray[np.int32], weights: Floats, k: int
) -> Indices:
    """The order of k new clusters in which as many old rows as can keep their cluster's number."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    kept = np.zeros((max(k, old_labels.max() + 1), k))
    np.add.at(kept, (old_labels, new_labels), weights)
    return np.asarray(linear_sum_assignment(kept[:k], maximize=True)[1])
