"""The weight rules, as pure functions.

Each takes dispersions as given, a row per cluster or a single row, and returns weights of the same
shape whose rows sum to 1. `AdaptiveKMeans` passes variances, and to `power` adds smoothing.
"""

import numpy as np
from numpy.typing import ArrayLike

from ._checks import Floats, parameter, real
from .kernels import formulas

__all__ = ["entropy", "power", "soft"]


def power(dispersion: ArrayLike, beta: float = 2.0) -> Floats:
    """Weights proportional to `dispersion ** (-1 / (beta - 1))`. Zero dispersions share it all."""
    rows = _rows("dispersion", dispersion)
    beta = parameter("beta", beta)
    return formulas.power_weights(rows, _ones(rows), beta).reshape(np.shape(dispersion))


def soft(
    dispersion: ArrayLike,
    previous: ArrayLike | None = None,
    momentum: float = 0.5,
    sharpness: float = 1.5,
) -> Floats:
    """`momentum * previous + (1 - momentum) * softmax(-sharpness * dispersion)`.

    `previous` is uniform by default. `AdaptiveKMeans` passes a cluster's mean squared deviations,
    so that its weights do not sharpen as it grows. The original formula has their sums: pass those
    to get it, with its alpha as `momentum` and its gamma as `sharpness`.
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
    """`softmax(-alpha * score)`, where the scores are `1 / (1 + dispersion)` scaled to sum to 1.

    A positive `alpha` favours the most dispersed columns, and a negative one the tightest.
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
