"""The M step, and the ways between a mixture's arrays and the kernels' own form of it."""

from ..._checks import Floats, Indices
from ...kernels import maximisation
from ...kernels.mixture import Mixture
from ...statistics.clusters import ClusterStats
from .model import DIAGONAL, NO_COLUMNS, SHARED, Components, MixtureStats
from .space import Space


def maximise(
    space: Space, stats: MixtureStats, before: Floats | None = None, joint: Indices = NO_COLUMNS
) -> Components:
    """`before` has the probabilities that the scan used; `joint` is what its scatter spans."""
    return Components(*maximised(space, stats, before, joint).components())


def maximised(
    space: Space, stats: MixtureStats, before: Floats | None = None, joint: Indices = NO_COLUMNS
) -> Mixture:
    mixture = Mixture(space.scores, len(stats.sizes), joint, len(stats.scatter))
    mixture.put_sums(stats)
    if before is not None:
        mixture.put_probabilities(before)
    maximisation.maximise(mixture, before is not None)
    return mixture


def of_components(space: Space, model: Components) -> Mixture:
    mixture = Mixture(space.scores, len(model.shares), model.joint, len(model.covariances))
    mixture.put_components(model)
    return mixture


def with_covariance(mixture: Mixture, covariance: str, joint: Indices) -> Mixture:
    """A start from which EM learns that kind of covariance over these scores."""
    if covariance == DIAGONAL or len(joint) < 2:
        return mixture.with_covariance(NO_COLUMNS, 0)
    return mixture.with_covariance(joint, 1 if covariance == SHARED else mixture.n_clusters)


def from_clusters(space: Space, stats: ClusterStats, unit: Floats) -> MixtureStats:
    """The sums of a hard labelling, whose deviations were measured in `unit`."""
    mixture = Mixture(space.scores, len(stats.sums))
    mixture.put_clusters(stats.sums, stats.reference, unit)
    return MixtureStats(*mixture.sums())
