"""What the user said about columns, and how a message points at a cell."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from ckmeans.files.table import FileTable

QUOTED_LETTERS = 40  # of a cell in a message: enough to find it by


@dataclass(frozen=True)
class ColumnOptions:
    """What the user said about columns, and what other rows of the table have settled."""

    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ordered: Sequence[str] = ()
    """Each is `name=low,high`, or names whose values have a natural order."""
    profile: Sequence[str] = ()
    all_categorical: bool = False
    na: Sequence[str] = ()
    keep_na: bool = False
    find_codes: bool = False
    """Look for gap codes. Only a fit does, so that no new row is read by the light of others."""
    keep_case: bool = False
    separator: str | None = None
    decimal: str | None = None
    usual_decimals: dict[str, str] = field(default_factory=dict)
    """Each column's mark in an earlier file, for when this file does not show its own."""
    gap_codes: Mapping[str, Sequence[float]] | None = None
    """Each column's codes for a gap, once they are settled."""
    known: Mapping[str, Collection[str]] | None = None
    """Each column's categories, once they are settled."""
    model_names: Sequence[Any] = ()
    """A saved model's own names for all its columns. It applies its own codes and spellings."""
    unread: Sequence[int] = ()
    """The places among those of the ones that it left out, which the file need not have."""
    positional: int = 0
    """The width of a model with no names, for which `numeric` lists positions."""
    verbatim: bool = False
    """Leave categories as they are, as a model fitted in Python has them."""


def row_at(table: FileTable, i: int) -> str:
    """The table's row `i`, as the user would find it."""
    file = "" if table.files is None else f"{table.files[i]}: "
    return f"{file}Row {table.rows[i]}"


def cell_at(table: FileTable, column: pl.Series, i: int) -> str:
    """A cell's place and content."""
    return f"{row_at(table, i)}, column {column.name!r}: {str(column[i])[:QUOTED_LETTERS]!r}"
