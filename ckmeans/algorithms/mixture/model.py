"""The two things that travel in EM: a mixture's components, and the sums that a scan makes."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..._checks import Floats, Indices
from ...statistics.clusters import ClusterStats
from .space import Space

DIAGONAL, SHARED, OWN = "diagonal", "shared", "own"
COVARIANCES = DIAGONAL, SHARED, OWN
NO_COLUMNS = np.empty(0, np.intp)
NO_MATRICES = np.empty((0, 0, 0))


class Components(NamedTuple):
    """A row per cluster, over the scores and the histogram slots of a `Space`."""

    shares: Floats
    means: Floats
    variances: Floats
    probabilities: Floats
    joint: Indices = NO_COLUMNS  # the scores that have a covariance
    covariances: Floats = NO_MATRICES  # over those: one for all the clusters, or one each
    price: float = 0.0  # of stating all this, in nats

    @property
    def covariance(self) -> str:
        if not len(self.joint):
            return DIAGONAL
        return SHARED if len(self.covariances) == 1 else OWN

    def select(self, order: Indices) -> "Components":
        return self._replace(
            shares=self.shares[order],
            means=self.means[order],
            variances=self.variances[order],
            probabilities=self.probabilities[order],
            covariances=_own_in_order(self.covariances, order),
        )

    def with_covariance(self, covariance: str, joint: Indices) -> "Components":
        """A start from which EM learns that kind of covariance over these scores."""
        if covariance == DIAGONAL or len(joint) < 2:
            return self._replace(joint=NO_COLUMNS, covariances=NO_MATRICES)
        variances = self.variances[:, joint]
        if covariance == SHARED:
            variances = (self.shares[:, None] * variances).sum(axis=0, keepdims=True)
        matrices = np.ascontiguousarray(variances[:, :, None] * np.eye(len(joint)))
        return self._replace(joint=joint, covariances=matrices)


class MixtureStats(NamedTuple):
    """Sums over rows, each row shared out among the clusters. kernels/expectation.pyx makes them.

    Under heavy tails, a row's *pull* on a cluster is its share, less the farther away it lies.
    """

    sizes: Floats
    pulls: Floats
    moments: Floats  # 3 x clusters x scores: pulled sums of scores, squares and missing cells
    scatter: Floats  # pulled sums of products of the joint scores
    histogram: Floats
    log_likelihood: float

    def select(self, order: Indices) -> "MixtureStats":
        return MixtureStats(
            sizes=self.sizes[order],
            pulls=self.pulls[order],
            moments=self.moments.take(order, axis=1),
            scatter=_own_in_order(self.scatter, order),
            histogram=self.histogram[order],
            log_likelihood=self.log_likelihood,
        )


def _own_in_order(matrices: Floats, order: Indices) -> Floats:
    return matrices[order] if len(matrices) > 1 else matrices


def added(parts: Sequence[MixtureStats]) -> MixtureStats:
    """Scores are centred on the whole table, so their sums keep their digits as they are."""
    return MixtureStats(*(reduce(operator.add, values) for values in zip(*parts, strict=True)))


def from_clusters(space: Space, stats: ClusterStats, unit: Floats) -> MixtureStats:
    """The sums of a hard labelling, whose deviations were measured in `unit`."""
    d, sizes = len(unit), stats.sizes.copy()
    moments = np.empty((3, len(sizes), space.n_scores))
    present, scale = stats.present, space.scale[:d]
    means = np.where(present > 0, stats.reference - space.origin[:d], 0) * scale
    moments[0, :, :d] = present * means
    moments[1, :, :d] = present * means * means + stats.squares * np.square(scale / unit)
    moments[2, :, :d] = stats.moments[0]
    histogram = np.maximum(stats.histogram, 0)  # a row that has left may leave rounding behind
    for j, span in enumerate(space.ordered_slots, d):
        scores = (space.positions[span][1:] - space.origin[j]) * space.scale[j]
        counts = histogram[:, span][:, 1:]
        moments[0, :, j] = (counts * scores).sum(axis=1)
        moments[1, :, j] = (counts * scores * scores).sum(axis=1)
        moments[2, :, j] = histogram[:, span.start]
        histogram[:, span] = 0
    return MixtureStats(sizes, sizes, moments, NO_MATRICES, histogram, 0.0)
