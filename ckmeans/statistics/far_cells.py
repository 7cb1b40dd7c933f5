"""Find the few cells that lie beyond a wide empty stretch: typos, wrong units, codes for a gap."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..columns.encoded import EncodedTable
from ..sources import Source
from .probe import ROUNDING, Probe

FAR_SHARE = 0.02  # of a column's cells, at each end; more are a group, however far they lie
FEWEST_CELLS = 20  # in a shorter column, no stretch is surprising
STRETCH = 1.5  # times the width of all that lies before it; no bell, flat or log scale leaves one
# Cells that are this many and this varied, and spread no wider than the rest, are a small cluster.
GROUP_CELLS, GROUP_VALUES, GROUP_WIDTH = 8, 5, 2.0
OCTAVES = 4096  # more than float64 has, so that a column's number and an octave make one key


class _Tail(NamedTuple):
    """The cells past the bulk, in bins that each reach twice as far as the one before.

    A stretch is wider than that, so it never hides inside a bin. Bins are in rising order.
    """

    key: Indices
    lowest: Floats
    highest: Floats
    weight: Floats
    n_values: Floats  # the most that one block has


def far_limits(source: Source, probe: Probe, columns: Indices) -> tuple[Floats, Floats]:
    """The lowest and highest cell to keep in each numeric column; infinite where none is far."""
    n_cells = probe.n_cells
    few = np.maximum(FAR_SHARE * n_cells, 1)
    bottom, top = probe.trimmed(few / np.maximum(n_cells, 1))
    wanted = np.zeros(len(top), bool)
    wanted[columns] = True
    wanted &= (n_cells >= FEWEST_CELLS) & (top > bottom)
    low = -_limits(source, -1, -top, -bottom, -probe.low, wanted, few, probe.cell_weight)
    high = _limits(source, 1, bottom, top, probe.high, wanted, few, probe.cell_weight)
    return low, high


def _limits(
    source: Source,
    sign: int,
    base: Floats,
    top: Floats,
    last: Floats,
    wanted: NDArray[np.bool_],
    few: Floats,
    cell_weight: float,
) -> Floats:
    """For the cells times `sign`, whose bulk runs from `base` to `top`, and which end at `last`."""
    limits = np.full(len(top), np.inf)
    with np.errstate(invalid="ignore", over="ignore"):
        suspect = wanted & (last - top > STRETCH * (top - base))
    if not suspect.any():
        return limits
    tail = source.reduce(_joined, _tail, sign, base, np.where(suspect, top, np.inf))
    tail = tail._replace(weight=tail.weight / cell_weight)
    column = tail.key // OCTAVES
    opens_column = np.diff(column, prepend=-1) > 0
    before = np.where(opens_column, top[column], np.roll(tail.highest, 1))
    cut_off = tail.lowest - before > STRETCH * (before - base[column])
    for j in np.unique(column[cut_off]).tolist():
        first, end = np.searchsorted(column, [j, j + 1])
        starts = first + np.flatnonzero(cut_off[first:end])
        # From the outside in, until the cells would be too many, or a group.
        for start, stop in zip(starts[::-1], [end, *starts[:0:-1]], strict=True):
            too_many = tail.weight[start:end].sum() > few[j] * (1 + ROUNDING)
            if too_many or _is_group(tail, slice(start, stop), top[j] - base[j]):
                break
            limits[j] = before[start]
    return limits


def _is_group(tail: _Tail, bins: slice, bulk_width: float) -> bool:
    return bool(
        tail.weight[bins].sum() >= GROUP_CELLS * (1 - ROUNDING)
        and tail.n_values[bins].sum() >= GROUP_VALUES
        and tail.highest[bins][-1] - tail.lowest[bins][0] <= GROUP_WIDTH * bulk_width
    )


def _tail(table: EncodedTable, sign: int, base: Floats, top: Floats) -> _Tail:
    rows, columns = np.nonzero(table.numbers > top if sign > 0 else table.numbers < -top)
    cells = sign * table.numbers[rows, columns].astype(np.float64)
    order = np.lexsort((cells, columns))
    rows, columns, cells = rows[order], columns[order], cells[order]
    octave = np.frexp(cells / 2 - base[columns] / 2)[1] + OCTAVES // 2
    key = columns * OCTAVES + octave
    is_new = (np.diff(cells, prepend=np.nan) != 0) | (np.diff(key, prepend=-1) != 0)
    weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
    return _binned(_Tail(key, cells, cells, weights, is_new.astype(np.float64)), np.add)


def _joined(tails: list[_Tail]) -> _Tail:
    joined = [np.concatenate(part) for part in zip(*tails, strict=True)]
    order = np.argsort(joined[0], kind="stable")
    return _binned(_Tail(*(part[order] for part in joined)), np.maximum)


def _binned(tail: _Tail, pool_values: np.ufunc) -> _Tail:
    """Pool the entries that have the same key, which lie together."""
    first = np.flatnonzero(np.diff(tail.key, prepend=-1))
    return _Tail(
        key=tail.key[first],
        lowest=np.minimum.reduceat(tail.lowest, first),
        highest=np.maximum.reduceat(tail.highest, first),
        weight=np.add.reduceat(tail.weight, first),
        n_values=pool_values.reduceat(tail.n_values, first),
    )
