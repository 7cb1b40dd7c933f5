"""The two things that travel in the loop: a model, and the statistics of its clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..kernels.distance import Distances, Geometry
from ..kernels.tally import recentre
from ..table.table import Table


class Model(NamedTuple):
    """A row per cluster, and columns in the kernels' order."""

    centres: Floats  # of the numeric columns, in the user's units
    modes: NDArray[np.int32]  # of the nominal and ordered columns
    masses: Floats  # of the uncertain columns, over all their slots
    weights: Floats

    def measuring(self, table: Table, geometry: Geometry) -> Distances:
        return Distances(table.rows, geometry, *self)

    def select(self, clusters: Any) -> "Model":
        return Model(*(np.asarray(part)[clusters] for part in self))

    def overwrite(self, clusters: Any, others: "Model") -> None:
        for part, new in zip(self, others, strict=True):
            np.asarray(part)[clusters] = new


class Summary(NamedTuple):
    """What statistics say of each cluster: a model's first three parts, and dispersions."""

    centres: Floats
    modes: NDArray[np.int32]
    masses: Floats
    spread: Floats


@dataclass
class Stats:
    """A row of `sums` per cluster, laid out as in kernels/rows.pxd, with moments around `about`.

    Moments are kept around the means, since raw sums of squares lose every digit to a large offset.
    """

    sums: Floats
    about: Floats
    cost: float = 0.0  # of all but the uncertain columns, whose cost statistics do not hold
    fingerprint: int = 0  # of the labelling

    @property
    def members(self) -> Floats:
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
        """Views of the weight of the empty cells, the sums of gaps and the sums of squares."""
        n, d = self.about.shape
        return self.sums[:, 2 : 2 + 3 * d].reshape(n, 3, d).swapaxes(0, 1)

    @property
    def present(self) -> Floats:
        """The weight of the cells that each cluster has in each numeric column."""
        return self.sizes[:, None] - self.moments[0]

    @property
    def histogram(self) -> Floats:
        return self.sums[:, 2 + 3 * self.about.shape[1] :]

    def select(self, clusters: Any) -> "Stats":
        return Stats(self.sums[clusters], self.about[clusters])


def merge(parts: Sequence[Stats], unit: Floats) -> Stats:
    """Pool the statistics of several blocks, in the order given (Chan, Golub and LeVeque 1979)."""
    total = Stats(parts[0].sums.copy(), parts[0].about.copy(), parts[0].cost, parts[0].fingerprint)
    n, d = total.about.shape
    for part in parts[1:]:
        # Shift the lighter side's moments to the heavier's point, which then moves little.
        about = np.where(total.present >= part.present, total.about, part.about)
        total = Stats(
            _shifted(total, about, unit) + _shifted(part, about, unit),
            about,
            total.cost + part.cost,
            (total.fingerprint + part.fingerprint) % 2**64,
        )
        recentre(total.sums, total.about, unit, np.zeros(d), np.zeros((n, d + 1)))
    return total


def _shifted(stats: Stats, about: Floats, unit: Floats) -> Floats:
    moved = Stats(stats.sums.copy(), about)
    present = stats.present
    shift = np.where(present > 0, stats.about - about, 0) * unit
    _, gaps, squares = moved.moments
    squares += shift * (2 * gaps + present * shift)
    gaps += present * shift
    return moved.sums
