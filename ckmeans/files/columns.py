"""Decide which columns of a table are clustered."""

import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from warnings import warn

import polars as pl

from ckmeans._messages import listed
from ckmeans.columns import written
from ckmeans.columns.raw import RawTable
from ckmeans.columns.roles import (
    FEW_VALUES,
    Role,
    role_of_categories,
    roles_of_numbers,
)
from ckmeans.columns.schema import seen_in
from ckmeans.columns.text import tidy
from ckmeans.columns.uncertain_text import parse_column
from ckmeans.files.cells import CellReader, ColumnOptions
from ckmeans.files.table import FileTable

_CONSTANT = "one value only"
_REASONS = {Role.IDENTIFIER: "identifiers", Role.DATE: "dates", Role.FREE_TEXT: "free text"}


@dataclass(frozen=True)
class Features:
    """The columns to cluster: Float64 for numbers and String for categories."""

    frame: pl.DataFrame
    options: ColumnOptions
    """Options that pick the same columns, with the same kinds, from any other table."""
    left_out: dict[str, str]
    """The reason for each column that was left out without the user asking."""

    X: Any
    """The frame under the model's names; a dict of columns if it has uncertain cells."""
    insisted: list[str]
    """The columns that are clustered whatever they look like."""

    @property
    def roles(self) -> dict[str, str]:
        """What each column was taken for, as an estimator's `column_roles_` has it."""
        by_reason = {reason: role for role, reason in _REASONS.items()}
        roles = {name: by_reason[why] for name, why in self.left_out.items() if why in by_reason}
        roles |= dict.fromkeys(self.options.numeric, Role.NUMBER)
        roles |= dict.fromkeys(self.options.categorical, Role.CATEGORY)
        return {name: role.value for name, role in roles.items()}


def select(table: FileTable, options: ColumnOptions, whole: bool = True) -> Features:
    """Type the table's columns, leaving out those that cannot describe a row.

    `whole` is false for a sample, in which a column may look constant without being so.
    """
    names = table.cells.columns
    if width := options.positional:
        if len(names) != width:
            raise ValueError(
                f"The model has {width} columns with no names, so the file must have just those, "
                f"in order. It has {len(names)}."
            )
        numeric_names = [names[int(j)] for j in options.numeric]
        options = replace(options, columns=names, numeric=numeric_names, positional=0)
    chosen, dropped, numeric, categorical = (
        _find(asked, names)
        for asked in (options.columns, options.drop, options.numeric, options.categorical)
    )
    if both := set(numeric) & set(categorical):
        raise ValueError(f"Column {min(both)!r} is in both --numeric and --categorical.")
    reader = CellReader(table, options)
    kept, left_out = [], {}
    for name in chosen or names:
        if name in dropped:
            continue
        column = table.cells[name]
        insisted = name in chosen or name in numeric or name in categorical
        if not insisted and (reason := _unfit_as_stored(column, options.all_categorical)):
            left_out[name] = reason
            continue
        as_categories = name in categorical or (options.all_categorical and name not in numeric)
        cells = reader.read(column, name in numeric, as_categories)
        role = Role.NUMBER
        if cells.dtype != pl.String and name not in numeric:
            role = _role_of_numbers(column if column.dtype.is_integer() else cells)
        if role is Role.CATEGORY:
            cells = reader.categories(column)
        if cells.dtype == pl.String and not insisted and not column.dtype.is_temporal():
            role = _role_of_text(cells, options.separator)
        reason = None if insisted else _says_nothing(cells, whole) or _REASONS.get(role)
        if reason:
            left_out[name] = reason
        else:
            kept.append(cells)
    if not kept:
        unsplit = table.dialect and len(names) == 1
        raise ValueError(
            f"No column is left to cluster{': ' if left_out else ''}{explain(left_out)}. Name the "
            + (
                "separator with --sep, as in --sep ' '."
                if unsplit
                else "ones to use with --columns."
            )
        )
    if not options.separator:
        _suggest_separator(kept)
    reader.report_missing_words([column.name for column in kept])
    settled = replace(
        options,
        columns=[column.name for column in kept],
        drop=[],
        numeric=[column.name for column in kept if column.dtype != pl.String],
        categorical=[column.name for column in kept if column.dtype == pl.String],
        decimal=None,
        usual_decimals=reader.decimals,
    )
    named = zip(kept, options.model_names or settled.columns, strict=True)
    X: Any = {name: reader.with_uncertain_cells(column) for column, name in named}
    X = X if options.separator and settled.categorical else pl.DataFrame(X)
    asked = {*chosen, *numeric, *categorical}
    # Dates that are taken as categories have become text, which an estimator would leave out.
    asked.update(column.name for column in table.cells if column.dtype.is_temporal())
    insisted_on = [name for name in settled.columns if name in asked]
    return Features(pl.DataFrame(kept), settled, left_out, X, insisted_on)


def explain(left_out: dict[str, str]) -> str:
    """List left-out columns with their reasons."""
    return listed(f"{name!r} ({reason})" for name, reason in left_out.items())


def with_numbers(table: FileTable, features: Features) -> FileTable:
    """Turn text into numbers for a format that has both. `007` and `1.10` stay as they are."""
    typed = []
    for column in table.cells.select(pl.col(pl.String)):
        casts = (column.cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
        exact = (cast for cast in casts if table.dialect and cast.cast(pl.String).equals(column))
        if column.name in features.options.numeric:
            column = features.frame[column.name]
        typed.append(next(exact, column))
    return replace(table, cells=table.cells.with_columns(typed))


def _find(asked: Sequence[str], names: list[str]) -> list[str]:
    """Resolve names, in any letter case, and lists of them with commas between."""
    known = {name.casefold(): name for name in names} | {name: name for name in names}
    found = []
    for text in map(tidy, asked):
        for word in [text] if text.casefold() in known else map(tidy, text.split(",")):
            if not (name := known.get(word) or known.get(word.casefold())):
                close = difflib.get_close_matches(word, names, 1)
                hint = f" Did you mean {close[0]!r}?" if close else ""
                raise ValueError(
                    f"The file has no column {word!r}.{hint} It has {listed(map(repr, names))}."
                )
            found.append(name)
    return list(dict.fromkeys(found))


def _unfit_as_stored(column: pl.Series, all_categorical: bool) -> str | None:
    if re.fullmatch(r"cluster(_\d+)?", column.name):
        return "an earlier result"
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        return "neither numbers nor text"
    if column.dtype.is_temporal() and not (all_categorical and column.n_unique() <= FEW_VALUES):
        return _REASONS[Role.DATE]
    return None


def _says_nothing(cells: pl.Series, whole: bool) -> str | None:
    if not cells.count():
        return "empty"
    return _CONSTANT if whole and cells.min() == cells.max() else None


def _role_of_numbers(cells: pl.Series) -> Role:
    return roles_of_numbers(RawTable({cells.name: cells}), [0]).get(0, Role.NUMBER)


def _role_of_text(cells: pl.Series, separator: str | None) -> Role:
    filled = cells.drop_nulls()
    values: Any = filled.unique(maintain_order=True)
    if separator:
        with suppress(ValueError):  # reported with its row, if the column is kept
            values = seen_in(parse_column(values, separator)).plain_values
    return role_of_categories(cells.name, values, len(filled))


def _suggest_separator(kept: list[pl.Series]) -> None:
    for column in (column for column in kept if column.dtype == pl.String):
        values = set(written.sample(column))
        for value in sorted(values):
            parts = re.split(" (ou|or) ", value)
            if len(parts) > 1 and values.intersection(parts[::2]):
                warn(
                    f"{value!r} in {column.name!r} was read as a category of its own. "
                    f"If it means one of several values, use --or {parts[1]}.",
                    stacklevel=2,
                )
                return
