"""K-prototypes, for tables that mix numeric, categorical and uncertain columns."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from .._checks import choice, is_auto, parameter, real
from ..algorithms.lloyd.metric import MISMATCH_SMOOTHING, DistanceSettings
from ..algorithms.lloyd.weight_rules import weight_rule
from ..columns.schema import Schema
from ..columns.settings import column_groups, selection
from ..search.prototype_search import Choices
from ..sources import InputSource
from .column_plan import ColumnPlan
from .grouped import TakesGroups
from .lloyd_base import open_choices
from .modes import CategoricalClusterer


class KPrototypes(CategoricalClusterer, TakesGroups):
    """Cluster a table of numbers and categories around one typical row for each cluster.

    This is K-prototypes (Huang 1998): the distance adds squared deviations of numbers to gamma
    times the mismatches of categories. Gaps may stand anywhere, and a categorical column may hold
    the uncertain cells that `BeliefKModes` takes.

    Parameters
    ----------
    n_clusters : int
        The number of clusters. `ckmeans.choose_k` can choose it.
    categorical : names, indices or a mask, optional
        The categorical columns. By default they are those that do not hold numbers, and codes
        under a name such as `zip`.
    gamma : float, optional
        The cost of a mismatch: by default, a numeric column's mean variance. Giving it means what
        it does in the `kmodes` package, so "auto" then leaves the numbers unscaled and the columns
        unweighted.
    weighting : "auto", "power" or "none"
        "power" learns a weight for each column in each cluster, across both kinds.
    scale, beta, smoothing, column_groups, tol
        As in `AdaptiveKMeans`.
    frames
        As in `BeliefKModes`.
    column_weights, category_costs, init, n_init, max_iter, random_state, n_jobs, verbose
        As in `KModes`.

    Attributes
    ----------
    labels_ : array of shape (n_rows,)
        Each row's cluster, counted from 0.
    cluster_centroids_ : array of shape (n_clusters, n_columns)
        The prototypes, in X's own units and values.
    categorical_ : boolean array of shape (n_columns,)
        Which columns were taken as categorical.
    gamma_ : float
        The cost of a mismatch that the fit used.
    cost_, epoch_costs_, n_iter_
        As in `KModes`.
    cluster_sizes_, feature_importances_, feature_weights_, column_roles_, transforms_, beta_
        As in `AdaptiveKMeans`.
    group_weights_, group_names_
        Likewise, for `column_groups`.

    Examples
    --------
    >>> from ckmeans import KPrototypes
    >>> X = {"spend": [10, 12, 14, 95, 105], "channel": ["shop", "shop", None, "web", "web"]}
    >>> model = KPrototypes(2, random_state=0).fit(X)
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> model.cluster_centroids_[:, 1].tolist()
    ['shop', 'web']
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        categorical: Any = None,
        gamma: float | None = None,
        weighting: str = "auto",
        scale: bool | str = "auto",
        beta: float | str = "auto",
        smoothing: float = 0.5,
        column_weights: Any = None,
        column_groups: Any = None,
        category_costs: Any = None,
        frames: Any = None,
        init: Any = "auto",
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-6,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.categorical = categorical
        self.gamma = gamma
        self.weighting = weighting
        self.scale = scale
        self.beta = beta
        self.smoothing = smoothing
        self.column_weights = column_weights
        self.column_groups = column_groups
        self.category_costs = category_costs
        self.frames = frames
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(  # type: ignore[override]
        self, X: Any, y: Any = None, categorical: Any = None, sample_weight: Any = None
    ) -> Self:
        """Find the clusters of X. `categorical` overrides the parameter of that name."""
        self._hint = self.categorical if categorical is None else categorical
        return super().fit(X, y, sample_weight)

    def partial_fit(  # type: ignore[override]
        self, X: Any, y: Any = None, categorical: Any = None, sample_weight: Any = None
    ) -> Self:
        """Learn from one more batch. The first batch is a `fit`, and fixes the columns' roles."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, categorical, sample_weight)
        self._check_hint(categorical)
        return super().partial_fit(X, y, sample_weight)

    def predict(self, X: Any, categorical: Any = None) -> Any:
        """The nearest cluster of each row. `categorical`, if given, must be as in `fit`."""
        self._check_hint(categorical)
        return super().predict(X)

    @property
    def gamma_(self) -> float:
        """The cost of a mismatch that the fit used."""
        return self.state_.metric.gamma

    def _check_hint(self, categorical: Any) -> None:
        if categorical is None:
            return
        schema, fitted = self.state_.schema, np.flatnonzero(self.categorical_).tolist()
        given = selection("categorical", categorical, schema.columns)
        if given.difference(schema.left_out) != set(fitted):
            raise ValueError(f"categorical is {categorical!r}, but fit used the columns {fitted}.")

    def _choices(self) -> Choices:
        as_in_kmodes = self.gamma is not None
        weighting = choice("weighting", self.weighting, ("auto", "power", "none"))
        if weighting == "auto":
            weighting = "none" if as_in_kmodes else "power"
        rule = weight_rule(weighting)
        gamma = parameter("gamma", self.gamma) if as_in_kmodes else None
        if as_in_kmodes and rule.learns:
            real("gamma", gamma, 0, above=True)  # a column that costs nothing takes all the weight
        smoothing = parameter("smoothing", self.smoothing)
        settings = DistanceSettings(
            rule=rule,
            smoothing=smoothing,
            gamma=gamma,
            # A cluster is easily pure in a category, which must not outweigh every measurement.
            mismatch_smoothing=smoothing + MISMATCH_SMOOTHING if smoothing else 0,
            plain_sum=not rule.learns,
        )
        scale = False if as_in_kmodes and is_auto(self.scale) else self.scale
        return open_choices(settings, self.beta, scale)

    def _schema(self, plan: ColumnPlan, rows: InputSource) -> Schema:
        schema = plan.mixed(self._hint, self.category_costs, self.frames)
        return replace(schema, groups=column_groups(self.column_groups, plan.rows))

    def _given_starts(
        self, X: Any, rows: InputSource, schema: Schema, rng: np.random.Generator
    ) -> list[Any]:
        starts = super()._given_starts(X, rows, schema, rng)
        return [self._as_rows(start, schema) for start in starts]

    @staticmethod
    def _as_rows(init: Any, schema: Schema) -> Any:
        """Also take the form of `kmodes`: numeric centres and categorical modes, as two arrays."""
        if not (isinstance(init, list) and len(init) == 2 and np.array(init[0], object).ndim == 2):
            return init
        numbers, modes = (np.array(part, object) for part in init)
        coded = sorted(column.position for column in schema.coded)
        numeric = [j for j in range(len(schema.names)) if j not in coded]
        places = [*numeric, *coded]
        shapes = (len(numbers), len(numeric)), (len(numbers), len(coded))
        if (numbers.shape, modes.shape) != shapes:
            raise ValueError(f"init has shapes {numbers.shape} and {modes.shape}, not {shapes}.")
        return np.hstack([numbers, modes])[:, np.argsort(places)]
