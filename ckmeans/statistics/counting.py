"""Count a table's rows into the statistics of their clusters."""

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..columns.encoded import EncodedTable
from ..kernels.assign import Labels
from ..kernels.counter import Counter
from ..kernels.spreads import all_finite
from .clusters import ClusterStats


def count(table: EncodedTable, labels: Labels | None, near: Floats, unit: Floats) -> ClusterStats:
    """The statistics of one labelling, or of the whole table."""
    k = labels.n_clusters if labels else 1
    counter = Counter(table.rows, k, unit, np.zeros(len(unit)), table.n_threads)
    near = np.ascontiguousarray(near).reshape(k, len(unit))
    counter.count_all(labels, near)
    if not table.is_sparse and not all_finite(counter.sums):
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
