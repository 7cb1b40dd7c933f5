"""Scan one table against a model: label its rows, and count them into their clusters."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..kernels.assign import Labels, Tiles
from ..kernels.distance import Geometry
from ..kernels.tally import recentre, tally
from ..table.table import Table
from .model import Model, Stats

# The first count finds the means, the second makes them exact, the third their squares.
MOST_COUNTS = 3


class Scanner:
    """Scans of one table. After the first, only the rows that moved touch the statistics."""

    def __init__(self, table: Table, geometry: Geometry, n_clusters: int, tiles: Tiles | None):
        self.table, self.geometry, self.tiles = table, geometry, tiles
        self.labels = Labels(table.rows, n_clusters)
        self.counter = Counter(table, n_clusters, geometry.unit_array, geometry.floor_array)
        self.afresh = True

    def __call__(self, model: Model) -> Stats:
        """The statistics of the model's clusters. The next scan overwrites their arrays."""
        labels, counter = self.labels, self.counter
        distances = model.measuring(self.table, self.geometry)
        labels.assign(distances, self.tiles, self.table.n_threads)
        if distances.saw_infinity:
            self.table.refuse_infinity()
        counter.skip_nan = distances.saw_gap
        if self.afresh or labels.n_moved > len(self.table) // 2:
            counter.count_all(labels, model.centres)
        elif labels.n_moved:
            counter.count_moved(labels)
        cost = distances.cost(counter.sums, counter.about) + labels.surcharge
        stats = Stats(counter.sums, counter.about, cost, labels.fingerprint)
        self.afresh = stats.has_empty  # such a cluster has no mean to keep moments around
        return stats


Scan = Callable[[Model], Stats]


class Counter:
    """Running statistics, counted afresh whenever cancellation has cost them too many digits."""

    def __init__(self, table: Table, n_clusters: int, unit: Floats, floor: Floats) -> None:
        self.table, self.unit, self.floor = table, unit, floor
        self.sums = np.zeros((n_clusters, table.layout.width))
        self.about = np.zeros((n_clusters, len(unit)))
        self.peaks = np.zeros((n_clusters, len(unit) + 1))
        self.skip_nan = False

    def count_all(self, labels: Labels | None, near: Floats) -> None:
        self.about[:] = near
        for _ in range(MOST_COUNTS):
            self.sums[:] = self.peaks[:] = 0
            if self._add(labels, moved_only=False) or not np.isfinite(self.sums).all():
                break

    def count_moved(self, labels: Labels) -> None:
        if not self._add(labels, moved_only=True):
            self.count_all(labels, self.about)

    def _add(self, labels: Labels | None, *, moved_only: bool) -> bool:
        table, sums, about = self.table, self.sums, self.about
        tally(
            table.rows, labels, about, self.unit, sums, moved_only, self.skip_nan, table.n_threads
        )
        return recentre(sums, about, self.unit, self.floor, self.peaks)


def scan_once(table: Table, model: Model, geometry: Geometry) -> Stats:
    return Scanner(table, geometry, len(model.weights), None)(model)


def nearest(table: Table, model: Model, geometry: Geometry) -> tuple[NDArray[Any], bool]:
    """Each row's cluster, and whether any row has a gap."""
    distances = model.measuring(table, geometry)
    labels = Labels(table.rows, len(model.weights), False)
    labels.assign(distances, None, table.n_threads)
    if distances.saw_infinity:
        table.refuse_infinity()
    return labels.array, distances.saw_gap or table.has_gaps
