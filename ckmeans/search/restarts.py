"""Run several starts on one table, and keep the best. docs/api.md gives the reasons."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import cycle, islice

import numpy as np

from .. import progress
from .._checks import Floats
from ..algorithms.lloyd.algorithm import Lloyd, LloydRun
from ..algorithms.lloyd.model import Prototypes
from ..algorithms.lloyd.quick_run import QuickRun, can_be_quick
from ..algorithms.loop import TIE, Limits, converge, iterate
from ..columns.encoded import EncodedTable
from ..kernels.seeding import signature
from ..sources import InMemory
from ..statistics.clusters import ClusterStats
from . import start_weights, starts
from .cao import cao

HOLD = 3  # iterations for which a start keeps the column weights that it was drawn under
GENTLE_STEPS = 10  # iterations over which it lets go of them, on a crowded table
CROWDED = 10  # rows per cluster and column, below which chance quirks matter
SIDE_BY_SIDE = 4  # starts drawn at once, which share each pass over the rows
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
        self.lloyd, self.metric, self.table, self.source = (
            lloyd,
            lloyd.metric,
            table,
            InMemory(table),
        )
        self.k, self.limits, self.rng = k, limits, rng
        self.held: list[ClusterStats] = []  # the clusters of each start while its weights were held

    def runs(self, init: str, n_init: int) -> Iterator[LloydRun]:
        for done, run in enumerate(self._runs(init, n_init), 1):
            progress.report("start", done, n_init)
            yield run

    def _runs(self, init: str, n_init: int) -> Iterator[LloydRun]:
        table, metric, k = self.table, self.metric, self.k
        if init in DRAWN_STARTS:
            for _ in range(n_init):
                start = metric.from_rows(table, DRAWN_STARTS[init](table, metric, k, self.rng))
                yield self.lloyd.run(self.source, start, self.limits)
            return
        plan = Counter({"uniform": n_init})
        if init == "auto" and metric.learns and k > 1:
            plan = Counter(islice(cycle(PLAN), n_init))
        weights = [metric.uniform_weights] * plan["uniform"]
        if plan["grouping"]:
            weights += [start_weights.by_grouping(table, metric, k)] * plan["grouping"]
        if plan["correlation"]:
            weights += [start_weights.by_correlation(table, metric)] * plan["correlation"]
        lowest, best_stats = np.inf, None
        for run in self._run_under(weights):
            if best_stats is None or run.cost < lowest * (1 - TIE):
                lowest, best_stats = run.cost, run.stats
            yield run
        if plan["learned"] and best_stats:
            learned = start_weights.by_explained_share(table, metric, best_stats)
            yield from self._run_under([learned] * plan["learned"])

    def _run_under(self, weights: list[Floats]) -> Iterator[LloydRun]:
        """One greedy k-means++ start under each of these column weights."""
        table, metric = self.table, self.metric
        for first in range(0, len(weights), SIDE_BY_SIDE):
            batch = weights[first : first + SIDE_BY_SIDE]
            chosen = starts.greedy_plus_plus(table, metric, self.k, self.rng, np.array(batch))
            for rows, own in zip(chosen, batch, strict=True):
                start = metric.from_rows(table, rows, own)
                if own is metric.uniform_weights:
                    yield self.lloyd.run(self.source, start, self.limits)
                else:
                    yield self._run_guided(start)

    def _run_guided(self, start: Prototypes) -> LloydRun:
        """Hold the start's weights, let go of them, and run."""
        # With many columns for its rows, a cluster holds on to them by its chance quirks.
        gentle_steps = GENTLE_STEPS if CROWDED * start.centres.size > len(self.table) else 0
        if can_be_quick(self.table, self.metric) and (run := self._quickly(start, gentle_steps)):
            return run
        scan = self.source.scanner(self.lloyd, self.k)
        held = partial(self.lloyd.update, self.source, hold_weights=True)
        model, stats = _warmed_up(start, scan, held, HOLD)
        self.held.append(ClusterStats(stats.sums.copy(), stats.reference.copy()))
        if gentle_steps:
            model, _ = _warmed_up(model, scan, self._cautious_update, gentle_steps)
        return converge(self.lloyd, self.source, scan, model, self.limits)

    def _quickly(self, start: Prototypes, gentle_steps: int) -> LloydRun | None:
        quick = QuickRun(self.table, self.metric, start)
        if not quick.warmed_up(HOLD, cautiously=False):
            return None
        counter = quick.scan.kernel.counter
        held = ClusterStats(counter.sums.copy(), counter.reference.copy())
        is_usual = quick.warmed_up(gentle_steps, cautiously=True)
        if run := quick.converged(self.limits) if is_usual else None:
            self.held.append(held)
        return run

    def _cautious_update(self, model: Prototypes, stats: ClusterStats) -> Prototypes:
        """Believe that a cluster differs from the table only where it does so clearly."""
        if stats.has_empty:
            return self.lloyd.update(self.source, model, stats)
        shrunk = start_weights.shrunk_to_overall(self.table, self.metric, stats)
        weights = self.metric.next_weights(shrunk.dispersion, model.weights)
        return Prototypes(shrunk.centres, shrunk.modes, shrunk.masses, weights)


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


def _warmed_up(
    start: Prototypes,
    scan: Callable[[Prototypes], ClusterStats],
    update: Callable[[Prototypes, ClusterStats], Prototypes],
    steps: int,
) -> tuple[Prototypes, ClusterStats]:
    """The model after this many updates, or fewer if no row moves, and the last scan's findings."""
    before = None
    for model, stats in islice(iterate(start, scan, update), steps):
        if stats.fingerprint == before:
            return model, stats
        before = stats.fingerprint
    return update(model, stats), stats
