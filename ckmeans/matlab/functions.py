"""`kmeans_adaptatif_pondere` and `calcul_poids_entropie`, on the library's loop and kernels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import Floats, real
from .._messages import Advice, advised, warn
from ..algorithms.loop import iterate
from ..columns.encoded import EncodedTable
from ..kernels.assign import Labels, Tiles
from ..kernels.distance import Distances
from ..kernels.formulas import entropy_weights
from ..kernels.original import RowOrderMoments, original_criterion, original_weights
from . import arguments
from .assignment import original_geometry
from .start_rows import start_rows

STOP = 1e-6  # absolute, as in the original
TRICKLE = 1000  # if under one row in so many still moves, the stop has spoiled nothing
MOST_WEIGHTS = 2**28  # 2 GiB
EPS = float(np.finfo(np.float64).eps)
OVERFLOW = "X is so large that its squares overflow, where the original returns NaN."


class _Model(NamedTuple):
    centroids: Floats
    weights: Floats


class _Step(NamedTuple):
    """What one pass of the original's loop leaves behind."""

    model: _Model
    criterion: float
    sizes: NDArray[np.intp]
    variances: Floats


def kmeans_adaptatif_pondere(
    X: ArrayLike,
    K: Any,
    iter_max: Any = 100,
    beta: Any = 2,
    *,
    start: str | ArrayLike = "matlab",
    plot: bool = False,
) -> tuple[NDArray[np.int64], Floats, Floats, Floats]:
    """Adaptive weighted k-means, as the MATLAB function of this name computes it.

    Use it to get the numbers of a MATLAB script. For new work, `AdaptiveKMeans` finds better
    clusters.

    Parameters
    ----------
    X : n x d matrix of finite numbers
    K : int
        The number of clusters, from 1 to n.
    iter_max : int
        The most steps to take.
    beta : float above 1
        The exponent on the weights.
    start : "matlab", "octave" or K row numbers
        The rows to start from: those that the program's `randperm` draws, or these, counted from 1.
    plot : bool
        Whether to draw the original's convergence figure.

    Returns
    -------
    etiquettes : array of n
        Each row's cluster, from 1 to K.
    centroids : K x d array
        The centres.
    poids : K x d array
        The weight of each column in each cluster.
    historique_critere : array
        The criterion after each step.

    Examples
    --------
    >>> from ckmeans import kmeans_adaptatif_pondere
    >>> X = [[0, 0], [2, 4], [100, 100], [102, 104]]
    >>> etiquettes, centroids, poids, historique = kmeans_adaptatif_pondere(X, 2, start=[1, 3])
    >>> etiquettes.tolist()
    [1, 1, 2, 2]
    >>> poids.round(2)
    array([[0.8, 0.2],
           [0.8, 0.2]])
    """
    table = arguments.matrix(X)
    k, iter_max = arguments.count("K", K), arguments.count("iter_max", iter_max)
    beta = arguments.exponent(beta)
    centroids = np.ascontiguousarray(table.numbers[start_rows(start, len(table), k)], np.float64)

    scan = _Scan(table, k, beta)
    first = _Model(centroids, np.full(centroids.shape, 1 / centroids.shape[1]))
    history: list[float] = []
    for _, step in iterate(first, scan, lambda _, step: step.model):
        history.append(step.criterion)
        stopped = len(history) > 1 and abs(history[-1] - history[-2]) < STOP
        if stopped or len(history) == iter_max:
            break
    _warn_of_quirks(step, scan.labels.n_moved if stopped else 0, len(table), len(history))
    if plot:
        from .figure import matlab_convergence  # Matplotlib is slow to import

        matlab_convergence(history)
    return np.add(scan.labels.array, 1, dtype=np.int64), *step.model, np.array(history)


class _Scan:
    def __init__(self, table: EncodedTable, k: int, beta: float) -> None:
        self.table, self.beta = table, beta
        self.labels, self.tiles = Labels(table.rows, k), Tiles(table.rows)
        self.moments = RowOrderMoments(table.rows, k, table.n_threads)
        self.geometry = original_geometry(table, beta)

    def __call__(self, model: _Model) -> _Step:
        table = self.table
        distances = Distances(table.rows, self.geometry, model.centroids, None, None, model.weights)
        self.labels.assign(distances, self.tiles, table.n_threads)
        if distances.saw_missing:
            arguments.refuse_non_finite(table)
        sizes, means, variances = self.moments.update(self.labels.array)
        new = _Model(means.copy(), original_weights(variances, self.beta))
        if not sizes.all():
            for part, old in zip(new, model, strict=True):
                part[sizes == 0] = old[sizes == 0]
        criterion = original_criterion(new.weights, variances, sizes, self.beta)
        if not criterion < np.inf:
            raise advised(ValueError, OVERFLOW, _or_refit("Rescale X"))
        return _Step(new, criterion, sizes, variances)


def _warn_of_quirks(step: _Step, still_moving: int, n: int, n_steps: int) -> None:
    flat = (step.variances < EPS) & (step.sizes[:, None] > 1)
    if flat.any() and (spoiled := flat & ~flat.all(axis=1, keepdims=True)).any():
        cluster, column = np.argwhere(spoiled)[0] + 1
        problem = (
            f"Column {column} is constant within cluster {cluster} (counting from 1), so it takes "
            "all of that cluster's weight and the other columns are ignored, as in the original."
        )
        warn(advised(UserWarning, problem, _or_refit("Drop the column")))
    elif still_moving > n // TRICKLE:
        problem = (
            f"The original's absolute stop of {STOP:g} ended the run at step {n_steps}, with "
            f"{still_moving} labels still moving."
        )
        warn(advised(UserWarning, problem, _or_refit("Multiply X by a large number")))


def _or_refit(remedy: str) -> Advice:
    return Advice(f"{remedy}, or use AdaptiveKMeans.", f"{remedy}, or use `ckmeans fit`.")


def calcul_poids_entropie(
    X: ArrayLike, centroids: Any, etiquettes: ArrayLike, K: Any, alpha: Any = 0.1
) -> Floats:
    """Entropy weights for given clusters, as the MATLAB function of this name computes them.

    Parameters
    ----------
    X : n x d matrix of finite numbers
    centroids : ignored
        The original does not use it either.
    etiquettes : array of n
        Each row's cluster, from 1 to K.
    K : int
        The number of clusters.
    alpha : float
        As in the original, a positive one favours the columns of high variance.

    Returns
    -------
    K x d array
        The weight of each column in each cluster.

    Examples
    --------
    >>> from ckmeans import calcul_poids_entropie
    >>> calcul_poids_entropie([[0, 0], [2, 4]], None, [1, 1], 1).round(2)
    array([[0.49, 0.51]])
    """
    table = arguments.matrix(X)
    k, alpha = arguments.count("K", K), real("alpha", arguments.scalar("alpha", alpha))
    d = table.layout.n_numeric
    if k * d > MOST_WEIGHTS:
        raise ValueError(
            f"K is {k}, which would make {k * d:,} weights. The limit is {MOST_WEIGHTS:,}."
        )
    labels = arguments.positions("etiquettes", etiquettes, len(table), k, "K")
    variances = RowOrderMoments(table.rows, k, table.n_threads).update(labels)[2]
    if not np.isfinite(variances).all():
        arguments.refuse_non_finite(table)
        raise advised(ValueError, OVERFLOW, _or_refit("Rescale X"))
    return entropy_weights(variances, np.ones(d), alpha)
