"""Where each cluster's numbers lay in the fit, read from the statistics that a model keeps."""

from typing import NamedTuple

import numpy as np

from .._checks import Floats
from ..algorithms.lloyd.metric import Metric
from ..statistics.clusters import ClusterStats


class Spreads(NamedTuple):
    """Clusters x numeric columns, on the model's scale.

    Variances are shares of the whole table's, so that no unit makes them overflow.
    """

    n_cells: Floats
    means: Floats
    variances: Floats


def row_weight(stats: ClusterStats) -> float:
    """The sample weight that counts as one row: 1, unless the rows weigh less on average."""
    return min(1.0, float(stats.sizes.sum() / stats.members.sum()))


def spreads(stats: ClusterStats, metric: Metric) -> Spreads:
    """A cluster that has no cell in a column takes the table's mean and variance there."""
    present = np.maximum(stats.present, 0)
    filled = present > 0
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        variances = np.maximum(stats.squares, 0) / present
        variances = np.square(np.sqrt(variances) / metric.unit * metric.inverse_std)
    return Spreads(
        n_cells=present / row_weight(stats),
        means=np.where(filled, stats.reference, metric.typical.centres[0]),
        variances=np.where(filled, variances, 1),
    )
