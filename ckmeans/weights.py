"""The rules that turn a cluster's spread in each column into column weights.

`AdaptiveKMeans` applies them by itself; call them to see what a rule does. Each takes dispersions
as given, a row per cluster or a single row, and returns weights of the same shape whose rows sum
to 1. `AdaptiveKMeans` passes variances, and to `power` adds smoothing.

Examples
--------
>>> from ckmeans import weights
>>> weights.power([[1, 4], [1, 1]])
array([[0.8, 0.2],
       [0.5, 0.5]])
"""

import numpy as np
from numpy.typing import ArrayLike

from ._checks import Floats, parameter, real
from .kernels import formulas

__all__ = ["entropy", "power", "soft"]


def power(dispersion: ArrayLike, beta: float = 2.0) -> Floats:
    """Weights proportional to `dispersion ** (-1 / (beta - 1))`: tighter columns weigh more.

    Parameters
    ----------
    dispersion : vector, or matrix with a row for each cluster
        The spread in each column. If some are 0, those columns share all the weight.
    beta : float above 1
        A larger one keeps the weights more even.

    Examples
    --------
    >>> from ckmeans import weights
    >>> weights.power([1, 4])
    array([0.8, 0.2])
    >>> weights.power([1, 4], beta=3).round(2)
    array([0.67, 0.33])
    """
    rows = _rows("dispersion", dispersion)
    beta = parameter("beta", beta)
    return formulas.power_weights(rows, _ones(rows), beta).reshape(np.shape(dispersion))


def soft(
    dispersion: ArrayLike,
    previous: ArrayLike | None = None,
    momentum: float = 0.5,
    sharpness: float = 1.5,
) -> Floats:
    """Weights that move part of the way from `previous` towards the tightest columns.

    They are `momentum * previous + (1 - momentum) * softmax(-sharpness * dispersion)`.

    Parameters
    ----------
    dispersion : vector, or matrix with a row for each cluster
        `AdaptiveKMeans` passes a cluster's mean squared deviations, so that its weights do not
        sharpen as it grows. The original formula has their sums: pass those to get it.
    previous : array of the same shape, optional
        The weights before this step. They are uniform by default.
    momentum : float from 0 to 1
        The share of `previous` that is kept. It is the original formula's alpha.
    sharpness : float
        How strongly the weights react. It is the original formula's gamma.

    Examples
    --------
    >>> from ckmeans import weights
    >>> weights.soft([1, 4]).round(2)
    array([0.74, 0.26])
    """
    rows = _rows("dispersion", dispersion)
    before = np.full_like(rows, 1 / rows.shape[1])
    if previous is not None:
        before = _rows("previous", previous)
    if before.shape != rows.shape:
        raise ValueError(f"previous has shape {before.shape}, but dispersion has {rows.shape}.")
    momentum = 1.0 if momentum == 1 else parameter("momentum", momentum)
    weights = formulas.soft_weights(
        rows, _ones(rows), before, momentum, parameter("sharpness", sharpness)
    )
    return weights.reshape(np.shape(dispersion))


def entropy(dispersion: ArrayLike, alpha: float = 0.1) -> Floats:
    """The entropy weights of the MATLAB function `calcul_poids_entropie`, from dispersions.

    They are `softmax(-alpha * score)`, where the scores are `1 / (1 + dispersion)` scaled to sum
    to 1.

    Parameters
    ----------
    dispersion : vector, or matrix with a row for each cluster
    alpha : float
        A positive one favours the most dispersed columns, and a negative one the tightest.

    Examples
    --------
    >>> from ckmeans import weights
    >>> weights.entropy([1, 4], alpha=-3).round(2)
    array([0.78, 0.22])
    """
    rows = _rows("dispersion", dispersion)
    weights = formulas.entropy_weights(rows, _ones(rows), real("alpha", alpha))
    return weights.reshape(np.shape(dispersion))


def _rows(name: str, values: ArrayLike) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
        raise ValueError(
            f"{name} must be a vector or matrix of real numbers, not {array.dtype} of shape "
            f"{array.shape}."
        )
    if not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError(f"{name} must be finite and not negative.")
    return np.atleast_2d(array.astype(np.float64))


def _ones(rows: Floats) -> Floats:
    return np.ones(rows.shape[1])
