"""A fitted mixture."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..algorithms.loop import absorb
from ..algorithms.mixture.algorithm import ExpectationMaximisation, Labelling, measured
from ..algorithms.mixture.model import Components, MixtureStats
from ..algorithms.mixture.space import Space, score_columns
from ..columns.encoded import EncodedTable
from ..columns.factors import distinct_rows
from ..columns.raw import RawTable
from ..columns.series import as_column
from ..kernels import posterior
from ..kernels.densities import cholesky
from ..sources import InMemory
from ..statistics.clusters import Summary, merge, scattered
from ..statistics.counting import count_labelled
from .fitted import Absorbed, Fitted, Meeting, Widening


@dataclass(frozen=True, eq=False)
class FittedMixture(Fitted):
    space: Space
    components: Components
    sums: MixtureStats  # of all the rows so far, for going on with `partial_fit`
    has_structure: bool
    scores: dict[int, float] = field(default_factory=dict)  # of each K that the fit tried

    @property
    def summary(self) -> Summary:
        """The components' means, with the modes and masses of their rows."""
        d = self.metric.n_numeric
        centres = (self.space.origin + self.components.means / self.space.scale)[:, :d]
        counted = self.stats.summary(self.schema.layout, self.metric.typical)
        return counted._replace(centres=np.ascontiguousarray(centres))

    @property
    def column_weights(self) -> Floats:
        """How much tighter than the whole table each cluster is in each column, as shares."""
        metric, layout, space = self.metric, self.schema.layout, self.space
        counted = self.stats.summary(layout, metric.typical)
        looseness = (counted.dispersion + metric.floor) / (metric.overall_dispersion + metric.floor)
        looseness[:, score_columns(layout)] = self.components.variances / (
            1 + space.rounding_variance
        )
        weights = metric.multiplicity / looseness
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def nearest(self, table: EncodedTable) -> tuple[NDArray[np.int32], bool]:
        return measured(posterior.most_likely, table, self.space, self.components)

    def distances(self, table: EncodedTable) -> tuple[Floats, bool]:
        logs, has_missing = measured(posterior.joint_logs, table, self.space, self.components)
        logs += self._log_slopes(table)[:, None]
        return np.negative(logs, out=logs), has_missing

    def total_cost(self, table: EncodedTable) -> float:
        return -float((self._log_likelihoods(table) * table.row_weights).sum())

    def meeting(self, batch: EncodedTable) -> Meeting:
        new = count_labelled(batch, self.nearest(batch)[0], self.stats.reference, self.metric.unit)
        return Meeting(new, partial(self._absorbed, batch))

    def _absorbed(self, batch: EncodedTable) -> Absorbed:
        algorithm, source = ExpectationMaximisation(self.space), InMemory(batch)
        scan = source.scanner(algorithm, self.n_clusters)
        run = absorb(algorithm, source, scan, self.components, self.sums)
        labeller = source.scanner(Labelling(self.space, self.metric.unit), self.n_clusters)
        stats = merge([self.stats, labeller(run.model)], self.metric.unit)
        fitted = replace(self, components=run.model, sums=run.stats, stats=stats)
        return Absorbed(fitted, fitted.total_cost(batch), labeller.labels)

    def renumbered(self, order: Indices) -> Self:
        components, sums = self.components.select(order), self.sums.select(order)
        return replace(super().renumbered(order), components=components, sums=sums)

    def correlated(self, cluster: int, scores: Floats) -> Floats:
        joint, matrices = self.components.joint, self.components.covariances
        numeric = joint < scores.shape[1]
        if numeric.any():
            covariance = matrices[min(cluster, len(matrices) - 1)][np.ix_(numeric, numeric)]
            factor = cholesky(np.ascontiguousarray(covariance))
            scores[:, joint[numeric]] = np.einsum("ij,kj->ik", scores[:, joint[numeric]], factor)
        return scores

    def widened(self, widening: Widening) -> Self:
        space = self.space.widened(widening.schema)
        slots, width = widening.slots, len(space.positions)
        probabilities = space.with_sets(scattered(self.components.probabilities, slots, width))
        sums = self.sums
        if widening.learning:
            sums = sums._replace(histogram=scattered(sums.histogram, slots, width))
        components = self.components._replace(probabilities=probabilities)
        return replace(super().widened(widening), space=space, components=components, sums=sums)

    def _log_likelihoods(self, table: EncodedTable) -> Floats:
        logs, _ = measured(posterior.log_likelihoods, table, self.space, self.components)
        return np.asarray(logs + self._log_slopes(table))

    def _log_slopes(self, table: EncodedTable) -> Floats:
        return self.space.log_slopes(table, self.schema.transform)

    def _without_limits(self) -> Self:
        """A density must fall away past the limits, or a typo would score as an ordinary cell."""
        if self.schema.transform is None:
            return self
        return replace(self, schema=replace(self.schema, transform=self.schema.transform.unlimited))

    # With `n_threads` bound, these have the shape of a job on a block.

    def probabilities(self, n_threads: int, rows: RawTable, *_: Any) -> Floats:
        fitted, table = self.encode(rows, None, n_threads)
        logs, has_missing = measured(posterior.joint_logs, table, fitted.space, fitted.components)
        if has_missing:
            sizes = self.stats.sizes
            logs[self.blank_rows(table)] = np.log(np.maximum(sizes, np.finfo(float).tiny))
        logs -= logs.max(axis=1, keepdims=True)
        odds = np.exp(logs, out=logs)
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def likely_sets(self, level: float, n_threads: int, rows: RawTable, *_: Any) -> NDArray[Any]:
        probabilities = self.probabilities(n_threads, rows)
        ranked = np.argsort(-probabilities, axis=1, kind="stable")
        falling = np.take_along_axis(probabilities, ranked, axis=1)
        # A cluster is needed if those before it hold too little.
        needed = falling.cumsum(axis=1) - falling < level
        needed[:, 1:] &= falling[:, 1:] > 0
        chosen = np.empty(needed.shape, bool)
        np.put_along_axis(chosen, ranked, needed, axis=1)
        # Equal sets share one object.
        codes, firsts = distinct_rows(chosen)
        sets = [frozenset(np.flatnonzero(chosen[row]).tolist()) for row in firsts]
        return as_column([None, *sets])[codes]

    def log_likelihoods(self, n_threads: int, rows: RawTable, *_: Any) -> Floats:
        fitted, table = self._without_limits().encode(rows, None, n_threads)
        return fitted._log_likelihoods(table)

    def cost(self, n_threads: int, rows: RawTable, weights: Floats | None, *_: Any) -> float:
        fitted, table = self._without_limits().encode(rows, weights, n_threads)
        return fitted.total_cost(table)
