"""Runs on a small table, where the Python between two scans would take longer than they do.

Each takes the same steps as `loop.converge`, to the same bits, but only on the usual course. At an
empty cluster or a cycle it gives up, and the caller starts again the general way.
"""

from collections.abc import Iterable

from ...columns.encoded import EncodedTable
from ...kernels.steps import Steps, run_all
from ...statistics.clusters import ClusterStats
from ..loop import Limits, Run
from .metric import Metric
from .model import Prototypes
from .scan import Scanner

MOST_CELLS = 2**19  # a scan of more takes so long that giving up would be dear, and Python is cheap


def can_be_quick(table: EncodedTable, metric: Metric) -> bool:
    layout, settings = table.layout, metric.settings
    is_usual = not (layout.n_masses or table.is_sparse or settings.is_cosine)
    is_small = len(table) * layout.n_columns <= MOST_CELLS
    return is_usual and is_small and settings.rule.name in ("none", "power")


class QuickRun:
    """It first makes so many updates with the weights held, and then so many cautious ones."""

    def __init__(
        self,
        table: EncodedTable,
        metric: Metric,
        start: Prototypes,
        limits: Limits,
        warm_up: tuple[int, int] = (0, 0),
    ) -> None:
        centres, modes, masses, weights = start
        self.model = Prototypes(centres.copy(), modes.copy(), masses, weights.copy())
        self.scan = Scanner(table, metric.geometry, len(weights), repeated=True)
        rule, self.limits = metric.kernel_rule(table.layout), limits
        self.steps = Steps(
            self.scan.kernel, rule, self.model, *warm_up, limits.max_iter, limits.tol
        )

    @property
    def held(self) -> ClusterStats | None:
        """The clusters at the last of the held updates."""
        return self.steps.held and ClusterStats(*self.steps.held)

    def result(self) -> Run[Prototypes, ClusterStats] | None:
        """After `finish`. None if it gave up."""
        steps = self.steps
        if not steps.finished:
            return None
        costs = steps.costs
        return Run(
            model=self.model,
            stats=self.scan.last_stats(costs[-1]),
            scan=self.scan,
            cost=costs[-1],
            costs=costs if self.limits.history else [],
            n_iter=len(costs) - 1,
            converged=steps.converged,
            confirmed=steps.confirmed,
        )


def finish(runs: Iterable[QuickRun], n_threads: int) -> None:
    run_all([run.steps for run in runs], n_threads)
