"""Quantiles of a column in each cluster, and in all the other rows, from one sort.

They are interpolated as NumPy and pandas do, and a row of weight w counts as w rows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices

QUARTILES = np.array([0.25, 0.5, 0.75])
NEGLIGIBLE = 1e-9  # of the largest weight: running totals would lose a smaller one
NUDGE = 1e-6  # of a row, so that rounding in a running total never picks the row before


def as_repeats(weights: Floats) -> Floats:
    """Weights on a scale where each row is at least one row, and running totals stay exact."""
    heaviest = weights.max(initial=0)
    unit = max(min(weights.min(initial=1), 1), NEGLIGIBLE * heaviest)
    return np.asarray(np.maximum(weights / unit, 1))


class SortedColumn:
    """The filled cells of a numeric column. A quantile of no cells is NaN."""

    def __init__(
        self, cells: NDArray[Any], labels: NDArray[Any], repeats: Floats, n_clusters: int
    ) -> None:
        order = np.argsort(cells)[: np.count_nonzero(~np.isnan(cells))]
        self.values, labels = cells[order].astype(np.float64), labels[order]
        self._running = repeats[order].cumsum()
        self._total = self._running[-1:].sum()
        # The same cells again, cluster after cluster.
        self._grouped = np.argsort(labels, kind="stable")
        self._labels, self._repeats = labels[self._grouped], repeats[order][self._grouped]
        self._sizes = np.bincount(self._labels, self._repeats, n_clusters).astype(np.float64)
        self._before = self._sizes.cumsum() - self._sizes

    def overall(self, levels: Floats) -> Floats:
        return np.asarray(self._interpolated(np.array([self._total]), levels, self._place)[0])

    def inside(self, levels: Floats) -> Floats:
        """Clusters x levels."""
        running = self._repeats.cumsum()
        last = np.searchsorted(self._labels, np.arange(len(self._sizes)), "right")[:, None] - 1

        def place(ranks: Floats) -> Indices:
            found = np.searchsorted(running, self._before[:, None] + ranks, "right")
            return np.asarray(self._grouped[np.minimum(found, last)])

        return self._interpolated(self._sizes, levels, place)

    def outside(self, levels: Floats) -> Floats:
        """Clusters x levels, of the rows that are not in the cluster."""
        own_so_far = self._repeats.cumsum() - self._before[self._labels]
        others_so_far = self._running[self._grouped] - own_so_far

        def place(ranks: Floats) -> Indices:
            # A rank among the others is one among all, less the cluster's own rows before it.
            passed = [
                np.bincount(
                    self._labels, self._repeats * (others_so_far <= rank[self._labels]), len(rank)
                )
                for rank in ranks.T
            ]
            return self._place(ranks + np.transpose(passed))

        return self._interpolated(self._total - self._sizes, levels, place)

    def _place(self, ranks: Floats) -> Indices:
        return np.minimum(np.searchsorted(self._running, ranks, "right"), len(self.values) - 1)

    def _interpolated(
        self, sizes: Floats, levels: Floats, place: Callable[[Floats], Indices]
    ) -> Floats:
        if not len(self.values):
            return np.full((len(sizes), len(levels)), np.nan)
        ranks = np.maximum(sizes - 1, 0)[:, None] * levels
        low, high = (self.values[place(end(ranks) + NUDGE)] for end in (np.floor, np.ceil))
        between = np.minimum(low + (high - low) * (ranks % 1), high)
        return np.where(sizes[:, None] > 0.5, between, np.nan)
