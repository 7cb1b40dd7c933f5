"""Pairs of columns that say nearly the same, of which a card needs only one."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from .bins import Binned, counted

ALIKE = 0.85  # a rank correlation, or the share of wrong guesses that the other column prevents
MOST_CATEGORIES = 40  # columns, and values in each: every pair takes a table of its own


def twin_pairs(columns: Sequence[Binned], weights: Floats) -> NDArray[np.int32]:
    """Pairs x 2, in the kernels' order of columns."""
    weights = weights / weights.sum()
    numbers = [column for column in columns if column.thresholds is not None]
    scores = np.array([_rank_scores(column, weights) for column in numbers], ndmin=2)
    alike = np.triu(np.abs(scores @ scores.T).round(9) >= ALIKE, 1)
    pairs = [(numbers[i].column, numbers[j].column) for i, j in np.argwhere(alike).tolist()]
    coded = [c for c in columns if c.thresholds is None and c.counts.shape[1] <= MOST_CATEGORIES]
    for a, b in combinations(coded[:MOST_CATEGORIES], 2):
        if _predict_each_other(a, b, weights):
            pairs.append((a.column, b.column))
    return np.array(pairs, np.int32).reshape(-1, 2)


def _rank_scores(column: Binned, weights: Floats) -> Floats:
    """Centred ranks of unit length, with 0 for a missing cell."""
    shares = np.bincount(column.bins, weights, column.counts.shape[1])[1:]
    ranks = shares.cumsum() - shares / 2 - shares.sum() / 2
    scores = np.append(0, ranks)[column.bins] * np.sqrt(weights)
    return np.asarray(scores / (np.linalg.norm(scores) or 1))


def _predict_each_other(a: Binned, b: Binned, weights: Floats) -> bool:
    """By Goodman and Kruskal's symmetric lambda."""
    table = counted(b.bins, a.bins, weights, (a.counts.shape[1], b.counts.shape[1]))[1:, 1:]
    if not table.any():
        return False
    blind = table.sum(axis=0).max() + table.sum(axis=1).max()
    informed = table.max(axis=0).sum() + table.max(axis=1).sum()
    return bool(informed - blind > ALIKE * (2 * table.sum() - blind) + 1e-9)
