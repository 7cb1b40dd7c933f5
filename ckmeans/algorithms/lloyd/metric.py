"""The distance of one fit: scaling, smoothing and the rule that learns the weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._checks import Floats
from ..._messages import DROP_COLUMN, Advice, advised
from ...columns.encoded import EncodedTable
from ...kernels import formulas
from ...kernels.distance import Geometry
from ...kernels.rows import Layout
from ...kernels.seeding import rows_as_modes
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
        return 1 / np.where(self.std > 0, self.std, 1)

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
        return _mean(self.typical.dispersion[0, : self.n_numeric], self.multiplicity) or 1.0

    @cached_property
    def _term_size(self) -> Floats:
        sizes = np.full(len(self.multiplicity), self.gamma)
        sizes[: self.n_numeric] = 1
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
        return self._geometry(self.learns, np.zeros_like(self.floor))

    @cached_property
    def between_rows(self) -> Geometry:
        """Fixed weights and no smoothing, for comparing rows with each other."""
        return self._geometry(False, np.zeros_like(self.floor))

    def _geometry(self, learned: bool, floor: Floats) -> Geometry:
        beta, multiplicity = self.settings.beta, self.multiplicity
        if learned:
            # This makes a column of weight c act as c copies that share its learned weight.
            gain = multiplicity.copy()
            for j in np.flatnonzero((multiplicity != 0) & (multiplicity != 1)).tolist():
                gain[j] = float(multiplicity[j]) ** (1 - beta)
        elif self.settings.is_cosine:
            gain = multiplicity / 2
        elif self.settings.plain_sum:
            gain = multiplicity
        else:
            gain = multiplicity / float(multiplicity.sum()) ** beta
        return Geometry(
            exponent=beta if learned else 0,
            gain=gain * self._term_size,
            floor=floor,
            share=self.uniform_weights,
            unit=self.unit,
            origin=self.typical.centres[0],
            scale=self.inverse_std,
        )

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
    std, d = overview.std, len(overview.std)
    wanted = column_weights[:d] > 0
    empty = wanted & (overview.stats.present[0] <= 0)
    if empty.any():
        problem = f"Column {names[empty.argmax()]!r} has only gaps (NaN)."
        raise advised(ValueError, problem, DROP_COLUMN)
    if not settings.standardise:
        _check_squares(std * wanted, float(overview.stats.sizes[0]), names)
    dispersion = overview.typical.dispersion[0].copy()
    varies = dispersion > 0
    varies[:d] = std > 0
    if overview.filled_share is None:
        dispersion[:d] = varies[:d] if settings.standardise else np.square(std * wanted)
    elif settings.standardise:
        dispersion /= np.square(np.where(varies, std, np.inf))
    # In a plain sum a constant column favours no cluster, and a new value in it should still cost.
    multiplicity = column_weights * varies
    if settings.plain_sum or settings.is_cosine:
        multiplicity = column_weights
    elif overview.filled_share is not None and not settings.rule.learns:
        # Nor should a term that is new to a later batch be ignored.
        multiplicity = column_weights * (varies | (overview.filled_share == 0))
    if not multiplicity.any():
        multiplicity = column_weights
    _check_beta(settings, multiplicity)
    rounding, floor = np.zeros((2, len(multiplicity)))
    rounding[:d] = overview.rounding_variance
    if settings.smoothing and not (settings.plain_sum or settings.is_cosine):
        smoothing = settings.smoothing * _mean(dispersion[:d], multiplicity)
        floor[:d] = smoothing + rounding[:d] * dispersion[:d]
        floor[d:] = settings.mismatch_smoothing
    typical = overview.typical._replace(dispersion=dispersion[None])
    return Metric(settings, multiplicity, floor, std, rounding, overview.robust_std, typical)


def _mean(variances: Floats, multiplicity: Floats) -> float:
    multiplicity = multiplicity[: len(variances)]
    return float((multiplicity * variances).sum() / (multiplicity.sum() or 1))


def _check_squares(std: Floats, total_weight: float, names: Any) -> None:
    widest = std.max(initial=0)
    if widest and not SMALLEST_STD < widest < LARGEST_STD / max(total_weight, 1) ** 0.5:
        problem = (
            f"Column {names[std.argmax()]!r} has a standard deviation of {widest:.3g}, whose "
            "squares float64 cannot add up."
        )
        advice = Advice("Use scale=True, or change its unit.", "Use --set scale=true.")
        raise advised(ValueError, problem, advice)


def _check_beta(settings: DistanceSettings, multiplicity: Floats) -> None:
    smallest, total = float(multiplicity[multiplicity > 0].min()), float(multiplicity.sum())
    digits = max(abs(np.log10([smallest, total, total / smallest])))
    if not settings.plain_sum and settings.beta * digits > MOST_DIGITS:
        raise ValueError(
            f"With beta={settings.beta:g} and these columns, weight ** beta is beyond float64. Use "
            f"a beta below {MOST_DIGITS / digits:.3g}, or column weights nearer to 1."
        )
