"""Scan one table against prototypes: label its rows, and count them into their clusters."""

import numpy as np
from numpy.typing import NDArray

from ...columns.encoded import EncodedTable
from ...kernels.assign import Labels
from ...kernels.distance import Geometry
from ...statistics.clusters import ClusterStats
from ...statistics.counting import Counter
from .model import Prototypes


class Scanner:
    """Scans of one table. After the first, only the rows that moved touch the statistics."""

    def __init__(
        self, table: EncodedTable, geometry: Geometry, n_clusters: int, repeated: bool
    ) -> None:
        self.table, self.geometry = table, geometry
        self.tiles = table.tiles if repeated else None
        self.assignment = Labels(table.rows, n_clusters)
        self.counter = Counter(table, n_clusters, geometry.unit_array, geometry.floor_array)
        self.count_afresh = True

    @property
    def labels(self) -> NDArray[np.int32]:
        return self.assignment.array

    def __call__(self, model: Prototypes) -> ClusterStats:
        """The statistics of the model's clusters. The next scan overwrites their arrays."""
        assignment, counter, table = self.assignment, self.counter, self.table
        distances = model.measuring(table, self.geometry)
        assignment.assign(distances, self.tiles, table.n_threads)
        if distances.saw_infinity:
            table.refuse_infinity()
        counter.skip_nan = distances.saw_missing
        # A row that moves is counted twice, out and in.
        if self.count_afresh or assignment.n_moved > len(table) // 2:
            counter.count_all(assignment, model.centres)
        elif assignment.n_moved:
            counter.count_moved(assignment)
        cost = distances.cost(counter.sums, counter.reference) + assignment.surcharge
        # Merging adds fingerprints, so opposite changes at one place in two blocks would cancel.
        fingerprint = hash((table.part, assignment.fingerprint)) % 2**64
        stats = ClusterStats(counter.sums, counter.reference, cost, fingerprint)
        self.count_afresh = stats.has_empty  # such a cluster has no mean to keep moments around
        return stats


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
