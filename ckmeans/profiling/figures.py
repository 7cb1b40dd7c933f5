"""The figures of one column, in the whole table and in each cluster."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..explain.quantiles import QUARTILES, SortedColumn
from .rows import Chosen
from .table import ColumnProfile, Figures

# Differences are taken of cells kept within these quantiles, or one typo would flatten them all.
KEPT_WITHIN = np.array([0.01, 0.99])
MOST_VALUES = 100  # the commonest of a category; an identifier has one for each row


def of_number(name: Any, cells: NDArray[Any], chosen: Chosen, *, clustered: bool) -> ColumnProfile:
    labels, k = chosen.labels, len(chosen.sizes)
    cells = np.where(np.isfinite(cells), cells, np.nan).astype(np.float64)
    column = SortedColumn(cells, labels, chosen.weights, k)
    overall = column.overall(np.append(QUARTILES, KEPT_WITHIN))
    quartiles, (low, high) = np.vstack([overall[:3], column.inside(QUARTILES)]), overall[3:]
    is_filled = ~np.isnan(cells)
    filled, own, weights = cells[is_filled], labels[is_filled], chosen.weights[is_filled]
    known = _with_total(np.bincount(own, weights, k))
    kept = (filled.clip(low, high) if low < high else filled) - overall[1]
    with np.errstate(all="ignore"):
        means = _with_total(np.bincount(own, weights * filled, k)) / known
        means[np.abs(means) < np.finfo(float).eps * np.abs(filled).max(initial=0)] = 0
        shifts = _with_total(np.bincount(own, weights * kept, k)) / known
        std = np.sqrt((weights * np.square(kept - shifts[0])).sum() / known[0])
        differences = np.nan_to_num((shifts - shifts[0]) / std)
    groups = _with_missing(known, chosen)
    for i in np.flatnonzero(known).tolist():
        lower, groups[i].median, upper = quartiles[i].tolist()
        groups[i].quartiles = [lower, upper]
        groups[i].mean, groups[i].difference = float(means[i]), float(differences[i])
    return ColumnProfile(name, "number", clustered, groups[0], groups[1:])


def of_category(
    name: Any, values: list[Any], counts: Floats, chosen: Chosen, *, clustered: bool
) -> ColumnProfile:
    """`counts` is clusters x values."""
    counts = _with_total(counts)
    known = counts.sum(axis=1)
    commonest = np.argsort(-counts[0], kind="stable")[:MOST_VALUES]
    shown = np.sort(commonest[counts[0, commonest] > 0])
    with np.errstate(all="ignore"):
        shares = counts[:, shown] / known[:, None]
        differences = np.nan_to_num((shares - shares[0]) / np.sqrt(shares[0] * (1 - shares[0])))
    groups = _with_missing(known, chosen)
    for i in np.flatnonzero(known).tolist():
        groups[i].shares, groups[i].differences = shares[i].tolist(), differences[i].tolist()
        groups[i].difference = float(differences[i].max())
    named = [values[i] for i in shown.tolist()]
    return ColumnProfile(name, "category", clustered, groups[0], groups[1:], named)


def _with_total(per_cluster: NDArray[Any]) -> Floats:
    return np.concatenate([per_cluster.sum(axis=0, keepdims=True), per_cluster], dtype=np.float64)


def _with_missing(known: Floats, chosen: Chosen) -> list[Figures]:
    sizes = _with_total(np.bincount(chosen.labels, chosen.weights, len(chosen.sizes)))
    return [
        Figures(missing=max(round(1 - filled / size, 12), 0.0) if size else None)
        for filled, size in zip(known.tolist(), sizes.tolist(), strict=True)
    ]
