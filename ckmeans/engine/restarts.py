"""Run several starts on a table in memory, and keep the best. docs/api.md gives the reasons."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np

from .. import progress
from .._checks import Floats
from ..table.table import Table
from . import hints, starts
from .loop import TIE, Limits, Problem, Run, iterate, smallest_distances
from .model import Model, Stats
from .scan import Scan

HOLD = 3  # iterations for which a start keeps the column weights that it was drawn under
GENTLE_STEPS = 10
CROWDED = 10  # rows per cluster and column, below which chance quirks matter
FAR = 100  # times the mean distance
SIDE_BY_SIDE = 4
# Where the column weights of successive starts come from, with init="auto".
PLAN = (
    *("uniform", "grouping", "correlation", "learned", "uniform"),
    *("correlation", "grouping", "learned", "correlation", "learned"),
)
DRAWN_STARTS = {"random": starts.random_rows, "huang": starts.huang}


@dataclass
class Restarts:
    problem: Problem
    table: Table
    k: int
    limits: Limits
    rng: np.random.Generator
    best: Run | None = None
    apart: Model | None = None  # a start whose clusters have empty space between them

    def best_of(self, init: str, n_init: int) -> Run:
        table, metric, k = self.table, self.problem.metric, self.k
        plan = Counter({"uniform": n_init})
        if init == "auto" and metric.learns and k > 1:
            plan = Counter(islice(cycle(PLAN), n_init))
        if init in DRAWN_STARTS:
            for done in range(n_init):
                self._run(metric.from_rows(table, DRAWN_STARTS[init](table, metric, k, self.rng)))
                progress.report("start", done + 1, n_init)
        else:
            weights = [metric.uniform] * plan["uniform"]
            if plan["grouping"]:
                weights += [hints.grouping(table, metric, k)] * plan["grouping"]
            if plan["correlation"]:
                weights += [hints.correlation(table, metric)] * plan["correlation"]
            self._run_under(weights, 0, n_init)
            if plan["learned"] and self.best:
                learned = hints.learned(table, metric, self.best.stats)
                self._run_under([learned] * plan["learned"], len(weights), n_init)
        assert self.best is not None
        if init == "auto" and k > 1:
            self._run_with_far_row(self.best)
        if self.apart and not hints.stand_apart(table, metric, self.best.stats):
            # Clusters with empty space between them are real. If J prefers to slice through
            # correlated columns, smoothing has blurred that space, so go on with less of it.
            run = replace(self.problem, metric=metric.sharpened()).run(self.apart, self.limits)
            if hints.stand_apart(table, metric, run.stats):
                return run
        return self.best

    def _run(self, start: Model, scan: Scan | None = None) -> None:
        run = self.problem.run(start, self.limits, scan=scan)
        if self.best is None or run.cost < self.best.cost * (1 - TIE):
            self.best = run

    def _run_with_far_row(self, best: Run) -> None:
        """If some row lies very far from every cluster, try the smallest cluster there."""
        metric = self.problem.metric
        misfits = smallest_distances(self.table, best.model, metric.unsmoothed)
        if misfits.max() * best.stats.sizes.sum() > FAR * (misfits * self.table.row_weights).sum():
            start = best.model.select(np.arange(self.k))
            far = metric.from_rows(self.table, [misfits.argmax()])
            start.overwrite([best.stats.sizes.argmin()], far)
            self._run(start)

    def _run_under(self, weights: list[Floats], done: int, n_init: int) -> None:
        """One greedy k-means++ start under each of these column weights."""
        table, metric = self.table, self.problem.metric
        for first in range(0, len(weights), SIDE_BY_SIDE):
            batch = weights[first : first + SIDE_BY_SIDE]
            chosen = starts.greedy_plus_plus(table, metric, self.k, self.rng, np.array(batch))
            for rows, own in zip(chosen, batch, strict=True):
                start = metric.from_rows(table, rows, own)
                if own is metric.uniform:
                    self._run(start)
                else:
                    self._run_guided(start)
                progress.report("start", done := done + 1, n_init)

    def _run_guided(self, start: Model) -> None:
        """Hold the start's weights, let go of them, and run."""
        problem, metric = self.problem, self.problem.metric
        scan = problem.source.scanner(metric.geometry, self.k)
        model, stats = _warmed_up(start, scan, self._held, HOLD)
        if not self.apart and hints.stand_apart(self.table, metric, stats):
            self.apart = model
        # With many columns for its rows, a cluster holds on to them by its chance quirks.
        if CROWDED * start.centres.size > len(self.table):
            model, _ = _warmed_up(model, scan, self._released, GENTLE_STEPS)
        self._run(model, scan)

    def _held(self, model: Model, stats: Stats) -> Model:
        return self.problem.update(model, stats, hold_weights=True)

    def _released(self, model: Model, stats: Stats) -> Model:
        """Believe that a cluster differs from the table only where it does so clearly."""
        if stats.has_empty:
            return self.problem.update(model, stats)
        metric = self.problem.metric
        summary = hints.believed(metric, metric.summary(self.table.layout, stats), stats)
        return Model(*summary[:3], metric.weights(summary.spread, model.weights))


def _warmed_up(
    start: Model, scan: Scan, update: Callable[[Model, Stats], Model], steps: int
) -> tuple[Model, Stats]:
    """The model after this many updates, or fewer if no row moves, and the last scan's findings."""
    before = None
    for model, stats in islice(iterate(start, scan, update), steps):
        if stats.fingerprint == before:
            return model, stats
        before = stats.fingerprint
    return update(model, stats), stats
