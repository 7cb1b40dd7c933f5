"""Decide which columns of a table are clustered."""

import csv
import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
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
from ckmeans.files.results import is_result
from ckmeans.files.table import FileTable

REASONS = {Role.IDENTIFIER: "identifiers", Role.DATE: "dates", Role.FREE_TEXT: "free text"}


@dataclass(frozen=True)
class Features:
    """The columns to cluster: Float64 for numbers and String for categories."""

    frame: pl.DataFrame
    options: ColumnOptions
    """Options that pick the same columns, with the same kinds, from any other table."""
    left_out: dict[str, str]
    """The reason for each column that was left out without the user asking."""
    roles: dict[str, Role]
    """What each column was taken for, whether it was kept or not."""
    X: Any
    """The frame under the model's names; a dict of columns if Polars cannot hold it."""
    insisted: list[str]
    """The columns that are clustered whatever they look like."""
    orders: dict[str, list[str]]
    """The values that the user listed for each ordered column, if any."""


class _Request(NamedTuple):
    """The user's options, in the table's own names."""

    columns: list[str]
    numeric: set[str]
    categorical: set[str]
    insisted: set[str]
    orders: dict[str, list[str]]


class _Verdict(NamedTuple):
    cells: pl.Series
    role: Role | None  # None if the column was not read
    why_left_out: str | None


def select(table: FileTable, options: ColumnOptions, whole: bool = True) -> Features:
    """Type the table's columns, leaving out those that cannot describe a row.

    `whole` is false for a sample, in which a column may look constant without being so.
    """
    options = _by_name(options, table.cells.columns)
    request = _request(options, table.cells.columns)
    reader = CellReader(table, options)
    verdicts = {name: _verdict(reader, name, request, whole) for name in request.columns}
    kept = [verdict.cells for verdict in verdicts.values() if not verdict.why_left_out]
    left_out = {name: v.why_left_out for name, v in verdicts.items() if v.why_left_out}
    if not kept:
        raise _nothing_left(table, left_out)
    if not options.separator:
        _suggest_separator(kept)
    names = [column.name for column in kept]
    reader.report_missing_words(names)
    settled = replace(
        options,
        columns=names,
        drop=[],
        ordered=[],
        profile=[],
        numeric=[column.name for column in kept if column.dtype != pl.String],
        categorical=[column.name for column in kept if column.dtype == pl.String],
        decimal=None,
        usual_decimals=reader.decimals,
    )
    # Dates that are taken as categories have become text, which an estimator would leave out.
    insisted = request.insisted | {c.name for c in table.cells if c.dtype.is_temporal()}
    return Features(
        frame=pl.DataFrame(kept),
        options=settled,
        left_out=left_out,
        roles={name: verdict.role for name, verdict in verdicts.items() if verdict.role},
        X=_for_the_model(kept, reader),
        insisted=[name for name in names if name in insisted],
        orders={name: order for name, order in request.orders.items() if name in names},
    )


def select_profiled(table: FileTable, options: ColumnOptions) -> Features:
    """Type the columns of `--profile`, which are described but not clustered."""
    plain = replace(options, drop=[], profile=[], all_categorical=False, separator=None)
    return select(table, replace(plain, columns=options.profile))


def _by_name(options: ColumnOptions, names: list[str]) -> ColumnOptions:
    """Give a model whose columns have only positions the names of the file's."""
    if not options.positional:
        return options
    if len(names) != options.positional:
        raise ValueError(
            f"The model has {options.positional} columns with no names, so the file must have "
            f"just those, in order. It has {len(names)}."
        )
    numeric = [names[int(j)] for j in options.numeric]
    columns = [name for j, name in enumerate(names) if j not in options.unread]
    return replace(options, columns=columns, numeric=numeric, positional=0)


def _request(options: ColumnOptions, names: list[str]) -> _Request:
    chosen, numeric, categorical = (
        _find(asked, names) for asked in (options.columns, options.numeric, options.categorical)
    )
    dropped = _find([*options.drop, *options.profile], names)
    orders = _orders(options.ordered, names)
    if both := set(numeric) & set(orders):
        raise ValueError(f"Column {min(both)!r} is in both --numeric and --ordered.")
    categorical += orders
    if both := set(numeric) & set(categorical):
        raise ValueError(f"Column {min(both)!r} is in both --numeric and --categorical.")
    columns = [name for name in chosen or names if name not in dropped]
    insisted = {*chosen, *numeric, *categorical}
    return _Request(columns, set(numeric), set(categorical), insisted, orders)


def _orders(asked: Sequence[str], names: list[str]) -> dict[str, list[str]]:
    orders = {}
    for text in asked:
        columns, _, values = (text, "", "") if text in names else text.partition("=")
        for name in _find([columns], names):
            # As in a CSV file, a value with a comma in it goes in double quotes.
            orders[name] = next(csv.reader([values], skipinitialspace=True), [])
    return orders


def _verdict(reader: CellReader, name: str, request: _Request, whole: bool) -> _Verdict:
    column, options = reader.table.cells[name], reader.options
    if name not in request.insisted and (verdict := _unfit_as_stored(column, options)):
        return verdict
    cells, role = _typed(reader, column, request)
    if name in request.insisted:
        return _Verdict(cells, Role.CATEGORY if cells.dtype == pl.String else Role.NUMBER, None)
    if role is Role.CATEGORY and not column.dtype.is_temporal():
        role = _role_of_text(cells, options.separator)
    return _Verdict(cells, role, _says_nothing(cells, whole) or REASONS.get(role))


def _typed(reader: CellReader, column: pl.Series, request: _Request) -> tuple[pl.Series, Role]:
    """A column as numbers, with their role, or else as categories."""
    numeric = column.name in request.numeric
    categorical = column.name in request.categorical or reader.options.all_categorical
    cells = reader.read(column, numeric, categorical and not numeric)
    if cells.dtype == pl.String:
        return cells, Role.CATEGORY
    if numeric:
        return cells, Role.NUMBER
    # A float would lose the end of a long integer. A saved index is known by having no name.
    numbers = column if column.dtype.is_integer() else cells
    name = "" if column.name in reader.table.nameless else column.name
    role = roles_of_numbers(RawTable({name: numbers}), [0]).get(0, Role.NUMBER)
    return reader.categories(column) if role is Role.CATEGORY else cells, role


def _nothing_left(table: FileTable, left_out: dict[str, str]) -> ValueError:
    reasons = f": {explain(left_out)}" if left_out else ""
    advice = "Name the ones to use with --columns."
    if table.dialect and table.cells.width == 1:
        advice = "Name the separator with --sep, as in --sep ' '."
    return ValueError(f"No column is left to cluster{reasons}. {advice}")


def _for_the_model(kept: list[pl.Series], reader: CellReader) -> Any:
    options = reader.options
    columns = [reader.with_uncertain_cells(column) for column in kept]
    for j in sorted(options.unread):
        columns.insert(j, pl.repeat(None, len(kept[0]), dtype=pl.Float64, eager=True))
    names = options.model_names or [column.name for column in kept]
    X = dict(zip(names, columns, strict=True))
    plain = all(isinstance(name, str) and isinstance(X[name], pl.Series) for name in X)
    return pl.DataFrame(X) if plain else X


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


def _unfit_as_stored(column: pl.Series, options: ColumnOptions) -> _Verdict | None:
    if is_result(column.name):
        return _Verdict(column, None, "an earlier result")
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        return _Verdict(column, None, "neither numbers nor text")
    if not column.dtype.is_temporal():
        return None
    as_categories = options.all_categorical and column.drop_nulls().n_unique() <= FEW_VALUES
    return None if as_categories else _Verdict(column, Role.DATE, REASONS[Role.DATE])


def _says_nothing(cells: pl.Series, whole: bool) -> str | None:
    if not cells.count():
        return "empty"
    return "one value only" if whole and cells.min() == cells.max() else None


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
