"""K-prototypes, for tables that mix numeric, categorical and uncertain columns."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, choice, flag, real, warn
from ..engine.metric import MISMATCH_SMOOTHING, Rule
from ..engine.profile import Profile
from ..table.columns import Column
from ..table.inputs import TEXT, Input
from ..table.schema import Schema
from .column_kinds import (
    has_stray_words,
    holds_measurements,
    holds_written_dates,
    is_mostly_distinct,
    is_numeric,
    numeric_identifiers,
)
from .column_settings import by_column, selection, with_costs, with_frame
from .modes import CategoricalClusterer


class KPrototypes(CategoricalClusterer):
    """K-prototypes (Huang 1998): squared gaps in numeric columns, plus gamma times mismatches.

    Gaps may stand anywhere, and a categorical column may hold the uncertain cells that
    `BeliefKModes` takes.

    Parameters
    ----------
    n_clusters : int
    categorical : names, indices or a mask, optional
        The categorical columns. By default: those that do not hold numbers.
    gamma : float, optional
        The cost of a mismatch: by default, a numeric column's mean variance.
        Giving it means what it does in the `kmodes` package, so "auto"
        then leaves the numbers unscaled and the columns unweighted.
    weighting : "auto", "power" or "none"
        "power" learns a weight for each column in each cluster, across both kinds.
    scale : "auto" or bool
        Whether to standardise the numeric columns.
    beta, smoothing, tol : as in `AdaptiveKMeans`
    frames : as in `BeliefKModes`
    column_weights, category_costs, init, n_init, max_iter, random_state, n_jobs, verbose :
        as in `KModes`

    Attributes
    ----------
    labels_, cluster_centroids_, categorical_, gamma_, cost_, epoch_costs_, n_iter_,
    feature_weights_, feature_importances_, cluster_sizes_
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        categorical: Any = None,
        gamma: float | None = None,
        weighting: str = "auto",
        scale: bool | str = "auto",
        beta: float = 2.0,
        smoothing: float = 0.5,
        column_weights: Any = None,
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
        """Learn from one more batch. The first batch is a `fit`, and fixes kinds and scaling."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, categorical, sample_weight)
        self._check_hint(categorical)
        return super().partial_fit(X, y, sample_weight)

    def predict(self, X: Any, categorical: Any = None) -> Any:
        """The nearest cluster of each row. `categorical`, if given, must be as in `fit`."""
        self._check_hint(categorical)
        return super().predict(X)

    @property
    def categorical_(self) -> NDArray[np.bool_]:
        """Which columns were taken as categorical."""
        schema = self._state().schema
        return ~np.isin(np.arange(len(schema.names)), schema.numeric)

    @property
    def gamma_(self) -> float:
        """The cost of a mismatch that the fit used."""
        return self._state().metric.gamma

    def _check_hint(self, categorical: Any) -> None:
        if categorical is None:
            return
        fitted = np.flatnonzero(self.categorical_).tolist()
        columns = Input(dict.fromkeys(self._fitted.schema.names, ()))
        if sorted(selection("categorical", categorical, columns)) != fitted:
            raise ValueError(f"categorical is {categorical!r}, but fit used the columns {fitted}.")

    def _rule(self) -> Rule:
        as_in_kmodes = self.gamma is not None
        weighting = choice("weighting", self.weighting, ("auto", "power", "none"))
        if weighting == "auto":
            weighting = "none" if as_in_kmodes else "power"
        scale = not as_in_kmodes if self.scale == "auto" else flag("scale", self.scale)
        gamma = None
        if as_in_kmodes:
            gamma = real("gamma", self.gamma, 0, 1e100, above=weighting == "power")
        smoothing = real("smoothing", self.smoothing, 0, 1e100)
        return Rule(
            weighting,
            real("beta", self.beta, 1, above=True),
            smoothing,
            scale,
            gamma=gamma,
            # A cluster is easily pure in a category, which must not outweigh every measurement.
            mismatch_smoothing=smoothing + MISMATCH_SMOOTHING if smoothing else 0,
            plain_sum=weighting == "none",
        )

    def _schema(self, rows: Input) -> Schema:
        costs = by_column("category_costs", self.category_costs, rows)
        frames = by_column("frames", self.frames, rows)
        if self._hint is None:
            chosen = {j for j, kind in enumerate(rows.kinds()) if not is_numeric(rows, j, kind)}
        else:
            chosen = selection("categorical", self._hint, rows)
        columns = {j: Column(j, rows.name(j), takes_sets=True) for j in {*chosen, *costs, *frames}}
        for j, frame in frames.items():
            columns[j] = with_frame(columns[j], frame)
        for j, table in costs.items():
            columns[j] = with_costs(columns[j], table)
        numeric = [j for j in range(rows.shape[1]) if j not in columns]
        return Schema(rows.labels, numeric, tuple(columns.values()), parse_text=True)

    def _init_rows(self, schema: Schema) -> Any:
        """Also take the form of `kmodes`: numeric centres and categorical modes, as two arrays."""
        init = self.init
        if not (isinstance(init, list) and len(init) == 2 and np.array(init[0], object).ndim == 2):
            return init
        numbers, modes = (np.array(part, object) for part in init)
        places = [*schema.numeric, *sorted(column.position for column in schema.coded)]
        shapes = (len(numbers), len(schema.numeric)), (len(numbers), len(schema.coded))
        if (numbers.shape, modes.shape) != shapes:
            raise ValueError(f"init has shapes {numbers.shape} and {modes.shape}, not {shapes}.")
        return np.hstack([numbers, modes])[:, np.argsort(places)]

    def _review(self, schema: Schema, rows: Input, overall: Profile, weights: Floats) -> None:
        """Leave out identifiers and free text, unless the user has said how much they count."""
        kinds, n_rows = rows.kinds(), overall.n_counted
        for column in schema.coded if self._hint is None else ():
            counts = weights[column.position] and not column.closed
            if not counts or kinds[column.position] != TEXT:
                continue
            if holds_measurements(column, n_rows) or has_stray_words(column):
                raise ValueError(
                    f"Column {column.name!r} holds numbers stored as text, perhaps because of a "
                    "stray word. Convert it to numbers, or list it in categorical."
                )
        suspects = [c.position for c in schema.coded if is_mostly_distinct(c, n_rows)]
        if self._hint is None:
            suspects += [c.position for c in schema.coded if holds_written_dates(c)]
        suspects += numeric_identifiers(rows, schema.numeric, overall.n_rows, overall.deviation)
        weighed = by_column("column_weights", self.column_weights, rows)
        for j in sorted(set(suspects).difference(weighed)):
            weights[j] = np.count_nonzero(weights) == 1
            fate = "is all there is to cluster by" if weights[j] else "is left out"
            warn(
                f"Column {rows.name(j)!r} looks like an identifier, free text or dates, and "
                f"{fate}. Give it a weight in column_weights to decide for yourself."
            )
