"""What the estimators share: the way down from X, predicting, and scikit-learn's conventions."""

from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import check_random_state

from .. import progress
from .._checks import Floats, Indices, choice, parameter, whole
from .._config import thread_count
from .._messages import FEWER_CLUSTERS, Advice, advised, warn
from ..algorithms.loop import Limits
from ..columns.encoded import EncodedTable, join_tables
from ..columns.schema import Schema
from ..columns.settings import column_weights, renamed
from ..columns.sparse import is_scipy_sparse
from ..explain.cards import describe
from ..explain.description import Description
from ..explain.groups import with_groups
from ..explain.keeper import PortraitKeeper
from ..explain.moments import importances
from ..explain.terms import describe_terms
from ..models.fitted import Fitted, check_model_size
from ..search.restarts import INITS
from ..sources import InMemory, InputSource, Source, in_dense_blocks, is_lazy, open_input
from .column_plan import ColumnPlan
from .feature_names import mismatch
from .given_starts import check_init_values, read_centres
from .streaming import with_batch


class Task(NamedTuple):
    """An encoded table, and what the user asked of it."""

    schema: Schema
    source: Source
    column_weights: Floats  # in the kernels' order
    ks: range  # the numbers of clusters to choose from
    init: str | EncodedTable  # the centres of one start, or of several in turn
    limits: Limits
    rng: np.random.Generator


class Found(NamedTuple):
    fitted: Fitted
    converged: bool
    n_rows: int  # that took part
    labels: NDArray[np.int32] | None  # of those rows, if the last scan kept them


class Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """A subclass says how the columns are read, and finds the clusters of the encoded rows."""

    n_clusters: Any
    column_weights: Any
    init: Any
    max_iter: int
    random_state: Any
    n_jobs: int | None
    verbose: int
    _fitted: Fitted
    _keeper: PortraitKeeper

    _inits: Collection[str] = INITS
    _takes_sparse = False

    def _cluster_counts(self) -> range:
        k = whole("n_clusters", self.n_clusters, 1)
        return range(k, k + 1)

    def _check_parameters(self) -> None:
        """Refuse bad settings before any row is read."""

    def _schema(self, plan: ColumnPlan, rows: InputSource) -> Schema:
        raise NotImplementedError

    def _find(self, task: Task) -> Found:
        raise NotImplementedError

    def _limits(self) -> Limits:
        return Limits(
            whole("max_iter", self.max_iter, 1), parameter("tol", getattr(self, "tol", 0))
        )

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters of X, and return this estimator.

        Parameters
        ----------
        X : table
            A list of rows, an array, a pandas or polars frame, a dict of columns, a Dask collection
            or a memory map. None and NaN are gaps.
        y : ignored
        sample_weight : array, optional
            A row of weight w counts as w rows.
        """
        ks = self._cluster_counts()
        self._check_parameters()
        limits, rng = self._limits(), self._generator()
        rows = self._open(X, sample_weight)
        head = rows.head()
        if head.is_sparse_matrix:  # its empty columns would take gigabytes before the check below
            numbers = Schema(head.labels, range(head.shape[1]))
            check_model_size(ks.start, numbers, numbers.layout.width)
        weights = column_weights(self.column_weights, head)
        plan = ColumnPlan(head, self.column_weights, weights)
        schema = self._schema(plan, rows)
        rows = rows if schema.sparse else in_dense_blocks(rows)
        given = []
        if (name := self._init_name()) is None:
            starts = self._given_starts(X, rows, schema, rng)
            given = [read_centres(centres, schema, ks.start) for centres in starts]

        survey = rows.survey(schema)
        if not survey.n_kept:
            raise ValueError("sample_weight is zero for every row. Give some row a weight.")
        if survey.n_rows < ks.start:
            problem = f"X has n_samples={survey.n_rows} rows, fewer than n_clusters={ks.start}."
            raise advised(ValueError, problem, FEWER_CLUSTERS)
        schema = plan.reviewed(schema, survey.vocabulary)
        schema = schema.extended(survey.vocabulary, learning=True)
        for centres in given:
            check_init_values(schema, centres.vocabulary)
            schema = schema.extended(centres.vocabulary, learning=False)
        check_model_size(ks.start, schema, schema.layout.width)

        start = name or join_tables([schema.encode(centres, 1) for centres in given])
        source = rows.encoded(schema, survey)
        task = Task(schema, source, weights[schema.order], ks, start, limits, rng)
        with progress.listening(progress.print_line) if self.verbose else nullcontext():
            found = self._find(task)
        _warn_of_shortfalls(found, limits)
        if found.fitted.start_rows is not None and found.n_rows < survey.n_rows:
            took_part = _rows_that_took_part(rows, source, found.fitted.metric.multiplicity)
            fitted = replace(found.fitted, start_rows=took_part[found.fitted.start_rows])
            found = found._replace(fitted=fitted)
        labels, some_took_no_part = found.labels, found.n_rows < survey.n_rows
        if labels is None or some_took_no_part:
            predict = partial(found.fitted.own_labels, rows.block_threads)
            labels = rows.fitted_labels(predict, some_took_no_part)
        keeper = PortraitKeeper.of_fit(source, found.fitted, None if is_lazy(labels) else labels)
        return self.set_state(found.fitted, labels, keeper)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch. The first batch is a `fit`.

        A batch that is plainly unlike the rows before it can open a cluster, and widen the scaling.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, sample_weight)
        if self.n_clusters_ not in self._cluster_counts():
            raise ValueError(
                "n_clusters has changed since the first batch. Call fit to start anew."
            )
        refusal = "partial_fit takes a batch in memory. Pass this table to fit instead."
        rows, weights = self.open_rows(X, sample_weight).all_at_once(refusal)
        n_threads = thread_count(self.n_jobs)
        learned = with_batch(
            self._fitted,
            self._keeper,
            rows,
            weights,
            n_threads,
            self._refit,
            self._generator,
            self._overlooked,
        )
        if names := self._overlooked(learned.fitted):
            warn(
                f"The columns {names!r:.200} were constant in the first batch, so they are "
                "ignored, but have varied since. Start from a more representative batch."
            )
        return self.set_state(*learned)

    def _refit(self, schema: Schema, table: EncodedTable, rng: np.random.Generator) -> Fitted:
        return self._fit_table(schema, table, self._cluster_counts(), "auto", rng)

    def _fit_table(
        self, schema: Schema, table: EncodedTable, ks: range, init: str, rng: np.random.Generator
    ) -> Fitted:
        """The rows are in the user's units, so their transforms are chosen afresh."""
        schema = replace(schema, transform=None)
        weights = column_weights(self.column_weights, schema.columns)[schema.order]
        task = Task(schema, InMemory(table), weights, ks, init, self._limits(), rng)
        return self._find(task).fitted

    def _overlooked(self, fitted: Fitted) -> list[Any]:
        if fitted.metric.multiplicity.all():
            return []
        return fitted.overlooked(column_weights(self.column_weights, fitted.schema.columns))

    def predict(self, X: Any) -> Any:
        """The nearest cluster of each row."""
        rows = self.open_rows(X)
        return rows.per_row(partial(self._fitted.predict, rows.block_threads), (), np.int32)

    def transform(self, X: Any) -> Any:
        """The distance of each row to each cluster: what `predict` takes the smallest of."""
        rows = self.open_rows(X)
        job = partial(self._fitted.transform, rows.block_threads)
        return rows.per_row(job, (self._n_features_out,), np.float64)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the cost of X. To compare settings, use `ckmeans.scorer` instead."""
        rows = self.open_rows(X, sample_weight)
        return -sum(rows.map(partial(self._fitted.cost, rows.block_threads)))

    def describe(self, top: int = 5, *, names: Any = None) -> Description:
        """What sets each cluster apart, in the user's units.

        Each gets its size, a short rule, up to `top` columns in which it differs from the rest, and
        those in which it differs from the cluster that is most like it. Sparse rows get their `top`
        terms. `names` names the columns: pass a vectorizer's `get_feature_names_out()`.
        """
        fitted, top = self.state_, whole("top", top, 1)
        if names is not None:
            fitted = replace(fitted, schema=renamed(fitted.schema, names))
        if fitted.schema.sparse:
            return with_groups(describe_terms(fitted, top), fitted)
        return with_groups(describe(fitted, self._keeper.portrait(), top), fitted)

    @property
    def feature_weights_(self) -> Floats:
        """Clusters x columns. Each row sums to 1."""
        return read_only(self.state_.schema.in_input_order(self.state_.column_weights))

    @property
    def feature_importances_(self) -> Floats:
        """How much each column sets the clusters apart. They sum to 1, or all are 0."""
        return importances(self.state_)

    @property
    def column_roles_(self) -> dict[Any, str]:
        """What each column was taken for, such as "number", "category" or "identifier"."""
        schema = self.state_.schema
        return {name: role.value for name, role in zip(schema.names, schema.roles, strict=True)}

    @property
    def transforms_(self) -> dict[Any, dict[str, float]]:
        """For each column that `scale="auto"` changed, what was done, in the user's units.

        Cells were kept within "low" and "high". With "log_from", a cell became the logarithm of its
        distance from that value.
        """
        schema = self.state_.schema
        return schema.transform.by_column(schema.kernel_names) if schema.transform else {}

    @property
    def n_clusters_(self) -> int:
        return self.state_.n_clusters

    @property
    def cluster_sizes_(self) -> Floats:
        """The total sample weight of each cluster's rows, without those that have only gaps."""
        return self.state_.stats.sizes.copy()

    @property
    def objective_history_(self) -> Floats:
        """The cost after each iteration of the last run."""
        return np.array(self.state_.costs[-self.n_iter_ :])

    # The library's tools reach a model through these four. They may change in any release.

    @property
    def state_(self) -> Fitted:
        """Everything that the fit left behind."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fitted

    @property
    def keeper_(self) -> PortraitKeeper:
        """What `describe` knows of the rows."""
        return self._keeper

    def set_state(self, fitted: Fitted, labels: Any, keeper: PortraitKeeper | None = None) -> Self:
        """Become this fitted model. `labels` are those of its own rows, or None if unknown.

        Without a `keeper`, the present one stays if the clusters are still the same.
        """
        if keeper is None:
            same = self.__sklearn_is_fitted__() and fitted.stats is self._fitted.stats
            keeper = self._keeper if same else PortraitKeeper()
        self._keeper = keeper
        self._fitted, self.n_iter_ = fitted, fitted.n_iter
        names = fitted.schema.names
        self.n_features_in_ = len(names)
        for stale in "labels_", "feature_names_in_":
            self.__dict__.pop(stale, None)
        if labels is not None:
            self.labels_ = labels
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)
        return self

    def fit_encoded(self, schema: Schema, table: EncodedTable, rng: np.random.Generator) -> Fitted:
        """Fit afresh, to rows in the user's units. This model stays as it is.

        If it chose its number of clusters, so does the new fit.
        """
        k, ks = self.n_clusters_, self._cluster_counts()
        ks = ks if len(ks) > 1 else range(k, k + 1)
        return self._fit_table(schema, table, ks, self._init_name() or "auto", rng)

    def open_rows(self, X: Any, sample_weight: Any = None) -> InputSource:
        """Open new rows, and check that they have the columns of the fit."""
        schema, kind = self.state_.schema, type(self).__name__
        rows = self._open(X, sample_weight)
        rows = rows if schema.sparse else in_dense_blocks(rows)
        names, given, n = schema.names, rows.columns.names, rows.columns.shape[1]
        if given is not None and schema.file_reading is not None:
            schema.file_reading.positions(given, names)
            return rows
        if given is not None and not isinstance(names, range) and given != names:
            raise mismatch(names, given)
        if n != len(names):
            raise ValueError(
                f"X has {n} features, but {kind} is expecting {len(names)} features as input."
            )
        if given is None and hasattr(self, "feature_names_in_"):
            warn(
                f"X does not have valid feature names, but {kind} was fitted with feature names. "
                "Its columns are taken to be in the same order."
            )
        return rows

    @property
    def _n_features_out(self) -> int:
        return self.state_.n_clusters

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if is_lazy(state.get("labels_")):
            del state["labels_"]
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = self._takes_sparse
        return tags

    def _generator(self) -> np.random.Generator:
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = check_random_state(seed).randint(2**31 - 1)
        if not isinstance(seed, np.random.Generator):
            seed = whole("random_state", seed, 0)
        return np.random.default_rng(seed)

    def _init_name(self) -> str | None:
        return choice("init", self.init, self._inits) if isinstance(self.init, str) else None

    def _given_starts(
        self, X: Any, rows: InputSource, schema: Schema, rng: np.random.Generator
    ) -> list[Any]:
        """The sets of centres that an `init` which is no name stands for."""
        return [self.init]

    def _open(self, X: Any, sample_weight: Any) -> InputSource:
        if is_scipy_sparse(X) and not self._takes_sparse:
            raise TypeError(
                f"X is a sparse matrix, which {type(self).__name__} does not take. Use "
                "AdaptiveKMeans, or pass X.toarray()."
            )
        return open_input(X, sample_weight, thread_count(self.n_jobs))


def read_only(array: Floats) -> Floats:
    """A view that cannot be edited in place: a setter checks what it is given."""
    view = array.view()
    view.flags.writeable = False
    return view


def _rows_that_took_part(rows: InputSource, source: Source, multiplicity: Floats) -> Indices:
    """The position in X of each row that has a weight, and is not blank."""
    weighed = rows.map(lambda block, w, _: np.ones(block.shape[0], bool) if w is None else w > 0)
    blank = source.map(EncodedTable.blank, multiplicity)
    return np.flatnonzero(np.concatenate(weighed))[~np.concatenate(blank)]


def _warn_of_shortfalls(found: Found, limits: Limits) -> None:
    k, filled = found.fitted.n_clusters, np.count_nonzero(found.fitted.stats.members)
    if not found.converged:
        problem = f"The fit reached max_iter={limits.max_iter} before it converged."
        advice = Advice("Raise max_iter.", "Raise it with --set max_iter=N.")
        warn(advised(ConvergenceWarning, problem, advice))
    elif filled < k:
        problem = (
            f"Only {filled} of the {k} clusters have rows: X has too few distinct rows, "
            "or the start too many centres."
        )
        warn(advised(ConvergenceWarning, problem, FEWER_CLUSTERS))
