"""Combine what several sources say of the same cell, column or table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._checks import choice
from .._messages import warn
from ..columns.cells import in_order
from ..columns.masses import BeliefColumn
from .discounting import discounted
from .evidence import CELL, TABLE, Evidence, pandas_index
from .frames import named_values
from .rules import RULES, Sources

TELLING_ROWS = 20  # in fewer, sources may well share no value by chance


def combine(
    cells: Sequence[Any], rule: str = "dempster", *, reliability: Any = None, frame: Any = None
) -> Any:
    """Combine several sources into one mass function for each cell.

    Parameters
    ----------
    cells : list
        One item for each source: all cells, all columns (list, array, series, `BeliefColumn`) or
        all tables. Rows are matched by position, and a table's columns by name.
    rule : "dempster", "yager", "pcr6" or "mean"
        The first three multiply the masses of one set from each source, and give the product to the
        sets' intersection. Where that is empty, Dempster's rule drops the product and rescales the
        rest, Yager's gives it to the frame, and PCR6 gives it back to those sets in proportion to
        their masses. All the sources are taken at once, so their order does not matter.
    reliability : list, optional
        For each source, a number from 0 to 1 or one for each row, by which it is first discounted.
        For a table it may be a dict of those, by column. A single number serves for all sources.
    frame : list, optional
        The possible values, or for tables a dict of them by column. Other values are then refused,
        and the set of them all is the same as None.

    Returns
    -------
    dict, BeliefColumn, or dict of BeliefColumn
        For cells, masses by frozenset, with None for the whole frame. The estimators take the
        other two as they are.

    Raises
    ------
    ValueError
        Under Dempster's rule, at the first row in total conflict. Under any rule but the mean, if
        the focal sets multiply past the limits in docs/combining.md.

    Examples
    --------
    >>> from ckmeans import belief
    >>> belief.combine(["F", "M"], "yager", reliability=[0.75, 0.5])
    {frozenset({'F'}): 0.375, frozenset({'M'}): 0.125, None: 0.5}
    >>> belief.combine([["F", "M"], [{"F", "C"}, None]])[0]
    {frozenset({'F'}): 1.0}
    """
    rule = choice("rule", rule, RULES)
    sources = _matched(cells)
    columns = {name: each.combined(rule) for name, each in _columns(sources, reliability, frame)}
    return sources[0].shaped(columns, lambda column: column[0])


def conflict(cells: Sequence[Any], *, reliability: Any = None, frame: Any = None) -> Any:
    """The mass that falls on the empty set when the sources are combined, from 0 to 1.

    The parameters are those of `combine`.

    Returns
    -------
    float, array with a value for each row, or dict of such arrays by column

    Examples
    --------
    >>> from ckmeans import belief
    >>> belief.conflict(["F", "M"], reliability=[0.75, 0.5])
    0.375
    """
    sources = _matched(cells)
    columns = {name: each.conflict() for name, each in _columns(sources, reliability, frame)}
    return sources[0].shaped(columns, lambda conflicts: float(conflicts[0]))


def _matched(cells: Any) -> list[Evidence]:
    """The sources, once they are known to speak of the same rows and columns."""
    if not isinstance(cells, list | tuple) or not cells:
        raise ValueError(
            "cells must be a list with a cell, a column or a table from each source, not "
            f"{cells!r:.60}."
        )
    sources = [Evidence(source, f"source {i}") for i, source in enumerate(cells)]
    first = sources[0]
    for source in sources:
        if source.kind != first.kind:
            raise ValueError(
                f"Source 0 is a {first.kind}, but {source.label} is a {source.kind}. Give all the "
                "same form. A list is a column, and a set is a cell."
            )
        if source.n_rows != first.n_rows:
            raise ValueError(
                f"Source 0 has {first.n_rows:,} rows, but {source.label} has {source.n_rows:,}. "
                "Put None where a source says nothing."
            )
        if source.kind == TABLE and source.columns.keys() != first.columns.keys():
            raise ValueError(
                f"Source 0 has the columns {list(first.columns)!r:.200}, but {source.label} has "
                f"{list(source.columns)!r:.200}. Give a source None for what it does not report."
            )
    _check_aligned({source.label: source.index for source in sources})
    return sources


def _check_aligned(indexes: dict[str, Any]) -> None:
    """pandas users expect rows to be matched by their index."""
    given = [(label, index) for label, index in indexes.items() if index is not None]
    for label, index in given[1:]:
        if not index.equals(given[0][1]):
            raise ValueError(
                f"The index of {label} differs from that of {given[0][0]}, and rows are matched "
                "by position. Align them with reindex, or call reset_index(drop=True)."
            )


def _columns(
    sources: list[Evidence], reliability: Any, frame: Any
) -> Iterator[tuple[Any, Sources]]:
    """One column at a time, read from every source and discounted."""
    pairs = zip(sources, _per_source(reliability, len(sources)), strict=True)
    trusted = [(source, source.by_column("reliability", shares)) for source, shares in pairs]
    for name, values in sources[0].frames(frame).items():
        columns = []
        for source, shares in trusted:
            own = name if source.kind == TABLE else next(iter(source.columns))
            column = source.read(own, values)
            if shares[own] is not None:
                argument = f"reliability of {source.label}"
                _check_aligned({source.label: source.index, argument: pandas_index(shares[own])})
                column = discounted(column, shares[own], argument)
            columns.append(column)
        if values is None and sources[0].n_rows >= TELLING_ROWS:
            _warn_of_other_spellings(columns, name)
        yield name, Sources(columns, values, name, has_rows=sources[0].kind != CELL)


def _warn_of_other_spellings(columns: list[BeliefColumn], name: Any) -> None:
    """A source that writes "1" for 1, or in capitals, would seem to disagree on every row."""
    named = [named_values(column.focal) for column in columns]
    users = Counter(value for values in named for value in values)
    for i, values in enumerate(named):
        if 1 < len(values) < len(users) and all(users[value] == 1 for value in values):
            where = "" if name is None else f" in column {name!r}"
            warn(
                f"Source {i} shares no value with the others{where}: it has "
                f"{in_order(values)[0]!r:.60}, and they have "
                f"{in_order(users.keys() - values)[0]!r:.60}. Check their spelling and types."
            )
            return


def _per_source(reliability: Any, n_sources: int) -> list[Any]:
    if not np.iterable(reliability):
        return [reliability] * n_sources
    is_keyed = isinstance(reliability, Mapping) or hasattr(reliability, "columns")
    shares = [] if is_keyed or isinstance(reliability, str | set) else list(reliability)
    if len(shares) != n_sources:
        raise ValueError(
            f"reliability must be a list with an item for each of the {n_sources} sources, which "
            f"is a number or has one for each row, not {reliability!r:.60}."
        )
    return shares
