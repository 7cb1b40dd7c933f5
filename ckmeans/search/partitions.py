"""Good partitions of very wide rows: move one row at a time, in spare clusters, then merge those.

Twice the clusters leave none of the groups without one, and the merges then join what was cut.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..algorithms.lloyd.metric import Metric
from ..columns.sparse import Numbers, as_sparse
from ..kernels.row_moves import Partition, sweep
from ..kernels.sparse import SparseMatrix
from .merges import cheapest_merges

AnyLabels = NDArray[np.integer]

# A partition is settled once no more than this share of the rows moves in a sweep.
ROUGHLY, FINELY = 0.02, 0.002
MOST_SWEEPS = 30  # rows with no structure would go on moving for little gain
MOST_SUMS = 2**25  # of the partitions that are worked on together: 256 MB


class Partitioner:
    """Some rows in a metric's units, with only the columns that they fill."""

    def __init__(self, numbers: Numbers, weights: Floats, metric: Metric, n_threads: int) -> None:
        self.matrix = _in_units(as_sparse(numbers), np.sqrt(metric.multiplicity) * metric.unit)
        self.weights, self.n_threads = weights, n_threads
        self.squares = self.matrix.squared_lengths(np.ones(self.matrix.n_columns))
        self.by_direction = metric.settings.by_direction

    def side_by_side(self, k: int) -> int:
        """How many partitions of up to k clusters it pays to hold at once."""
        return max(1, min(4 * self.n_threads, MOST_SUMS // (k * self.matrix.n_columns)))

    def settled(
        self, labellings: Sequence[AnyLabels], k: int, restless_share: float = FINELY
    ) -> list[Partition]:
        partitions = moving = [
            Partition(self.matrix, self.weights, self.squares, labels, k, self.by_direction)
            for labels in labellings
        ]
        for _ in range(MOST_SWEEPS):
            sweep(moving, self.n_threads)
            moving = [p for p in moving if p.n_moved > restless_share * len(self.weights)]
            if not moving:
                break
        return partitions

    def thinned(self, labellings: Sequence[AnyLabels], more: int, k: int) -> list[Partition]:
        """Partitions into k clusters, from labellings with `more`."""
        merged = [
            cheapest_merges(*partition.gram(), k, by_direction=self.by_direction)[partition.labels]
            for partition in self.settled(labellings, more, ROUGHLY)
        ]
        return self.settled(merged, k)


def _in_units(matrix: SparseMatrix, factors: Floats) -> SparseMatrix:
    is_used = np.zeros(matrix.n_columns, bool)
    is_used[matrix.columns] = True
    columns, values = matrix.columns, matrix.values
    if not (factors == 1).all():
        values = values * factors.take(columns)
    if not is_used.all():
        columns = (is_used.cumsum(dtype=np.int32) - 1).take(columns)
    return SparseMatrix(matrix.starts, columns, values, max(int(is_used.sum()), 1))
