"""The four outputs of a run, as a fitted estimator."""

import warnings
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from .._checks import Floats
from .._messages import warn
from ..columns.encoded import EncodedTable
from ..estimators.adaptive import AdaptiveKMeans
from ..explain.keeper import PortraitKeeper
from ..models.fitted_lloyd import FittedLloyd
from ..sources import InMemory
from ..statistics.counting import count_labelled
from . import arguments
from .update import Update

# Outputs may have passed through `single` or a text file, whose usual format keeps five digits.
ROUNDING = 1e-4


def to_estimator(
    X: ArrayLike,
    etiquettes: ArrayLike,
    centroids: ArrayLike,
    poids: ArrayLike,
    historique_critere: ArrayLike,
    beta: Any = 2,
) -> AdaptiveKMeans:
    """A fitted `AdaptiveKMeans` with a run's clusters, for `describe`, the plots and `save`.

    Its `predict` is `classify` less 1, and its `labels_` are `predict(X)`. It warns if those are
    not `etiquettes` less 1, which come from before the run's last update. Its `objective_history_`
    and `inertia_` hold the original's criterion, which is not J.

    Parameters
    ----------
    X : n x d matrix
        What the run was given. A data frame lends its column names.
    etiquettes, centroids, poids, historique_critere
        The run's outputs, from Python or from MATLAB.
    beta : float
        The exponent that the run was given.

    Raises
    ------
    ValueError
        If the outputs cannot have come from this X and this beta.

    Examples
    --------
    >>> from ckmeans import kmeans_adaptatif_pondere, matlab
    >>> X = [[0, 0], [2, 4], [100, 100], [102, 104]]
    >>> model = matlab.to_estimator(X, *kmeans_adaptatif_pondere(X, 2, start=[1, 3]))
    >>> model.predict([[90, 90]]).tolist()
    [1]
    """
    X = arguments.unwrapped("X", X)
    table, beta = arguments.matrix(X), arguments.exponent(beta)
    arguments.refuse_non_finite(table)
    centres, weights = arguments.clusters(centroids, poids, table.layout.n_numeric)
    given = arguments.positions("etiquettes", etiquettes, len(table), len(centres), "K")
    history = arguments.finite("historique_critere", historique_critere).ravel().tolist()
    _check_origin(table, Update(table, given, len(centres)), centres, weights, beta)

    model = _surveyed(X if hasattr(X, "columns") else table.numbers, centres, beta)
    fitted = cast(FittedLloyd, model.state_)
    fitted = replace(
        fitted,
        schema=replace(fitted.schema, sparse=False),  # sparse arithmetic may break a tie otherwise
        # An estimator leaves out a constant column, where the original gives it all the weight.
        metric=replace(fitted.metric, multiplicity=np.ones(centres.shape[1])),
        prototypes=fitted.prototypes._replace(centres=centres, weights=weights),
        costs=history,
        n_iter=len(history),
    )
    labels = fitted.label(table)
    if moved := np.count_nonzero(labels != given):
        warn(
            f"The run stopped before its labels had settled: its final centroids and weights put "
            f"{moved:,} of {len(labels):,} rows in another cluster than etiquettes does. The "
            "estimator follows the centroids and weights."
        )
    fitted = replace(fitted, stats=count_labelled(table, labels, centres, fitted.metric.unit))
    return model.set_state(fitted, labels, PortraitKeeper.of_fit(InMemory(table), fitted, labels))


def _surveyed(X: Any, centres: Floats, beta: float) -> AdaptiveKMeans:
    """An estimator with the original's distance, which has learned the columns of X."""
    k, d = centres.shape
    # A column that is given a weight is used even if it looks like an identifier.
    model = AdaptiveKMeans(
        k,
        metric="euclidean",
        beta=beta,
        smoothing=0,
        scale=False,
        column_weights=[1] * d,
        init=centres,
        n_init=1,
    )
    usual_limit = model.max_iter
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.set_params(max_iter=1).fit(X).set_params(max_iter=usual_limit)


def _check_origin(
    table: EncodedTable, update: Update, centres: Floats, weights: Floats, beta: float
) -> None:
    """With another X or beta, the estimator would label rows wrongly and show no sign of it."""
    sizes = np.maximum(table.numbers.max(axis=0), -table.numbers.min(axis=0))
    if (abs(centres[update.filled] - update.means) > ROUNDING * sizes).any():
        raise ValueError(
            "centroids are not the means of the rows of X in each cluster. Pass the X that the "
            "run was given: if that was zscore(X), standardise it here too."
        )
    weights = weights[update.filled]
    if (abs(weights - update.weights(beta)) > ROUNDING).any():
        implied = update.implied_beta(weights)
        remedy = f"beta={implied:.6g}" if implied else "the run's own beta and third output"
        raise ValueError(f"poids are not the weights that beta={beta:g} gives. Pass {remedy}.")
