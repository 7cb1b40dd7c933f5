"""What one update makes of given labels.

A run's centroids, weights and last criterion all follow from its final labels. So its outputs can
be checked against X and beta without knowing where it started.
"""

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..columns.encoded import EncodedTable
from ..kernels.original import RowOrderMoments, original_criterion, original_weights
from .functions import EPS

CLOSE = 1e-6  # relative; a setting that is read back from weights has lost some digits


class Update:
    """Arrays have a row for each cluster that is `filled`: an empty one keeps its earlier state."""

    def __init__(self, table: EncodedTable, labels: NDArray[np.int32], k: int) -> None:
        sizes, means, variances = RowOrderMoments(table.rows, k, table.n_threads).update(labels)
        self.filled = sizes > 0
        self.sizes, self.means = sizes[self.filled], means[self.filled]
        self.variances = variances[self.filled]

    def weights(self, beta: float) -> Floats:
        return original_weights(self.variances, beta)

    def criterion(self, beta: float) -> float:
        return original_criterion(self.weights(beta), self.variances, self.sizes, beta)

    @np.errstate(all="ignore")
    def implied_beta(self, weights: Floats) -> float | None:
        """The beta that would give these weights, if any would."""
        # A cluster's weights stand as its variances to the power -1 / (beta - 1).
        spans = np.ptp(np.log(np.maximum(self.variances, EPS)), axis=1)
        beta = float(1 + spans.sum() / np.ptp(np.log(weights), axis=1).sum())
        fits = 1 < beta < np.inf and np.allclose(self.weights(beta), weights, CLOSE, 0)
        return beta if fits else None

    @np.errstate(all="ignore")
    def implied_floor(self, weights: Floats, beta: float) -> float | None:
        """The floor on the variances that would give these weights, if any would."""
        # Each cluster's loosest column is the last to meet a floor, so it gives the others' scale.
        loosest = self.variances.max(axis=1, keepdims=True)
        ratios = (weights.min(axis=1, keepdims=True) / weights) ** (beta - 1)
        for floor in (loosest * ratios).min(axis=1):
            floored = np.maximum(self.variances, floor)
            if np.allclose(floored / floored.max(axis=1, keepdims=True), ratios, CLOSE, 0):
                return float(floor)
        return None
