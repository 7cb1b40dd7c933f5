"""What every fitted model has and does, whichever algorithm made it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from .._messages import Advice, advised
from ..algorithms.lloyd.metric import Metric
from ..columns.encoded import EncodedTable
from ..columns.raw import RawTable
from ..columns.schema import Schema, Vocabulary
from ..sources.outcomes import report_blank, report_changes
from ..statistics.clusters import ClusterStats, Summary, merge, scattered
from .guard import FEWEST_ROWS, Guard

MAX_MODEL_CELLS = 2**27  # 1 GiB of statistics


def check_model_size(n_clusters: int, schema: Schema, slots: int) -> None:
    if n_clusters * slots > MAX_MODEL_CELLS:
        widest = max(schema.coded, key=lambda column: column.n_slots, default=None)
        drop = f", or drop column {widest.name!r} ({len(widest.values):,} values)" if widest else ""
        problem = (
            f"{n_clusters:,} clusters of {slots:,} statistics each are past the limit of "
            f"{MAX_MODEL_CELLS:,} in all."
        )
        raise advised(ValueError, problem, Advice(f"Lower n_clusters{drop}.", f"Lower -k{drop}."))


class Widening(NamedTuple):
    """A schema with more categories, and where the old histogram slots and masses lie in it."""

    schema: Schema
    slots: Indices
    mass_slots: Indices
    learning: bool


class Absorbed(NamedTuple):
    """A model after one more batch, with that batch's cost and, if they were kept, its labels."""

    fitted: "Fitted"
    cost: float
    labels: NDArray[np.int32] | None


class Meeting(NamedTuple):
    """A model has looked at a batch, and may yet absorb it."""

    stats: ClusterStats | None  # of the rows that each cluster would get, unless they are sparse
    absorbed: Callable[[], Absorbed]  # which may overwrite those


@dataclass(frozen=True, eq=False)
class Fitted(ABC):
    schema: Schema
    metric: Metric
    stats: ClusterStats  # of the rows that each cluster was given
    costs: list[float]  # of the start, and after each iteration or batch
    n_iter: int
    start_rows: Indices | None = field(default=None, kw_only=True)  # if the start was rows of X

    @property
    @abstractmethod
    def summary(self) -> Summary:
        """Each cluster's centre, modes and masses."""

    @property
    @abstractmethod
    def column_weights(self) -> Floats:
        """Clusters x columns, in the kernels' order."""

    @abstractmethod
    def nearest(self, table: EncodedTable) -> tuple[NDArray[np.int32], bool]:
        """Each row's cluster, and whether any cell is missing."""

    @abstractmethod
    def distances(self, table: EncodedTable) -> tuple[Floats, bool]:
        """Rows x clusters, smallest at each row's own, and whether any cell is missing."""

    @abstractmethod
    def total_cost(self, table: EncodedTable) -> float: ...

    @abstractmethod
    def meeting(self, batch: EncodedTable) -> Meeting: ...

    def renumbered(self, order: Indices) -> Self:
        """The same clusters, of which the first is now the one that was `order[0]`."""
        return replace(self, stats=self.stats.select(order))

    def correlated(self, cluster: int, scores: Floats) -> Floats:
        """Give independent numeric scores the correlations that the model knows in a cluster."""
        return scores

    @property
    def group_weights(self) -> Floats:
        group_of, n_groups = self.schema.group_of, len(self.schema.group_names)
        return np.array([np.bincount(group_of, row, n_groups) for row in self.column_weights])

    @property
    def n_clusters(self) -> int:
        return len(self.stats.sums)

    def encode(
        self, rows: RawTable, weights: Floats | None, n_threads: int, *, guarded: bool = True
    ) -> tuple[Self, EncodedTable]:
        """Code new rows. Also returns this model, with room for any values that it has not seen.

        If `guarded`, it warns of columns that have changed since the fit.
        """
        fitted, table = self.encode_as_given(rows, weights, n_threads, learning=False)
        if guarded and len(table) >= FEWEST_ROWS and not self.schema.sparse:
            report_changes(self._guard.changes(fitted.schema, table))
        return fitted, fitted.schema.transformed(table)

    @cached_property
    def _guard(self) -> Guard:
        return Guard(self.schema, self.metric, self.stats)

    def encode_as_given(
        self, rows: RawTable, weights: Floats | None, n_threads: int, *, learning: bool
    ) -> tuple[Self, EncodedTable]:
        """`encode`, with the numbers still in the user's units."""
        parsed = self.schema.read(rows, n_threads, learning=learning).weighed(weights)
        fitted = self.with_values(parsed.vocabulary, learning=learning) if parsed.coded else self
        return fitted, fitted.schema.encode(parsed, n_threads)

    def with_values(self, vocabulary: Vocabulary, *, learning: bool) -> Self:
        """This model with room for those values, or itself if none is new."""
        wider = self.schema.extended(vocabulary, learning=learning)
        return self if wider is self.schema else self.widened(self._widening(wider, learning))

    def _widening(self, schema: Schema, learning: bool) -> Widening:
        if len(schema.uncertain) != len(self.schema.uncertain):
            raise ValueError(
                "A column that had only gaps in the first batch now has uncertain cells. List its "
                "values in frames, and fit again."
            )
        layout = schema.layout
        check_model_size(self.n_clusters, schema, layout.width if learning else layout.n_masses)
        return Widening(schema, *self.schema.slots_in(schema), learning)

    def widened(self, widening: Widening) -> Self:
        layout, typical = widening.schema.layout, self.metric.typical
        masses = scattered(typical.masses, widening.mass_slots, layout.n_masses)
        metric = replace(self.metric, typical=typical._replace(masses=masses))
        # Predicting reads only the sizes, and new rows may bring very many categories.
        stats = self.stats.widened(widening.slots, layout) if widening.learning else self.stats
        return replace(self, schema=widening.schema, metric=metric, stats=stats)

    def overlooked(self, column_weights: Floats) -> list[Any]:
        """The columns that were left out for being constant, and have varied in a later batch."""
        metric, stats = self.metric, self.stats
        constant = (metric.multiplicity == 0) & (metric.typical.dispersion[0] == 0)
        constant &= column_weights[self.schema.order] > 0
        if not constant.any():
            return []
        pooled = merge([stats.select([k]) for k in range(self.n_clusters)], metric.unit)
        varied = constant & (pooled.summary(self.schema.layout, metric.typical).dispersion[0] > 0)
        return [self.schema.kernel_names[j] for j in np.flatnonzero(varied).tolist()]

    def label(self, table: EncodedTable) -> NDArray[np.int32]:
        labels, has_missing = self.nearest(table)
        if has_missing:
            labels[self.blank_rows(table)] = self.stats.sizes.argmax()
        return labels

    def blank_rows(self, table: EncodedTable) -> NDArray[np.bool_]:
        blank = table.blank(self.metric.multiplicity)
        if blank.any():
            report_blank(int(blank.sum()), int(blank.argmax()))
        return blank

    # With `n_threads` bound, these have the shape of a job on a block.

    def predict(self, n_threads: int, rows: RawTable, *_: Any) -> NDArray[np.int32]:
        fitted, table = self.encode(rows, None, n_threads)
        return fitted.label(table)

    def own_labels(self, n_threads: int, rows: RawTable, *_: Any) -> NDArray[np.int32]:
        """`predict` for the rows of a fit, among which those of weight 0 may hold anything."""
        fitted, table = self.encode(rows, None, n_threads, guarded=False)
        return fitted.label(table)

    def transform(self, n_threads: int, rows: RawTable, *_: Any) -> Floats:
        fitted, table = self.encode(rows, None, n_threads)
        distances, has_missing = fitted.distances(table)
        if has_missing:
            # A blank row is as far from one cluster as from another: break the tie as `label` does.
            others = np.arange(self.n_clusters) != self.stats.sizes.argmax()
            floats, is_cosine = np.finfo(np.float64), self.metric.settings.is_cosine
            tied = 1 + others * floats.eps if is_cosine else others * floats.tiny
            distances[self.blank_rows(table)] = tied
        return distances

    def cost(self, n_threads: int, rows: RawTable, weights: Floats | None, *_: Any) -> float:
        fitted, table = self.encode(rows, weights, n_threads, guarded=False)
        return fitted.total_cost(table)

    def as_rows(self, summary: Summary) -> NDArray[np.object_]:
        """Clusters as rows of the user's values, in the input's column order."""
        schema, k = self.schema, len(summary.centres)
        cells = np.empty((k, len(schema.names)), object)
        cells[:, list(schema.numeric)] = schema.in_user_units(summary.centres)
        for column, codes in zip(schema.coded, summary.modes.T.tolist(), strict=False):
            values = [column.values[code - 1] if code else None for code in codes]
            cells[:, column.position] = np.fromiter(values, object, k)
        for column, span in schema.uncertain.items():
            masses = map(column.mass_function, summary.masses[:, span])
            cells[:, column.position] = np.fromiter(masses, object, k)
        return cells
