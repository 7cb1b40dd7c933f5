"""The loop, and the estimators' rules for updating a model and for stopping."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from .. import progress
from .._checks import Floats
from ..kernels.distance import Geometry
from ..kernels.sweep import reduce_distances
from ..table.masses import Indices
from ..table.table import Table, join_tables
from .metric import Metric
from .model import Model, Stats
from .scan import Scan
from .source import Source

M = TypeVar("M")
S = TypeVar("S")
TIE = 1e-9  # costs within this share of each other are equal, and the earlier one is kept


def iterate(model: M, scan: Callable[[M], S], update: Callable[[M, S], M]) -> Iterator[tuple[M, S]]:
    """Each model with what its scan found, without end. The caller decides when to stop."""
    while True:
        found = scan(model)
        yield model, found
        model = update(model, found)


class Limits(NamedTuple):
    max_iter: int
    tol: float = 0.0
    history: bool = True  # the cost of uncertain columns takes a pass of its own


@dataclass
class Run:
    """The end of one run. `stats`, `cost` and the last scan's labels all belong to `model`."""

    model: Model
    stats: Stats
    scan: Scan
    metric: Metric
    cost: float = 0.0
    costs: list[float] = field(default_factory=list)  # from the start's onwards
    n_iter: int = 0
    converged: bool = False
    confirmed: bool = False  # its last pass moved no row


@dataclass
class Problem:
    """Rows, and the metric to cluster them by."""

    source: Source
    metric: Metric

    def update(self, model: Model, stats: Stats, *, hold_weights: bool = False) -> Model:
        centres, modes, masses, spread = self.metric.summary(self.source.layout, stats)
        weights = model.weights if hold_weights else self.metric.weights(spread, model.weights)
        updated = Model(centres, modes, masses, weights)
        return self._refill(model, updated, stats, hold_weights) if stats.has_empty else updated

    def _refill(self, before: Model, model: Model, stats: Stats, hold_weights: bool) -> Model:
        """Move each empty cluster to one of the worst-fitted rows, while such rows remain."""
        metric, empty = self.metric, np.flatnonzero(stats.members == 0)
        model = model._replace(weights=model.weights.copy())
        model.overwrite(empty, before.select(empty))
        found = self.source.map(_worst_rows, model, metric.unsmoothed, len(empty))
        misfits = np.concatenate([misfit for misfit, _ in found])
        candidates = join_tables([table for _, table in found])
        rows = _worst(candidates, misfits, len(empty))
        if len(rows):
            fresh = metric.from_rows(candidates, rows)
            tight = metric.weights(np.zeros_like(fresh.weights), fresh.weights)
            weights = before.weights[empty[: len(rows)]] if hold_weights else tight
            model.overwrite(empty[: len(rows)], fresh._replace(weights=weights))
        return model

    def cost(self, model: Model, stats: Stats) -> float:
        if not self.source.layout.n_masses:
            return stats.cost
        return sum(self.source.map(total_cost, model, self.metric.geometry))

    def run(
        self, start: Model, limits: Limits, *, scan: Scan | None = None, report: bool = False
    ) -> Run:
        """Iterate until no label moves, a labelling returns or the cost settles."""
        scan = scan or self.source.scanner(self.metric.geometry, len(start.weights))
        steps = iterate(start, scan, self.update)
        run = Run(*next(steps), scan, self.metric)
        if limits.history:
            run.costs.append(self.cost(run.model, run.stats))
        # The soft rule's weights have a memory, so the same labels do not mean the same state.
        remembers = self.metric.rule.weighting == "soft" and self.metric.rule.momentum > 0
        seen: dict[int, int] = {}
        while not run.converged and run.n_iter < limits.max_iter:
            seen[run.stats.fingerprint], weights = run.n_iter, run.model.weights
            run.model, run.stats = next(steps)
            run.n_iter += 1
            period = run.n_iter - seen.get(run.stats.fingerprint, run.n_iter)
            if limits.history:
                run.costs.append(self.cost(run.model, run.stats))
            run.confirmed = period == 1
            run.converged = period > 0 or _settled(run, limits.tol)
            if remembers:
                run.converged &= np.abs(run.model.weights - weights).max() <= max(limits.tol, 1e-12)
            elif period > 1:
                self._end_cycle(run, steps, period)
            if report:
                progress.report("iteration", run.n_iter, limits.max_iter)
        run.cost = run.costs[-1] if limits.history else self.cost(run.model, run.stats)
        return run

    def _end_cycle(self, run: Run, steps: Iterator[tuple[Model, Stats]], period: int) -> None:
        """Go round once more, and stop at the cheapest state."""
        lowest = self.cost(run.model, run.stats)
        for model, stats in islice(steps, period - 1):
            if (cost := self.cost(model, stats)) < lowest * (1 - TIE):
                lowest, run.model = cost, model
        run.stats = run.scan(run.model)
        if run.costs:
            run.costs[-1] = lowest


def _settled(run: Run, tol: float) -> bool:
    if not tol or abs(run.costs[-2] - run.costs[-1]) >= tol * run.costs[-2]:
        return False
    return not run.stats.has_empty


def smallest_distances(table: Table, model: Model, geometry: Geometry) -> Floats:
    distances = model.measuring(table, geometry)
    smallest = reduce_distances(distances, "smallest", table.n_threads)
    if distances.saw_infinity:
        table.refuse_infinity()
    return smallest


def total_cost(table: Table, model: Model, geometry: Geometry) -> float:
    costs = smallest_distances(table, model, geometry)
    return float((costs if table.weights is None else costs * table.weights).sum())


def _worst_rows(table: Table, model: Model, geometry: Geometry, count: int) -> tuple[Floats, Table]:
    misfits = smallest_distances(table, model, geometry)
    rows = _worst(table, misfits, count)
    return misfits[rows], table.take(rows)


def _worst(table: Table, misfits: Floats, count: int) -> Indices:
    """Up to `count` rows that fit badly, worst first, none a copy of another."""
    rows: list[int] = []
    left = misfits.copy()
    while len(rows) < count and (worst := left.max(initial=0)) > 0:
        tied = np.flatnonzero(left >= worst * (1 - TIE))
        left[tied] = 0
        tied = tied[: 64 * count]
        rows += tied[table.take(tied).distinct_rows()].tolist()
    return np.array(rows[:count], np.intp)
