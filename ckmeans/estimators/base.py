"""What all the estimators share: fitting, predicting, and scikit-learn's conventions."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import check_random_state

from .. import progress
from .._checks import Floats, choice, real, warn, whole
from .._config import thread_count
from ..engine.loop import Limits, Problem, Run
from ..engine.metric import Metric, Rule, learn_metric
from ..engine.model import Model, Stats, merge
from ..engine.profile import Profile, profile
from ..engine.restarts import PLAN
from ..engine.scan import Scanner
from ..engine.search import INITS, search
from ..engine.source import InMemory
from ..table.blocks import is_dask
from ..table.inputs import Input
from ..table.schema import Block, Schema
from ..table.table import Table
from .column_settings import column_weights
from .description import Description, describe, importances
from .fitted import Fitted, check_model_size
from .intake import Intake


class Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """A subclass says which columns are of which kind, and by which rule they are weighted."""

    n_clusters: int
    column_weights: Any
    init: Any
    n_init: int
    max_iter: int
    random_state: Any
    n_jobs: int | None
    verbose: int

    def _rule(self) -> Rule:
        raise NotImplementedError

    def _schema(self, rows: Input) -> Schema:
        raise NotImplementedError

    def _review(self, schema: Schema, rows: Input, overall: Profile, weights: Floats) -> None:
        """Speak up about columns that cannot be clustered as they are; maybe zero their weight."""

    def _history(self, run: Run) -> tuple[list[float], int]:
        """The costs from the start's onwards, and the number of iterations."""
        return run.costs or [run.cost], run.n_iter

    def _limits(self) -> Limits:
        tol = real("tol", getattr(self, "tol", 0), 0)
        return Limits(whole("max_iter", self.max_iter, 1), tol)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters of X. `y` is ignored; a row of weight w counts as w rows."""
        k = whole("n_clusters", self.n_clusters, 1)
        n_init = whole("n_init", len(PLAN) if str(self.n_init) == "auto" else self.n_init, 1)
        rule, limits, rng = self._rule(), self._limits(), self._generator()
        intake = Intake(X, sample_weight, self._threads())
        schema = self._schema(intake.head)
        weights = column_weights(self.column_weights, intake.head)
        if not weights.all():
            schema = replace(schema, dropped=[j for j in schema.numeric if not weights[j]])
        given = self._read_init(schema, k)
        also = [given.vocabulary] if isinstance(given, Block) else []
        schema, source, n_rows = intake.learn(schema, also)
        if n_rows < k:
            raise ValueError(f"X has n_samples={n_rows} rows, fewer than n_clusters={k}. Lower it.")
        check_model_size(k, schema, schema.layout.width)

        overall = profile(source, schema.kernel_names)
        self._review(schema, intake.head, overall, weights)
        metric = learn_metric(rule, weights[schema.order], overall, schema.kernel_names)
        if overall.has_gaps or schema.coded:
            source = source.narrowed(partial(_informed, metric.counts))
        if not len(source):
            raise ValueError("X has only gaps in the columns that count, so nothing to cluster.")
        init = _start(schema, metric, given) if isinstance(given, Block) else given
        with progress.listening(progress.print_line) if self.verbose else nullcontext():
            run = search(Problem(source, metric), k, init, n_init, limits, rng)
        _warn_of_shortfalls(run, limits)

        fitted = Fitted(schema, run.metric, run.model, Stats(run.stats.sums, run.stats.about))
        if isinstance(run.scan, Scanner) and len(source) == n_rows:
            labels = run.scan.labels.array
        else:
            labels = intake.labels(
                partial(fitted.predict, intake.block_threads), len(source) < n_rows
            )
        self._keep(fitted, labels, *self._history(run))
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch. The first batch is a `fit`, and fixes the scaling."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, sample_weight)
        if self.n_clusters != self._n_features_out:
            raise ValueError(
                "n_clusters has changed since the first batch. Call fit to start anew."
            )
        refusal = "partial_fit takes a batch in memory. Pass this table to fit instead."
        intake = self._intake(X, sample_weight).whole(refusal)
        fitted, table = self._fitted.encode(
            intake.head, intake.weights, intake.n_threads, learning=True
        )
        metric = fitted.metric
        table = _informed(metric.counts, table)
        cost = 0.0
        if len(table):
            problem = Problem(source := InMemory(table), metric)
            scan = source.scanner(metric.geometry, self._n_features_out)
            stats = merge([fitted.stats, scan(fitted.model)], metric.unit)
            if not np.isfinite(stats.sums).all():
                raise ValueError("This batch is too far beyond the first for float64. Rescale X.")
            fitted = replace(fitted, model=problem.update(fitted.model, stats), stats=stats)
            cost = problem.cost(fitted.model, scan(fitted.model))
            if not metric.counts.all() and (
                names := fitted.overlooked(column_weights(self.column_weights, intake.head))
            ):
                warn(
                    f"The columns {names!r:.200} were constant in the first batch, so they are "
                    "ignored, but have varied since. Start from a more representative batch."
                )
        if len(table) == intake.head.shape[0]:
            labels = scan.labels.array
        else:
            labels = fitted.predict(intake.n_threads, intake.head)
        self._keep(fitted, labels, [*self._costs, cost], self.n_iter_ + 1)
        return self

    def predict(self, X: Any) -> Any:
        """The nearest cluster of each row."""
        intake = self._intake(X)
        return intake.per_row(partial(self._fitted.predict, intake.block_threads), (), np.int32)

    def transform(self, X: Any) -> Any:
        """The distance of each row to each cluster: what `predict` takes the smallest of."""
        intake = self._intake(X)
        job = partial(self._fitted.transform, intake.block_threads)
        return intake.per_row(job, (self._n_features_out,), np.float64)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the cost of X. To compare settings, use `ckmeans.scorer` instead."""
        intake = self._intake(X, sample_weight)
        return -sum(intake.map(partial(self._fitted.cost, intake.block_threads)))

    def describe(self, top: int = 5) -> Description:
        """Each cluster's size, and up to `top` columns that set it apart from the rest."""
        return describe(self._state(), whole("top", top, 1))

    @property
    def feature_weights_(self) -> Floats:
        """Clusters x columns. Each row sums to 1."""
        fitted = self._state()
        return read_only(fitted.schema.in_input_order(fitted.model.weights))

    @feature_weights_.setter
    def feature_weights_(self, weights: Any) -> None:
        weights = self._replacement("feature_weights_", weights, self.feature_weights_)
        if (weights < 0).any() or not np.allclose(weights.sum(axis=1), 1):
            raise ValueError("feature_weights_ must be 0 or more, with rows that sum to 1.")
        self._replace_model(weights=weights.take(self._fitted.schema.order, axis=1))

    @property
    def feature_importances_(self) -> Floats:
        """How much each column sets the clusters apart. They sum to 1, or all are 0."""
        return importances(self._state())

    @property
    def cluster_sizes_(self) -> Floats:
        """The total sample weight of each cluster's rows, without those that have only gaps."""
        return self._state().stats.sizes.copy()

    @property
    def objective_history_(self) -> Floats:
        """The cost after each iteration of the last run."""
        self._state()
        return np.array(self._costs[-self.n_iter_ :])

    @property
    def _n_features_out(self) -> int:
        return len(self._state().model.weights)

    def __getstate__(self) -> dict[str, Any]:
        # Lazy labels are a recipe that holds the table, or refers to a cluster's copy of it.
        state = super().__getstate__()
        return {
            key: value for key, value in state.items() if key != "labels_" or not is_dask(value)
        }

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _state(self) -> Fitted:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    def _keep(self, fitted: Fitted, labels: Any, costs: list[float], n_iter: int) -> None:
        self._fitted, self._costs = fitted, costs
        self.labels_, self.n_iter_ = labels, n_iter
        names = fitted.schema.names
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)

    def _replacement(self, name: str, value: Any, current: Floats) -> Floats:
        array = np.array(value, np.float64, order="C")
        if array.shape != current.shape or not np.isfinite(array).all():
            raise ValueError(f"{name} must be finite, of shape {current.shape}, not {array.shape}.")
        return array

    def _replace_model(self, **parts: Any) -> None:
        self._fitted = replace(self._fitted, model=self._fitted.model._replace(**parts))

    def _threads(self) -> int:
        n_jobs = self.n_jobs
        if n_jobs is not None and (not isinstance(n_jobs, int | Integral) or n_jobs == 0):
            raise ValueError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
        return thread_count(n_jobs)

    def _generator(self) -> np.random.Generator:
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = check_random_state(seed).randint(2**31 - 1)
        if not isinstance(seed, np.random.Generator):
            seed = whole("random_state", seed, 0)
        return np.random.default_rng(seed)

    def _init_rows(self, schema: Schema) -> Any:
        return self.init

    def _read_init(self, schema: Schema, k: int) -> str | Block:
        if isinstance(self.init, str):
            return choice("init", self.init, INITS)
        rows = Input(self._init_rows(schema), "init")
        if rows.shape != (k, len(schema.names)):
            raise ValueError(
                f"init has shape {rows.shape}, but n_clusters and X need {(k, len(schema.names))}."
            )
        named = isinstance(schema.names, list) and set(rows.names or ()) == set(schema.names)
        if named and rows.names != schema.names:
            raise ValueError(f"init must have X's columns in X's order: {schema.names!r:.300}.")
        try:
            block = schema.read(rows, 1, learning=True)
        except ValueError as error:
            raise ValueError(f"In init: {error}") from None
        if np.isinf(block.numbers).any():
            raise ValueError("init has an infinite value (Inf). Give finite centres.")
        return block

    def _intake(self, X: Any, sample_weight: Any = None) -> Intake:
        """Open new rows, and check that they have the columns of the fit."""
        names = self._state().schema.names
        intake = Intake(X, sample_weight, self._threads())
        given, n = intake.columns.names, intake.columns.shape[1]
        if given is not None and not isinstance(names, range) and given != names:
            missing = [name for name in names if name not in given]
            unseen = [name for name in given if name not in names]
            raise ValueError(
                "The feature names should match those that were passed during fit, in order: "
                f"{names!r:.300}. Missing: {missing!r:.200}. Unseen at fit time: {unseen!r:.200}."
            )
        if n != len(names):
            raise ValueError(
                f"X has {n} features, but {type(self).__name__} is expecting {len(names)} features "
                "as input."
            )
        if given is None and hasattr(self, "feature_names_in_"):
            warn(
                f"X does not have valid feature names, but {type(self).__name__} was fitted with "
                "feature names. Its columns are taken to be in the same order."
            )
        return intake


def read_only(array: Floats) -> Floats:
    """A view that cannot be edited in place: a setter checks what it is given."""
    view = array.view()
    view.flags.writeable = False
    return view


def _informed(counts: Floats, table: Table) -> Table:
    """The rows that have something in a column that counts."""
    if not (table.has_gaps or table.layout.n_numeric):
        return table
    blank = table.rows.blank(counts)
    if not blank.any():
        return table
    table.refuse_infinity()  # while the rows' numbers are still the user's
    return table.take(np.flatnonzero(~blank))


def _start(schema: Schema, metric: Metric, given: Block) -> Model:
    table = schema.encode(given, 1)
    return metric.from_rows(table, np.arange(len(table)))


def _warn_of_shortfalls(run: Run, limits: Limits) -> None:
    k, found = len(run.stats.sums), np.count_nonzero(run.stats.members)
    if not run.converged:
        warn(
            f"The fit reached max_iter={limits.max_iter} before it converged. Raise max_iter.",
            ConvergenceWarning,
        )
    elif found < k:
        warn(
            f"Only {found} of the n_clusters={k} clusters have rows: X has too few distinct rows. "
            "Lower n_clusters.",
            ConvergenceWarning,
        )
