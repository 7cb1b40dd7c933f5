"""Columns cut into bins at round thresholds, and the stretch of bins that parts two groups."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from .quantiles import SortedColumn

EVEN_LEVELS = np.linspace(0, 1, 41)  # a threshold in every 2.5% of the rows
EDGE_LEVELS = np.array([0, 0.05, 0.95, 1])  # and between the clusters, however few rows lie there
MOST_EDGES = 80  # those of 20 clusters; more would make the bins finer than any rule needs
ROUND_STEPS = 1, 5, 10  # of a power of ten, the roundest last
TWO_ENDS_COST = 0.15  # of contrast: "between" is harder to read than "above"


class Binned(NamedTuple):
    """Bin 0 is missing. Bin i is value i of a category, or above i - 1 of the thresholds."""

    column: int  # in the kernels' order
    bins: Indices  # of each row
    counts: Floats  # clusters x bins
    thresholds: Floats | None = None  # of a number


def round_thresholds(column: SortedColumn) -> Floats:
    edges = np.unique(column.inside(EDGE_LEVELS))
    marks = np.append(column.overall(EVEN_LEVELS), edges[:: len(edges) // MOST_EDGES + 1])
    # Only cells are marks, so that whole numbers get whole thresholds.
    places = np.searchsorted(column.values, marks[~np.isnan(marks)])
    marks = np.unique(column.values[np.minimum(places, len(column.values) - 1)])
    low, high = marks[:-1], marks[1:]
    roundest = low
    with np.errstate(all="ignore"):
        power = 10 ** np.floor(np.log10(high - low) + 1e-9)
        for step in (power * factor for factor in ROUND_STEPS):
            first, stop = (np.ceil(np.round(end / step, 5)) for end in (low, high))
            middle = np.clip(np.round((low + high) / 2 / step), first, stop - 1) * step
            roundest = np.where((first < stop) & np.isfinite(middle), middle, roundest)
    return np.unique([float(f"{threshold:.15g}") + 0.0 for threshold in roundest.tolist()])


def significant_digits(threshold: float) -> int:
    return len(f"{abs(threshold):.14e}".split("e")[0].replace(".", "").rstrip("0"))


def bins_of(cells: NDArray[Any], thresholds: Floats) -> Indices:
    # A float32 cell of 0.1 is not above 0.1, though it is as a float64.
    found = np.searchsorted(thresholds.astype(cells.dtype), cells) + 1
    return np.where(np.isnan(cells), 0, found)


def counted(bins: Indices, labels: NDArray[Any], weights: Floats, shape: tuple[int, int]) -> Floats:
    cells = labels.astype(np.intp) * shape[1] + bins
    return np.asarray(np.bincount(cells, weights, shape[0] * shape[1]), np.float64).reshape(shape)


def parting_bands(here: Floats, there: Floats, thresholds: Floats, chance: Floats) -> Floats:
    """Clusters x (low, high, share here, share there), for the band whose shares differ most.

    `here` and `there` are counts in the filled bins. A band is open at one end, unless closing it
    gains more than `chance`. Where a side has no cells, both shares are 0.
    """
    totals = np.array([here.sum(axis=1), there.sum(axis=1)])[:, :, None]
    below = np.pad(np.array([here, there]).cumsum(axis=2), [(0, 0), (0, 0), (1, 0)])
    below = np.divide(below, totals, out=np.zeros_like(below), where=(totals > 0).all(axis=0))
    lead, clusters = np.round(below[0] - below[1], 9), np.arange(len(here))
    ends = np.array([-np.inf, *thresholds, np.inf])
    # Among thresholds that part the rows equally well, the shortest to write wins.
    roundness = -1e-11 * np.array([0, *map(significant_digits, thresholds), 0])
    peak, trough = (lead + roundness).argmax(axis=1), (roundness - lead).argmax(axis=1)
    rise, fall = lead[clusters, peak], -lead[clusters, trough]
    closed = np.minimum(rise, fall) > TWO_ENDS_COST + chance
    first = np.where(closed, np.minimum(peak, trough), np.where(rise > fall, 0, trough))
    last = np.where(closed, np.maximum(peak, trough), np.where(rise > fall, peak, len(ends) - 1))
    shares = (below[:, clusters, last] - below[:, clusters, first]).clip(0, 1)
    return np.column_stack([ends[first], ends[last], *shares])
