"""K clusters that all have rows, where the evidence would let some of them wither."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..algorithms.lloyd.algorithm import Lloyd
from ..algorithms.lloyd.metric import DistanceSettings
from ..algorithms.loop import Limits
from ..algorithms.mixture.algorithm import MixtureRun
from ..algorithms.mixture.model import Components, MixtureStats
from ..algorithms.mixture.update import maximise
from ..columns.encoded import EncodedTable
from ..kernels.maximisation import FLOOR
from ..kernels.mixture import Mixture
from .mixture_search import plain_labellings
from .moves import filled
from .scaling import Scaled
from .stages import Stages
from .views import Trial, View

SLIVER = 0.1  # of an even share; unless K clusters beat one, a smaller one is no use as a segment
REFILLS = 3  # a cut may leave a side that its neighbours take back
KMEANS = Limits(max_iter=300, tol=1e-6)


def has_withered(trial: Trial, beats_one: bool) -> bool:
    sizes = np.bincount(trial.labels, trial.view.table.row_weights, trial.n_clusters)
    return bool(sizes.min() <= (0 if beats_one else SLIVER * sizes.mean()))


def segments(
    trial: Trial, beats_one: bool, rows: Scaled, stages: Stages, rng: np.random.Generator
) -> Components:
    """Cut the clusters that there are until none is empty; failing that, take those of k-means."""
    view, k = trial.view, trial.n_clusters
    for _ in range(REFILLS if beats_one else 0):
        bells = view.bells_of(filled(view, trial.labels, k), k)
        (trial,) = view.rated_in_each_form(bells, [trial.covariance])
        if not has_withered(trial, beats_one):
            return trial.model
    labels = next(plain_labellings(view, k, rng))
    if stages.is_whole:
        return _as_kmeans(view, view.bells_of(labels, k))
    lloyd = Lloyd(rows.metric(DistanceSettings()))
    start = lloyd.run(view.source, lloyd.from_labels(view.table, labels, k), KMEANS).model
    stats = stages.refine(partial(lloyd.run, limits=KMEANS), start).stats
    return _as_kmeans(view, view.bells(stats, lloyd.metric.unit))


def kept_filled(run: MixtureRun, view: View, centres: EncodedTable) -> MixtureRun:
    """A run from a given start on all the rows, mended if a cluster has ended with none.

    The clusters that there are get cut; failing that, k-means runs from the same start.
    """
    k, trial = len(centres), view.tried(run.model, Limits(max_iter=0))
    if not has_withered(trial, True):
        return run
    bells = view.bells_of(filled(view, trial.labels, k), k)
    (trial,) = view.rated_in_each_form(bells, [trial.covariance])
    if has_withered(trial, True):
        lloyd = Lloyd(view.rows.metric(DistanceSettings()))
        stats = lloyd.run(view.source, view.rows.start_at(centres, lloyd.metric), KMEANS).stats
        model = _as_kmeans(view, view.bells(stats, lloyd.metric.unit))
        trial = view.tried(model, Limits(max_iter=0))
    return replace(run, model=trial.model, stats=trial.stats)


def _as_kmeans(view: View, bells: Mixture) -> Components:
    """With equal shares and one variance for all, the likeliest cluster is the nearest."""
    space, sums = view.space, MixtureStats(*bells.sums())
    model, k = maximise(replace(space, shrinks=False), sums), len(sums.sizes)
    counted = space.score_multiplicity > 0
    within = (model.shares[:, None] * model.variances).sum(axis=0) + space.rounding_variance
    variance = within[counted].mean() + FLOOR if counted.any() else 1.0
    # One imagined row of the table's frequencies keeps a rare value from ruling a cluster out.
    n_rows = (sums.sizes / space.row_weight)[:, None]
    overall = (n_rows * model.probabilities).sum(axis=0) / n_rows.sum()
    return model._replace(
        price=bells.price,  # with no prior, that of the categories has no bound
        shares=np.where(sums.sizes > 0, 1 / k, 0),
        variances=np.full_like(model.variances, variance),
        probabilities=(n_rows * model.probabilities + overall) / (n_rows + 1),
    )
