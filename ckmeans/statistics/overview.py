"""Survey a whole table before a fit: its typical row, and each column's spread and rounding."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._checks import Floats, Indices
from ..columns.encoded import EncodedTable
from ..kernels.distinct import FEW_VALUES, count_values
from ..kernels.rows import Layout
from ..kernels.summary import summarise
from ..sources import Source
from . import sparse_columns
from .clusters import ClusterStats, Summary, merge
from .counting import count

LARGEST, SMALLEST = 1e300, 1e-300  # standard deviations whose reciprocals float64 still holds
SMALLEST_SPARSE = 1e-140  # a sparse column that varies less is constant: its square would vanish
MOST_EXPONENT = 1020  # of a power of two that can be inverted likewise
QUARTILE_ROWS = 100  # quartiles only word a description, so a few rows will do
QUARTILES_APART = 1.349  # standard deviations, in a bell


class Overview(NamedTuple):
    """Per numeric column, in its own units, but for `typical.dispersion` and `stats`."""

    typical: Summary
    std: Floats
    rounding_variance: Floats  # as a share of the column's variance
    robust_std: Floats  # from the quartiles, which outliers do not move
    stats: ClusterStats
    filled_share: Floats | None = None  # of the rows that are not 0, if they are sparse

    @property
    def n_rows(self) -> int:
        return int(self.stats.members[0])

    @property
    def row_weight(self) -> float:
        """The sample weight that counts as one row: 1, unless the rows weigh less on average."""
        return min(1.0, float(self.stats.sizes[0]) / self.n_rows)

    @property
    def has_missing(self) -> bool:
        """Whether a numeric cell is missing."""
        return bool(self.stats.moments[0].any())


class _Span(NamedTuple):
    n_values: Indices
    low: Floats
    high: Floats
    some_rows: Floats
    values: dict[int, Floats]  # of the columns that have few, if another block may have others


def rounding_variance(n_values: Indices | int, span: Any, std: Floats | float = 1.0) -> Floats:
    """What a column's variance lacks, as a share of `std` squared, for having only a few values.

    A value stands for anything within half a step of it, and a uniform step has variance 1/12.
    """
    step = np.where(n_values <= FEW_VALUES, span / np.maximum(n_values - 1, 1), 0)
    return np.asarray(np.square(step / std) / 12)


def overview(source: Source, names: Sequence[Any]) -> Overview:
    row_step = 1 + len(source) // QUARTILE_ROWS
    span = source.reduce(_joined, _span, not source.is_one_block, row_step)
    n_values = span.n_values
    low, high = np.where(n_values > 0, span.low, 0), np.where(n_values > 0, span.high, 0)
    # The first values seen give a point and a unit in which squares neither overflow nor vanish.
    with np.errstate(invalid="ignore"):
        middle, reach = low / 2 + high / 2, high / 2 - low / 2
    stats, unit = _moments(source, np.where(n_values == 1, low, middle), reach)
    if not np.isfinite(stats.sums).all():
        source.map(EncodedTable.refuse_infinity)
        reach = np.max(source.map(_largest), axis=0)
        stats, unit = _moments(source, np.zeros_like(reach), reach)
    typical = _typical(source.layout, stats)
    std = np.where(n_values > 1, np.sqrt(typical.dispersion[0, : len(unit)]) / unit, 0)
    extreme = (n_values > 1) & ~((std > SMALLEST) & (std < LARGEST))
    if extreme.any():
        raise ValueError(
            f"Column {names[int(extreme.argmax())]!r} spreads over more than {LARGEST:g} or less "
            f"than {SMALLEST:g}, which float64 cannot work with. Change its unit."
        )
    rounding = rounding_variance(n_values, high - low, np.where(std > 0, std, 1))
    return Overview(typical, std, rounding, _robust_std(span.some_rows), stats)


def sparse_overview(source: Source, *, with_rounding: bool) -> Overview:
    """Counting each column's values takes a sort, so it is done only if the rounding is wanted."""
    filling = sparse_columns.filling(source)
    extent = filling.high - filling.low
    unit = np.ones_like(extent)
    stats = source.reduce(partial(_merged, unit), count, None, filling.low[None], unit)
    typical = _typical(source.layout, stats)
    std = np.where(extent > 0, np.sqrt(typical.dispersion[0]), 0)
    std[std < SMALLEST_SPARSE] = 0
    rounding = np.zeros_like(std)
    if with_rounding:
        n_values = sparse_columns.count_values(source, filling)
        rounding = rounding_variance(n_values, extent * (std > 0), np.where(std > 0, std, 1))
    return Overview(typical, std, rounding, std, stats, filling.n_entries / filling.n_rows)


def _typical(layout: Layout, stats: ClusterStats) -> Summary:
    nothing = Summary(
        centres=np.zeros((1, layout.n_numeric)),
        modes=np.zeros((1, layout.n_modes), np.int32),
        masses=np.zeros((1, layout.n_masses)),
        dispersion=np.zeros((1, layout.n_columns)),
    )
    return Summary(*summarise(layout, stats.sums, stats.reference, nothing, False))


def _robust_std(rows: Floats) -> Floats:
    rising = np.sort(rows, axis=0)  # with NaN last
    last = np.maximum(np.count_nonzero(~np.isnan(rising), axis=0) - 1, 0)
    lower, upper = rising[[last // 4, last - last // 4], np.arange(rows.shape[1])]
    return np.asarray(np.fmax(upper - lower, 0) / QUARTILES_APART)


def _span(table: EncodedTable, with_values: bool, row_step: int) -> _Span:
    n_values, low, high = count_values(table.numbers, table.n_threads)
    few = np.flatnonzero(n_values <= FEW_VALUES).tolist() if with_values else []
    values = {j: np.unique(table.numbers[:, j]).astype(np.float64) for j in few}
    return _Span(n_values, low, high, table.numbers[::row_step].astype(np.float64), values)


def _joined(spans: list[_Span]) -> _Span:
    n_values = np.max([span.n_values for span in spans], axis=0)
    values = {}
    for j in np.flatnonzero(n_values <= FEW_VALUES).tolist():
        values[j] = np.unique(np.concatenate([span.values[j] for span in spans]))
        n_values[j] = np.count_nonzero(~np.isnan(values[j]))
    low = np.min([span.low for span in spans], axis=0)
    high = np.max([span.high for span in spans], axis=0)
    return _Span(n_values, low, high, np.concatenate([span.some_rows for span in spans]), values)


def _moments(source: Source, near: Floats, reach: Floats) -> tuple[ClusterStats, Floats]:
    unit = np.ldexp(1.0, -np.clip(np.frexp(reach)[1], -MOST_EXPONENT, MOST_EXPONENT))
    return source.reduce(partial(_merged, unit), count, None, near, unit), unit


def _merged(unit: Floats, parts: list[ClusterStats]) -> ClusterStats:
    with np.errstate(invalid="ignore", over="ignore"):  # the caller looks for Inf and NaN
        return merge(parts, unit)


def _largest(table: EncodedTable) -> Floats:
    highest = np.fmax.reduce(table.numbers, axis=0, initial=0)
    return np.maximum(highest, -np.fmin.reduce(table.numbers, axis=0, initial=0), dtype=float)
