"""Survey a whole table before a fit: its typical row, dispersions and the grain of each column."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..kernels.distinct import FEW_VALUES, count_values
from ..kernels.summary import summarise
from ..table.table import Table
from .model import Stats, Summary, merge
from .scan import Counter
from .source import InMemory, Source

LARGEST, SMALLEST = 1e300, 1e-300
BULK_ROWS = 100


class Profile(NamedTuple):
    """Per numeric column, in the user's units, but for `typical.spread` and `stats`."""

    typical: Summary
    deviation: Floats
    step: Floats  # the mean distance between neighbouring values, or 0 if they are many
    bulk: Floats  # the interquartile range of some rows, scaled to a standard deviation
    stats: Stats

    @property
    def n_rows(self) -> int:
        return int(self.stats.members[0])

    @property
    def n_counted(self) -> int:
        """The rows, or as many as their sample weights stand for."""
        return max(self.n_rows, int(self.stats.sizes[0]))

    @property
    def has_gaps(self) -> bool:
        """Whether a numeric cell is empty."""
        return bool(self.stats.moments[0].any())


class _Span(NamedTuple):
    n_values: NDArray[np.intp]
    low: Floats
    high: Floats
    some: Floats
    values: dict[int, Floats]  # of the columns that have few, if another block may have others


def profile(source: Source, names: Sequence[Any]) -> Profile:
    settings = not isinstance(source, InMemory), 1 + len(source) // BULK_ROWS
    count, low, high, some, _ = source.reduce(_join, _span, *settings)
    low, high = np.where(count > 0, low, 0), np.where(count > 0, high, 0)
    # The first values seen give a point and a unit in which squares neither overflow nor vanish.
    with np.errstate(invalid="ignore"):
        middle, reach = low / 2 + high / 2, high / 2 - low / 2
    stats, unit = _moments(source, np.where(count == 1, low, middle), reach)
    if not np.isfinite(stats.sums).all():
        source.map(Table.refuse_infinity)
        reach = np.max(source.map(_largest), axis=0)
        stats, unit = _moments(source, np.zeros_like(reach), reach)
    d, layout = len(unit), source.layout
    nothing = Summary(
        np.zeros((1, d)),
        np.zeros((1, layout.n_modes), np.int32),
        np.zeros((1, layout.n_masses)),
        np.zeros((1, layout.n_columns)),
    )
    typical = Summary(*summarise(layout, stats.sums, stats.about, nothing, False))
    deviation = np.where(count > 1, np.sqrt(typical.spread[0, :d]) / unit, 0)
    extreme = (count > 1) & ~((deviation > SMALLEST) & (deviation < LARGEST))
    if extreme.any():
        raise ValueError(
            f"Column {names[int(extreme.argmax())]!r} spreads over more than {LARGEST:g} or less "
            f"than {SMALLEST:g}, which float64 cannot work with. Change its unit."
        )
    step = np.where(count <= FEW_VALUES, (high - low) / np.maximum(count - 1, 1), 0)
    some.sort(axis=0)
    last = np.maximum((some == some).sum(axis=0) - 1, 0)
    quartiles = some[[last // 4, last - last // 4], np.arange(d)]
    bulk = np.fmax(quartiles[1] - quartiles[0], 0) / 1.349
    return Profile(typical, deviation, step, bulk, stats)


def _span(table: Table, with_values: bool, step: int) -> _Span:
    count, low, high = count_values(table.numbers, table.n_threads)
    few = np.flatnonzero(count <= FEW_VALUES).tolist() if with_values else []
    values = {j: np.unique(table.numbers[:, j]).astype(np.float64) for j in few}
    return _Span(count, low, high, table.numbers[::step].astype(np.float64), values)


def _join(spans: list[_Span]) -> _Span:
    count = np.max([span.n_values for span in spans], axis=0)
    values = {}
    for j in np.flatnonzero(count <= FEW_VALUES).tolist():
        values[j] = np.unique(np.concatenate([span.values[j] for span in spans]))
        count[j] = np.count_nonzero(~np.isnan(values[j]))
    low = np.min([span.low for span in spans], axis=0)
    high = np.max([span.high for span in spans], axis=0)
    return _Span(count, low, high, np.concatenate([span.some for span in spans]), values)


def _moments(source: Source, near: Floats, reach: Floats) -> tuple[Stats, Floats]:
    unit = np.ldexp(1.0, -np.clip(np.frexp(reach)[1], -1020, 1020))
    return source.reduce(partial(_merged, unit), _count, near, unit), unit


def _merged(unit: Floats, parts: list[Stats]) -> Stats:
    with np.errstate(invalid="ignore", over="ignore"):  # the caller looks for Inf and NaN
        return merge(parts, unit)


def _count(table: Table, near: Floats, unit: Floats) -> Stats:
    counter = Counter(table, 1, unit, np.zeros(len(unit)))
    counter.count_all(None, near)
    if np.isnan(counter.sums).any():
        counter.skip_nan = True
        counter.count_all(None, near)
    return Stats(counter.sums, counter.about)


def _largest(table: Table) -> Floats:
    highest = np.fmax.reduce(table.numbers, axis=0, initial=0)
    return np.maximum(highest, -np.fmin.reduce(table.numbers, axis=0, initial=0), dtype=float)
