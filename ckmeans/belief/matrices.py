"""Build a column from a matrix of masses, in memory or in a .mat file."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._messages import bad_cell
from ..columns.cells import in_order
from ..columns.factors import distinct_rows
from ..columns.masses import BeliefColumn, Focal, focal_set, tuple_problem
from .frames import listed_values, named_values

# Toolboxes find masses by a Moebius transform, which leaves this much in place of a 0.
ROUNDED_ZERO = 1e-12


def from_masses(masses: ArrayLike, focal_sets: Sequence[Any]) -> BeliefColumn:
    """A column from an n x m array of masses on m focal sets: values, sets, or None.

    The empty set may be among them, if it has no mass.

    Examples
    --------
    >>> from ckmeans import belief
    >>> belief.from_masses([[0, 0.75, 0.25]], [set(), "F", None])[0]
    {frozenset({'F'}): 0.75, None: 0.25}
    """
    array, focal = np.asarray(masses), _read_sets(focal_sets)
    if array.dtype.kind not in "biuf" or array.shape[1:] != (len(focal),) or not array.size:
        raise ValueError(
            f"masses must be an array of numbers with {len(focal)} columns, one per focal set, not "
            f"{array.dtype} of shape {array.shape}."
        )
    codes, rows = distinct_rows(array)
    cells = array[rows]
    cells[(cells < 0) & (cells > -ROUNDED_ZERO)] = 0
    if frozenset() in focal:
        _drop_empty_set(cells[:, focal.index(frozenset())], rows)
    used = cells.any(axis=0)
    cell, index = np.nonzero(cells)
    start = np.searchsorted(cell, np.arange(len(cells) + 1))
    # A set without mass would only slow a fit down, but its values belong to the frame.
    kept = [focal[i] for i in np.flatnonzero(used).tolist()]
    kept += [frozenset([value]) for value in in_order(named_values(focal) - named_values(kept))]
    place, mass = used.cumsum() - 1, cells[cell, index].astype(float)
    return BeliefColumn(codes, kept, start, place[index], mass).checked(None)


def from_probabilities(probabilities: ArrayLike, classes: Sequence[Any]) -> BeliefColumn:
    """A `BeliefColumn` from a classifier's `predict_proba` and `classes_`.

    Parameters
    ----------
    probabilities : n x m array whose rows sum to 1
    classes : the m values

    Examples
    --------
    >>> from ckmeans import belief
    >>> column = belief.from_probabilities([[0.75, 0.25], [0, 1]], ["junior", "senior"])
    >>> belief.belief(column, "senior")
    array([0.25, 1.  ])
    """
    return from_masses(probabilities, [{c} if isinstance(c, tuple) else c for c in classes])


def from_mat(path: str | os.PathLike[str], variable: str, *, frame: Any = None) -> BeliefColumn:
    """A column from a MATLAB matrix of masses on all the subsets, in binary order.

    Parameters
    ----------
    path : a .mat file, up to version 7.3
    variable : str
        The matrix's name. Each row is a mass function, or else each column is. For the frame a, b,
        c its 8 masses lie on {}, {a}, {b}, {a, b}, {c}, {a, c}, {b, c} and {a, b, c}.
    frame : list, optional
        The values, in that order. By default they are 1, 2, 3 and so on.

    Examples
    --------
    >>> from ckmeans import belief
    >>> from scipy.io import savemat
    >>> savemat("expert.mat", {"m": [[0, 0.75, 0, 0.25], [0, 0, 1, 0]]})
    >>> belief.from_mat("expert.mat", "m", frame=["F", "M"])[0]
    {frozenset({'F'}): 0.75, None: 0.25}
    """
    from ..files import matfile  # which takes longer to import than all the rest

    if isinstance(frame, set | frozenset):
        raise ValueError("frame must be a list, since its order says which mass is whose.")
    values = None if frame is None else listed_values(frame)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Read the variable")  # the caller has named it
        matrix = matfile.load(Path(path), variable)
    masses = _as_rows(matrix, values, path)
    subsets: list[Any] = [frozenset()]
    for value in values or range(1, masses.shape[1].bit_length()):
        subsets += [subset | {value} for subset in subsets]
    if len(subsets) > 2:
        subsets[-1] = None  # the whole frame, whose values the other sets name
    return from_masses(masses, subsets)


def _read_sets(keys: Sequence[Any]) -> list[Focal]:
    keys = [key.item() if isinstance(key, np.generic) else key for key in keys]
    try:
        focal = [frozenset() if _is_empty_set(key) else focal_set(key) for key in keys]
        in_sets = named_values(frozenset(key) for key in keys if isinstance(key, set | frozenset))
        for key in keys:
            if isinstance(key, tuple) and key not in in_sets:
                raise ValueError(tuple_problem(key))
    except TypeError as error:
        raise ValueError(
            f"focal_sets must hold values, frozensets or None, but one is of {error}."
        ) from None
    except ValueError as error:
        raise ValueError(f"focal_sets {error}") from None
    if len(set(focal)) < len(focal):
        raise ValueError("focal_sets names a set twice. Add the two columns of masses.")
    return focal


def _is_empty_set(key: Any) -> bool:
    return isinstance(key, set | frozenset) and not key


def _drop_empty_set(masses: NDArray[Any], rows: NDArray[Any]) -> None:
    """Clear the rounding from the empty set's column, in place. `rows` are the user's."""
    bad = ~(np.abs(masses) < ROUNDED_ZERO)
    if bad.any():
        raise bad_cell(
            rows[bad.argmax()],
            None,
            f"puts a mass of {masses[bad][0]:g} on the empty set. Set it to 0 and rescale the "
            "others, as Dempster's rule does, or move it to the whole frame, as Yager's does.",
        )
    masses[:] = 0


def _as_rows(matrix: NDArray[Any], values: list[Any] | None, path: Any) -> NDArray[Any]:
    """The matrix or its transpose, whichever has a mass function in each row."""
    sides = [side for side in (matrix, matrix.T) if _is_power_set(side.shape[1], values)]
    if not sides or not matrix.size or matrix.dtype == object:
        width = "2, 4, 8, ..." if values is None else f"2**{len(values)}"
        raise ValueError(
            f"{path} must hold a numeric matrix with {width} columns or rows, one for each subset "
            f"of the frame, not {matrix.dtype} of size {matrix.shape}. Pass other layouts to "
            "from_masses."
        )
    return min(sides, key=lambda side: np.nanmedian(np.abs(np.nansum(side, axis=1) - 1)))


def _is_power_set(size: int, values: list[Any] | None) -> bool:
    return size > 1 and size.bit_count() == 1 if values is None else size == 2 ** len(values)
