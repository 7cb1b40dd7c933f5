"""The two things that travel in EM: a mixture's components, and the sums that a scan makes."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..._checks import Floats, Indices

DIAGONAL, SHARED, OWN = "diagonal", "shared", "own"
COVARIANCES = DIAGONAL, SHARED, OWN
NO_COLUMNS = np.empty(0, np.intp)
NO_MATRICES = np.empty((0, 0, 0))


def covariance_of(n_matrices: int) -> str:
    return COVARIANCES[min(n_matrices, 2)]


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
        return covariance_of(len(self.covariances) if len(self.joint) else 0)

    def select(self, order: Indices) -> "Components":
        return self._replace(
            shares=self.shares[order],
            means=self.means[order],
            variances=self.variances[order],
            probabilities=self.probabilities[order],
            covariances=_own_in_order(self.covariances, order),
        )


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
