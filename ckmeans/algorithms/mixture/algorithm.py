"""EM as a scan, a merge, an update and a stopping rule; and the scan that labels the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..._checks import Floats
from ...columns.encoded import EncodedTable
from ...kernels import posterior
from ...kernels.densities import Densities
from ...kernels.expectation import expect
from ...sources import Source
from ...statistics.clusters import ClusterStats, merge
from ...statistics.counting import count_labelled
from ..loop import Limits, Run, converge
from .model import Components, MixtureStats, added
from .space import Space
from .update import maximise, of_components

T = TypeVar("T")
MixtureRun = Run[Components, MixtureStats]


def measured(
    kernel: Callable[[Densities, int], T], table: EncodedTable, space: Space, model: Components
) -> tuple[T, bool]:
    """What a kernel makes of the rows' densities, and whether any cell is missing."""
    densities = Densities(table.rows, of_components(space, model))
    result = kernel(densities, table.n_threads)
    if densities.saw_infinity:
        table.refuse_infinity()
    return result, densities.saw_missing or table.has_missing


@dataclass(frozen=True)
class ExpectationMaximisation:
    space: Space

    def scanner(self, table: EncodedTable, n_clusters: int, *, repeated: bool) -> "_Expectation":
        return _Expectation(table, self.space)

    def merge(self, parts: Sequence[MixtureStats]) -> MixtureStats:
        return added(parts)

    def update(self, source: Source, model: Components, stats: MixtureStats) -> Components:
        return maximise(self.space, stats, model.probabilities, model.joint)

    def cost(self, source: Source, model: Components, stats: MixtureStats) -> float:
        """Minus the evidence, but for a part that no model of these scores can change."""
        return model.price - stats.log_likelihood / self.space.row_weight

    def stopping_rule(
        self, source: Source, start: MixtureRun, limits: Limits
    ) -> Callable[[MixtureRun], bool]:
        """Stop when the cost changes by less than `tol` a row."""
        enough = limits.tol * start.stats.sizes.sum() / self.space.row_weight
        return lambda run: bool(abs(run.costs[-1] - run.costs[-2]) < enough)

    def run(
        self, source: Source, start: Components, limits: Limits, *, report: bool = False
    ) -> MixtureRun:
        scan = source.scanner(self, len(start.shares))
        return converge(self, source, scan, start, limits, report=report)


@dataclass
class _Expectation:
    table: EncodedTable
    space: Space
    labels: None = None

    def __call__(self, model: Components) -> MixtureStats:
        return MixtureStats(*measured(expect, self.table, self.space, model)[0])


@dataclass(frozen=True)
class Labelling:
    """Give each row to its most likely cluster, and count them, with deviations in `unit`."""

    space: Space
    unit: Floats

    def scanner(self, table: EncodedTable, n_clusters: int, *, repeated: bool) -> "_Labeller":
        return _Labeller(table, self)

    def merge(self, parts: Sequence[ClusterStats]) -> ClusterStats:
        return merge(parts, self.unit)


@dataclass
class _Labeller:
    table: EncodedTable
    labelling: Labelling
    labels: NDArray[Any] | None = None

    def __call__(self, model: Components) -> ClusterStats:
        space, unit = self.labelling.space, self.labelling.unit
        self.labels, _ = measured(posterior.most_likely, self.table, space, model)
        near = (space.origin + model.means / space.scale)[:, : len(unit)]
        return count_labelled(self.table, np.asarray(self.labels), near, unit)
