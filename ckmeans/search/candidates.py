"""Choose among runs of the k-means family by the evidence for their clusters, not by their cost.

The cost prefers slices of one column to round clusters, and halves of a large group to a small one.
It also cannot compare two distances.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from math import ceil, frexp, ldexp
from typing import NamedTuple

import numpy as np

from ..algorithms.lloyd.algorithm import Lloyd, LloydRun
from ..algorithms.lloyd.metric import DistanceSettings
from ..algorithms.loop import Limits
from ..algorithms.mixture.model import DIAGONAL, SHARED
from ..columns.encoded import EncodedTable
from ..statistics.clusters import ClusterStats
from .evidence import gain
from .mixture_search import n_starts
from .moves import improved_by_swaps
from .restarts import Restarts, identity
from .runs import Start, run_each
from .views import Trial, View, best

MARGIN = 1.0  # nats by which a candidate must beat those before it
# Without a covariance, slices through correlated columns would pass for clusters.
RATED_BY = DIAGONAL, SHARED
OTHER_STARTS = 0.5  # of `n_init`, for each distance with uniform weights


class Candidate(NamedTuple):
    view: View
    lloyd: Lloyd
    run: LloydRun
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
    top = plain = None
    for view in views:
        # A logarithm has no unit of the user's to keep.
        own = [d for d in distances if view is views[0] or d.standardise]
        for candidate in _Contest(view, own, k, limits).candidates(n_init, rng):
            top = _better(top, candidate)
            if not candidate.lloyd.metric.learns:
                plain = _better(plain, candidate)
    assert top is not None
    # With no evidence for any clusters, learned weights would only fix on chance.
    return plain if plain and gain(top.trial, views, RATED_BY) <= 0 else top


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


def _rounded(cost: float) -> float:
    """Without the last digits, which rounding decides."""
    mantissa, exponent = frexp(cost)
    return ldexp(float(np.float32(mantissa)), exponent)


def _better(earlier: Candidate | None, later: Candidate) -> Candidate:
    if earlier is None or later.trial.evidence > earlier.trial.evidence + MARGIN:
        return later
    return earlier


class _Contest:
    def __init__(
        self, view: View, distances: Sequence[DistanceSettings], k: int, limits: Limits
    ) -> None:
        self.view, self.k, self.limits = view, k, limits
        self.lloyds = [Lloyd(view.rows.metric(distances[0]))]
        for settings in distances[1:]:
            with suppress(ValueError):  # float64 cannot hold this table in this distance
                self.lloyds.append(Lloyd(view.rows.metric(settings)))
        self.ratings: dict[Hashable, Trial] = {}

    def candidates(self, n_init: int, rng: np.random.Generator) -> Iterator[Candidate]:
        """The runs from drawn starts, cheapest first; then each distance from the best mixture."""
        for lloyd in self.lloyds:
            is_first = lloyd is self.lloyds[0]
            if lloyd.metric.learns and not is_first:
                continue
            restarts = Restarts(lloyd, self.view.table, self.k, self.limits, rng)
            count = n_init if is_first else n_starts(self.view, self.k, ceil(OTHER_STARTS * n_init))
            runs = sorted(restarts.runs("auto", count), key=lambda run: _rounded(run.cost))
            self._rate([(lloyd, stats) for stats in (*(run.stats for run in runs), *restarts.held)])
            yield from (self._candidate(lloyd, run) for run in runs)
        rated = best(list(self.ratings.values()))
        labels = improved_by_swaps(self.view.tried(rated.model)).labels
        table = self.view.table
        starts = [Start(lloyd, lloyd.from_labels(table, labels, self.k)) for lloyd in self.lloyds]
        last = [ending[:2] for ending in run_each(table, starts, self.limits)]
        self._rate([(lloyd, run.stats) for lloyd, run in last])
        yield from (self._candidate(lloyd, run) for lloyd, run in last)

    def from_centres(self, centres: EncodedTable) -> Candidate:
        lloyd = self.lloyds[0]
        start = self.view.rows.start_at(centres, lloyd.metric)
        return self._candidate(lloyd, lloyd.run(self.view.source, start, self.limits))

    def _candidate(self, lloyd: Lloyd, run: LloydRun) -> Candidate:
        if (key := identity(run.stats)) not in self.ratings:
            self._rate([(lloyd, run.stats)])
        return Candidate(self.view, lloyd, run, self.ratings[key])

    def _rate(self, labellings: Sequence[tuple[Lloyd, ClusterStats]]) -> None:
        new = {}
        for lloyd, stats in labellings:
            if (key := identity(stats)) not in self.ratings and key not in new:
                new[key] = self.view.bells(stats, lloyd.metric.unit)
        rated = self.view.all_rated(list(new.values()), RATED_BY)
        self.ratings.update(zip(new, map(best, rated), strict=True))
