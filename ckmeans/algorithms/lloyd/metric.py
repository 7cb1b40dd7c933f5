"""The distance of one fit: scaling, smoothing and the rule that learns the weights."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from ..._checks import Floats
from ..._messages import DROP_COLUMN, Advice, advised
from ...columns.encoded import EncodedTable
from ...kernels import formulas
from ...kernels.column_terms import ColumnTerms, inverses, learned_gains, mean_variance
from ...kernels.distance import Geometry
from ...kernels.rows import Layout
from ...kernels.seeding import rows_as_modes
from ...kernels.steps import Rule
from ...statistics.clusters import Summary
from ...statistics.overview import Overview
from .model import Prototypes
from .weight_rules import Dispersions, WeightRule

# Added to a mismatch rate, so that a column where a cluster is pure cannot take all the weight.
MISMATCH_SMOOTHING = 0.2
# Unscaled standard deviations whose squares float64 can add up.
SMALLEST_STD, LARGEST_STD = 1e-152, 1e153
MOST_DIGITS = 250  # of weight ** beta, which leaves float64 room for the term that it multiplies


class DistanceSettings(NamedTuple):
    """What the user's parameters say of the distance."""

    rule: WeightRule = WeightRule()
    beta: float = 2.0
    smoothing: float = 0.2
    standardise: bool = True
    gamma: float | None = None  # the cost of a mismatch; by default, the mean column variance
    mismatch_smoothing: float = MISMATCH_SMOOTHING
    plain_sum: bool = False  # with fixed weights, just add the columns' terms, as K-modes does
    by_direction: bool = False  # rows have length 1, and under fixed weights so do the centres

    @property
    def is_cosine(self) -> bool:
        """Whether the distance is 1 - cos: half the squared distance between unit vectors."""
        return self.by_direction and not self.rule.learns


@dataclass(frozen=True, eq=False)
class Metric:
    """Arrays have a value per column, or per numeric column. A deviation is measured in `unit`."""

    settings: DistanceSettings
    multiplicity: Floats  # how many times each column counts: 0 if it is dropped or constant
    floor: Floats  # the smoothing that is added to each term
    std: Floats
    rounding_variance: Floats  # as a share of the column's own
    robust_std: Floats
    typical: Summary  # of the whole table

    @property
    def n_numeric(self) -> int:
        return len(self.std)

    @cached_property
    def unit(self) -> Floats:
        if self.settings.standardise:
            return self.inverse_std
        return np.where(self.multiplicity[: self.n_numeric] > 0, 1, self.inverse_std)

    @cached_property
    def inverse_std(self) -> Floats:
        return inverses(self.std)

    @cached_property
    def overall_dispersion(self) -> Floats:
        """The whole table's in each column, or 1 where there is none."""
        return np.where(self.typical.dispersion[0] > 0, self.typical.dispersion[0], 1)

    @cached_property
    def uniform_weights(self) -> Floats:
        return self.multiplicity / self.multiplicity.sum()

    @cached_property
    def gamma(self) -> float:
        if self.settings.gamma is not None:
            return self.settings.gamma
        if self.settings.standardise:
            return 1.0
        return mean_variance(self.typical.dispersion[0, : self.n_numeric], self.multiplicity) or 1.0

    @cached_property
    def _term_size(self) -> Floats:
        sizes = np.empty(len(self.multiplicity))
        sizes.fill(1)
        if self.n_numeric < len(sizes):
            sizes[self.n_numeric :] = self.gamma
        return sizes

    @property
    def learns(self) -> bool:
        return self.settings.rule.learns

    @cached_property
    def geometry(self) -> Geometry:
        return self._geometry(self.learns, self.floor)

    @cached_property
    def unsmoothed(self) -> Geometry:
        """The geometry in which a row is at distance 0 from itself."""
        return self._geometry(self.learns, np.zeros(len(self.floor)))

    @cached_property
    def between_rows(self) -> Geometry:
        """Fixed weights and no smoothing, for comparing rows with each other."""
        return self._geometry(False, np.zeros(len(self.floor)))

    def _geometry(self, learned: bool, floor: Floats) -> Geometry:
        beta, multiplicity = self.settings.beta, self.multiplicity
        if learned:
            gain = learned_gains(multiplicity, beta)
        elif self.settings.is_cosine:
            gain = multiplicity / 2
        elif self.settings.plain_sum:
            gain = multiplicity
        else:
            gain = multiplicity / float(multiplicity.sum()) ** beta
        return Geometry(
            exponent=beta if learned else 0,
            gain=gain if self.n_numeric == len(gain) else gain * self._term_size,
            floor=floor,
            share=self.uniform_weights,
            unit=self.unit,
            origin=self.typical.centres[0],
            scale=self.inverse_std,
        )

    def kernel_rule(self, layout: Layout) -> Rule:
        """Kept for the next run, though not in a pickle, which a kernel's object cannot enter."""
        if "_rule" not in self.__dict__:
            rule = Rule(layout, self.geometry, self.typical, self.multiplicity, self._term_size)
            self.__dict__["_rule"] = rule
        return cast(Rule, self.__dict__["_rule"])

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def next_weights(self, dispersion: Floats, previous: Floats) -> Floats:
        """The rule's weights for clusters of these dispersions."""
        if not self.learns:
            return previous
        smoothed = dispersion + self.floor
        if self.gamma != 1:
            smoothed *= self._term_size
        dispersions = Dispersions(dispersion, smoothed, self.multiplicity)
        return self.settings.rule.next_weights(dispersions, previous, self.settings.beta)

    def make_centres(self, points: Floats) -> None:
        """Under the cosine, scale them in place to length 1."""
        if self.settings.is_cosine:
            formulas.to_unit_length(points, self.multiplicity)

    def weights_for(self, looseness: Floats) -> Floats:
        """The weights under which each column, once standardised, is divided by `looseness`."""
        divisors = (looseness * self.overall_dispersion * self._term_size)[None]
        return formulas.power_weights(divisors, self.multiplicity, self.settings.beta + 1)[0]

    def from_rows(
        self, table: EncodedTable, rows: Any, weights: Floats | None = None, *, filled: bool = True
    ) -> Prototypes:
        """A cluster on each row, with uniform weights unless given, and missing cells `filled`."""
        rows = np.ascontiguousarray(rows, np.intp)
        if weights is None:
            weights = self.uniform_weights
        if weights.ndim == 1:
            weights = weights[None].repeat(len(rows), axis=0)
        filling = self.typical if filled else None
        return Prototypes(*rows_as_modes(table.rows, rows, filling), weights)


def plain_geometry(layout: Layout) -> Geometry:
    """The bare sum of the columns' terms: no weights, scaling or smoothing."""
    per_column, per_number = np.ones(layout.n_columns), np.ones(layout.n_numeric)
    return Geometry(
        exponent=0,
        gain=per_column,
        floor=np.zeros(layout.n_columns),
        share=per_column,
        unit=per_number,
        origin=per_number,
        scale=per_number,
    )


def learn_metric(
    settings: DistanceSettings, column_weights: Floats, overview: Overview, names: Any
) -> Metric:
    # In a plain sum a constant column favours no cluster, and a new value in it should still cost.
    is_plain = settings.plain_sum or settings.is_cosine
    # Nor should fixed weights ignore a term that is new to a later batch.
    terms = ColumnTerms(
        column_weights,
        overview,
        standardise=settings.standardise,
        keeps_constant=is_plain,
        keeps_unfilled=not settings.rule.learns,
    )
    if terms.first_empty >= 0:
        problem = f"Column {names[terms.first_empty]!r} has only gaps (NaN)."
        raise advised(ValueError, problem, DROP_COLUMN)
    if not settings.standardise and terms.widest >= 0:
        _check_squares(overview, terms.widest, names)
    if not settings.plain_sum:
        _check_beta(settings.beta, terms.least_multiplicity, terms.total_multiplicity)
    if settings.smoothing and not is_plain:
        terms.smooth(settings.smoothing, settings.mismatch_smoothing)
    return Metric(
        settings,
        terms.multiplicity,
        terms.floor,
        overview.std,
        terms.rounding_variance,
        overview.robust_std,
        Summary(*overview.typical[:-1], dispersion=terms.dispersion),
    )


def _check_squares(overview: Overview, widest: int, names: Any) -> None:
    std, total_weight = overview.std.item(widest), overview.stats.sizes.item()
    if not SMALLEST_STD < std < LARGEST_STD / max(total_weight, 1) ** 0.5:
        problem = (
            f"Column {names[widest]!r} has a standard deviation of {std:.3g}, whose "
            "squares float64 cannot add up."
        )
        advice = Advice("Use scale=True, or change its unit.", "Use --set scale=true.")
        raise advised(ValueError, problem, advice)


def _check_beta(beta: float, least: float, total: float) -> None:
    """`least` and `total` are of the multiplicities."""
    digits = math.log10(max(total, 1 / least, total / least))
    if beta * digits > MOST_DIGITS:
        raise ValueError(
            f"With beta={beta:g} and these columns, weight ** beta is beyond float64. Use "
            f"a beta below {MOST_DIGITS / digits:.3g}, or column weights nearer to 1."
        )
