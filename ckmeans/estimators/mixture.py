"""The adaptive mixture, for any table."""

from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, auto_or_flag, choice, is_auto, real, whole
from ..algorithms.lloyd.metric import DistanceSettings
from ..algorithms.mixture.algorithm import Labelling
from ..algorithms.mixture.model import COVARIANCES
from ..columns.schema import Schema
from ..models.fitted_mixture import FittedMixture
from ..search.cluster_count import MOST_CLUSTERS
from ..search.mixture_fit import find_mixture
from ..search.scaling import scaled
from ..sources import InputSource
from ..statistics.clusters import largest_first
from .base import Found, Task, read_only
from .categories import TakesCategories
from .column_plan import ColumnPlan


class AdaptiveMixture(TakesCategories):
    """Cluster any table, choose the number of clusters, and give each row's probabilities.

    Start with this estimator. It takes numbers, categories, gaps and uncertain cells, and learns
    which columns matter. Within a cluster, numbers follow Student's t and each category has a
    probability. docs/mixture.md explains the model.

    Parameters
    ----------
    n_clusters : "auto", int or range
        "auto" looks as far as the data asks, and a range chooses among its numbers. Either gives
        the same answer for any `random_state`.
    covariance : "auto", "diagonal", "shared" or "own"
        Whether columns may correlate within a cluster: not at all, alike in all clusters, or in
        each its own way. "auto" takes whichever has the most evidence.
    scale : "auto" or bool
        "auto" pulls far cells in, and takes logarithms of skewed columns if that fits better.
        True or False leaves the numbers as they are. Their units never matter.
    categorical : names, indices or a mask, optional
        The categorical columns. By default they are those that do not hold numbers, and codes
        under a name such as `zip`.
    column_weights : list or dict, optional
        A column of weight c counts as c independent copies of it, and 0 drops it.
    category_costs : dict, optional
        For an ordered column, its values in order. An ordered pandas column needs none.
    frames : dict or list, optional
        The possible values of an uncertain column. By default, those that occur in `fit`.
    init : "auto" or an array of centres in X's own values
        An array makes one run, and keeps its numbering.
    max_iter : int
        The most iterations of the last run.
    tol : float
        That run stops when the evidence changes by less than this, in nats a row.
    random_state : int, RandomState or Generator, optional
        Give a number to get the same clusters each time.
    n_jobs : int
        Threads, or -1 for all cores. The result does not depend on it.
    verbose : int
        Whether to print progress.

    Attributes
    ----------
    labels_ : array of shape (n_rows,)
        Each row's cluster, counted from 0. The largest comes first, unless `init` is an array.
    n_clusters_ : int
        The number of clusters, given or chosen.
    has_structure_ : bool
        Whether any of the clusters stand apart. If not, they only cut one cloud into segments.
    scores_ : dict
        The score of each number of clusters that was tried, if the fit chose one.
    cluster_sizes_ : array of shape (n_clusters,)
        The rows in each cluster, or the sum of their weights.
    weights_ : array of shape (n_clusters,)
        Each cluster's probability, before a row is seen.
    cluster_centers_, cluster_centroids_ : array of shape (n_clusters, n_columns)
        The centres, in X's own units and values.
    feature_importances_ : array of shape (n_columns,)
        How much each column sets the clusters apart.
    feature_weights_ : array of shape (n_clusters, n_columns)
        How much tighter than the whole table each cluster is in each column. Each row sums to 1.
    column_roles_ : dict
        What each column was taken for, such as "number", "category" or "identifier".
    categorical_ : boolean array of shape (n_columns,)
        Which columns were taken as categorical.
    transforms_ : dict
        The columns whose far cells were pulled in, or whose logarithms were taken.
    covariance_ : str
        The covariance that the fit has.
    objective_history_, n_iter_ : array, int
        The cost after each iteration of the last run, and their number.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from ckmeans import AdaptiveMixture
    >>> X = load_wine().data
    >>> model = AdaptiveMixture().fit(X)
    >>> model.n_clusters_, model.has_structure_
    (3, True)
    >>> model.predict_proba(X[:1]).round(1)
    array([[0., 1., 0.]])
    """

    _inits = ("auto",)

    def __init__(
        self,
        n_clusters: int | str | range = "auto",
        *,
        covariance: str = "auto",
        scale: bool | str = "auto",
        categorical: Any = None,
        column_weights: Any = None,
        category_costs: Any = None,
        frames: Any = None,
        init: Any = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.covariance = covariance
        self.scale = scale
        self.categorical = categorical
        self.column_weights = column_weights
        self.category_costs = category_costs
        self.frames = frames
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def predict_proba(self, X: Any) -> Any:
        """Rows x clusters: the probability that each row belongs to each cluster."""
        rows = self.open_rows(X)
        job = partial(self._mixture.probabilities, rows.block_threads)
        return rows.per_row(job, (self.n_clusters_,), np.float64)

    def predict_sets(self, X: Any, level: float = 0.95) -> Any:
        """For each row, a frozenset of the fewest clusters that hold `level` of its probability."""
        if real("level", level, 0, above=True) > 1:
            raise ValueError(f"level is a probability, so at most 1, not {level!r}.")
        rows = self.open_rows(X)
        job = partial(self._mixture.likely_sets, level, rows.block_threads)
        return rows.per_row(job, (), object)

    def score_samples(self, X: Any) -> Any:
        """The log of each row's density, in X's own units. An unusual row scores low."""
        rows = self.open_rows(X)
        job = partial(self._mixture.log_likelihoods, rows.block_threads)
        return rows.per_row(job, (), np.float64)

    @property
    def has_structure_(self) -> bool:
        """Whether the clusters stand apart. If not, they are still a useful segmentation."""
        return self._mixture.has_structure

    @property
    def scores_(self) -> dict[int, float]:
        """The score of each number of components that was tried, if the fit chose K.

        Components with no valley between them are then joined, so `n_clusters_` may be lower than
        the best. A model file does not keep these.
        """
        return dict(self._mixture.scores)

    @property
    def covariance_(self) -> str:
        """The covariance that the fit has: "diagonal", "shared" or "own"."""
        return self._mixture.components.covariance

    @property
    def weights_(self) -> Floats:
        """Each cluster's probability, before a row is seen."""
        return read_only(self._mixture.components.shares)

    @property
    def cluster_centers_(self) -> NDArray[Any]:
        """Clusters x columns, in X's own units and values: floats, if every column is numeric."""
        schema = self.state_.schema
        if schema.coded:
            return self.cluster_centroids_
        return read_only(schema.in_input_order(schema.in_user_units(self.state_.summary.centres)))

    @property
    def _mixture(self) -> FittedMixture:
        return cast(FittedMixture, self.state_)

    def _cluster_counts(self) -> range:
        wanted = self.n_clusters
        if is_auto(wanted):
            if isinstance(self.init, str):
                return range(1, MOST_CLUSTERS + 1)
            wanted = max(len(self.init), 1)
        if isinstance(wanted, range):
            if not wanted or wanted.start < 1 or wanted.step != 1:
                raise ValueError(f"n_clusters must count up by 1 from 1 or more, not {wanted!r}.")
            return wanted
        if isinstance(wanted, str):
            raise ValueError(f"n_clusters must be 'auto', a number or a range, not {wanted!r}.")
        k = whole("n_clusters", wanted, 1)
        return range(k, k + 1)

    def _covariances(self) -> tuple[str, ...]:
        covariance = choice("covariance", self.covariance, ("auto", *COVARIANCES))
        return COVARIANCES if covariance == "auto" else (covariance,)

    def _check_parameters(self) -> None:
        self._covariances()
        auto_or_flag("scale", self.scale)

    def _schema(self, plan: ColumnPlan, rows: InputSource) -> Schema:
        return plan.mixed(self.categorical, self.category_costs, self.frames)

    def _find(self, task: Task) -> Found:
        rows = scaled(
            task.schema, task.source, task.column_weights, DistanceSettings(), is_auto(self.scale)
        )
        rows, space, run, verdict, scores = find_mixture(
            rows, task.ks, task.init, self._covariances(), task.limits, task.rng
        )
        metric = rows.metric(DistanceSettings())
        labeller = rows.source.scanner(Labelling(space, metric.unit), len(run.model.shares))
        fitted = FittedMixture(
            schema=rows.schema,
            metric=metric,
            stats=labeller(run.model),
            costs=run.costs,
            n_iter=max(run.n_iter, 1),
            space=space,
            components=run.model,
            sums=run.stats,
            has_structure=bool(verdict.has_structure),
            scores=scores,
        )
        labels = labeller.labels
        if isinstance(task.init, str):
            order = largest_first(fitted.stats)
            fitted = fitted.renumbered(order)
            labels = None if labels is None else np.argsort(order).astype(np.int32)[labels]
        return Found(fitted, run.converged or not task.limits.tol, len(rows.source), labels)
