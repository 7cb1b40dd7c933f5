"""Choose among runs of the k-means family by the evidence for their clusters, not by their cost.

The cost prefers slices of one column to round clusters, and halves of a large group to a small one.
It also cannot compare two distances.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from math import ceil
from typing import NamedTuple

import numpy as np

from ..algorithms.lloyd.algorithm import Lloyd, starts_from_labels
from ..algorithms.lloyd.metric import DistanceSettings
from ..algorithms.loop import Limits
from ..algorithms.mixture.model import DIAGONAL, SHARED
from ..columns.encoded import EncodedTable
from ..kernels.seeding import roughly
from ..statistics.clusters import ClusterStats
from .evidence import gain
from .mixture_search import n_starts
from .moves import improved_by_swaps
from .restarts import Restarts, identity
from .runs import Ending, ending_of, run_each
from .views import LabelArray, Trial, View, best

MARGIN = 1.0  # nats by which a candidate must beat those before it
# Without a covariance, slices through correlated columns would pass for clusters.
RATED_BY = DIAGONAL, SHARED
OTHER_STARTS = 0.5  # of `n_init`, for each distance with uniform weights
# Of a distance's runs on numbers, where a costlier one seldom has the most evidence. Among
# categories the cost is a poorer guide, so all are rated.
RATED_SHARE = 0.4


class Candidate(NamedTuple):
    view: View
    lloyd: Lloyd
    ending: Ending
    trial: Trial  # the mixture that rates it


def best_candidate(
    views: Sequence[View],
    distances: Sequence[DistanceSettings],
    k: int,
    n_init: int,
    limits: Limits,
    rng: np.random.Generator,
) -> Candidate:
    """The first view and distance are the plain choice, which the others must clearly beat."""
    contests = []
    for view in views:
        # A logarithm has no unit of the user's to keep.
        own = [d for d in distances if view is views[0] or d.standardise]
        contests.append(_Contest(view, own, k, limits))
        contests[-1].draw(n_init, rng)
    leader = best([contest.leader for contest in contests])
    labels = improved_by_swaps(leader.view.tried(leader.model)).labels
    contests[views.index(leader.view)].run_from(labels)
    top = plain = None
    for candidate in (candidate for contest in contests for candidate in contest.candidates):
        top = _better(top, candidate)
        if not candidate.lloyd.metric.learns:
            plain = _better(plain, candidate)
    assert top is not None
    # With no evidence for any clusters, learned weights would only fix on chance.
    if plain and plain is not top and gain(top.trial, views, RATED_BY) <= 0:
        return plain
    return top


def view_for_start(
    views: Sequence[View], settings: DistanceSettings, centres: EncodedTable, limits: Limits
) -> View:
    """The view in which the run from these centres, in the user's units, has the most evidence."""
    top = None
    for view in views:
        contest = _Contest(view, [settings], len(centres), limits)
        top = _better(top, contest.from_centres(centres))
    assert top is not None
    return top.view


def _better(earlier: Candidate | None, later: Candidate) -> Candidate:
    if earlier is None or later.trial.evidence > earlier.trial.evidence + MARGIN:
        return later
    return earlier


class _Contest:
    """The candidates of one view."""

    def __init__(
        self, view: View, distances: Sequence[DistanceSettings], k: int, limits: Limits
    ) -> None:
        self.view, self.distances, self.k, self.limits = view, distances, k, limits
        self.first = Lloyd(view.rows.metric(distances[0]))
        self.candidates: list[Candidate] = []
        self._ratings: dict[Hashable, Trial] = {}
        self._others: dict[int, Lloyd] = {}

    @property
    def leader(self) -> Trial:
        return best(list(self._ratings.values()))

    def draw(self, n_init: int, rng: np.random.Generator) -> None:
        """Runs from drawn starts, under the first distance and under those with uniform weights."""
        fewer = n_starts(self.view, self.k, ceil(OTHER_STARTS * n_init))
        share = 1 if self.view.rows.schema.coded else RATED_SHARE
        runs, held = [], []
        for lloyd in self.first, *self._other_lloyds(with_learning=False):
            restarts = Restarts(lloyd, self.view.table, self.k, self.limits, rng)
            count = n_init if lloyd is self.first else fewer
            endings = list(restarts.endings("auto", count))
            runs += [(lloyd, ending) for ending in _cheaper(endings, share)]
            held += [(lloyd, ending.held) for ending in endings if ending.held]
        self._enter(runs, held)

    def run_from(self, labels: LabelArray) -> None:
        """A run under each distance."""
        table, lloyds = self.view.table, [self.first, *self._other_lloyds(with_learning=True)]
        endings = run_each(
            table, lloyds, starts_from_labels(lloyds, table, labels, self.k), self.limits
        )
        self._enter(list(zip(lloyds, endings, strict=True)))

    def from_centres(self, centres: EncodedTable) -> Candidate:
        start = self.view.rows.start_at(centres, self.first.metric)
        self._enter([(self.first, ending_of(self.first.run(self.view.source, start, self.limits)))])
        return self.candidates[-1]

    def _other_lloyds(self, *, with_learning: bool) -> list[Lloyd]:
        for i, settings in enumerate(self.distances):
            if i and i not in self._others and (with_learning or not settings.rule.learns):
                with suppress(ValueError):  # float64 cannot hold this table in this distance
                    self._others[i] = Lloyd(self.view.rows.metric(settings))
        return [self._others[i] for i in sorted(self._others)]

    def _enter(
        self, runs: list[tuple[Lloyd, Ending]], held: Sequence[tuple[Lloyd, ClusterStats]] = ()
    ) -> None:
        """Rate the runs. `held` clusters are no candidates, but may lead the swaps to one."""
        labellings = [*((lloyd, run.stats) for lloyd, run in runs), *held]
        keys, new = [identity(stats) for _, stats in labellings], {}
        for key, (lloyd, stats) in zip(keys, labellings, strict=True):
            if key not in self._ratings and key not in new:
                new[key] = self.view.bells(stats, lloyd.metric.unit)
        rated = self.view.all_rated(list(new.values()), RATED_BY)
        self._ratings.update(zip(new, map(best, rated), strict=True))
        for key, (lloyd, run) in zip(keys, runs, strict=False):
            self.candidates.append(Candidate(self.view, lloyd, run, self._ratings[key]))


def _cheaper(runs: list[Ending], share: float) -> list[Ending]:
    """The cheapest of the runs that differ, in order."""
    different: dict[Hashable, Ending] = {}
    for run in runs:
        different.setdefault(identity(run.stats), run)
    rising = sorted(different.values(), key=lambda run: roughly(run.cost))
    return rising[: ceil(share * len(runs))]
