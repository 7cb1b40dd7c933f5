"""Copies of a group's tables with cells made blank or uncertain. A change takes `(X, seed)`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ckmeans import belief

from .. import datasets
from .generators import Tables


def applied(change: Callable[[Any, int], Any], tables: Tables, seed: int) -> Tables:
    return {
        name: (change(X, 100 * seed + place), labels)
        for place, (name, (X, labels)) in enumerate(tables.items())
    }


def blank_cells(X: Any, seed: int) -> Any:
    return _blank(X, seed, cells=0.2)


def blank_rows(X: Any, seed: int) -> Any:
    return _blank(X, seed, cells=0.7, rows=1 / 3)


def _blank(X: Any, seed: int, **shares: float) -> Any:
    if isinstance(X, np.ndarray):
        return datasets.blank(X, seed, **shares)
    return X.mask(np.isnan(datasets.blank(np.zeros(X.shape), seed, **shares)))


def either_or(X: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Half the cells become a set: their value, and one drawn from the column's categories."""
    rng = np.random.default_rng([seed, 5])

    def widened(column: pd.Series) -> list:
        others = rng.choice(column.cat.categories.to_numpy(), len(column))
        chosen = (rng.random(len(column)) < 0.5) & column.notna()
        cells = zip(column, others, chosen, strict=True)
        return [frozenset([cell, other]) if widen else cell for cell, other, widen in cells]

    return pd.DataFrame({name: widened(X[name]) for name in X}, dtype=object)


def doubtful(X: pd.DataFrame, seed: int) -> dict[str, Any]:
    """Each cell gets a reliability from 0 to 1: the chance that it is kept and not drawn afresh."""
    rng = np.random.default_rng([seed, 6])

    def reported(column: pd.Series) -> Any:
        reliability = rng.random(len(column))
        kept = (rng.random(len(column)) < reliability) | column.isna()
        others = rng.choice(column.cat.categories.to_numpy(), len(column))
        return belief.discount_column(column.where(kept, others), reliability)

    return {name: reported(X[name]) for name in X}
