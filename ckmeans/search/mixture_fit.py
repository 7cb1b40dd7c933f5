"""Fit a mixture to all the rows: from a given start, for a given K, or choosing K."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..algorithms.lloyd.algorithm import Lloyd
from ..algorithms.lloyd.metric import DistanceSettings
from ..algorithms.loop import Limits
from ..algorithms.mixture.algorithm import ExpectationMaximisation, MixtureRun
from ..algorithms.mixture.model import Components
from ..algorithms.mixture.space import Space
from ..algorithms.mixture.update import from_clusters, maximised, with_covariance
from ..columns.encoded import EncodedTable
from .cluster_count import choose_count
from .evidence import Verdict, judged
from .judged_search import on_enough_rows
from .mixture_search import best_mixture
from .moves import SETTLING
from .scaling import Scaled
from .segments import has_withered, kept_filled, segments
from .stages import sample_size, staged
from .views import Trial, View, best, views, whole_rows

FIXED_SEED = 0  # so that a given start, and the choice of K, depend on the table alone


class MixtureFit(NamedTuple):
    rows: Scaled  # under the transform that was chosen
    space: Space
    run: MixtureRun
    verdict: Verdict
    scores: dict[int, float]  # of each number of components, if there was a choice


def find_mixture(
    rows: Scaled,
    ks: range,
    init: str | EncodedTable,
    covariances: Sequence[str],
    limits: Limits,
    rng: np.random.Generator,
) -> MixtureFit:
    if not isinstance(init, str):
        return _from_centres(rows, init, covariances, limits)
    scores: dict[int, float] = {}
    if len(ks) == 1:
        search = partial(best_mixture, k=ks.start, covariances=covariances, rng=rng)
        trial, forms, stages = on_enough_rows(rows, ks.start, search, lambda found: found, rng)
        if trial.view.blur:  # it has found the way; the probabilities need the real variances
            trial = replace(trial.view, blur=0).tried(trial.model)
        verdict = judged(trial, forms, covariances)
    else:
        rng = np.random.default_rng(FIXED_SEED)
        stages = staged(rows.source, rows.metric(DistanceSettings()), sample_size(ks.start), rng)
        stages.table = stages.table.in_canonical_order()
        trial, verdict, scores = choose_count(views(rows, stages), ks, covariances, rng)
    rows = whole_rows(trial.view, rows, stages)
    algorithm = ExpectationMaximisation(_for_all_rows(trial.view, rows))
    withered = trial if has_withered(trial, verdict.beats_one) else None
    if withered is None:
        run = stages.refine(partial(algorithm.run, limits=limits, report=True), trial.model)
        last = trial.view.tried(run.model, Limits(max_iter=0))
        withered = last if has_withered(last, beats_one=True) else None
    if withered is not None:
        model = segments(withered, verdict.beats_one, rows, stages, rng)
        # More EM would only let them wither again.
        run = replace(algorithm.run(rows.source, model, Limits(max_iter=0)), converged=True)
    return MixtureFit(rows, algorithm.space, run, verdict, scores)


def _from_centres(
    rows: Scaled, centres: EncodedTable, covariances: Sequence[str], limits: Limits
) -> MixtureFit:
    """One run. A few steps on a sample first say which transform and covariance it has."""
    k, metric = len(centres), rows.metric(DistanceSettings())
    stages = staged(rows.source, metric, sample_size(k), np.random.default_rng(FIXED_SEED))
    forms = views(rows, stages)
    trial = best([t for view in forms for t in _trials_from(view, centres, covariances)])
    rows = whole_rows(trial.view, rows, stages)
    space, metric = _for_all_rows(trial.view, rows), rows.metric(DistanceSettings())
    stats = rows.source.scanner(Lloyd(metric), k)(rows.start_at(centres, metric))
    diagonal = maximised(space, from_clusters(space, stats, metric.unit))
    start = Components(*with_covariance(diagonal, trial.covariance, trial.model.joint).components())
    run = ExpectationMaximisation(space).run(rows.source, start, limits, report=True)
    run = kept_filled(run, trial.view, centres) if stages.is_whole else run
    return MixtureFit(rows, space, run, judged(trial, forms, covariances), {})


def _trials_from(view: View, centres: EncodedTable, covariances: Sequence[str]) -> list[Trial]:
    metric = view.rows.metric(DistanceSettings())
    stats = view.source.scanner(Lloyd(metric), len(centres))(view.rows.start_at(centres, metric))
    return view.in_each_form(view.bells(stats, metric.unit), covariances, SETTLING)


def _for_all_rows(view: View, rows: Scaled) -> Space:
    return replace(view.space, row_weight=rows.overview.row_weight)
