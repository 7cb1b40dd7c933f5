"""Adaptive weighted k-means, for numeric tables."""

from dataclasses import replace
from typing import Any

from .._checks import Floats, auto_or_flag, choice, is_auto, parameter
from ..algorithms.lloyd.algorithm import LloydRun
from ..algorithms.lloyd.metric import DistanceSettings
from ..algorithms.lloyd.weight_rules import weight_rule
from ..columns.schema import Schema
from ..columns.settings import column_groups
from ..search.prototype_search import Choices
from ..sources import InputSource
from .base import read_only
from .column_plan import ColumnPlan
from .grouped import TakesGroups
from .lloyd_base import LloydClusterer, open_choices
from .row_plan import METRICS, with_row_form


class AdaptiveKMeans(LloydClusterer, TakesGroups):
    """K-means that learns a weight for each column in each cluster, and so ignores noisy columns.

    It takes numbers, with NaN for a gap, and SciPy sparse matrices. The distance to cluster k is
    `sum_j w[k, j] ** beta * ((x[j] - z[k, j]) ** 2 + s[j])`, and the cost J is its sum over the
    rows. docs/api.md has the formulas, and docs/text.md covers sparse rows and the cosine.

    Parameters
    ----------
    n_clusters : int
        The number of clusters. `ckmeans.choose_k` can choose it.
    metric : "auto", "euclidean" or "cosine"
        Under "cosine" only a row's direction counts. "auto" takes it if every row that is not all
        zeros has length 1, as in TF-IDF and embeddings.
    weighting : "power", "soft", "entropy" or "none"
        How weights follow the clusters' dispersions. "none" keeps them equal.
    beta : "auto" or a float above 1
        The exponent on the weights. A larger one keeps them more even. "auto" takes 2, 4 or
        uniform weights, whichever gives the clusters with the most evidence.
    smoothing : float
        Sets `s`, which stops one tight column from taking all the weight. 0 turns it off.
    scale : "auto" or bool
        Whether to standardise the columns. "auto" pulls far cells in, and chooses by evidence
        among standard scores, the columns' own units, and logarithms of skewed columns.
    momentum : float
        The share of the old weights that "soft" keeps.
    sharpness : float
        How strongly "soft" and "entropy" react.
    column_weights : list or dict, optional
        A column of weight c counts as c copies of it, and 0 drops it.
    column_groups : dict, optional
        From a name to some columns. Each group, however large, starts with the weight of one
        column, and each cluster learns how much to heed it.
    init : "auto", "k-means++", "random", "farthest", an array or a function
        Where the clusters start. An array holds centres in X's units. Each start calls a function
        as `init(X, n_clusters, random_state=...)`, for such an array.
    n_init : int
        How many starts to try. By default the most evidence wins, and under another `init` the
        lowest cost.
    max_iter : int
        The most iterations of a run.
    tol : float
        A run stops when the cost's relative change is under this.
    random_state : int, RandomState or Generator, optional
        Give a number to get the same clusters each time.
    n_jobs : int
        Threads, or -1 for all cores. The result does not depend on it.
    verbose : int
        Whether to print progress.

    Attributes
    ----------
    labels_ : array of shape (n_rows,)
        Each row's cluster, counted from 0.
    cluster_sizes_ : array of shape (n_clusters,)
        The rows in each cluster, or the sum of their weights.
    cluster_centers_ : array of shape (n_clusters, n_columns)
        The centres, in X's units.
    feature_importances_ : array of shape (n_columns,)
        How much each column sets the clusters apart.
    feature_weights_ : array of shape (n_clusters, n_columns)
        The weights in the distance. Each row sums to 1.
    group_weights_, group_names_ : array of shape (n_clusters, n_groups), list
        The weight of each group of columns in each cluster, and the groups' names.
    column_roles_ : dict
        What each column was taken for, such as "number" or "identifier".
    transforms_ : dict
        The columns whose far cells were pulled in, or whose logarithms were taken.
    metric_, beta_, smoothing_ : str, float, float
        The settings that the fit chose. `beta_` is infinite for uniform weights.
    inertia_ : float
        The cost, J.
    objective_history_, n_iter_ : array, int
        The cost after each iteration of the last run, and their number.

    Examples
    --------
    Add a fifth column, of noise, to the four measurements of Fisher's irises.

    >>> import numpy as np
    >>> from sklearn.datasets import load_iris
    >>> from ckmeans import AdaptiveKMeans
    >>> noise = np.random.default_rng(0).normal(size=150)
    >>> X = np.column_stack([load_iris().data, noise])
    >>> model = AdaptiveKMeans(3, random_state=0).fit(X)
    >>> model.feature_weights_.argmin(axis=1).tolist()
    [4, 4, 4]
    """

    _takes_sparse = True

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "auto",
        weighting: str = "power",
        beta: float | str = "auto",
        smoothing: float = 0.2,
        scale: bool | str = "auto",
        momentum: float = 0.5,
        sharpness: float = 1.5,
        column_weights: Any = None,
        column_groups: Any = None,
        init: Any = "auto",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-6,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.weighting = weighting
        self.beta = beta
        self.smoothing = smoothing
        self.scale = scale
        self.momentum = momentum
        self.sharpness = sharpness
        self.column_weights = column_weights
        self.column_groups = column_groups
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def cluster_centers_(self) -> Floats:
        """Clusters x columns, in X's units. A column that was left out has 0."""
        schema = self.state_.schema
        return read_only(schema.in_input_order(schema.in_user_units(self.state_.summary.centres)))

    @cluster_centers_.setter
    def cluster_centers_(self, centres: Any) -> None:
        centres = self._replacement("cluster_centers_", centres, self.cluster_centers_)
        schema = self.state_.schema
        centres = centres.take(schema.order, axis=1)
        if schema.transform is not None:
            centres = schema.transform.of_points(centres)
        self.state_.metric.make_centres(centres)
        self._replace_prototypes(centres=centres)

    @property
    def inertia_(self) -> float:
        """J."""
        return float(self.objective_history_[-1])

    @property
    def metric_(self) -> str:
        """The metric that the fit used: "euclidean" or "cosine"."""
        return "euclidean" if self.state_.schema.length_weights is None else "cosine"

    @property
    def smoothing_(self) -> float:
        """`smoothing`, or a tenth of it if that much would hide plainly separate clusters."""
        return self.state_.metric.settings.smoothing

    def _history(self, run: LloydRun) -> tuple[list[float], int]:
        """As in scikit-learn, the pass that finds no row to move is an iteration too."""
        if run.confirmed and run.n_iter < self.max_iter:
            return [*run.costs, run.cost], run.n_iter + 1
        return run.costs, run.n_iter

    def _choices(self) -> Choices:
        self._metric()
        rule = weight_rule(self.weighting, self.momentum, self.sharpness)
        settings = DistanceSettings(rule, smoothing=parameter("smoothing", self.smoothing))
        return open_choices(settings, self.beta, self.scale)

    def _schema(self, plan: ColumnPlan, rows: InputSource) -> Schema:
        schema = plan.numbers_only()
        if groups := column_groups(self.column_groups, plan.rows):
            schema = replace(schema, groups=groups)
        return with_row_form(schema, rows, plan, self._metric(), may_rescale=is_auto(self.scale))

    def _metric(self) -> str:
        metric = choice("metric", self.metric, METRICS)
        if not auto_or_flag("scale", self.scale):
            return metric
        if metric == "cosine":
            raise ValueError(
                "metric='cosine' compares rows in their own units, so it cannot take scale=True. "
                "Put a StandardScaler before it in a Pipeline."
            )
        return "euclidean"
