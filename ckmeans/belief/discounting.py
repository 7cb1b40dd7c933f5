"""Shafer's discounting: believe a source only as far as it is reliable."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._checks import amounts, real
from ..columns.factors import distinct_rows
from ..columns.masses import BeliefColumn, as_beliefs
from ..columns.series import as_column, factor


def discount(cell: Any, reliability: float) -> dict[Any, float]:
    """Weaken a cell from a doubtful source: keep a share of each mass, and make the rest unknown.

    Parameters
    ----------
    cell : a value, a set, a dict of masses or None
    reliability : float from 0 to 1
        The share to keep.

    Examples
    --------
    >>> from ckmeans import belief
    >>> belief.discount("F", 0.75)
    {frozenset({'F'}): 0.75, None: 0.25}
    """
    real("reliability", reliability)
    return dict(discount_column([cell], reliability)[0])


def discount_column(column: Any, reliability: ArrayLike) -> BeliefColumn:
    """Weaken each cell of a column as `discount` does, into a `BeliefColumn`.

    Parameters
    ----------
    column : list, array, series or BeliefColumn
    reliability : a number from 0 to 1, or one for each row

    Examples
    --------
    >>> from ckmeans import belief
    >>> belief.discount_column(["F", "M"], [1, 0.75])[1]
    {frozenset({'M'}): 0.75, None: 0.25}
    """
    name = getattr(column, "name", None)
    beliefs = as_beliefs(factor(as_column(column), name), name)
    if not len(beliefs):
        raise ValueError("column has no rows.")
    return discounted(beliefs, reliability, "reliability")


def discounted(column: BeliefColumn, reliability: Any, argument: str) -> BeliefColumn:
    is_shared = np.isscalar(reliability)
    kept = amounts(argument, reliability, 1 if is_shared else len(column), "row")
    if kept.max() > 1:
        raise ValueError(f"{argument} must lie between 0 and 1, not {kept.max():g}.")
    codes, masses = column.codes, column.matrix()
    if is_shared:
        kept = kept.repeat(masses.shape[0])
    else:
        codes, rows = distinct_rows(np.column_stack([codes, kept]))
        masses, kept = masses[column.codes[rows] - 1], kept[rows]
    focal = list(dict.fromkeys([*column.focal, None]))
    n_cells, shape = len(kept), (len(kept), len(focal))
    believed = masses.data * kept.repeat(np.diff(masses.indptr))
    doubt = 1 - kept, np.full(n_cells, focal.index(None)), np.arange(n_cells + 1)
    # The sum merges the new ignorance with any that a cell had, and drops masses of 0.
    total = sparse.csr_array((believed, masses.indices, masses.indptr), shape)
    total += sparse.csr_array(doubt, shape)
    return BeliefColumn.of_matrix(codes, focal, total)
