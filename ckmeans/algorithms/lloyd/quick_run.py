"""A run on a small table, where the Python between two scans would take longer than they do.

It takes the same steps as `loop.converge`, to the same bits, but only on the usual course. At an
empty cluster or a cycle it gives up, and the caller starts again the general way.
"""

from ...columns.encoded import EncodedTable
from ...kernels.steps import Steps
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
    def __init__(self, table: EncodedTable, metric: Metric, start: Prototypes) -> None:
        centres, modes, masses, weights = start
        self.model = Prototypes(centres.copy(), modes.copy(), masses, weights.copy())
        self.scan = Scanner(table, metric.geometry, len(weights), repeated=True)
        self.steps = Steps(self.scan.kernel, metric.kernel_rule(table.layout), *self.model)

    def warmed_up(self, n_steps: int, *, cautiously: bool) -> bool:
        return self.steps.warm_up(n_steps, cautiously)

    def converged(self, limits: Limits) -> Run[Prototypes, ClusterStats] | None:
        steps = self.steps
        if (costs := steps.converge(limits.max_iter, limits.tol)) is None:
            return None
        return Run(
            model=self.model,
            stats=self.scan.last_stats(costs[-1]),
            scan=self.scan,
            cost=costs[-1],
            costs=costs if limits.history else [],
            n_iter=len(costs) - 1,
            converged=steps.converged,
            confirmed=steps.confirmed,
        )
