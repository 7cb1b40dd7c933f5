"""Read the parameters that speak of columns: selections, weights, cost tables and frames."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from .._checks import HEAVIEST, Floats, amounts
from .cells import in_order, is_missing
from .coded import ORDERED, UNCERTAIN, CodedColumn
from .raw import RawTable
from .schema import Schema

MAX_ORDERED_VALUES = 2048  # a cost table is square: 32 MB at this size


def position(argument: str, key: Any, rows: RawTable) -> int:
    """A column by its name or, if no column has that name, by its index."""
    n = rows.shape[1]
    if isinstance(key, Hashable) and key in rows.positions:
        return rows.positions[key]
    if isinstance(key, Integral) and not isinstance(key, bool) and -n <= int(key) < n:
        return int(key) % n
    known = f"the names {rows.names!r:.200} or " if rows.names is not None else ""
    raise ValueError(f"{argument} has {key!r}, which is no column. Use {known}0 to {n - 1}.")


def selection(argument: str, chosen: Any, rows: RawTable) -> set[int]:
    """Positions from a name, an index, a list of either, or a mask."""
    if isinstance(chosen, range):  # which may be far too long to list
        return {position(argument, key, rows) for key in chosen}
    keys = [chosen] if isinstance(chosen, str) or not np.iterable(chosen) else list(chosen)
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        if len(keys) != rows.shape[1]:
            raise ValueError(f"{argument} is a mask of {len(keys)}, for {rows.shape[1]} columns.")
        return set(np.flatnonzero(keys).tolist())
    return {position(argument, key, rows) for key in keys}


def by_column(argument: str, settings: Any, rows: RawTable) -> dict[int, Any]:
    """A dict keyed by column, or a list with an entry (or None) for each column."""
    if settings is None:
        return {}
    if hasattr(settings, "items"):
        return {position(argument, key, rows): value for key, value in settings.items()}
    entries = [] if isinstance(settings, str) or not np.iterable(settings) else list(settings)
    if len(entries) != rows.shape[1]:
        raise ValueError(
            f"{argument} must be a dict keyed by column, or have one entry for each of the "
            f"{rows.shape[1]} columns."
        )
    return {j: value for j, value in enumerate(entries) if value is not None}


def column_weights(settings: Any, rows: RawTable) -> Floats:
    n = rows.shape[1]
    if settings is None:
        return np.ones(n)
    given = by_column("column_weights", settings, rows)
    weights = amounts("column_weights", [given.get(j, 1) for j in range(n)], n, "column")
    if not weights.any():
        raise ValueError("column_weights is zero for every column. Give some column a weight.")
    return weights


def column_groups(settings: Any, rows: RawTable) -> dict[Any, list[int]]:
    """Each group's positions. A group is a slice, or anything that `selection` takes."""
    if settings is None:
        return {}
    if not hasattr(settings, "items"):
        raise ValueError(
            "column_groups must be a dict from each group's name to its columns, such as "
            f"{{'survey': range(5), 'genes': range(5, 500)}}, not {settings!r:.100}."
        )
    groups: dict[Any, list[int]] = {}
    owners: dict[int, Any] = {}
    for name, columns in settings.items():
        argument = f"column_groups[{name!r}]"
        if isinstance(columns, slice):
            groups[name] = sorted(_sliced(argument, columns, rows))
        else:
            groups[name] = sorted(selection(argument, columns, rows))
        if not groups[name]:
            raise ValueError(f"{argument} has no columns. Give it some, or leave it out.")
        for j in groups[name]:
            if j in owners:
                raise ValueError(
                    f"Column {rows.name(j)!r} is in both {owners[j]!r} and {name!r} of "
                    "column_groups. Keep it in one."
                )
            owners[j] = name
    return groups


def _sliced(argument: str, columns: slice, rows: RawTable) -> range:
    try:
        return range(rows.shape[1])[columns]
    except (TypeError, ValueError):
        raise ValueError(f"{argument} is {columns}, but a slice takes column numbers.") from None


def renamed(schema: Schema, names: Any) -> Schema:
    given = [] if isinstance(names, str) or not np.iterable(names) else list(names)
    if len(given) != len(schema.names):
        raise ValueError(f"names must list one name for each of the {len(schema.names)} columns.")
    return replace(schema, names=[str(name) for name in given])


def belief_schema(rows: RawTable, frames: Any, skip_ignorance: bool) -> Schema:
    columns = [CodedColumn(j, name, UNCERTAIN) for j, name in enumerate(rows.labels)]
    for j, frame in by_column("frames", frames, rows).items():
        columns[j] = with_frame(columns[j], frame)
    return Schema(rows.labels, (), tuple(columns), skip_ignorance)


def with_frame(column: CodedColumn, frame: Any) -> CodedColumn:
    try:
        values = frozenset(() if isinstance(frame, str) else frame)
    except TypeError:
        values = frozenset()
    if not values or any(map(is_missing, values)):
        raise ValueError(
            f"frames has {frame!r:.60} for column {column.name!r}. Give a list of its values."
        )
    singles = tuple(frozenset([value]) for value in in_order(values))
    return replace(column, kind=UNCERTAIN, values=singles, frame=values, closed=True)


def with_costs(column: CodedColumn, table: Any) -> CodedColumn:
    """`table` lists values in order, maps pairs of values to costs, or is a square pandas frame."""
    where = f"category_costs for column {column.name!r}"
    if hasattr(table, "stack"):
        table = table.stack().to_dict()
    try:
        pairs = table if isinstance(table, Mapping) else None
        listed = list(table) if pairs is None else [v for a, b in pairs for v in (a, b)]
        values = list(dict.fromkeys(listed))
        if isinstance(table, str | set) or any(map(is_missing, values)):
            raise ValueError
        if not 0 < len(values) <= MAX_ORDERED_VALUES:
            raise ValueError
        steps = np.arange(len(values), dtype=float)
        costs = np.abs(steps[:, None] - steps) / max(len(values) - 1, 1)
        if pairs is not None:
            costs[costs > 0] = np.nan
            at = {value: i for i, value in enumerate(values)}
            for (a, b), cost in pairs.items():
                costs[at[a], at[b]] = cost
    except (TypeError, ValueError):
        raise ValueError(
            f"{where} must list up to {MAX_ORDERED_VALUES} values in order, such as "
            "['S', 'M', 'L'], or map pairs of values to costs, such as {('S', 'M'): 1}."
        ) from None
    costs = np.where(np.isnan(costs), costs.T, costs)
    bad = ~((costs >= 0) & (costs < HEAVIEST)) | (costs != costs.T) | np.diag(costs.diagonal() != 0)
    if bad.any():
        a, b = np.argwhere(bad)[0]
        raise ValueError(
            f"{where} has no valid cost for ({values[a]!r}, {values[b]!r}). Each pair needs "
            "one finite cost of 0 or more, and a value costs 0 against itself."
        )
    return replace(
        column, kind=ORDERED, values=tuple(values), costs=np.pad(costs, (1, 0)), closed=True
    )
