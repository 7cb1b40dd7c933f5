"""A bounded sample in which every cluster has rows, and resamples of it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..columns.encoded import EncodedTable, join_tables
from ..models.fitted import Fitted
from ..sources import Source

LEAST_PER_CLUSTER = 40  # rows in the sample, so that half of them still show a cluster's shape
# A refit gets half of each cluster. Of a tiny one it gets up to this many rows and this share,
# since fewer would pass for typos.
LEAST_KEPT, MOST_KEPT_SHARE = 10, 0.8


class Sample(NamedTuple):
    table: EncodedTable  # in the user's units
    labels: NDArray[np.int32]


def sample_by_cluster(
    fitted: Fitted, source: Source, size: int, rng: np.random.Generator
) -> Sample:
    """About `size` rows, and more where a small cluster would otherwise have too few.

    No weights restore the proportions: a fit takes a weight for repeats, and the noise in a large
    cluster's few rows, repeated, would outweigh a real small cluster.
    """
    counts = np.array(source.map(_count, fitted))
    sizes = counts.sum(axis=0)
    if not sizes.any():
        raise ValueError("X has only gaps in the columns that count, so nothing to cluster.")
    wanted = np.maximum(size * sizes / sizes.sum(), LEAST_PER_CLUSTER)
    shares = np.minimum(wanted / np.maximum(sizes, 1), 1)
    parts = source.map(_draw, fitted, shares, int(rng.integers(2**63)))
    table = join_tables([table for table, _ in parts])
    labels = np.concatenate([labels for _, labels in parts])
    table = replace(table, n_threads=source.n_threads, part=0)
    return Sample(table, labels)


def halves(labels: NDArray[np.int32], n: int, rng: np.random.Generator) -> Iterator[Indices]:
    """n sets of rows, each with half of every cluster. Every second is the other half."""
    clusters = [np.flatnonzero(labels == c) for c in np.unique(labels)]
    for i in range(n):
        clusters = [rows[::-1] if i % 2 else rng.permutation(rows) for rows in clusters]
        yield np.sort(np.concatenate([rows[: _n_kept(len(rows))] for rows in clusters]))


def _n_kept(n_rows: int) -> int:
    return max((n_rows + 1) // 2, min(LEAST_KEPT, int(MOST_KEPT_SHARE * n_rows)))


# These run where the blocks are.


def _labelled(table: EncodedTable, fitted: Fitted) -> tuple[EncodedTable, NDArray[np.int32]]:
    table.refuse_infinity()
    table = table.without_blank_rows(fitted.metric.multiplicity)
    if not len(table):
        return table, np.empty(0, np.int32)
    return table, fitted.nearest(fitted.schema.transformed(table))[0]


def _count(table: EncodedTable, fitted: Fitted) -> Indices:
    return np.bincount(_labelled(table, fitted)[1], minlength=fitted.n_clusters)


def _draw(
    table: EncodedTable, fitted: Fitted, shares: Floats, seed: int
) -> tuple[EncodedTable, NDArray[np.int32]]:
    table, labels = _labelled(table, fitted)
    chances = np.random.default_rng([seed, table.part]).random(len(table))
    rows = np.flatnonzero(chances < shares[labels])
    return table.take(rows), labels[rows]
