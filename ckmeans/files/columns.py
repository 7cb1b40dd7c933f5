"""Decide which columns of a table are clustered."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from ckmeans._messages import BadRow, listed
from ckmeans.columns import written
from ckmeans.columns.number_text import CLOCK
from ckmeans.columns.roles import Role
from ckmeans.columns.uncertain_text import parse_column
from ckmeans.files import cell_notes
from ckmeans.files.cells import ColumnOptions, row_at
from ckmeans.files.kinds import REASONS, read_columns
from ckmeans.files.request import by_name, request_of
from ckmeans.files.table import FileTable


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


def select(table: FileTable, options: ColumnOptions, whole: bool = True) -> Features:
    """Type the table's columns, leaving out those that cannot describe a row.

    `whole` is false for a sample, in which a column may look constant without being so.
    """
    options = by_name(options, table.cells.columns)
    request = request_of(options, table.cells.columns)
    found = read_columns(table, request, options)
    for name in found.cells.keys() - request.insisted:
        if reason := _says_nothing(found.cells[name], whole) or REASONS.get(found.roles[name]):
            found.left_out[name] = reason
    left_out = {name: found.left_out[name] for name in request.columns if name in found.left_out}
    names = [name for name in request.columns if name not in left_out]
    if not names:
        raise _nothing_left(table, left_out)
    categories = {name: found.categories[name] for name in names if name in found.categories}
    numbers = {name: found.numbers[name] for name in names if name not in categories}
    coded = (name for name in names if name in numbers or name in request.orders)
    codes = {name: found.codes[name] for name in coded if name in found.codes}
    if options.known is None:  # or else a sample of these rows has had its say
        cell_notes.tell(
            numbers, {name: found.held_codes(name) for name in codes}, categories, options
        )
    kept = [found.cells[name] for name in names]
    # Dates that are taken as categories have become text, which an estimator would leave out.
    insisted = request.insisted | {n for n in categories if table.cells[n].dtype.is_temporal()}
    settled = replace(
        options,
        columns=names,
        drop=[],
        ordered=[],
        profile=[],
        numeric=list(numbers),
        categorical=list(categories),
        decimal=None,
        usual_decimals={name: column.mark for name, column in numbers.items() if column.mark},
        gap_codes=codes,
        known={name: set(column.values) for name, column in categories.items()},
    )
    return Features(
        frame=pl.DataFrame(kept),
        options=settled,
        left_out=left_out,
        roles={name: found.roles[name] for name in request.columns if name in found.roles},
        X=_for_the_model(table, kept, options),
        insisted=[name for name in names if name in insisted],
        orders={name: order for name, order in request.orders.items() if name in categories},
    )


def select_profiled(table: FileTable, options: ColumnOptions) -> Features:
    """Type the columns of `--profile`, which are described but not clustered."""
    plain = replace(options, drop=[], profile=[], all_categorical=False, separator=None)
    return select(table, replace(plain, columns=options.profile))


def explain(left_out: dict[str, str]) -> str:
    """List left-out columns with their reasons."""
    return listed(f"{name!r} ({reason})" for name, reason in left_out.items())


def with_numbers(table: FileTable, features: Features) -> FileTable:
    """Turn text into numbers for a format that has both. `007` and `1.10` stay as they are."""
    marks, typed = features.options.usual_decimals, []
    for text in table.cells.select(pl.col(pl.String)):
        is_read = marks.get(text.name, CLOCK) != CLOCK
        # The rows go out as they came in, with their gap codes.
        column = written.parse_numbers(text, marks[text.name]) if is_read else text
        casts = (text.cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
        exact = (cast for cast in casts if table.dialect and cast.cast(pl.String).equals(text))
        typed.append(next(exact, column))
    return replace(table, cells=table.cells.with_columns(typed))


def _says_nothing(cells: pl.Series, whole: bool) -> str | None:
    if not cells.count():
        return "empty"
    return "one value only" if whole and cells.min() == cells.max() else None


def _nothing_left(table: FileTable, left_out: dict[str, str]) -> ValueError:
    if table.cells.height == 1:
        return ValueError("The table has only one row, so there is nothing to cluster.")
    reasons = f": {explain(left_out)}" if left_out else ""
    advice = "Name the ones to use with --columns."
    if table.dialect and table.cells.width == 1:
        advice = "Name the separator with --sep, as in --sep ' '."
    return ValueError(f"No column is left to cluster{reasons}. {advice}")


def _for_the_model(table: FileTable, kept: list[pl.Series], options: ColumnOptions) -> Any:
    columns = [_with_uncertain_cells(table, column, options) for column in kept]
    for j in sorted(options.unread):
        columns.insert(j, pl.repeat(None, len(kept[0]), dtype=pl.Float64, eager=True))
    names = options.model_names or [column.name for column in kept]
    X = dict(zip(names, columns, strict=True))
    plain = all(isinstance(name, str) and isinstance(X[name], pl.Series) for name in X)
    return pl.DataFrame(X) if plain else X


def _with_uncertain_cells(table: FileTable, column: pl.Series, options: ColumnOptions) -> Any:
    if not options.separator or column.dtype != pl.String:
        return column
    try:
        parsed = parse_column(column, options.separator)
    except BadRow as error:
        _, i, problem = error.args
        raise ValueError(f"{row_at(table, i)}{problem} {error.advice.command}".rstrip()) from None
    # A saved model parses the text itself, once it has matched the spellings to its own.
    return column if options.model_names else parsed
