"""For each skewed column, the mildest logarithm that makes it symmetric."""

from dataclasses import replace

import numpy as np

from .._checks import Floats, Indices
from ..columns.transforms import Transform
from .probe import Probe

SKEWED = 0.75  # a logarithm is worth a try from here: three tiers ten times apart have about 1
SYMMETRIC = 0.3  # skewness that no stronger logarithm is needed for
FEWEST_VALUES = 5  # a logarithm only respaces fewer
FEWEST_CELLS = 20  # fewer tell nothing of a tail
# Widths to try, in standard deviations, from a mild curve to nearly a plain logarithm.
WIDTHS = 2.0 ** np.arange(2, -12, -1)
# A narrower curve would tear the lowest cells from the rest, so a width is at least this quantile
# of the cells above the edge. It rises with the share of cells on the edge, such as zeros.
LEAST_QUANTILE, QUANTILE_PER_EDGE_SHARE = 0.02, 0.25


def with_logarithms(transform: Transform, probe: Probe, columns: Indices) -> Transform | None:
    """`transform` with logarithms for those of the columns that are skewed, if any are."""
    columns = columns[probe.n_cells[columns] >= FEWEST_CELLS]
    low = np.maximum(probe.low, transform.low)[columns, None]
    high = np.minimum(probe.high, transform.high)[columns, None]
    cells, weights = np.clip(probe.rising[columns], low, high), probe.weights[columns]
    varied = np.count_nonzero(cells[:, 1:] > cells[:, :-1], axis=1) >= FEWEST_VALUES - 1
    if not varied.any():
        return None
    columns, low, high = columns[varied], low[varied], high[varied]
    weights = weights[varied] / weights[varied].sum(axis=1, keepdims=True)
    span = high - low
    cells = np.nan_to_num((cells[varied] - low) / span)
    std, skew = _std_and_skew(cells, weights)
    skewed = np.abs(skew) > SKEWED
    if not skewed.any():
        return None
    columns, weights, std, skew = columns[skewed], weights[skewed], std[skewed], skew[skewed]
    to_right = skew[:, None] > 0
    tails = np.where(to_right, cells[skewed], 1 - cells[skewed][:, ::-1])
    weights = np.where(to_right, weights, weights[:, ::-1])
    widths = _mildest_widths(tails, weights, std, np.abs(skew))
    if not widths.any():
        return None
    edge, width = transform.edge.copy(), transform.width.copy()
    edge[columns] = np.where(to_right, low[skewed], high[skewed])[:, 0]
    width[columns] = np.sign(skew) * widths * span[skewed, 0]
    return replace(transform, edge=edge, width=width)


def _mildest_widths(tails: Floats, weights: Floats, std: Floats, skew: Floats) -> Floats:
    """`tails` rise from 0 in each row. A width of 0 means that no logarithm helps."""
    on_edge = (weights * (tails == 0)).sum(axis=1)
    quantile = on_edge + (1 - on_edge) * (LEAST_QUANTILE + QUANTILE_PER_EDGE_SHARE * on_edge)
    least = tails[np.arange(len(tails)), np.argmax(weights.cumsum(axis=1) > quantile[:, None], 1)]
    best, lowest = np.zeros(len(tails)), skew.copy()
    for relative in WIDTHS:
        at = np.flatnonzero((lowest > SYMMETRIC) & (relative * std >= least))
        if not len(at):
            break
        width = relative * std[at]
        skews = np.abs(_std_and_skew(np.log(tails[at] + width[:, None]), weights[at])[1])
        better = skews < lowest[at]
        best[at[better]], lowest[at[better]] = width[better], skews[better]
    return best


def _std_and_skew(cells: Floats, shares: Floats) -> tuple[Floats, Floats]:
    deviations = cells - (shares * cells).sum(axis=1, keepdims=True)
    squares = shares * deviations * deviations
    std = np.sqrt(squares.sum(axis=1))
    return std, (squares * deviations).sum(axis=1) / np.maximum(std**3, np.finfo(float).tiny)
