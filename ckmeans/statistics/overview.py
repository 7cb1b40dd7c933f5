"""Survey a whole table before a fit: its typical row, and each column's spread and rounding."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._checks import Floats, Indices
from ..columns.encoded import EncodedTable
from ..kernels.distinct import FEW_VALUES, count_values
from ..kernels.rows import Layout
from ..kernels.spreads import all_finite, middles_and_units, robust_stds, spreads
from ..kernels.summary import summarise
from ..sources import Source
from . import sparse_columns
from .clusters import ClusterStats, Summary, merge
from .counting import count

LARGEST, SMALLEST = 1e300, 1e-300  # standard deviations whose reciprocals float64 still holds
SMALLEST_SPARSE = 1e-140  # a sparse column that varies less is constant: its square would vanish
QUARTILE_ROWS = 100  # quartiles only word a description, so a few rows will do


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
        return bool(np.count_nonzero(self.stats.moments[0]))


class _Span(NamedTuple):
    n_values: Indices
    low: Floats
    high: Floats
    some_cells: Floats  # columns x rows
    values: dict[int, Floats]  # of the columns that have few, if another block may have others


def overview(source: Source, names: Sequence[Any]) -> Overview:
    if not source.layout.n_numeric:
        none = np.empty(0)
        stats = _moments(source, none, none)
        return Overview(_typical(source.layout, stats), none, none, none, stats)
    row_step = 1 + len(source) // QUARTILE_ROWS
    n_values, low, high, cells, _ = source.reduce(_joined, _span, not source.is_one_block, row_step)
    near, unit = middles_and_units(low, high)  # of the first values seen
    stats = _moments(source, near, unit)
    if not all_finite(stats.sums):
        source.map(EncodedTable.refuse_infinity)
        reach = np.max(source.map(_largest), axis=0)
        near, unit = middles_and_units(-reach, reach)
        stats = _moments(source, near, unit)
    typical = _typical(source.layout, stats)
    variances = typical.dispersion[0]
    std, rounding, extreme = spreads(n_values, low, high, variances, unit, SMALLEST, LARGEST)
    if extreme >= 0:
        raise ValueError(
            f"Column {names[extreme]!r} spreads over more than {LARGEST:g} or less "
            f"than {SMALLEST:g}, which float64 cannot work with. Change its unit."
        )
    cells.sort(axis=1)
    return Overview(typical, std, rounding, robust_stds(cells), stats)


def sparse_overview(source: Source, *, with_rounding: bool) -> Overview:
    """Counting each column's values takes a sort, so it is done only if the rounding is wanted."""
    filling = sparse_columns.filling(source)
    low, high, unit = filling.low, filling.high, np.ones(len(filling.low))
    stats = _moments(source, low, unit)
    typical = _typical(source.layout, stats)
    if with_rounding:
        n_values = sparse_columns.count_values(source, filling)
    else:
        n_values = (high > low) * (FEW_VALUES + 1)
    variances = typical.dispersion[0]
    std, rounding, _ = spreads(n_values, low, high, variances, unit, SMALLEST_SPARSE, np.inf)
    return Overview(typical, std, rounding, std, stats, filling.n_entries / filling.n_rows)


def _typical(layout: Layout, stats: ClusterStats) -> Summary:
    nothing = Summary(
        centres=np.zeros((1, layout.n_numeric)),
        modes=np.zeros((1, layout.n_modes), np.int32),
        masses=np.zeros((1, layout.n_masses)),
        dispersion=np.zeros((1, layout.n_columns)),
    )
    return Summary(*summarise(layout, stats.sums, stats.reference, nothing, False))


def _span(table: EncodedTable, with_values: bool, row_step: int) -> _Span:
    n_values, low, high = count_values(table.numbers, table.n_threads)
    few = np.flatnonzero(n_values <= FEW_VALUES).tolist() if with_values else []
    values = {j: np.unique(table.numbers[:, j]).astype(np.float64) for j in few}
    cells = np.array(table.numbers[::row_step].T, np.float64, order="C")
    return _Span(n_values, low, high, cells, values)


def _joined(spans: list[_Span]) -> _Span:
    n_values = np.max([span.n_values for span in spans], axis=0)
    values = {}
    for j in np.flatnonzero(n_values <= FEW_VALUES).tolist():
        values[j] = np.unique(np.concatenate([span.values[j] for span in spans]))
        n_values[j] = np.count_nonzero(~np.isnan(values[j]))
    low = np.min([span.low for span in spans], axis=0)
    high = np.max([span.high for span in spans], axis=0)
    return _Span(n_values, low, high, np.hstack([span.some_cells for span in spans]), values)


def _moments(source: Source, near: Floats, unit: Floats) -> ClusterStats:
    return source.reduce(partial(merge, unit=unit), count, None, near, unit)


def _largest(table: EncodedTable) -> Floats:
    highest = np.fmax.reduce(table.numbers, axis=0, initial=0)
    return np.maximum(highest, -np.fmin.reduce(table.numbers, axis=0, initial=0), dtype=float)
