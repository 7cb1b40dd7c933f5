"""Take a batch of sparse rows, which may hold clusters that no earlier batch had.

Each old cluster enters as one heavy row, its mean. The batch starts in clusters of its own, and the
cheapest merges, of old or new, bring the number back down. So the statistics stay exact.
"""

import numpy as np

from ..algorithms.lloyd.metric import Metric
from ..columns.encoded import EncodedTable
from ..columns.sparse import as_sparse, stacked
from ..search.partitions import Partitioner
from ..statistics.clusters import ClusterStats, merge
from ..statistics.counting import count_labelled
from .batches import matching


def with_batch(stats: ClusterStats, batch: EncodedTable, metric: Metric, seed: int) -> ClusterStats:
    """As many old rows as can keep their cluster's number."""
    k, old = len(stats.sizes), np.flatnonzero(stats.members)
    numbers = stacked([as_sparse(stats.reference[old]), batch.numbers])
    weights = np.concatenate([stats.sizes[old], batch.row_weights])
    fresh = k + np.random.default_rng(seed).permutation(np.arange(len(batch)) % k)
    partitioner = Partitioner(numbers, weights, metric, batch.n_threads)
    labels = partitioner.thinned([np.concatenate([old, fresh])], 2 * k, k)[0].labels
    order = matching(old, labels[: len(old)], stats.sizes[old], k)
    labels = np.argsort(order).astype(np.int32)[labels]
    total = count_labelled(batch, labels[len(old) :], stats.reference, metric.unit)
    for cluster, new in zip(old.tolist(), labels.tolist(), strict=False):
        both = merge([total.select([new]), stats.select([cluster])], metric.unit)
        total.sums[new], total.reference[new] = both.sums[0], both.reference[0]
    return total
