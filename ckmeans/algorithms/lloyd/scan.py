"""Scan one table against prototypes: label its rows, and count them into their clusters."""

import numpy as np
from numpy.typing import NDArray

from ...columns.encoded import EncodedTable
from ...kernels.assign import Labels
from ...kernels.distance import Geometry
from ...kernels.steps import Scan
from ...statistics.clusters import ClusterStats
from .model import Prototypes


class Scanner:
    """Scans of one table. After the first, only the rows that moved touch the statistics."""

    def __init__(
        self, table: EncodedTable, geometry: Geometry, n_clusters: int, repeated: bool
    ) -> None:
        self.table, self.geometry = table, geometry
        tiles = table.tiles if repeated else None
        self.kernel = Scan(table.rows, geometry, n_clusters, tiles, table.n_threads)

    @property
    def labels(self) -> NDArray[np.int32]:
        return self.kernel.labels.array

    def __call__(self, model: Prototypes) -> ClusterStats:
        """The statistics of the model's clusters. The next scan overwrites their arrays."""
        distances = model.measuring(self.table, self.geometry)
        cost = self.kernel.run(distances)
        if distances.saw_infinity:
            self.table.refuse_infinity()
        return self.last_stats(cost)

    def last_stats(self, cost: float) -> ClusterStats:
        # Merging adds fingerprints, so opposite changes at one place in two blocks would cancel.
        fingerprint = hash((self.table.part, self.kernel.labels.fingerprint)) % 2**64
        counter = self.kernel.counter
        return ClusterStats(counter.sums, counter.reference, cost, fingerprint)


def nearest(
    table: EncodedTable, model: Prototypes, geometry: Geometry
) -> tuple[NDArray[np.int32], bool]:
    """Each row's cluster, and whether any cell is missing."""
    distances = model.measuring(table, geometry)
    labels = Labels(table.rows, len(model.weights), False)
    labels.assign(distances, None, table.n_threads)
    if distances.saw_infinity:
        table.refuse_infinity()
    return labels.array, distances.saw_missing or table.has_missing
