"""The model of Lloyd's algorithm: a prototype and column weights for each cluster."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._checks import Floats
from ...columns.encoded import EncodedTable
from ...kernels.distance import Distances, Geometry
from ...kernels.sweep import reduce_distances


class Prototypes(NamedTuple):
    """A row per cluster, and columns in the kernels' order."""

    centres: Floats  # of the numeric columns, not standardised
    modes: NDArray[np.int32]  # of the nominal and ordered columns
    masses: Floats  # of the uncertain columns, over all their slots
    weights: Floats

    def measuring(self, table: EncodedTable, geometry: Geometry) -> Distances:
        return Distances(table.rows, geometry, *self, table.n_threads)

    def select(self, clusters: Any) -> "Prototypes":
        return Prototypes(*(np.asarray(part)[clusters] for part in self))

    def overwrite(self, clusters: Any, others: "Prototypes") -> None:
        for part, new in zip(self, others, strict=True):
            np.asarray(part)[clusters] = new


def smallest_distances(table: EncodedTable, model: Prototypes, geometry: Geometry) -> Floats:
    distances = model.measuring(table, geometry)
    smallest = reduce_distances(distances, "smallest", table.n_threads)
    if distances.saw_infinity:
        table.refuse_infinity()
    return smallest


def total_cost(table: EncodedTable, model: Prototypes, geometry: Geometry) -> float:
    costs = smallest_distances(table, model, geometry)
    return float((costs if table.weights is None else costs * table.weights).sum())
