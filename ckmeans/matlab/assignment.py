"""The original's assignment step: its distance, and the nearest cluster of a row."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..columns.encoded import EncodedTable
from ..kernels.assign import Labels
from ..kernels.distance import Distances, Geometry
from . import arguments

ROUGH_ROWS = 32  # enough for a rough middle and width of each column


def classify(
    X: ArrayLike, centroids: ArrayLike, poids: ArrayLike, beta: Any = 2
) -> NDArray[np.int64]:
    """The cluster of each row, from 1 to K, as the original's assignment step gives it.

    The distance to cluster k is `sum((x - centroids[k]) ** 2 * poids[k] ** beta)`, and the first of
    equally near clusters wins. A run's own `etiquettes` come from before its last update, so on the
    run's rows the two can differ.

    Parameters
    ----------
    X : n x d matrix of finite numbers, or one row of d
        It is in the units of the run's own X.
    centroids, poids : K x d arrays
        As `kmeans_adaptatif_pondere` returns them.
    beta : float
        The exponent that the run was given.

    Examples
    --------
    >>> from ckmeans import matlab
    >>> matlab.classify([[1, 9], [9, 9]], [[0, 0], [10, 10]], [[1, 0], [0.5, 0.5]])
    array([1, 2])
    """
    table, beta = arguments.matrix(X), arguments.exponent(beta)
    is_vector = table.layout.n_numeric == 1 and np.ndim(X) == 1
    if is_vector and arguments.finite("centroids", centroids).shape[1:] == (len(table),):
        table = arguments.matrix(table.numbers.T)
    centres, weights = arguments.clusters(centroids, poids, table.layout.n_numeric)
    distances = Distances(table.rows, original_geometry(table, beta), centres, None, None, weights)
    labels = Labels(table.rows, len(centres), tracked=False)
    labels.assign(distances, None, table.n_threads)
    if distances.saw_missing:
        arguments.refuse_non_finite(table)
    return np.add(labels.array, 1, dtype=np.int64)


def original_geometry(table: EncodedTable, beta: float) -> Geometry:
    """No scaling and no smoothing."""
    # The screen needs only a rough middle and width for each column: they change no label.
    some = np.sort(table.numbers[:: 1 + len(table) // ROUGH_ROWS].astype(np.float64), axis=0)
    if not np.isfinite(some).all():
        arguments.refuse_non_finite(table)
    width = some[-1] / 2 - some[0] / 2
    ones = np.ones(len(width))
    return Geometry(
        exponent=beta,
        gain=ones,
        floor=np.zeros(len(width)),
        share=ones,
        unit=ones,
        origin=np.ascontiguousarray(some[len(some) // 2]),
        scale=1 / np.where(width > 1e-300, width, 1),
    )
