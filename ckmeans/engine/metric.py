"""The distance of one fit: scaling, smoothing and the rule that learns the weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._checks import Floats
from ..kernels import formulas
from ..kernels.distance import Geometry
from ..kernels.rows import Layout
from ..kernels.seeding import rows_as_modes
from ..kernels.summary import summarise
from ..table.table import Table
from .model import Model, Stats, Summary
from .profile import Profile

RULES = "power", "soft", "entropy", "none"
MISMATCH_SMOOTHING = 0.2


class Rule(NamedTuple):
    """The user's settings."""

    weighting: str = "none"
    beta: float = 2.0
    smoothing: float = 0.2
    scale: bool = True
    momentum: float = 0.5
    sharpness: float = 1.5
    gamma: float | None = None  # the cost of a mismatch; by default, the mean column variance
    mismatch_smoothing: float = MISMATCH_SMOOTHING
    plain_sum: bool = False  # with fixed weights, just add the columns' terms, as K-modes does


@dataclass(frozen=True, eq=False)
class Metric:
    """Arrays have a value per column, or per numeric column. A gap is measured in `unit`."""

    rule: Rule
    counts: Floats  # how often each column counts: 0 if it is dropped or constant
    floor: Floats  # the smoothing that is added to each term
    deviation: Floats
    grain: Floats  # the variance lost to rounding, as a share of the column's own
    bulk: Floats  # a standard deviation that outliers do not move, for describing clusters
    typical: Summary

    @cached_property
    def unit(self) -> Floats:
        if self.rule.scale:
            return self.inverse_deviation
        return np.where(self.counts[: len(self.deviation)] > 0, 1, self.inverse_deviation)

    @cached_property
    def inverse_deviation(self) -> Floats:
        return 1 / np.where(self.deviation > 0, self.deviation, 1)

    @cached_property
    def overall(self) -> Floats:
        """The whole table's dispersion in each column, or 1 where there is none."""
        return np.where(self.typical.spread[0] > 0, self.typical.spread[0], 1)

    @cached_property
    def uniform(self) -> Floats:
        return self.counts / self.counts.sum()

    @cached_property
    def gamma(self) -> float:
        if self.rule.gamma is not None:
            return self.rule.gamma
        variances = self.typical.spread[0, : len(self.deviation)]
        return 1.0 if self.rule.scale else _mean(variances, self.counts) or 1.0

    @cached_property
    def _term_size(self) -> Floats:
        sizes = np.full(len(self.counts), self.gamma)
        sizes[: len(self.deviation)] = 1
        return sizes

    @property
    def learns(self) -> bool:
        return self.rule.weighting != "none"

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
        beta, counts = self.rule.beta, self.counts
        if learned:
            # This makes a column of weight c act as c copies that share its learned weight.
            gain = counts.copy()
            for j in np.nonzero(counts * (counts - 1))[0].tolist():
                gain[j] = float(counts[j]) ** (1 - beta)
        else:
            gain = counts if self.rule.plain_sum else counts / float(counts.sum()) ** beta
        return Geometry(
            beta if learned else 0,
            gain * self._term_size,
            floor,
            self.uniform,
            self.unit,
            self.typical.centres[0],
            self.inverse_deviation,
        )

    def sharpened(self) -> "Metric":
        """The same with a tenth of the numeric columns' smoothing, but all their rounding term."""
        d, floor = len(self.deviation), self.floor.copy()
        if self.rule.smoothing:
            floor[:d] = floor[:d] / 10 + 0.9 * (self.grain * self.typical.spread[0])[:d]
        return replace(
            self, floor=floor, rule=self.rule._replace(smoothing=self.rule.smoothing / 10)
        )

    def summary(self, layout: Layout, stats: Stats) -> Summary:
        return Summary(*summarise(layout, stats.sums, stats.about, self.typical, True))

    def weights(self, spread: Floats, previous: Floats) -> Floats:
        """The rule's next weights, for clusters of these dispersions."""
        rule, counts = self.rule, self.counts
        if rule.weighting == "power":
            smoothed = spread + self.floor
            if self.gamma != 1:
                smoothed *= self._term_size
            return formulas.power_weights(smoothed, counts, rule.beta)
        if rule.weighting == "soft":
            return formulas.soft_weights(spread, counts, previous, rule.momentum, rule.sharpness)
        if rule.weighting == "entropy":
            return formulas.entropy_weights(spread, counts, -rule.sharpness * counts.sum())
        return previous

    def weights_for(self, looseness: Floats) -> Floats:
        """The weights under which each column, once standardised, is divided by `looseness`."""
        divisors = (looseness * self.overall * self._term_size)[None]
        return formulas.power_weights(divisors, self.counts, self.rule.beta + 1)[0]

    def from_rows(
        self, table: Table, rows: Any, weights: Floats | None = None, *, filled: bool = True
    ) -> Model:
        """A cluster on each row, with uniform weights unless given, and gaps filled or kept."""
        rows = np.ascontiguousarray(rows, np.intp)
        if weights is None or weights.ndim == 1:
            weights = (self.uniform if weights is None else weights)[None].repeat(len(rows), axis=0)
        return Model(*rows_as_modes(table.rows, rows, self.typical if filled else None), weights)


def learn_metric(rule: Rule, column_weights: Floats, profile: Profile, names: Any) -> Metric:
    deviation, d = profile.deviation, len(profile.deviation)
    empty = (profile.stats.present[0] <= 0) & (column_weights[:d] > 0)
    if empty.any():
        raise ValueError(f"Column {names[empty.argmax()]!r} has only gaps (NaN). Drop it.")
    if not rule.scale:
        _check_squares(deviation * (column_weights[:d] > 0), float(profile.stats.sizes[0]), names)
    spread = profile.typical.spread[0].copy()
    varies = spread > 0
    varies[:d] = deviation > 0
    spread[:d] = varies[:d] if rule.scale else np.square(deviation * (column_weights[:d] > 0))
    # In a plain sum a constant column favours no cluster, and a new value in it should still cost.
    counts = column_weights if rule.plain_sum else column_weights * varies
    counts = counts if counts.any() else column_weights
    _check_beta(rule, counts)
    grain, floor = np.zeros((2, len(counts)))
    grain[:d] = np.square(profile.step / np.where(varies[:d], deviation, 1)) / 12
    if rule.smoothing and not rule.plain_sum:
        floor[:d] = rule.smoothing * _mean(spread[:d], counts) + grain[:d] * spread[:d]
        floor[d:] = rule.mismatch_smoothing
    typical = profile.typical._replace(spread=spread[None])
    return Metric(rule, counts, floor, deviation, grain, profile.bulk, typical)


def _mean(variances: Floats, counts: Floats) -> float:
    counts = counts[: len(variances)]
    return float((counts * variances).sum() / (counts.sum() or 1))


def _check_squares(deviation: Floats, total_weight: float, names: Any) -> None:
    widest = deviation.max(initial=0)
    if widest and not 1e-152 < widest < 1e153 / max(total_weight, 1) ** 0.5:
        raise ValueError(
            f"Column {names[deviation.argmax()]!r} has a standard deviation of {widest:.3g}, whose "
            "squares float64 cannot add up. Use scale=True, or change its unit."
        )


def _check_beta(rule: Rule, counts: Floats) -> None:
    smallest, total = float(counts[counts > 0].min()), float(counts.sum())
    digits = max(abs(np.log10([smallest, total, total / smallest])))
    if not rule.plain_sum and rule.beta * digits > 250:
        raise ValueError(
            f"With beta={rule.beta:g} and these columns, weight ** beta is beyond float64. Use a "
            f"beta below {250 / digits:.3g}, or column weights nearer to 1."
        )
