"""Good partitions of very wide rows: move one row at a time, in spare clusters, then merge those.

Twice the clusters leave none of the groups without one, and the merges then join what was cut.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..algorithms.lloyd.metric import Metric
from ..columns.sparse import Numbers, as_sparse
from ..kernels.row_moves import Partition, sweep
from ..kernels.sparse import SparseMatrix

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
        merged = [self._merges(p, k)[p.labels] for p in self.settled(labellings, more, ROUGHLY)]
        return self.settled(merged, k)

    def _merges(self, partition: Partition, k: int) -> Indices:
        """Each cluster's new number, after the cheapest merges have left k."""
        products, sizes = partition.gram()
        squares, n = products.diagonal(), len(sizes)  # a view, which follows the merges
        own = self._worth(squares, sizes)
        joined = self._worth(squares[:, None] + squares + 2 * products, sizes[:, None] + sizes)
        losses, into, gone = own[:, None] + own - joined, np.arange(n), np.zeros(n)
        np.fill_diagonal(losses, np.inf)
        for _ in range(n - k):
            kept, freed = sorted(divmod(int(losses.argmin()), n))
            products[kept] += products[freed]
            products[:, kept] += products[:, freed]
            sizes[kept] += sizes[freed]
            into[into == freed], gone[freed] = kept, np.inf
            own = self._worth(squares, sizes)
            joined = self._worth(squares[kept] + squares + 2 * products[kept], sizes[kept] + sizes)
            losses[kept] = losses[:, kept] = own[kept] + own - joined + gone
            losses[freed] = losses[:, freed] = losses[kept, kept] = np.inf
        return np.asarray(np.unique(into, return_inverse=True)[1])

    def _worth(self, squares: Floats, sizes: Floats) -> Floats:
        """As `kernels/row_moves.pyx` defines it."""
        if self.by_direction:
            return np.sqrt(np.maximum(squares, 0))
        return squares / np.where(sizes > 0, sizes, np.inf)


def _in_units(matrix: SparseMatrix, factors: Floats) -> SparseMatrix:
    is_used = np.zeros(matrix.n_columns, bool)
    is_used[matrix.columns] = True
    columns, values = matrix.columns, matrix.values
    if not (factors == 1).all():
        values = values * factors.take(columns)
    if not is_used.all():
        columns = (is_used.cumsum(dtype=np.int32) - 1).take(columns)
    return SparseMatrix(matrix.starts, columns, values, max(int(is_used.sum()), 1))
