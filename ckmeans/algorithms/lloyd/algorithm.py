"""Lloyd's algorithm: its update, its cure for an empty cluster, and when it stops."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ... import progress
from ..._checks import Floats, Indices
from ...columns.encoded import EncodedTable, join_tables
from ...kernels.distance import Geometry
from ...sources import InMemory, Source
from ...statistics.clusters import ClusterStats, merge
from ...statistics.counting import count_labelled
from ..loop import TIE, Limits, Run, converge, iterate
from .metric import Metric
from .model import Prototypes, smallest_distances, total_cost
from .quick_run import QuickRun, can_be_quick, finish
from .scan import Scanner

LloydRun = Run[Prototypes, ClusterStats]
TIED_ROWS_PER_CLUSTER = 64  # searched for distinct ones; a table may hold a million copies of one
STILL_WEIGHTS = 1e-12  # weights that move by less have only rounding left to lose


@dataclass(frozen=True)
class Lloyd:
    metric: Metric

    def scanner(self, table: EncodedTable, n_clusters: int, *, repeated: bool) -> Scanner:
        return Scanner(table, self.metric.geometry, n_clusters, repeated)

    def merge(self, parts: Sequence[ClusterStats]) -> ClusterStats:
        return merge(parts, self.metric.unit)

    def update(
        self, source: Source, model: Prototypes, stats: ClusterStats, *, hold_weights: bool = False
    ) -> Prototypes:
        metric, weights = self.metric, model.weights
        learning = metric.learns and not hold_weights
        summary = stats.summary(source.layout, metric.typical, with_dispersion=learning)
        if learning:
            weights = metric.next_weights(summary.dispersion, weights)
        metric.make_centres(summary.centres)
        updated = Prototypes(summary.centres, summary.modes, summary.masses, weights)
        if stats.has_empty:
            return self._refilled(source, model, updated, stats, hold_weights)
        return updated

    def cost(self, source: Source, model: Prototypes, stats: ClusterStats) -> float:
        if not source.layout.n_masses:
            return stats.cost
        return sum(source.map(total_cost, model, self.metric.geometry))

    def stopping_rule(self, source: Source, start: LloydRun, limits: Limits) -> "_Stopping":
        return _Stopping(self, source, start, limits.tol)

    def run(
        self, source: Source, start: Prototypes, limits: Limits, *, report: bool = False
    ) -> LloydRun:
        table = source.gathered(0)
        run = None
        if table is not None and can_be_quick(table, self.metric):
            finish([quick := QuickRun(table, self.metric, start, limits)], table.n_threads)
            run = quick.result()
        if run is not None:
            for done in range(run.n_iter if report else 0):
                progress.report("iteration", done + 1, limits.max_iter)
            return run
        scan = source.scanner(self, len(start.weights))
        return converge(self, source, scan, start, limits, report=report)

    def from_labels(self, table: EncodedTable, labels: NDArray[np.integer], k: int) -> Prototypes:
        return starts_from_labels([self], table, labels, k)[0]

    def _refilled(
        self,
        source: Source,
        before: Prototypes,
        model: Prototypes,
        stats: ClusterStats,
        hold_weights: bool,
    ) -> Prototypes:
        """Move each empty cluster to one of the worst-fitted rows, while such rows remain."""
        metric, empty = self.metric, np.flatnonzero(stats.members == 0)
        model = model._replace(weights=model.weights.copy())
        model.overwrite(empty, before.select(empty))
        found = source.map(_worst_rows, model, metric.unsmoothed, len(empty))
        misfits = np.concatenate([misfit for misfit, _ in found])
        candidates = join_tables([table for _, table in found])
        rows = _worst(candidates, misfits, len(empty))
        if len(rows):
            fresh, refilled = metric.from_rows(candidates, rows), empty[: len(rows)]
            if hold_weights:
                weights = before.weights[refilled]
            else:
                weights = metric.next_weights(np.zeros_like(fresh.weights), fresh.weights)
            model.overwrite(refilled, fresh._replace(weights=weights))
        return model


def starts_from_labels(
    lloyds: Sequence[Lloyd], table: EncodedTable, labels: NDArray[np.integer], k: int
) -> list[Prototypes]:
    """The model of these clusters under each distance. The rows are counted once for each unit."""
    anywhere = lloyds[0].metric.from_rows(table, np.zeros(k, np.intp))
    counts: dict[bytes, ClusterStats] = {}
    for unit in (lloyd.metric.unit for lloyd in lloyds):
        if unit.tobytes() not in counts:
            stats = count_labelled(table, labels.astype(np.int32), anywhere.centres, unit)
            counts[unit.tobytes()] = stats
    source = InMemory(table)
    return [lloyd.update(source, anywhere, counts[lloyd.metric.unit.tobytes()]) for lloyd in lloyds]


class _Stopping:
    """Stop when no label moves, an earlier labelling returns, or the cost settles."""

    def __init__(self, lloyd: Lloyd, source: Source, start: LloydRun, tol: float) -> None:
        self.lloyd, self.source, self.tol = lloyd, source, tol
        self.last_seen = {start.stats.fingerprint: 0}
        self.weights = start.model.weights

    def __call__(self, run: LloydRun) -> bool:
        period = run.n_iter - self.last_seen.get(run.stats.fingerprint, run.n_iter)
        self.last_seen[run.stats.fingerprint] = run.n_iter
        run.confirmed = period == 1
        converged = period > 0 or self._has_settled(run)
        if self.lloyd.metric.settings.rule.has_memory:
            change, self.weights = np.abs(run.model.weights - self.weights).max(), run.model.weights
            return converged and bool(change <= max(self.tol, STILL_WEIGHTS))
        if period > 1:
            self._end_cycle(run, period)
        return converged

    def _has_settled(self, run: LloydRun) -> bool:
        if not self.tol or abs(run.costs[-2] - run.costs[-1]) >= self.tol * run.costs[-2]:
            return False
        return not run.stats.has_empty

    def _end_cycle(self, run: LloydRun, period: int) -> None:
        """Go round once more, and stop at the cheapest state."""
        update = partial(self.lloyd.update, self.source)
        lowest = self.lloyd.cost(self.source, run.model, run.stats)
        steps = iterate(update(run.model, run.stats), run.scan, update)
        for model, stats in islice(steps, period - 1):
            if (cost := self.lloyd.cost(self.source, model, stats)) < lowest * (1 - TIE):
                lowest, run.model = cost, model
        run.stats = run.scan(run.model)
        if run.costs:
            run.costs[-1] = lowest


def _worst_rows(
    table: EncodedTable, model: Prototypes, geometry: Geometry, count: int
) -> tuple[Floats, EncodedTable]:
    misfits = smallest_distances(table, model, geometry)
    rows = _worst(table, misfits, count)
    return misfits[rows], table.take(rows)


def _worst(table: EncodedTable, misfits: Floats, count: int) -> Indices:
    """Up to `count` rows that fit badly, worst first, none a copy of another."""
    rows: list[int] = []
    left = misfits.copy()
    while len(rows) < count and (worst := left.max(initial=0)) > 0:
        tied = np.flatnonzero(left >= worst * (1 - TIE))
        left[tied] = 0
        tied = tied[: TIED_ROWS_PER_CLUSTER * count]
        rows += tied[table.take(tied).distinct_rows()].tolist()
    return np.array(rows[:count], np.intp)
