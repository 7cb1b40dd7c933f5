"""Run several starts on one table, and keep the best. docs/api.md gives the reasons."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import cycle, islice
from typing import TypeVar

import numpy as np

from .. import progress
from .._checks import Floats, Indices
from ..algorithms.lloyd.algorithm import Lloyd, LloydRun
from ..algorithms.loop import TIE, Limits
from ..columns.encoded import EncodedTable
from ..kernels.seeding import signature
from ..statistics.clusters import ClusterStats
from . import start_weights, starts
from .cao import cao
from .runs import Ending, Runs

Costed = TypeVar("Costed", Ending, LloydRun)
DRAWN_AT_ONCE = 4  # starts, which share each pass over the rows
RUN_AT_ONCE = 8  # starts, which on a small table get a thread each
# Where the column weights of successive starts come from, with init="auto".
PLAN = (
    *("uniform", "grouping", "correlation", "learned", "uniform"),
    *("correlation", "grouping", "learned", "correlation", "learned"),
)
DRAWN_STARTS = {"random": starts.random_rows, "huang": starts.huang}
FIXED_STARTS = {"cao": cao, "farthest": starts.farthest}
INITS = "auto", "k-means++", *FIXED_STARTS, *DRAWN_STARTS


class Restarts:
    def __init__(
        self, lloyd: Lloyd, table: EncodedTable, k: int, limits: Limits, rng: np.random.Generator
    ) -> None:
        self.metric, self.table = lloyd.metric, table
        self.k, self.rng, self._runs = k, rng, Runs(lloyd, table, k, limits)

    def endings(self, init: str, n_init: int) -> Iterator[Ending]:
        for done, ending in enumerate(self._planned(init, n_init), 1):
            progress.report("start", done, n_init)
            yield ending

    def cheapest_run(self, init: str, n_init: int) -> LloydRun:
        return cheapest(self.endings(init, n_init)).make_run()

    def _planned(self, init: str, n_init: int) -> Iterator[Ending]:
        table, metric, k = self.table, self.metric, self.k
        if not (init == "auto" and metric.learns and k > 1):
            yield from self._run(init, [metric.uniform_weights] * n_init)
            return
        plan = Counter(islice(cycle(PLAN), n_init))
        weights = [metric.uniform_weights] * plan["uniform"]
        if plan["grouping"]:
            weights += [start_weights.by_grouping(table, metric, k)] * plan["grouping"]
        if plan["correlation"]:
            weights += [start_weights.by_correlation(table, metric)] * plan["correlation"]
        lowest, best_stats = np.inf, None
        for ending in self._run(init, weights):
            if best_stats is None or ending.cost < lowest * (1 - TIE):
                lowest, best_stats = ending.cost, ending.stats
            yield ending
        if plan["learned"] and best_stats:
            learned = start_weights.by_explained_share(table, metric, best_stats)
            yield from self._run(init, [learned] * plan["learned"])

    def _run(self, init: str, weights: list[Floats]) -> Iterator[Ending]:
        """One start under each of these column weights."""
        for first in range(0, len(weights), RUN_AT_ONCE):
            batch = weights[first : first + RUN_AT_ONCE]
            yield from self._runs.from_rows(self._drawn(init, batch), batch)

    def _drawn(self, init: str, weights: list[Floats]) -> list[Indices]:
        table, metric, k, rng = self.table, self.metric, self.k, self.rng
        if init in DRAWN_STARTS:
            return [DRAWN_STARTS[init](table, metric, k, rng) for _ in weights]
        chosen: list[Indices] = []
        for first in range(0, len(weights), DRAWN_AT_ONCE):
            batch = np.array(weights[first : first + DRAWN_AT_ONCE])
            chosen.extend(starts.greedy_plus_plus(table, metric, k, rng, batch))
        return chosen


def cheapest(runs: Iterable[Costed]) -> Costed:
    """Of runs that cost the same, the earliest."""
    best = None
    for run in runs:
        if best is None or run.cost < best.cost * (1 - TIE):
            best = run
    assert best is not None
    return best


def distinct(labellings: Iterable[ClusterStats]) -> list[ClusterStats]:
    """The first of those that have the same clusters, however they are numbered."""
    seen: dict[Hashable, ClusterStats] = {}
    for stats in labellings:
        seen.setdefault(identity(stats), stats)
    return list(seen.values())


def identity(stats: ClusterStats) -> Hashable:
    """The clusters' sizes and sums of squares, to fewer digits than rounding disturbs."""
    return signature(stats.sums, stats.reference.shape[1])
