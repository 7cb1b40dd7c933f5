"""Run several starts on one table, and keep the best. docs/api.md gives the reasons."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice

import numpy as np

from .. import progress
from .._checks import Floats
from ..algorithms.lloyd.algorithm import Lloyd, LloydRun
from ..algorithms.lloyd.model import Prototypes, smallest_distances
from ..algorithms.loop import TIE, Limits, converge, iterate
from ..columns.encoded import EncodedTable
from ..sources import InMemory
from ..statistics.clusters import ClusterStats
from . import start_weights, starts

HOLD = 3  # iterations for which a start keeps the column weights that it was drawn under
GENTLE_STEPS = 10  # iterations over which it lets go of them, on a crowded table
CROWDED = 10  # rows per cluster and column, below which chance quirks matter
FAR = 100  # times the mean distance
SIDE_BY_SIDE = 4  # starts drawn at once, which share each pass over the rows
# Where the column weights of successive starts come from, with init="auto".
PLAN = (
    *("uniform", "grouping", "correlation", "learned", "uniform"),
    *("correlation", "grouping", "learned", "correlation", "learned"),
)
DRAWN_STARTS = {"random": starts.random_rows, "huang": starts.huang}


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
        self.best: LloydRun | None = None
        self.apart: Prototypes | None = None  # a start whose clusters have empty space between them

    def best_of(self, init: str, n_init: int) -> tuple[Lloyd, LloydRun]:
        table, metric, k = self.table, self.metric, self.k
        plan = Counter({"uniform": n_init})
        if init == "auto" and metric.learns and k > 1:
            plan = Counter(islice(cycle(PLAN), n_init))
        if init in DRAWN_STARTS:
            for done in range(n_init):
                self._run(metric.from_rows(table, DRAWN_STARTS[init](table, metric, k, self.rng)))
                progress.report("start", done + 1, n_init)
        else:
            weights = [metric.uniform_weights] * plan["uniform"]
            if plan["grouping"]:
                weights += [start_weights.by_grouping(table, metric, k)] * plan["grouping"]
            if plan["correlation"]:
                weights += [start_weights.by_correlation(table, metric)] * plan["correlation"]
            self._run_under(weights, 0, n_init)
            if plan["learned"] and self.best:
                learned = start_weights.by_explained_share(table, metric, self.best.stats)
                self._run_under([learned] * plan["learned"], len(weights), n_init)
        assert self.best is not None
        if init == "auto" and k > 1:
            self._run_with_far_row(self.best)
        if self.apart and not start_weights.stand_apart(table, metric, self.best.stats):
            # Clusters with empty space between them are real. If J prefers to slice through
            # correlated columns, smoothing has blurred that space, so go on with less of it.
            sharper = Lloyd(metric.sharpened())
            run = sharper.run(self.source, self.apart, self.limits)
            if start_weights.stand_apart(table, metric, run.stats):
                return sharper, run
        return self.lloyd, self.best

    def _run(self, start: Prototypes) -> None:
        self._consider(self.lloyd.run(self.source, start, self.limits))

    def _consider(self, run: LloydRun) -> None:
        if self.best is None or run.cost < self.best.cost * (1 - TIE):
            self.best = run

    def _run_with_far_row(self, best: LloydRun) -> None:
        """If some row lies very far from every cluster, try the smallest cluster there."""
        misfits = smallest_distances(self.table, best.model, self.metric.unsmoothed)
        if misfits.max() * best.stats.sizes.sum() > FAR * (misfits * self.table.row_weights).sum():
            start = best.model.select(np.arange(self.k))
            far = self.metric.from_rows(self.table, [misfits.argmax()])
            start.overwrite([best.stats.sizes.argmin()], far)
            self._run(start)

    def _run_under(self, weights: list[Floats], done: int, n_init: int) -> None:
        """One greedy k-means++ start under each of these column weights."""
        table, metric = self.table, self.metric
        for first in range(0, len(weights), SIDE_BY_SIDE):
            batch = weights[first : first + SIDE_BY_SIDE]
            chosen = starts.greedy_plus_plus(table, metric, self.k, self.rng, np.array(batch))
            for rows, own in zip(chosen, batch, strict=True):
                start = metric.from_rows(table, rows, own)
                if own is metric.uniform_weights:
                    self._run(start)
                else:
                    self._run_guided(start)
                done += 1
                progress.report("start", done, n_init)

    def _run_guided(self, start: Prototypes) -> None:
        """Hold the start's weights, let go of them, and run."""
        scan = self.source.scanner(self.lloyd, self.k)
        held = partial(self.lloyd.update, self.source, hold_weights=True)
        model, stats = _warmed_up(start, scan, held, HOLD)
        if not self.apart and start_weights.stand_apart(self.table, self.metric, stats):
            self.apart = model
        # With many columns for its rows, a cluster holds on to them by its chance quirks.
        if CROWDED * start.centres.size > len(self.table):
            model, _ = _warmed_up(model, scan, self._cautious_update, GENTLE_STEPS)
        self._consider(converge(self.lloyd, self.source, scan, model, self.limits))

    def _cautious_update(self, model: Prototypes, stats: ClusterStats) -> Prototypes:
        """Believe that a cluster differs from the table only where it does so clearly."""
        if stats.has_empty:
            return self.lloyd.update(self.source, model, stats)
        shrunk = start_weights.shrunk_to_overall(self.table, self.metric, stats)
        weights = self.metric.next_weights(shrunk.dispersion, model.weights)
        return Prototypes(shrunk.centres, shrunk.modes, shrunk.masses, weights)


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
