"""Fisher's discriminants: the blends of columns that part the clusters best."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..columns.raw import RawTable
from ..columns.transforms import Transform
from .canvas import short
from .columns import coded, column_cells, is_categorical

_RIDGE = 0.05  # of a column's variance: a category can have none at all inside the clusters
_NAMED_COLUMNS = 3  # as many as fit along an axis
_WORTH_NAMING = 0.5  # of the strongest column's correlation with the axis
_FLAT = 1e-6  # a direction with less spread than this is only rounding


class Direction(NamedTuple):
    places: Floats  # of the rows along it
    name: str


class _Term(NamedTuple):
    """A number, or one value of a category, with the words for more and for less of it."""

    column: int
    cells: Floats
    more: str
    less: str


def best_directions(
    model: Any,
    table: RawTable,
    columns: Mapping[int, str],
    rows: NDArray[np.intp],
    labels: NDArray[Any],
) -> list[Direction]:
    """Up to two. Two clusters have only one discriminant, so the widest spread left comes next."""
    terms = [term for j, name in columns.items() for term in _terms(model, table, j, name, rows)]
    terms = [term for term in terms if np.fmin.reduce(term.cells) < np.fmax.reduce(term.cells)]
    if not terms:
        return []
    Z = np.column_stack([term.cells for term in terms])
    Z = np.nan_to_num(Z - np.nanmean(Z, axis=0))
    Z /= np.abs(Z).max(axis=0)  # so that the squares cannot overflow
    Z /= Z.std(axis=0)
    present, own = np.unique(labels, return_inverse=True)
    means = np.array([Z[own == k].mean(axis=0) for k in range(len(present))])
    deviations = Z - means[own]
    within = deviations.T @ deviations / len(Z) + _RIDGE * np.eye(len(terms))
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    _, spreads, axes = np.linalg.svd((means - means.mean(axis=0)) @ whitening, full_matrices=False)
    found = [Z @ whitening @ axis for axis in axes[spreads > _FLAT][:2]]
    if len(found) < 2:
        left = Z - sum(np.outer(places, places @ Z) / (places @ places) for places in found)
        scores, spreads, _ = np.linalg.svd(left, full_matrices=False)
        found += list(scores.T[spreads > _FLAT][: 2 - len(found)])
    return [_named(places / places.std(), Z, terms) for places in found]


def _terms(model: Any, table: RawTable, j: int, name: str, rows: NDArray[np.intp]) -> list[_Term]:
    schema, name = model.state_.schema, short(name, 24)
    if not is_categorical(model, j):
        cells = table.numbers([j], schema.parse_text)[rows].astype(np.float64)
        if whole := schema.transform:
            at = [list(schema.numeric).index(j)]
            own = Transform(whole.low[at], whole.high[at], whole.edge[at], whole.width[at])
            cells = own.of_points(cells)
        return [_Term(j, cells[:, 0], f"higher {name}", f"lower {name}")]
    codes, values = coded(column_cells(table, j, rows))
    return [
        _Term(
            j, np.equal(codes, code).astype(float), f"{name} is {value}", f"{name} is not {value}"
        )
        for code, value in enumerate(values)
    ]


def _named(places: Floats, Z: Floats, terms: list[_Term]) -> Direction:
    """Name a direction by the columns that follow it most closely, and point it their way."""
    correlations = (places @ Z / len(Z)).round(9)  # so that a yes and its no tie
    if correlations[np.abs(correlations).argmax()] < 0:
        places, correlations = -places, -correlations
    strengths = np.abs(correlations)
    words: dict[int, str] = {}
    for i in np.lexsort((-correlations, -strengths)).tolist():
        if strengths[i] >= _WORTH_NAMING * strengths.max():
            term = terms[i]
            words.setdefault(term.column, term.more if correlations[i] > 0 else term.less)
    return Direction(places, ", ".join(list(words.values())[:_NAMED_COLUMNS]))
