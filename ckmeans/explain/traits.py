"""Compare every cluster with another side, column by column, and pick the traits to tell."""

from typing import Any

import numpy as np

from .._checks import Floats, Indices
from ..models.fitted import Fitted
from .categories import plain_values, value_counts
from .description import ColumnSummary
from .moments import all_others, shifts
from .portrait import Portrait
from .wording import ROUNDING

WORTH_TELLING = 0.15  # a lower contrast is a shift of under 0.4 standard deviations
LAST_RESORT = 0.03  # when nothing else parts a cluster from its nearest
CHANCE = 1.36  # Kolmogorov's 5% point, in units of sqrt(1 / n + 1 / m)
ALWAYS_TOLD = 0.7  # a contrast that is told however few rows it rests on
VISIBLE = 0.3  # of the mean range between quartiles: medians that are closer look alike


class Comparison:
    """Each cluster against all the other rows, or against its `nearest` if that is given.

    Columns are in the kernels' order.
    """

    def __init__(self, fitted: Fitted, portrait: Portrait | None, nearest: Indices | None) -> None:
        self.fitted, self.portrait, self.nearest = fitted, portrait, nearest
        schema, stats = fitted.schema, fitted.stats
        self.other = other = all_others(fitted) if nearest is None else stats.select(nearest)
        self.n_numeric = d = schema.layout.n_numeric
        self.contrast, self.shift = np.zeros((2, *fitted.column_weights.shape))
        self.known = np.zeros((2, *self.contrast.shape))
        self.known[:, :, :d] = stats.present, other.present
        self.shift[:, :d] = shifts(fitted, other)
        self.twins: dict[int, set[int]] = {}
        if portrait is None:
            self.contrast[:, :d] = self.shift[:, :d]
            self.means = [schema.in_user_units(side.reference) for side in (stats, other)]
        else:
            self._read_portrait(portrait)
        self.categories: list[tuple[list[Any], Floats]] = []
        for j, (column, span) in enumerate(schema.histogram_slots.items(), d):
            counts = np.array([value_counts(column, s.histogram[:, span]) for s in (stats, other)])
            self.known[:, :, j] = counts.sum(axis=2)
            shares = np.nan_to_num(counts / self.known[:, :, j, None]).clip(0, 1)
            self.categories.append((plain_values(column), shares))
            self.contrast[:, j] = (shares[0] - shares[1]).max(axis=1, initial=0)
        self.contrast *= (self.known > 0).all(axis=0) & (fitted.metric.multiplicity > 0)
        self.contrast = self.contrast.round(9)
        # Weights that sum to less than the number of rows stand for no fewer rows.
        rows_a_weight = max(stats.members.sum() / stats.sizes.sum(), 1)
        self.chance = CHANCE * np.sqrt((1 / (self.known * rows_a_weight)).sum(axis=0))

    def _read_portrait(self, portrait: Portrait) -> None:
        self.places = {j: i for i, j in enumerate(portrait.columns.tolist())}
        own = portrait.quantiles[:, :, 1:-1]
        self.quartiles = own, portrait.elsewhere if self.nearest is None else own[self.nearest]
        self.bands = portrait.bands[int(self.nearest is not None)]
        filled = np.isfinite(self.quartiles).all(axis=(0, 3))
        apart = np.abs(self.bands[:, :, 2] - self.bands[:, :, 3])
        self.contrast[:, portrait.columns] = apart * filled
        for a, b in portrait.twins.tolist():
            self.twins.setdefault(a, set()).add(b)
            self.twins.setdefault(b, set()).add(a)

    def traits(self, cluster: int, top: int) -> list[ColumnSummary]:
        """The most telling first, each standing for the columns that go with it."""
        contrast, schema = self.contrast[cluster], self.fitted.schema
        telling = contrast >= np.clip(self.chance[cluster], WORTH_TELLING, ALWAYS_TOLD)
        if not telling.any() and self.nearest is not None:
            telling, top = contrast >= LAST_RESORT, 1
        order = np.lexsort((schema.order, -self.shift[cluster].round(9), -contrast))
        waiting = order[telling[order]].tolist()
        traits: list[ColumnSummary] = []
        while waiting and len(traits) < top:
            j, *waiting = waiting
            twins = [other for other in waiting if other in self.twins.get(j, ())]
            # The values of a second category are news in themselves, unlike a second number.
            if j >= self.n_numeric and len(twins) == 1:
                twins = []
            waiting = [other for other in waiting if other not in twins]
            fields = self._number(cluster, j) if j < self.n_numeric else self._category(cluster, j)
            trait = ColumnSummary(
                name=schema.kernel_names[j],
                weight=float(self.fitted.column_weights[cluster, j]),
                contrast=float(contrast[j]),
                known=min(float(self.known[0, cluster, j] / self.fitted.stats.sizes[cluster]), 1),
                goes_with=[schema.kernel_names[twin] for twin in twins],
                **fields,
            )
            traits.append(trait)
        return traits

    def _category(self, cluster: int, j: int) -> dict[str, Any]:
        values, shares = self.categories[j - self.n_numeric]
        excess = (shares[0, cluster] - shares[1, cluster]).round(9)
        return {
            "kind": "category",
            "typical": values[excess.argmax()],
            "elsewhere": values[excess.argmin()],
            "shares": shares[:, cluster, excess.argmax()].tolist(),
        }

    def _number(self, cluster: int, j: int) -> dict[str, Any]:
        if self.portrait is None:
            means = np.array([side[cluster, j] for side in self.means])
            means[np.abs(means) < ROUNDING * self.fitted.metric.std[j]] = 0
            return {"kind": "mean", "typical": float(means[0]), "elsewhere": float(means[1])}
        here, there = (side[cluster, self.places[j]].tolist() for side in self.quartiles)
        fields = {
            "typical": here[1],
            "elsewhere": there[1],
            "quartiles": here[::2],
            "elsewhere_quartiles": there[::2],
        }
        *ends, share, other_share = self.bands[cluster, self.places[j]].tolist()
        spread = (here[2] - here[0] + there[2] - there[0]) / 2
        if abs(here[1] - there[1]) > VISIBLE * spread and not np.isfinite(ends).all():
            return fields
        band = [end if np.isfinite(end) else None for end in ends]
        fields |= {"kind": "band", "band": band, "shares": [share, other_share]}
        floor = self.portrait.floors.get(j)
        return fields | {"only_value": floor if band == [None, floor] else None}
