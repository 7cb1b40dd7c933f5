"""How far cells support a value or a set: belief, plausibility and pignistic probability."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

import numpy as np
from scipy import sparse

from .._checks import Floats
from ..columns.cells import in_order
from ..columns.masses import BeliefColumn, Focal, focal_set, tuple_problem
from .evidence import CELL, Evidence
from .frames import Frame, frame_needed, hides_frame, named_values

MAX_RESULTS = 2**27  # rows x values: 1 GiB

# The share of a focal set's mass that counts, from its size and its overlap with the subset.
Share = Callable[[Any, Any], Any]


class Each(Enum):
    """The default of `subset`, where None already means the whole frame."""

    VALUE = "each value"


def belief(cells: Any, subset: Any = Each.VALUE, *, frame: Any = None) -> Any:
    """The total mass of the focal sets inside `subset`: the least probability that it can have.

    Parameters
    ----------
    cells : a cell, a column or a table
    subset : a value, a set of values or None for the frame, optional
        By default, each value in turn.
    frame : list, optional
        The possible values, or for a table a dict of them by column. Without it, "unknown" is
        taken to reach beyond any set of values.

    Returns
    -------
    float for a cell, and array for a column
        Without `subset`, a dict of those by value. For a table, a dict of results by column.

    Examples
    --------
    >>> from ckmeans import belief
    >>> cell = {"F": 0.5, frozenset("FM"): 0.25, None: 0.25}
    >>> belief.belief(cell, {"F", "M"})
    0.75
    >>> belief.belief(cell)
    {'F': 0.5, 'M': 0.0}
    """
    return _measure(cells, subset, frame, np.equal, needs_frame=False)


def plausibility(cells: Any, subset: Any = Each.VALUE, *, frame: Any = None) -> Any:
    """The total mass of the focal sets that meet `subset`: the most probability that it can have.

    The parameters and the result are as in `belief`.

    Examples
    --------
    >>> from ckmeans import belief
    >>> belief.plausibility([{"F", "M"}, "C", None], "F")
    array([1., 0., 1.])
    """
    return _measure(cells, subset, frame, lambda overlap, _: overlap > 0, needs_frame=False)


def pignistic(cells: Any, subset: Any = Each.VALUE, *, frame: Any = None) -> Any:
    """The probability of `subset` when each mass is shared equally among its set's values.

    The parameters and the result are as in `belief`. A column's frame is by default the values that
    it names. A single cell with mass on None needs `frame`.

    Examples
    --------
    >>> from ckmeans import belief
    >>> belief.pignistic({"F": 0.5, None: 0.5}, frame=["F", "M"])
    {'F': 0.75, 'M': 0.25}
    """
    return _measure(cells, subset, frame, np.divide, needs_frame=True)


def _measure(cells: Any, subset: Any, frame: Any, share: Share, *, needs_frame: bool) -> Any:
    evidence = Evidence(cells)
    results: dict[Any, Any] = {}
    for name, given in evidence.frames(frame).items():
        column = evidence.read(name, given)
        values = given or named_values(column.focal)
        is_guessed = needs_frame and given is None and None in column.focal
        if is_guessed and (evidence.kind == CELL or hides_frame(column.focal)):
            raise frame_needed(name)
        is_closed = given is not None or is_guessed
        if subset is Each.VALUE:
            listed = in_order(values)
            singles = [frozenset([value]) for value in listed]
            found = _totals(column, singles, values, is_closed, share)
            results[name] = dict(zip(listed, found, strict=True))
        elif (asked := _read_subset(subset, values, is_closed)) is None:
            results[name] = np.ones(len(column))
        else:
            results[name] = _totals(column, [asked], values | asked, is_closed, share)[0]
    return evidence.shaped(results, _first_row)


def _first_row(result: Any) -> Any:
    if isinstance(result, dict):
        return {value: float(rows[0]) for value, rows in result.items()}
    return float(result[0])


def _read_subset(subset: Any, values: Frame, is_closed: bool) -> Focal:
    if isinstance(subset, set | frozenset) and not subset:
        return frozenset()
    try:
        if isinstance(subset, tuple) and subset not in values:
            raise ValueError(tuple_problem(subset))
        asked = focal_set(subset)
    except TypeError:
        raise ValueError(f"subset must be a value, a set or None, not {subset!r:.60}.") from None
    except ValueError as error:
        raise ValueError(f"subset {error}") from None
    if asked and is_closed and (strangers := asked - values):
        raise ValueError(
            f"subset has {in_order(strangers)[0]!r}, which is not in the frame. Correct it, or "
            "list all the possible values in frame."
        )
    return asked


def _totals(
    column: BeliefColumn, subsets: list[Frame], values: Frame, is_closed: bool, share: Share
) -> Floats:
    """Subsets x rows."""
    if len(subsets) > 1 and len(subsets) * len(column) > MAX_RESULTS:
        raise ValueError(
            f"{len(column):,} rows of {len(subsets):,} values are past the limit of "
            f"{MAX_RESULTS:,} results. Name a subset, or pass fewer rows."
        )
    places = {value: i for i, value in enumerate(values)}
    focal = [values if own is None else own for own in column.focal]
    # A frame that was not given holds at least one more value than any subset names.
    is_open = np.array([own is None and not is_closed for own in column.focal])
    sizes = np.array(list(map(len, focal))) + is_open
    shares = sparse.csr_array(_members(focal, places) @ _members(subsets, places).T)
    shares.data = share(shares.data, sizes.repeat(np.diff(shares.indptr))).astype(float)
    totals = (column.matrix() @ shares).T.toarray()
    return np.minimum(totals, 1, out=totals).take(column.codes - 1, axis=1)


def _members(subsets: Sequence[Frame], places: dict[Any, int]) -> Any:
    """Sets x values, with 1 where a set holds a value."""
    members = np.array([places.get(value, -1) for own in subsets for value in own], np.intp)
    start = np.cumsum([0, *map(len, subsets)])
    # A column may list a set that no row uses, and that lies outside the frame.
    parts = (members >= 0).astype(float), np.maximum(members, 0), start
    return sparse.csr_array(parts, (len(subsets), len(places)))
