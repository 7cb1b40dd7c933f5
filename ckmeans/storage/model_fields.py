"""The fields of a model file that hold what was learned. Each is named here, and checked."""

from typing import cast

import numpy as np

from .._checks import flag, parameter, real, whole
from ..algorithms.lloyd.metric import DistanceSettings, Metric
from ..algorithms.lloyd.model import Prototypes
from ..algorithms.lloyd.weight_rules import weight_rule
from ..columns.schema import Schema
from ..models.fitted import Fitted
from ..models.fitted_lloyd import FittedLloyd
from ..models.fitted_mixture import FittedMixture
from ..statistics.clusters import ClusterStats, Summary
from .arrays import ArrayReader
from .migrations import Arrays, Document
from .mixture_fields import pack_mixture, unpack_mixture


def pack_fitted(fitted: Fitted) -> tuple[Document, Arrays]:
    metric = fitted.metric
    document: Document = {"distance": _pack_distance(metric.settings), "n_iter": fitted.n_iter}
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
    }
    if isinstance(fitted, FittedMixture):
        document["mixture"], own_arrays = pack_mixture(fitted)
        return document, arrays | own_arrays
    prototypes, document["mixture"] = cast(FittedLloyd, fitted).prototypes, None
    if fitted.start_rows is not None:
        arrays["start_rows"] = fitted.start_rows.astype(np.int32)
    arrays |= {
        "centres": prototypes.centres,
        "modes": prototypes.modes,
        "masses": prototypes.masses,
        "weights": prototypes.weights,
    }
    return document, arrays


def unpack_fitted(schema: Schema, document: Document, arrays: Arrays) -> Fitted:
    read, layout = ArrayReader(arrays), schema.layout
    n_slots = [column.n_slots for column in schema.coded[: layout.n_modes]]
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
            modes=read.codes("typical_modes", 1, n_slots),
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
    n_iter = whole("n_iter", document["n_iter"], 1)
    if document["mixture"] is not None:
        own = unpack_mixture(schema, k, document["mixture"], arrays)
        return FittedMixture(schema, metric, stats, costs, n_iter, *own)
    prototypes = Prototypes(
        centres=read.numbers("centres", k, d),
        modes=read.codes("modes", k, n_slots),
        masses=read.shares("masses", k, layout.n_masses),
        weights=read.shares("weights", k, width),
    )
    if schema.sparse:
        _check_squares(metric, prototypes)
    rows = None
    if "start_rows" in arrays:
        rows = read.amounts("start_rows", k, dtype=np.int32).astype(np.intp)
    return FittedLloyd(schema, metric, stats, costs, n_iter, prototypes, start_rows=rows)


def _check_squares(metric: Metric, prototypes: Prototypes) -> None:
    """Sparse distances subtract one square from another, so an infinite one would give NaN."""
    with np.errstate(over="ignore", invalid="ignore"):
        factors = metric.geometry.gain_array * metric.unit**2
        if not np.isfinite(2 * np.maximum(prototypes.centres**2, 1) @ factors).all():
            raise ValueError("its centres or its scales are out of range")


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
        "by_direction": settings.by_direction,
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
        by_direction=flag("by_direction", stored["by_direction"]),
    )
