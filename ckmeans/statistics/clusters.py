"""The statistics of clusters of rows: centred, so that they keep their digits, and mergeable."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..kernels.pooling import add_stats
from ..kernels.rows import Layout
from ..kernels.summary import summarise
from ..kernels.tally import recentre

N_SIZES = 2  # a row of sums opens with the number of rows and their weight
N_MOMENTS = 3  # then come, per numeric column, missing weight, deviations and their squares


class Summary(NamedTuple):
    """What statistics say of each cluster, with the columns in the kernels' order."""

    centres: Floats  # of the numeric columns
    modes: NDArray[np.int32]  # of the nominal and ordered columns
    masses: Floats  # of the uncertain columns, over all their slots
    dispersion: Floats  # of every column


@dataclass
class ClusterStats:
    """A row of `sums` per cluster, laid out as in kernels/rows.pxd.

    Moments are taken around `reference`, which is kept at the means, since raw sums of squares lose
    every digit to a large offset.
    """

    sums: Floats
    reference: Floats
    cost: float = 0.0  # of all but the uncertain columns, whose cost statistics do not hold
    fingerprint: int = 0  # of the labelling

    @property
    def members(self) -> Floats:
        """Each cluster's number of rows."""
        return self.sums[:, 0]

    @property
    def has_empty(self) -> bool:
        return int(np.count_nonzero(self.sums[:, 0])) < len(self.sums)

    @property
    def sizes(self) -> Floats:
        """Each cluster's total sample weight."""
        return self.sums[:, 1]

    @property
    def moments(self) -> Floats:
        """Views of the weight of the missing cells, and the sums of deviations and of squares."""
        n, d = self.reference.shape
        return self.sums[:, N_SIZES : self._first_slot].reshape(n, N_MOMENTS, d).swapaxes(0, 1)

    @property
    def present(self) -> Floats:
        """The weight of the cells that each cluster has in each numeric column."""
        return self.sizes[:, None] - self.moments[0]

    @property
    def squares(self) -> Floats:
        return self.moments[2]

    @property
    def histogram(self) -> Floats:
        return self.sums[:, self._first_slot :]

    @property
    def _first_slot(self) -> int:
        return N_SIZES + N_MOMENTS * int(self.reference.shape[1])

    def select(self, clusters: Any) -> "ClusterStats":
        return ClusterStats(self.sums[clusters], self.reference[clusters])

    def widened(self, slots: Indices, layout: Layout) -> "ClusterStats":
        """The same in a layout with more categories, where the old ones lie at `slots`."""
        places = np.concatenate([np.arange(layout.histogram), layout.histogram + slots])
        return ClusterStats(scattered(self.sums, places, layout.width), self.reference)

    def summary(self, layout: Layout, typical: Summary, *, with_dispersion: bool = True) -> Summary:
        """`typical`, the summary of the whole table, stands in for cells that are missing."""
        return Summary(
            *summarise(layout, self.sums, self.reference, typical, True, with_dispersion)
        )


def largest_first(stats: ClusterStats) -> Indices:
    """The clusters by falling size. Equal ones go by their values, never by the rows' order."""
    if len(set(stats.sizes.tolist())) == len(stats.sizes):
        return np.argsort(-stats.sizes)
    keys = np.column_stack([-stats.sizes, stats.reference, -stats.histogram])
    return np.array(sorted(range(len(keys)), key=keys.tolist().__getitem__), np.intp)


def scattered(array: Floats, places: Indices, width: int) -> Floats:
    """A wider array of zeros, with this one's columns at `places`."""
    wider = np.zeros((len(array), width))
    wider[:, places] = array
    return wider


def merge(parts: Sequence[ClusterStats], unit: Floats) -> ClusterStats:
    """Pool the statistics of several blocks, in the order given."""
    first = parts[0]
    total = ClusterStats(first.sums.copy(), first.reference.copy(), first.cost, first.fingerprint)
    n, d = total.reference.shape
    for part in parts[1:]:
        sums, reference = map(np.ascontiguousarray, (part.sums, part.reference))
        add_stats(total.sums, total.reference, sums, reference, unit)
        total.cost += part.cost
        total.fingerprint = (total.fingerprint + part.fingerprint) % 2**64
        no_floor, no_peaks = np.zeros(d), np.zeros((n, d + 1))
        recentre(total.sums, total.reference, unit, no_floor, no_peaks)
    return total
