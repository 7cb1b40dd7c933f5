"""The fields of a model file that only a mixture has."""

import numpy as np

from .._checks import HEAVIEST, flag, real
from ..algorithms.mixture.model import Components, MixtureStats
from ..algorithms.mixture.space import Space, make_space
from ..columns.schema import Schema
from ..models.fitted_mixture import FittedMixture
from .arrays import MODERATE, ArrayReader
from .migrations import Arrays, Document


def pack_mixture(fitted: FittedMixture) -> tuple[Document, Arrays]:
    space, components, sums = fitted.space, fitted.components, fitted.sums
    document = {
        "tails": space.tails,
        "row_weight": space.row_weight,
        "has_structure": fitted.has_structure,
    }
    arrays: Arrays = {
        "score_origin": space.origin,
        "score_scale": space.scale,
        "score_rounding": space.rounding_variance,
        "score_multiplicity": space.score_multiplicity,
        "shares": components.shares,
        "means": components.means,
        "variances": components.variances,
        "probabilities": components.probabilities,
        "joint": components.joint.astype(np.int32),
        "covariances": components.covariances,
        "soft_sizes": sums.sizes,
        "soft_pulls": sums.pulls,
        "soft_moments": sums.moments,
        "soft_scatter": sums.scatter,
        "soft_histogram": sums.histogram,
    }
    return document, arrays


def unpack_mixture(
    schema: Schema, k: int, stored: Document, arrays: Arrays
) -> tuple[Space, Components, MixtureStats, bool]:
    read, layout = ArrayReader(arrays), schema.layout
    d, n_slots = (
        layout.n_numeric + layout.n_modes - layout.n_nominal,
        layout.width - layout.histogram,
    )
    space = make_space(
        schema,
        origin=read.numbers("score_origin", d),
        scale=read.within("score_scale", np.finfo(float).tiny, np.inf, d),
        rounding_variance=read.within("score_rounding", 0, MODERATE, d),
        score_multiplicity=read.within("score_multiplicity", 0, HEAVIEST, d),
        coded_multiplicity=read.within("multiplicity", 0, HEAVIEST, layout.n_columns)[
            layout.n_numeric :
        ],
        row_weight=real("row_weight", stored["row_weight"], 0, above=True),
        tails=real("tails", stored["tails"], 1, MODERATE),
    )
    joint = read.amounts("joint", arrays["joint"].size, dtype=np.int32).astype(np.intp)
    if (np.diff(joint) <= 0).any() or (joint >= d).any():
        raise ValueError("joint does not list columns in order")
    n_matrices = 0 if not len(joint) else 1 if len(arrays["covariances"]) == 1 else k
    square = n_matrices, len(joint), len(joint)
    components = Components(
        shares=read.shares("shares", k),
        means=read.within("means", -MODERATE, MODERATE, k, d),
        variances=read.within("variances", 1 / MODERATE, MODERATE, k, d),
        probabilities=read.shares("probabilities", k, n_slots),
        joint=joint,
        covariances=read.within("covariances", -MODERATE, MODERATE, *square),
    )
    if n_matrices and np.linalg.eigvalsh(components.covariances).min() < 1 / MODERATE:
        raise ValueError("a covariance is not positive")
    sums = MixtureStats(
        sizes=read.amounts("soft_sizes", k),
        pulls=read.amounts("soft_pulls", k),
        moments=read.numbers("soft_moments", 3, k, d),
        scatter=read.numbers("soft_scatter", *square),
        histogram=read.amounts("soft_histogram", k, n_slots),
        log_likelihood=0.0,
    )
    return space, components, sums, flag("has_structure", stored["has_structure"])
