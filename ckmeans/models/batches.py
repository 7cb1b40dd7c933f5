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
from ..kernels.surprise import is_lopsided, is_plain, numeric_surprise
from ..statistics.clusters import ClusterStats
from .fitted import Fitted

STAND_INS = 4096  # in all, at most, unless there are very many clusters
LEAST_STAND_INS = 32  # for a cluster that has as many rows
COARSE = 1e-3  # a column with more rounding variance than this has at most about 30 values
ON_GRID = 1e-6  # of a step


def is_surprising(
    fitted: Fitted, new: ClusterStats, weights: Floats | None, at_last_fit: ClusterStats | None
) -> bool:
    """Whether the rows that some cluster would get differ plainly from those that it has.

    `new` counts them, and `weights` are theirs.
    """
    old, metric, schema = fitted.stats, fitted.metric, fitted.schema
    if weights is None:
        mean_weight, n_rows = 1.0, new.members.sum()
    else:
        # Rows of unequal weight tell as much as fewer equal ones.
        mean_weight, n_rows = weights.mean(), 1 / np.square(weights / weights.sum()).sum()
    if is_lopsided((at_last_fit or old).sums, old.sums, new.sums, mean_weight, n_rows):
        return True
    rows, nats = numeric_surprise(old, new, metric.std, metric.unit, metric.rounding_variance)
    if len(schema.dropped):
        nats[:, np.isin(schema.numeric, schema.dropped)] = 0
    row_weight = min(1.0, mean_weight)
    if is_plain(rows, nats, old.members, row_weight):
        return True
    return bool(schema.coded) and is_plain(*_coded_surprise(fitted, new), old.members, row_weight)


def _coded_surprise(fitted: Fitted, new: ClusterStats) -> tuple[Floats, Floats]:
    """Clusters x columns: new rows, and the divergence of their frequencies from the old."""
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
