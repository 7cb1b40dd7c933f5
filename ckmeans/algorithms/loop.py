"""An algorithm is a scan, a merge, an update and a stopping rule. This runs one on any source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, NamedTuple, Protocol, TypeVar

from .. import progress
from ..sources import Source
from ..sources.source import Scan, Scannable

Model = TypeVar("Model")
Stats = TypeVar("Stats")
TIE = 1e-9  # costs within this share of each other are equal, and the earlier one is kept


class Limits(NamedTuple):
    max_iter: int
    tol: float = 0.0
    history: bool = True  # whether to note each iteration's cost, which may take a pass of its own


@dataclass
class Run(Generic[Model, Stats]):
    """Where a run stands. `stats`, `cost` and the last scan's labels all belong to `model`."""

    model: Model
    stats: Stats
    scan: Scan[Model, Stats]
    cost: float = 0.0
    costs: list[float] = field(default_factory=list)  # from the start's onwards
    n_iter: int = 0
    converged: bool = False
    confirmed: bool = False  # its last pass moved no row


class Algorithm(Scannable[Model, Stats], Protocol[Model, Stats]):
    def update(self, source: Source, model: Model, stats: Stats) -> Model:
        """The next model, from what a scan against this one found."""

    def cost(self, source: Source, model: Model, stats: Stats) -> float:
        """What the algorithm lowers."""

    def stopping_rule(
        self, source: Source, start: Run[Model, Stats], limits: Limits
    ) -> Callable[[Run[Model, Stats]], bool]:
        """A function to ask, after each iteration of this run, whether it has converged."""


def iterate(
    model: Model, scan: Callable[[Model], Stats], update: Callable[[Model, Stats], Model]
) -> Iterator[tuple[Model, Stats]]:
    """Each model with what its scan found, without end. The caller decides when to stop."""
    while True:
        found = scan(model)
        yield model, found
        model = update(model, found)


def converge(
    algorithm: Algorithm[Model, Stats],
    source: Source,
    scan: Scan[Model, Stats],
    start: Model,
    limits: Limits,
    *,
    report: bool = False,
) -> Run[Model, Stats]:
    """Iterate from `start` until the algorithm stops, or for `limits.max_iter` updates."""
    steps = iterate(start, scan, partial(algorithm.update, source))
    run = Run(*next(steps), scan)
    if limits.history:
        run.costs.append(algorithm.cost(source, run.model, run.stats))
    has_converged = algorithm.stopping_rule(source, run, limits)
    while not run.converged and run.n_iter < limits.max_iter:
        run.model, run.stats = next(steps)
        run.n_iter += 1
        if limits.history:
            run.costs.append(algorithm.cost(source, run.model, run.stats))
        run.converged = has_converged(run)
        if report:
            progress.report("iteration", run.n_iter, limits.max_iter)
    run.cost = run.costs[-1] if limits.history else algorithm.cost(source, run.model, run.stats)
    return run


def absorb(
    algorithm: Algorithm[Model, Stats],
    batch: Source,
    scan: Scan[Model, Stats],
    model: Model,
    earlier: Stats,
) -> Run[Model, Stats]:
    """One update from a new batch and the statistics of all earlier ones.

    The result has the statistics of them all, and the cost and labels of this batch.
    """
    stats = algorithm.merge([earlier, scan(model)])
    model = algorithm.update(batch, model, stats)
    return Run(model, stats, scan, algorithm.cost(batch, model, scan(model)))
