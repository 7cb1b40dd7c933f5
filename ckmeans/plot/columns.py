"""A model's columns and their cells, as a picture needs them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..columns.cells import is_missing
from ..columns.raw import RawTable
from ..columns.roles import LEFT_OUT, Role
from .canvas import short

_MOST_CATEGORIES = 12  # as many names as fit along an axis


def fitted_attribute(model: Any, attribute: str) -> Any:
    if not hasattr(model, attribute):
        raise ValueError(
            f"This plot needs a fitted model with {attribute}, "
            f"which this {type(model).__name__} does not have."
        )
    return getattr(model, attribute)


def column_names(model: Any) -> list[str]:
    numbered = [f"x{j}" for j in range(fitted_attribute(model, "n_features_in_"))]
    return [str(name) for name in getattr(model, "feature_names_in_", numbered)]


def ranked_columns(model: Any) -> list[int]:
    """The columns that were clustered, most telling first."""
    roles = model.state_.schema.roles
    ranked = np.argsort(-np.asarray(model.feature_importances_), kind="stable").tolist()
    return [j for j in ranked if roles[j] not in LEFT_OUT]


def positions(columns: Sequence[str | int], names: list[str]) -> list[int]:
    columns = [columns] if isinstance(columns, str) else columns
    for column in columns:
        if column not in names and column not in range(len(names)):
            raise ValueError(f"columns names {column!r}, but the model's columns are {names}.")
    return [names.index(column) if isinstance(column, str) else column for column in columns]


def is_categorical(model: Any, j: int) -> bool:
    return model.state_.schema.roles[j] is not Role.NUMBER


def column_cells(table: RawTable, j: int, rows: NDArray[np.intp]) -> list[Any]:
    column = table.column(j)
    column = getattr(column, "iloc", column)
    return [column[i] for i in rows.tolist()]


def cell_text(cell: Any) -> str:
    """Name a cell; a mass function goes by its heaviest set."""
    if isinstance(cell, Mapping):
        cell = max(cell, key=cell.__getitem__)
    if isinstance(cell, set | frozenset):
        return " | ".join(sorted(map(str, cell)))
    return "(unknown)" if is_missing(cell) else str(cell)


def coded(cells: list[Any], order: Sequence[Any] = ()) -> tuple[list[int], list[str]]:
    """Number the commonest categories in `order`, or else alphabetically, and put the rest last."""
    texts = [cell_text(cell) for cell in cells]
    counts = Counter(texts)
    kept = sorted(text for text, _ in counts.most_common(_MOST_CATEGORIES))
    ranks = {cell_text(value): rank for rank, value in enumerate(order)}
    kept.sort(key=lambda text: ranks.get(text, len(ranks)))
    codes = [kept.index(text) if text in kept else len(kept) for text in texts]
    return codes, [short(text, 20) for text in kept] + ["(other)"] * (len(counts) > len(kept))
