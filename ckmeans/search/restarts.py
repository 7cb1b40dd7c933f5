"""Run several starts on one table, and keep the best. docs/api.md gives the reasons."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import cycle, islice

import numpy as np

from .. import progress
from .._checks import Floats
from ..algorithms.lloyd.algorithm import Lloyd, LloydRun
from ..algorithms.loop import TIE, Limits
from ..columns.encoded import EncodedTable
from ..kernels.seeding import signature
from ..statistics.clusters import ClusterStats
from . import start_weights, starts
from .cao import cao
from .runs import Ending, Start, run_each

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
        self.lloyd, self.metric, self.table = lloyd, lloyd.metric, table
        self.k, self.limits, self.rng = k, limits, rng
        self.held: list[ClusterStats] = []  # the clusters of each start while its weights were held

    def runs(self, init: str, n_init: int) -> Iterator[LloydRun]:
        if init in DRAWN_STARTS:
            endings = self._run(self._drawn_by(init) for _ in range(n_init))
        else:
            endings = self._planned(init, n_init)
        for done, (_, run, held) in enumerate(endings, 1):
            progress.report("start", done, n_init)
            if held:
                self.held.append(held)
            yield run

    def _run(self, drawn: Iterator[Start]) -> Iterator[Ending]:
        while batch := list(islice(drawn, RUN_AT_ONCE)):
            yield from run_each(self.table, batch, self.limits)

    def _drawn_by(self, init: str) -> Start:
        rows = DRAWN_STARTS[init](self.table, self.metric, self.k, self.rng)
        return Start(self.lloyd, self.metric.from_rows(self.table, rows))

    def _planned(self, init: str, n_init: int) -> Iterator[Ending]:
        table, metric, k = self.table, self.metric, self.k
        plan = Counter({"uniform": n_init})
        if init == "auto" and metric.learns and k > 1:
            plan = Counter(islice(cycle(PLAN), n_init))
        weights = [metric.uniform_weights] * plan["uniform"]
        if plan["grouping"]:
            weights += [start_weights.by_grouping(table, metric, k)] * plan["grouping"]
        if plan["correlation"]:
            weights += [start_weights.by_correlation(table, metric)] * plan["correlation"]
        lowest, best_stats = np.inf, None
        for ending in self._run(self._drawn_under(weights)):
            if best_stats is None or ending.run.cost < lowest * (1 - TIE):
                lowest, best_stats = ending.run.cost, ending.run.stats
            yield ending
        if plan["learned"] and best_stats:
            learned = start_weights.by_explained_share(table, metric, best_stats)
            yield from self._run(self._drawn_under([learned] * plan["learned"]))

    def _drawn_under(self, weights: list[Floats]) -> Iterator[Start]:
        """One greedy k-means++ start under each of these column weights."""
        table, metric = self.table, self.metric
        for first in range(0, len(weights), DRAWN_AT_ONCE):
            batch = weights[first : first + DRAWN_AT_ONCE]
            chosen = starts.greedy_plus_plus(table, metric, self.k, self.rng, np.array(batch))
            for rows, own in zip(chosen, batch, strict=True):
                is_guided = own is not metric.uniform_weights
                yield Start(self.lloyd, metric.from_rows(table, rows, own), is_guided)


def cheapest(runs: Iterable[LloydRun]) -> LloydRun:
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
