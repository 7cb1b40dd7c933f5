"""Runs on a small table, where the Python between two scans would take longer than they do.

Each takes the same steps as `loop.converge`, to the same bits, but only on the usual course. At an
empty cluster or a cycle it gives up, and the caller starts again the general way.
"""

from collections.abc import Iterable, Sequence
from math import isnan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._checks import Floats, Indices
from ...columns.encoded import EncodedTable
from ...kernels.steps import Relay, Steps, run_all
from ...statistics.clusters import ClusterStats
from ..loop import Limits, Run
from .metric import Metric
from .model import Prototypes
from .scan import Scanner

MOST_CELLS = 2**19  # a scan of more takes so long that giving up would be dear, and Python is cheap
WarmUp = tuple[int, int]  # so many updates with the weights held, and then so many cautious ones
NO_WARM_UP = 0, 0


def can_be_quick(table: EncodedTable, metric: Metric) -> bool:
    layout, settings = table.layout, metric.settings
    is_usual = not (layout.n_masses or table.is_sparse or settings.is_cosine)
    is_small = len(table) * layout.n_columns <= MOST_CELLS
    return is_usual and is_small and settings.rule.name in ("none", "power")


class QuickRun:
    def __init__(
        self,
        table: EncodedTable,
        metric: Metric,
        start: Prototypes,
        limits: Limits,
        warm_up: WarmUp = NO_WARM_UP,
    ) -> None:
        centres, modes, masses, weights = start
        self.model = Prototypes(centres.copy(), modes.copy(), masses, weights.copy())
        self.scan = Scanner(table, metric.geometry, len(weights), repeated=True)
        rule, self.limits = metric.kernel_rule(table.layout), limits
        self.steps = Steps(
            self.scan.kernel, rule, self.model, *warm_up, limits.max_iter, limits.tol
        )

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


class Outcome(NamedTuple):
    labels: NDArray[np.int32]
    stats: ClusterStats
    held: ClusterStats | None  # the clusters at the last update that held the weights, if any did


class QuickStarts:
    """Runs from many starts, whose models are not kept."""

    def __init__(self, table: EncodedTable, metric: Metric, k: int, limits: Limits) -> None:
        self.shape = k, table.layout.width, table.layout.n_numeric
        anywhere = metric.from_rows(table, np.zeros(k, np.intp))
        self.relay = Relay(lambda: QuickRun(table, metric, anywhere, limits).steps, table.n_threads)

    def run(
        self, rows: Indices, weights: Floats, warm_ups: Sequence[WarmUp]
    ) -> list[Outcome | None]:
        """None stands for a run that gave up."""
        costs, labels, found = self.relay.run(rows, weights, np.array(warm_ups, np.intp))
        n, (k, width, d) = len(rows), self.shape
        sums = found[..., : k * width].reshape(n, 2, k, width)
        reference = found[..., k * width :].reshape(n, 2, k, d)
        return [
            None
            if isnan(cost)
            else Outcome(
                labels[i],
                ClusterStats(sums[i, 0], reference[i, 0], cost),
                ClusterStats(sums[i, 1], reference[i, 1]) if warm_ups[i][0] else None,
            )
            for i, cost in enumerate(costs.tolist())
        ]
