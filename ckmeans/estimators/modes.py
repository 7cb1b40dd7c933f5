"""K-modes and Belief K-modes, for categorical tables."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, choice, parameter
from ..algorithms.lloyd.metric import DistanceSettings
from ..algorithms.lloyd.weight_rules import weight_rule
from ..algorithms.loop import Limits
from ..columns.coded import CodedColumn
from ..columns.schema import Schema
from ..columns.settings import belief_schema, by_column, with_costs
from ..search.prototype_search import Choices
from ..sources import InputSource
from .categories import TakesCategories
from .column_plan import ColumnPlan
from .lloyd_base import LloydClusterer


class CategoricalClusterer(LloydClusterer, TakesCategories):
    """The costs, under the names of the `kmodes` package."""

    @property
    def cost_(self) -> float:
        """The sum of the rows' distances to their clusters."""
        return float(self.state_.costs[-1])

    @property
    def epoch_costs_(self) -> list[float]:
        """The cost of the start, and then after each iteration."""
        return list(self.state_.costs)


class KModes(CategoricalClusterer):
    """Cluster categories by counting mismatches with each cluster's most frequent values.

    This is K-modes (Huang 1998). Any hashable value is a category. None, NaN and pandas.NA are
    gaps, which count as neither match nor mismatch. Of equally frequent values, the mode is the one
    that sorts first.

    Parameters
    ----------
    n_clusters : int
        The number of clusters. `ckmeans.choose_k` can choose it.
    init : "auto", "k-means++", "farthest", "cao", "huang", "random" or an array of X's values
        Where the clusters start. docs/api.md describes each.
    n_init : int
        How many starts to try. "farthest", "cao" and an array make one.
    max_iter : int
        The most iterations of a run.
    weighting : "none" or "power"
        "power" learns a weight for each column in each cluster, which withstands noise columns.
    beta : float above 1
        The exponent on learned weights.
    column_weights : list or dict, optional
        A column of weight c counts as c copies of it, and 0 drops it.
    category_costs : dict, optional
        For an ordered column, its values in order, or a dict from pairs of values to their cost.
    random_state, n_jobs, verbose
        As in `AdaptiveKMeans`.

    Attributes
    ----------
    labels_ : array of shape (n_rows,)
        Each row's cluster, counted from 0.
    cluster_centroids_ : array of shape (n_clusters, n_columns)
        The modes, in X's own values.
    cost_ : float
        The sum of the rows' distances to their clusters.
    epoch_costs_, n_iter_ : list, int
        The cost of the start and after each iteration, and the number of iterations.
    start_rows_ : array of shape (n_clusters,)
        The rows that "farthest" or "cao" started from.
    cluster_sizes_, feature_importances_, feature_weights_, column_roles_
        As in `AdaptiveKMeans`.

    Examples
    --------
    >>> from ckmeans import KModes
    >>> X = [["tea", "bike"], ["tea", "bike"], ["tea", None], ["cola", "car"], ["cola", "car"]]
    >>> model = KModes(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> model.cluster_centroids_.tolist()
    [['tea', 'bike'], ['cola', 'car']]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "auto",
        n_init: int = 10,
        max_iter: int = 100,
        weighting: str = "none",
        beta: float = 2.0,
        column_weights: Any = None,
        category_costs: Any = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.weighting = weighting
        self.beta = beta
        self.column_weights = column_weights
        self.category_costs = category_costs
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _choices(self) -> Choices:
        rule = weight_rule(choice("weighting", self.weighting, ("none", "power")))
        beta = parameter("beta", self.beta)
        return Choices(DistanceSettings(rule, beta, plain_sum=not rule.learns))

    def _schema(self, plan: ColumnPlan, rows: InputSource) -> Schema:
        head = plan.rows
        columns = [CodedColumn(j, name) for j, name in enumerate(head.labels)]
        for j, table in by_column("category_costs", self.category_costs, head).items():
            columns[j] = with_costs(columns[j], table)
        return plan.categories_only(Schema(head.labels, (), tuple(columns)))


class BeliefKModes(CategoricalClusterer):
    """Cluster categories that are not quite known, such as "bike or walk", by Belief K-modes.

    A cell is a value, a set for "one of these", a dict of masses (shares of belief that sum to 1),
    or a gap for "unknown". The distance is the sum over columns of Jousselme's, and a mode is the
    mean of its members' masses. docs/uncertain.md explains both.

    Parameters
    ----------
    n_clusters : int
        The number of clusters. `ckmeans.choose_k` can choose it.
    ignorance : "skip" or "compare"
        "skip" counts a cell only as far as it commits to something. "compare" is the published
        method, in which ignorant rows resemble each other and form a cluster of their own.
    frames : dict or list, optional
        The possible values of each column. By default, those that occur in `fit`.
    column_weights, init, n_init, max_iter, random_state, n_jobs, verbose
        As in `KModes`.

    Attributes
    ----------
    labels_ : array of shape (n_rows,)
        Each row's cluster, counted from 0.
    modes_ : list of lists
        `modes_[k][j]` is the `belief.MassFunction` of cluster k in column j.
    cluster_centroids_ : array of shape (n_clusters, n_columns)
        Each mode's most plausible value.
    frames_
        The possible values of each column.
    cost_, n_iter_, start_rows_, cluster_sizes_, feature_importances_, column_roles_
        As in `KModes`.

    References
    ----------
    Ben Hariz, Elouedi and Mellouli, "Clustering Approach using Belief Function Theory", AIMSA 2006,
    pp. 162-171. `init="farthest"` is from their "Selection Initial modes for Belief K-modes
    Method".

    Examples
    --------
    >>> from ckmeans import BeliefKModes
    >>> X = {
    ...     "travel": ["bike", {"bike", "walk"}, "bike", "car", {"car": 0.7, "bus": 0.3}],
    ...     "lunch": ["home", "home", None, "canteen", "canteen"],
    ... }
    >>> model = BeliefKModes(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> model.modes_[1][0]
    <car 0.85, bus 0.15; most plausible: car>
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        ignorance: str = "skip",
        frames: Any = None,
        column_weights: Any = None,
        init: Any = "auto",
        n_init: int = 10,
        max_iter: int = 100,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.ignorance = ignorance
        self.frames = frames
        self.column_weights = column_weights
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def cluster_centroids_(self) -> NDArray[Any]:
        """Each mode's most plausible value."""
        plausible = np.frompyfunc(lambda mode: getattr(mode, "most_plausible", None), 1, 1)
        return np.asarray(plausible(self._typical_rows()))

    @property
    def frames_(self) -> list[frozenset[Any]]:
        """The possible values of each column."""
        frames = {column.position: column.frame for column in self.state_.schema.coded}
        return [frames.get(j, frozenset()) for j in range(self.n_features_in_)]

    @property
    def objective_history_(self) -> Floats:
        raise AttributeError("BeliefKModes keeps only its final cost, in cost_.")

    epoch_costs_ = objective_history_  # type: ignore[assignment]

    def _choices(self) -> Choices:
        return Choices(DistanceSettings(plain_sum=True))

    def _limits(self) -> Limits:
        return super()._limits()._replace(history=False)

    def _schema(self, plan: ColumnPlan, rows: InputSource) -> Schema:
        skip = choice("ignorance", self.ignorance, ("skip", "compare")) == "skip"
        return plan.categories_only(belief_schema(plan.rows, self.frames, skip))
