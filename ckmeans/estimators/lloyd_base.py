"""What the estimators of the k-means family share: Lloyd's algorithm under some distance."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from .._checks import Floats, Indices, auto_or_flag, is_auto, parameter, whole
from .._messages import warn
from ..algorithms.lloyd.algorithm import LloydRun
from ..algorithms.lloyd.metric import DistanceSettings
from ..algorithms.lloyd.weight_rules import WeightRule
from ..columns.schema import Schema
from ..models.fitted_lloyd import FittedLloyd
from ..search.prototype_search import Choices, find_prototypes, is_wide
from ..search.restarts import PLAN
from ..search.scaling import scaled
from ..sources import InputSource
from ..statistics.clusters import ClusterStats
from .base import Clusterer, Found, Task, read_only
from .given_starts import called


def open_choices(settings: DistanceSettings, beta: Any, scale: Any) -> Choices:
    """Settle `beta` and `scale`, or leave to the search whichever of them is "auto"."""
    scale = auto_or_flag("scale", scale)
    if not is_auto(beta):
        settings = settings._replace(beta=parameter("beta", beta))
    if scale is not None:
        settings = settings._replace(standardise=scale)
    return Choices(
        settings,
        by_evidence=settings.rule.learns or scale is None,
        opens_beta=is_auto(beta) and settings.rule.name == "power",
        opens_scale=scale is None,
    )


def _suited_to(schema: Schema, choices: Choices) -> Choices:
    """Sparse rows and directions get uniform weights, unless others are asked for."""
    if not is_wide(schema):
        return choices
    settings = choices.settings
    if choices.opens_beta and all(len(group) == 1 for group in schema.groups.values()):
        settings = settings._replace(rule=WeightRule())
    if schema.length_weights is None:
        return Choices(settings, opens_scale=choices.opens_scale)
    return Choices(settings._replace(standardise=False, by_direction=True))


class LloydClusterer(Clusterer):
    n_init: Any

    def _choices(self) -> Choices:
        raise NotImplementedError

    def _history(self, run: LloydRun) -> tuple[list[float], int]:
        """The costs from the start's onwards, and the number of iterations."""
        return run.costs or [run.cost], run.n_iter

    def _check_parameters(self) -> None:
        self._n_starts()
        self._choices()

    def _n_starts(self) -> int:
        return whole("n_init", len(PLAN) if is_auto(self.n_init) else self.n_init, 1)

    def _given_starts(
        self, X: Any, rows: InputSource, schema: Schema, rng: np.random.Generator
    ) -> list[Any]:
        if not callable(self.init):
            return [self.init]
        return called(self.init, X, rows, self._cluster_counts().start, rng, self._n_starts())

    def _find(self, task: Task) -> Found:
        choices = _suited_to(task.schema, self._choices())
        rows = scaled(
            task.schema, task.source, task.column_weights, choices.settings, choices.opens_scale
        )
        rows, lloyd, run, start_rows = find_prototypes(
            rows, choices, task.ks.start, task.init, self._n_starts(), task.limits, task.rng
        )
        stats = ClusterStats(run.stats.sums, run.stats.reference)
        fitted = FittedLloyd(
            rows.schema, lloyd.metric, stats, *self._history(run), run.model, start_rows=start_rows
        )
        return Found(fitted, run.converged, len(rows.source), run.scan.labels)

    @property
    def start_rows_(self) -> Indices:
        """The position in X of the row that "farthest" or "cao" started each cluster from."""
        if self.state_.start_rows is None:
            raise AttributeError(
                'start_rows_ needs init="farthest" or "cao", on all of X and not on a sample.'
            )
        return self.state_.start_rows.copy()

    @property
    def beta_(self) -> float:
        """The exponent that the fit used. It is infinite if the search chose uniform weights."""
        settings = self.state_.metric.settings
        chose_uniform = self._choices().settings.rule.learns and not settings.rule.learns
        return np.inf if chose_uniform else settings.beta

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
        own = {row.tobytes() for row in self.state_.column_weights}
        is_foreign = not own.issuperset(row.tobytes() for row in weights)
        if is_foreign and not (self.state_.schema.coded or self._takes_weights_as_given()):
            warn(
                "These weights will act in this model's own distance, which scales, smooths or "
                "leaves out columns. If they come from kmeans_adaptatif_pondere, rows will get "
                "other labels than they do there: use ckmeans.matlab.to_estimator instead."
            )
        self._replace_prototypes(weights=weights)

    def _takes_weights_as_given(self) -> bool:
        """Whether the distance is just the sum of weight ** beta times squared deviation."""
        metric, choices = self.state_.metric, self._choices()
        is_plain = metric.learns and not (metric.settings.standardise or metric.floor.any())
        was_chosen = choices.opens_beta or choices.opens_scale
        return is_plain and not was_chosen and bool((metric.multiplicity == 1).all())

    def _replacement(self, name: str, value: Any, current: Floats) -> Floats:
        array = np.array(value, np.float64, order="C")
        if array.shape != current.shape or not np.isfinite(array).all():
            raise ValueError(f"{name} must be finite, of shape {current.shape}, not {array.shape}.")
        return array

    def _replace_prototypes(self, **parts: Any) -> None:
        fitted = cast(FittedLloyd, self.state_)
        self._fitted = replace(fitted, prototypes=fitted.prototypes._replace(**parts))
