"""Count a table's rows into the statistics of their clusters."""

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..columns.encoded import EncodedTable
from ..kernels.assign import Labels
from ..kernels.sparse_tally import SparseTally
from ..kernels.tally import recentre, tally
from .clusters import ClusterStats

# The first count finds the means, the second makes them exact, the third their squares.
MOST_COUNTS = 3


class Counter:
    """Running statistics, counted afresh whenever cancellation has cost them too many digits."""

    def __init__(self, table: EncodedTable, n_clusters: int, unit: Floats, floor: Floats) -> None:
        self.table, self.unit, self.floor = table, unit, floor
        self.sums = np.zeros((n_clusters, table.layout.width))
        self.reference = np.zeros((n_clusters, len(unit)))
        self.peaks = np.zeros((n_clusters, len(unit) + 1))
        self.skip_nan, self.sparse = False, None
        if table.is_sparse:
            self.sparse = SparseTally(table.rows, unit, self.sums, self.reference)

    def count_all(self, labels: Labels | None, near: Floats) -> None:
        """Without labels, all rows form one cluster. `near` is a guess at the means."""
        if self.sparse:
            self._add(labels, moved_only=False)
            return
        self.reference[:] = near
        for _ in range(MOST_COUNTS):
            self.sums[:] = self.peaks[:] = 0
            accurate = self._add(labels, moved_only=False)
            if accurate or not np.isfinite(self.sums).all():
                break

    def count_moved(self, labels: Labels) -> None:
        if not self._add(labels, moved_only=True):
            self.count_all(labels, self.reference)

    def _add(self, labels: Labels | None, *, moved_only: bool) -> bool:
        table, sums, reference, unit = self.table, self.sums, self.reference, self.unit
        if self.sparse:
            return self.sparse.add(labels, moved_only, table.n_threads)
        tally(table.rows, labels, reference, unit, sums, moved_only, self.skip_nan, table.n_threads)
        return recentre(sums, reference, unit, self.floor, self.peaks)


def count(table: EncodedTable, labels: Labels | None, near: Floats, unit: Floats) -> ClusterStats:
    """The statistics of one labelling, or of the whole table."""
    counter = Counter(table, labels.n_clusters if labels else 1, unit, np.zeros(len(unit)))
    counter.count_all(labels, near)
    if not table.is_sparse and np.isnan(counter.sums).any():
        counter.skip_nan = True
        counter.count_all(labels, near)
    return ClusterStats(counter.sums, counter.reference)


def count_labelled(
    table: EncodedTable, labels: NDArray[np.int32], near: Floats, unit: Floats
) -> ClusterStats:
    """`count`, for an array of labels. `near` has a row for each cluster."""
    given = Labels(table.rows, len(near))
    given.put(labels)
    return count(table, given, near, unit)
