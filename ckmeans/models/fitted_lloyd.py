"""A fitted model of the k-means family."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..algorithms.lloyd.algorithm import Lloyd
from ..algorithms.lloyd.model import Prototypes, total_cost
from ..algorithms.lloyd.scan import nearest
from ..columns.encoded import EncodedTable
from ..kernels.sweep import all_distances
from ..sources import InMemory
from ..statistics.clusters import Summary, scattered
from .fitted import Absorbed, Fitted, Meeting, Widening
from .sparse_batches import with_batch


@dataclass(frozen=True, eq=False)
class FittedLloyd(Fitted):
    prototypes: Prototypes

    @property
    def summary(self) -> Summary:
        centres, modes, masses, _ = self.prototypes
        return Summary(centres, modes, masses, dispersion=np.empty((len(centres), 0)))

    @property
    def column_weights(self) -> Floats:
        return self.prototypes.weights

    def nearest(self, table: EncodedTable) -> tuple[NDArray[np.int32], bool]:
        return nearest(table, self.prototypes, self.metric.geometry)

    def distances(self, table: EncodedTable) -> tuple[Floats, bool]:
        measuring = self.prototypes.measuring(table, self.metric.geometry)
        distances = all_distances(measuring, table.n_threads)
        if measuring.saw_infinity:
            table.refuse_infinity()
        return distances, measuring.saw_missing or table.has_missing

    def total_cost(self, table: EncodedTable) -> float:
        return total_cost(table, self.prototypes, self.metric.geometry)

    def meeting(self, batch: EncodedTable) -> Meeting:
        lloyd, source = Lloyd(self.metric), InMemory(batch)
        scan = source.scanner(lloyd, self.n_clusters)
        new = None if batch.is_sparse else scan(self.prototypes)

        def absorbed() -> Absorbed:
            if new is None:
                stats = with_batch(self.stats, batch, self.metric, self.n_iter)
            else:
                stats = lloyd.merge([self.stats, new])
            model = lloyd.update(source, self.prototypes, stats)
            cost = lloyd.cost(source, model, scan(model))
            return Absorbed(replace(self, prototypes=model, stats=stats), cost, scan.labels)

        return Meeting(new, absorbed)

    def renumbered(self, order: Indices) -> Self:
        return replace(super().renumbered(order), prototypes=self.prototypes.select(order))

    def widened(self, widening: Widening) -> Self:
        n_masses = widening.schema.layout.n_masses
        masses = scattered(self.prototypes.masses, widening.mass_slots, n_masses)
        wider = super().widened(widening)
        return replace(wider, prototypes=self.prototypes._replace(masses=masses))
