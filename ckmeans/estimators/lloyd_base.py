"""What the estimators of the k-means family share: Lloyd's algorithm under some distance."""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from .._checks import Floats, whole
from ..algorithms.lloyd.algorithm import Lloyd, LloydRun
from ..algorithms.lloyd.metric import DistanceSettings, learn_metric
from ..columns.encoded import EncodedTable
from ..models.fitted_lloyd import FittedLloyd
from ..search.restarts import PLAN
from ..search.stages import search
from ..statistics.clusters import ClusterStats
from ..statistics.overview import overview
from .base import Clusterer, Found, Task, read_only


class LloydClusterer(Clusterer):
    n_init: Any

    def _distance(self) -> DistanceSettings:
        raise NotImplementedError

    def _history(self, run: LloydRun) -> tuple[list[float], int]:
        """The costs from the start's onwards, and the number of iterations."""
        return run.costs or [run.cost], run.n_iter

    def _check_parameters(self) -> None:
        self._n_starts()
        self._distance()

    def _n_starts(self) -> int:
        return whole("n_init", len(PLAN) if str(self.n_init) == "auto" else self.n_init, 1)

    def _find(self, task: Task) -> Found:
        schema, source, names = task.schema, task.source, task.schema.kernel_names
        overall = overview(source, names)
        metric = learn_metric(self._distance(), task.column_weights, overall, names)
        if overall.has_missing or schema.coded:
            keep = partial(EncodedTable.without_blank_rows, multiplicity=metric.multiplicity)
            source = source.filtered(keep)
        if not len(source):
            raise ValueError("X has only gaps in the columns that count, so nothing to cluster.")
        init = task.init
        start = init if isinstance(init, str) else metric.from_rows(init, np.arange(len(init)))
        lloyd, run = search(
            Lloyd(metric), source, task.n_clusters, start, self._n_starts(), task.limits, task.rng
        )
        stats = ClusterStats(run.stats.sums, run.stats.reference)
        fitted = FittedLloyd(schema, lloyd.metric, stats, *self._history(run), run.model)
        return Found(fitted, run.converged, len(source), run.scan.labels)

    @property
    def feature_weights_(self) -> Floats:
        """Clusters x columns. Each row sums to 1. It may be assigned whole."""
        return read_only(self.state_.schema.in_input_order(self.state_.column_weights))

    @feature_weights_.setter
    def feature_weights_(self, weights: Any) -> None:
        weights = self._replacement("feature_weights_", weights, self.feature_weights_)
        weights = weights.take(self.state_.schema.order, axis=1)
        if (weights < 0).any() or not np.allclose(weights.sum(axis=1), 1):
            raise ValueError("feature_weights_ must be 0 or more, with rows that sum to 1.")
        self._replace_prototypes(weights=weights)

    def _replacement(self, name: str, value: Any, current: Floats) -> Floats:
        array = np.array(value, np.float64, order="C")
        if array.shape != current.shape or not np.isfinite(array).all():
            raise ValueError(f"{name} must be finite, of shape {current.shape}, not {array.shape}.")
        return array

    def _replace_prototypes(self, **parts: Any) -> None:
        fitted = cast(FittedLloyd, self.state_)
        self._fitted = replace(fitted, prototypes=fitted.prototypes._replace(**parts))
