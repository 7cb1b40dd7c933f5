"""The M step: from a scan's sums to the next components. docs/mixture.md has the formulas."""

from typing import NamedTuple

import numpy as np

from ..._checks import Floats, Indices
from ...kernels import shrinkage
from .model import NO_COLUMNS, Components, MixtureStats
from .space import Space

# Added to the variance of each score, so that no cluster collapses onto a few rows. Among clusters
# that are all tighter than that, it is a share of their own variance.
FLOOR, RELATIVE_FLOOR, LEAST_FLOOR = 0.01, 0.2, 1e-7
# A covariance gets this share of it. With more, the thin directions that part correlated clusters
# drown; with less, near-collinear columns of real tables outvote the rest.
JOINT_FLOOR_SHARE = 0.5
# The options of kernels/shrinkage.pyx, each from "no different" to "as different as can be".
MEAN_GRID = np.array([0, 0.5, 1.5, 4, 12, 40, 150, 1e3, 1e4, 1e5, 1e7])
VARIANCE_GRID = np.array([0, 0.03, 0.1, 0.3, 1, 4])
FREQUENCY_GRID = np.array([0.3, 1, 4, 20, 1e4])
NO_PRIOR = np.array([1e-12])
# A cluster's own covariance leans on the pooled one as on the rows of so many average clusters,
# and on a few more rows than it has columns.
POOLED_CLUSTERS, POOLED_SPARE_ROWS = 3, 5


class _Scores(NamedTuple):
    """Clusters x scores, before any shrinkage."""

    counts: Floats
    means: Floats
    variances: Floats


def maximise(
    space: Space, stats: MixtureStats, before: Floats | None = None, joint: Indices = NO_COLUMNS
) -> Components:
    """`before` has the probabilities that the scan used; `joint` is what its scatter spans."""
    sizes = stats.sizes / space.row_weight
    k, n = len(sizes), float(sizes.sum())
    shares = (sizes + 1) / (n + k) if space.shrinks else sizes / n
    price = (k - 1) * np.log(max(n, 1)) / 2
    probabilities, category_price = learn_probabilities(space, stats.histogram, before)
    raw = _scores(space, stats)
    pooled = _pooled(raw)
    floor = _floor(space, pooled)
    if space.shrinks:
        means, variances, prices = _shrunk(space, raw, pooled, floor)
        prices[joint] = 0
        price += (prices * space.score_multiplicity).sum()
    else:
        means, variances = raw.means, raw.variances + floor
    components = Components(shares, means, variances, probabilities, price=price + category_price)
    if not len(joint):
        return components
    floor = _floor(space, pooled, JOINT_FLOOR_SHARE)[joint]
    covariances, joint_price = _covariances(space, stats, raw.means[:, joint], floor)
    means[:, joint], variances[:, joint] = raw.means[:, joint], covariances.diagonal(0, 1, 2)
    price = components.price + joint_price
    return components._replace(joint=joint, covariances=covariances, price=price)


def separating_share(space: Space, stats: MixtureStats) -> Floats:
    """For each score, from 0 to 1, how sure it is that the clusters' means differ there."""
    raw = _scores(space, stats)
    pooled = _pooled(raw)
    noise = pooled + _floor(space, pooled)
    return shrinkage.shrink_means(*raw[:2], noise, space.score_multiplicity, MEAN_GRID)[1]


def _scores(space: Space, stats: MixtureStats) -> _Scores:
    sizes = stats.sizes / space.row_weight
    return _Scores(*shrinkage.column_moments(sizes, stats.pulls, stats.moments))


def _pooled(raw: _Scores) -> Floats:
    return np.asarray((raw.counts * raw.variances).sum(axis=0) / raw.counts.sum(axis=0))


def _floor(space: Space, pooled: Floats, share: float = 1) -> Floats:
    if not space.shrinks:
        return np.full(len(pooled), LEAST_FLOOR)
    against_collapse = np.minimum(FLOOR, RELATIVE_FLOOR * pooled + LEAST_FLOOR)
    return space.rounding_variance + share * against_collapse


def _shrunk(
    space: Space, raw: _Scores, pooled: Floats, floor: Floats
) -> tuple[Floats, Floats, Floats]:
    """Means, variances, and each score's price."""
    noise, multiplicity = pooled + floor, space.score_multiplicity
    overall, kept, unexplained, prices = shrinkage.shrink_means(
        raw.counts, raw.means, noise, multiplicity, MEAN_GRID
    )
    # One imagined row of the pooled variance keeps a tiny cluster from looking tight.
    ratios = (raw.variances + floor + pooled / np.maximum(raw.counts, 1)) / noise
    log_ratios, own_prices = shrinkage.shrink_variances(
        raw.counts, np.log(ratios), multiplicity, VARIANCE_GRID
    )
    means = overall + kept * (raw.means - overall)
    return means, (noise + unexplained) * np.exp(log_ratios), prices + own_prices


def _covariances(
    space: Space, stats: MixtureStats, means: Floats, floor: Floats
) -> tuple[Floats, float]:
    sizes, (k, d) = stats.sizes / space.row_weight, means.shape
    n, is_shared = float(sizes.sum()), len(stats.scatter) == 1
    pulls = np.maximum(stats.pulls, np.finfo(float).tiny)
    if is_shared:
        explained = np.einsum("ki,kj->ij", pulls[:, None] * means, means)
        pooled = (stats.scatter[0] - explained) / pulls.sum()
    else:
        own = stats.scatter / pulls[:, None, None] - means[:, :, None] * means[:, None, :]
        pooled = (sizes[:, None, None] * own).sum(axis=0) / n
    if not space.shrinks:
        return (pooled[None] if is_shared else own) + np.diag(floor), 0.0
    # As many imagined rows as there are columns, with no correlation, keep it invertible.
    pooled = (n * pooled + d * np.diag(pooled.diagonal())) / (n + d)
    price = ((k - 1) * d + d * (d - 1) / 2) * np.log(max(n, 1)) / 2
    if is_shared:
        return (pooled + np.diag(floor))[None], price
    # The size of an average row's cluster. With n / k, a needless tiny cluster would free the rest.
    lean = d + POOLED_SPARE_ROWS + POOLED_CLUSTERS * np.square(sizes).sum() / n
    kept = sizes / (sizes + lean)
    price += d * (d + 1) / 4 * (np.log1p(sizes / lean) + kept).sum()
    return pooled + kept[:, None, None] * (own - pooled) + np.diag(floor), price


def learn_probabilities(
    space: Space, histogram: Floats, before: Floats | None
) -> tuple[Floats, float]:
    layout = space.layout
    if not (layout.n_nominal or layout.n_masses):
        return np.zeros(histogram.shape), 0.0
    if before is None:
        before = np.ones(histogram.shape)
    counts = space.value_counts(histogram, before) / space.row_weight
    grid = FREQUENCY_GRID if space.shrinks else NO_PRIOR
    probabilities, price = shrinkage.shrink_frequencies(
        layout, counts, space.coded_multiplicity, grid
    )
    return space.with_sets(probabilities), price
