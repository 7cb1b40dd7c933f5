"""The frame, which is what "unknown" ranges over: read as given, or guessed from the cells."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._messages import bad_cell
from ..columns.cells import in_order, is_missing
from ..columns.masses import BeliefColumn, Focal

Frame = frozenset[Any]


def listed_values(frame: Any) -> list[Any]:
    """The values of the argument `frame`, in their order."""
    try:
        values = [] if isinstance(frame, str | Mapping) else list(dict.fromkeys(frame))
    except TypeError:
        values = []
    if not values or any(map(is_missing, values)):
        raise ValueError(f"frame must be a list of the possible values, not {frame!r:.60}.")
    return [value.item() if isinstance(value, np.number | np.str_) else value for value in values]


def named_values(focal: Iterable[Focal]) -> Frame:
    return frozenset().union(*filter(None, focal))


def check_within(column: BeliefColumn, frame: Frame, name: Any) -> None:
    if named_values(column.focal) <= frame:
        return
    for i in np.unique(column.index).tolist():  # a set that no row uses does no harm
        if strangers := (column.focal[i] or frame) - frame:
            problem = f"has {in_order(strangers)[0]!r}, which is not in frame. Add it there."
            raise bad_cell(column.first_row(i), name, problem)


def hides_frame(focal: Iterable[Focal]) -> bool:
    """Whether a column has "unknown" and one set at most, which it would be mistaken for."""
    sets = set(focal)
    return None in sets and len(sets) <= 2


def frame_needed(name: Any, argument: str = "frame=[...]") -> ValueError:
    where = "" if name is None else f" in column {name!r}"
    return ValueError(
        f"The result depends on the frame that None stands for{where}, and these cells do not "
        f"show it. List all the possible values, as {argument}."
    )
