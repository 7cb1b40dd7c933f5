"""What the estimators that take categories have, under the names of the `kmodes` package."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .base import Clusterer


class TakesCategories(Clusterer):
    @property
    def cluster_centroids_(self) -> NDArray[Any]:
        """Clusters x columns, in X's own values. None where a column is empty or left out."""
        cells = self._typical_rows()
        types = set(map(type, cells.flat))
        plain = types in ({float}, {bool}) or (types == {int} and np.abs(cells).max() < 2**63)
        return np.array(cells.tolist()) if plain else cells

    @property
    def modes_(self) -> list[list[Any]]:
        """`modes_[k][j]` maps focal sets to masses, or in a certain column is the typical value."""
        return list(self._typical_rows().tolist())

    @property
    def categorical_(self) -> NDArray[np.bool_]:
        """Which columns were taken as categorical."""
        coded = [column.position for column in self.state_.schema.coded]
        return np.isin(np.arange(self.n_features_in_), coded)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags

    def _typical_rows(self) -> NDArray[np.object_]:
        fitted = self.state_
        rows, stats = fitted.as_rows(fitted.summary), fitted.stats
        for column in fitted.schema.uncertain:
            known = stats.histogram[:, fitted.schema.histogram_slots[column]].sum(axis=1)
            shares = np.divide(known, stats.sizes, out=np.zeros(len(rows)), where=stats.sizes > 0)
            for mode, share in zip(rows[:, column.position], shares.tolist(), strict=True):
                mode.commitment = min(share, 1.0)
        return rows
