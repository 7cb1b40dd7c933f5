"""Everything that a fit leaves behind, and what can be done with it on a block of new rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..engine.loop import total_cost
from ..engine.metric import Metric
from ..engine.model import Model, Stats, merge
from ..engine.scan import nearest
from ..kernels.sweep import all_distances
from ..table.blocks import report_blank
from ..table.inputs import Input
from ..table.schema import Schema
from ..table.table import Table

MAX_MODEL_CELLS = 2**27


def check_model_size(n_clusters: int, schema: Schema, slots: int) -> None:
    if n_clusters * slots > MAX_MODEL_CELLS:
        widest = max(schema.coded, key=lambda column: len(column.values), default=None)
        hint = f", or drop column {widest.name!r} ({len(widest.values):,} values)" if widest else ""
        raise ValueError(
            f"{n_clusters:,} clusters of {slots:,} statistics each are past the limit of "
            f"{MAX_MODEL_CELLS:,} in all. Lower n_clusters{hint}."
        )


@dataclass(frozen=True, eq=False)
class Fitted:
    schema: Schema
    metric: Metric
    model: Model
    stats: Stats

    def encode(
        self, rows: Input, weights: Floats | None, n_threads: int, *, learning: bool = False
    ) -> tuple["Fitted", Table]:
        """Code new rows. Also returns this state, with room for any values that it has not seen."""
        block = self.schema.read(rows, n_threads, learning=learning).weighed(weights)
        fitted = self
        if block.coded:
            wider = self.schema.extended([block.vocabulary], learning=learning)
            fitted = self if wider is self.schema else self._widened(wider, learning)
        return fitted, fitted.schema.encode(block, n_threads)

    def _widened(self, schema: Schema, learning: bool) -> "Fitted":
        if len(schema.uncertain) != len(self.schema.uncertain):
            raise ValueError(
                "A column that had only gaps in the first batch now has uncertain cells. List its "
                "values in frames, and fit again."
            )
        k, old, new = len(self.stats.sums), self.schema.layout, schema.layout
        check_model_size(k, schema, new.width if learning else new.n_masses)
        slots = self.schema.slots_in(schema)
        mass_slots = slots[len(slots) - old.n_masses :] - (new.width - new.histogram - new.n_masses)
        typical = self.metric.typical
        typical = typical._replace(masses=_spread(typical.masses, mass_slots, new.n_masses))
        model = self.model._replace(masses=_spread(self.model.masses, mass_slots, new.n_masses))
        stats = self.stats
        if learning:
            places = np.concatenate([np.arange(new.histogram), new.histogram + slots])
            stats = Stats(_spread(stats.sums, places, new.width), stats.about)
        return Fitted(schema, replace(self.metric, typical=typical), model, stats)

    def overlooked(self, column_weights: Floats) -> list[Any]:
        """The columns that were left out for being constant, and have varied in a later batch."""
        metric, stats = self.metric, self.stats
        constant = (metric.counts == 0) & (metric.typical.spread[0] == 0)
        constant &= column_weights[self.schema.order] > 0
        if not constant.any():
            return []
        pooled = merge([stats.select([k]) for k in range(len(stats.sums))], metric.unit)
        varied = constant & (metric.summary(self.schema.layout, pooled).spread[0] > 0)
        return [self.schema.kernel_names[j] for j in np.flatnonzero(varied).tolist()]

    def label(self, table: Table) -> NDArray[np.int32]:
        labels, has_gaps = nearest(table, self.model, self.metric.geometry)
        if has_gaps:
            labels[self._blank(table)] = self.stats.sizes.argmax()
        return labels

    def _blank(self, table: Table) -> NDArray[np.bool_]:
        blank = table.rows.blank(self.metric.counts)
        if blank.any():
            report_blank(int(blank.sum()), int(blank.argmax()))
        return blank

    # These three have the shape of a job on a block.

    def predict(self, n_threads: int, rows: Input, *_: Any) -> NDArray[np.int32]:
        fitted, table = self.encode(rows, None, n_threads)
        return fitted.label(table)

    def transform(self, n_threads: int, rows: Input, *_: Any) -> Floats:
        fitted, table = self.encode(rows, None, n_threads)
        measuring = fitted.model.measuring(table, fitted.metric.geometry)
        distances = all_distances(measuring, n_threads)
        if measuring.saw_infinity:
            table.refuse_infinity()
        if measuring.saw_gap or table.has_gaps:
            # A blank row is at 0 from every cluster: break that tie as `label` does.
            others = np.arange(distances.shape[1]) != self.stats.sizes.argmax()
            distances[self._blank(table)] = others * np.finfo(np.float64).tiny
        return distances

    def cost(self, n_threads: int, rows: Input, weights: Floats | None, *_: Any) -> float:
        fitted, table = self.encode(rows, weights, n_threads)
        return total_cost(table, fitted.model, fitted.metric.geometry)

    def centroids(self, model: Any = None) -> NDArray[np.object_]:
        """A model's clusters as rows of the user's values, in the input's column order."""
        centres, modes, masses, _ = self.model if model is None else model
        schema, k = self.schema, len(centres)
        cells = np.empty((k, len(schema.names)), object)
        cells[:, list(schema.numeric)] = centres
        for column, codes in zip(schema.coded, modes.T.tolist(), strict=False):
            values = [column.values[code - 1] if code else None for code in codes]
            cells[:, column.position] = np.fromiter(values, object, k)
        for column, first in schema.uncertain:
            own = masses[:, first : first + len(column.values) + 1]
            cells[:, column.position] = np.fromiter(map(column.mass_function, own), object, k)
        return cells


def _spread(array: Floats, places: NDArray[np.intp], width: int) -> Floats:
    wider = np.zeros((len(array), width))
    wider[:, places] = array
    return wider
