"""Run several starts on one table, and keep the best. docs/api.md gives the reasons."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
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
from .runs import Ending, Start, run_each

# Starts that are drawn and run at once, which share each pass over the rows: at least and at most.
FEWEST_AT_ONCE, MOST_AT_ONCE = 4, 16
ROWS_AT_ONCE = 2**15  # between those, the starts' rows together, whose distances stay in the cache
# Where the column weights of successive starts come from, with init="auto".
PLAN = (
    *("uniform", "grouping", "correlation", "learned", "uniform"),
    *("correlation", "grouping", "learned", "correlation", "learned"),
)
DRAWN_STARTS = {"random": starts.random_rows, "huang": starts.huang}
FIXED_STARTS = {"cao": starts.cao, "farthest": starts.farthest}
INITS = "auto", "k-means++", *FIXED_STARTS, *DRAWN_STARTS


class Restarts:
    def __init__(
        self, lloyd: Lloyd, table: EncodedTable, k: int, limits: Limits, rng: np.random.Generator
    ) -> None:
        self.lloyd, self.metric, self.table = lloyd, lloyd.metric, table
        self.k, self.rng, self.run_each = k, rng, partial(run_each, table, limits=limits)
        self.at_once = min(max(ROWS_AT_ONCE // len(table), FEWEST_AT_ONCE), MOST_AT_ONCE)
        self.held: list[ClusterStats] = []  # the clusters of each start while its weights were held

    def runs(self, init: str, n_init: int) -> Iterator[LloydRun]:
        endings = self._drawn(init, n_init) if init in DRAWN_STARTS else self._planned(init, n_init)
        for done, (_, run, held) in enumerate(endings, 1):
            progress.report("start", done, n_init)
            if held:
                self.held.append(held)
            yield run

    def _drawn(self, init: str, n_init: int) -> Iterator[Ending]:
        table, metric = self.table, self.metric
        for first in range(0, n_init, self.at_once):
            count = min(self.at_once, n_init - first)
            chosen = (DRAWN_STARTS[init](table, metric, self.k, self.rng) for _ in range(count))
            yield from self.run_each([Start(self.lloyd, metric.from_rows(table, r)) for r in chosen])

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
        for ending in self._run_under(weights):
            if best_stats is None or ending.run.cost < lowest * (1 - TIE):
                lowest, best_stats = ending.run.cost, ending.run.stats
            yield ending
        if plan["learned"] and best_stats:
            learned = start_weights.by_explained_share(table, metric, best_stats)
            yield from self._run_under([learned] * plan["learned"])

    def _run_under(self, weights: list[Floats]) -> Iterator[Ending]:
        """One greedy k-means++ start under each of these column weights."""
        table, metric, uniform = self.table, self.metric, self.metric.uniform_weights
        for first in range(0, len(weights), self.at_once):
            batch = weights[first : first + self.at_once]
            chosen = starts.greedy_plus_plus(table, metric, self.k, self.rng, np.array(batch))
            yield from self.run_each(
                [
                    Start(self.lloyd, metric.from_rows(table, rows, own), own is not uniform)
                    for rows, own in zip(chosen, batch, strict=True)
                ]
            )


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


