"""The fields of a model file that hold what was learned. Each is named here, and checked."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._checks import flag, parameter, real, whole
from ..algorithms.lloyd.metric import DistanceSettings, Metric
from ..algorithms.lloyd.model import Prototypes
from ..algorithms.lloyd.weight_rules import weight_rule
from ..columns.schema import Schema
from ..models.fitted import Fitted
from ..models.fitted_lloyd import FittedLloyd
from ..statistics.clusters import ClusterStats, Summary
from .migrations import Arrays, Document

MOST_SHARE = 1 + 1e-9  # a weight or a mass, with room for rounding


def pack_fitted(fitted: Fitted) -> tuple[Document, Arrays]:
    metric, prototypes = fitted.metric, cast(FittedLloyd, fitted).prototypes
    document = {"distance": _pack_distance(metric.settings), "n_iter": fitted.n_iter}
    arrays: Arrays = {
        "multiplicity": metric.multiplicity,
        "floor": metric.floor,
        "std": metric.std,
        "rounding_variance": metric.rounding_variance,
        "robust_std": metric.robust_std,
        "typical_centres": metric.typical.centres,
        "typical_modes": metric.typical.modes,
        "typical_masses": metric.typical.masses,
        "typical_dispersion": metric.typical.dispersion,
        "sums": fitted.stats.sums,
        "reference": fitted.stats.reference,
        "history": np.array(fitted.costs),
        "centres": prototypes.centres,
        "modes": prototypes.modes,
        "masses": prototypes.masses,
        "weights": prototypes.weights,
    }
    return document, arrays


def unpack_fitted(schema: Schema, document: Document, arrays: Arrays) -> Fitted:
    read, layout = _Reader(schema, arrays), schema.layout
    k, d, width = max(len(arrays["sums"]), 1), layout.n_numeric, layout.n_columns
    metric = Metric(
        settings=_unpack_distance(document["distance"]),
        multiplicity=read.amounts("multiplicity", width),
        floor=read.amounts("floor", width),
        std=read.amounts("std", d),
        rounding_variance=read.amounts("rounding_variance", width),
        robust_std=read.amounts("robust_std", d),
        typical=Summary(
            centres=read.numbers("typical_centres", 1, d),
            modes=read.modes("typical_modes", 1),
            masses=read.shares("typical_masses", 1, layout.n_masses),
            dispersion=read.amounts("typical_dispersion", 1, width),
        ),
    )
    stats = ClusterStats(read.numbers("sums", k, layout.width), read.numbers("reference", k, d))
    if not metric.multiplicity.any() or not stats.sizes.sum() > 0:
        raise ValueError("it has no columns or no rows")
    if not np.isfinite(metric.geometry.gain_array).all():
        raise ValueError("its column weights are out of range")
    costs = read.numbers("history", max(arrays["history"].size, 1)).tolist()
    prototypes = Prototypes(
        centres=read.numbers("centres", k, d),
        modes=read.modes("modes", k),
        masses=read.shares("masses", k, layout.n_masses),
        weights=read.shares("weights", k, width),
    )
    n_iter = whole("n_iter", document["n_iter"], 1)
    return FittedLloyd(schema, metric, stats, costs, n_iter, prototypes)


def _pack_distance(settings: DistanceSettings) -> Document:
    return {
        "weighting": settings.rule.name,
        "momentum": getattr(settings.rule, "momentum", 0),
        "sharpness": getattr(settings.rule, "sharpness", 0),
        "beta": settings.beta,
        "smoothing": settings.smoothing,
        "mismatch_smoothing": settings.mismatch_smoothing,
        "standardise": settings.standardise,
        "gamma": settings.gamma,
        "plain_sum": settings.plain_sum,
    }


def _unpack_distance(stored: Document) -> DistanceSettings:
    return DistanceSettings(
        rule=weight_rule(stored["weighting"], stored["momentum"], stored["sharpness"]),
        beta=parameter("beta", stored["beta"]),
        smoothing=parameter("smoothing", stored["smoothing"]),
        mismatch_smoothing=real("mismatch_smoothing", stored["mismatch_smoothing"], 0),
        standardise=flag("standardise", stored["standardise"]),
        gamma=None if stored["gamma"] is None else parameter("gamma", stored["gamma"]),
        plain_sum=flag("plain_sum", stored["plain_sum"]),
    )


class _Reader:
    """Hands out a stored array once it is known to have the type, shape and range expected."""

    def __init__(self, schema: Schema, arrays: Arrays) -> None:
        self.schema, self.arrays = schema, arrays

    def numbers(self, name: str, *shape: int, dtype: type = np.float64) -> NDArray[Any]:
        array = self.arrays[name]
        if array.shape != shape or array.dtype != dtype:
            raise ValueError(f"{name} is {array.dtype} of shape {array.shape}, not {shape}")
        return array

    def amounts(self, name: str, *shape: int, dtype: type = np.float64) -> NDArray[Any]:
        array = self.numbers(name, *shape, dtype=dtype)
        if (array < 0).any():
            raise ValueError(f"{name} is negative")
        return array

    def shares(self, name: str, *shape: int) -> NDArray[Any]:
        array = self.amounts(name, *shape)
        if (array > MOST_SHARE).any():
            raise ValueError(f"{name} is above 1")
        return array

    def modes(self, name: str, n_rows: int) -> NDArray[Any]:
        columns = self.schema.coded[: self.schema.layout.n_modes]
        array = self.amounts(name, n_rows, len(columns), dtype=np.int32)
        if (array >= [column.n_slots for column in columns]).any():
            raise ValueError(f"{name} lies outside its column's values")
        return array
