"""Decide which columns of a table are clustered."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from ckmeans._messages import BadRow, listed
from ckmeans.columns import written
from ckmeans.columns.gap_codes import without_codes
from ckmeans.columns.gap_words import Gaps
from ckmeans.columns.number_text import CLOCK
from ckmeans.columns.raw import RawTable
from ckmeans.columns.roles import FEW_VALUES, Role, role_of_categories, roles_of_numbers
from ckmeans.columns.schema import seen_in
from ckmeans.columns.uncertain_text import parse_column
from ckmeans.files import cell_notes
from ckmeans.files.categories import Categories, read_categories
from ckmeans.files.cells import ColumnOptions, row_at
from ckmeans.files.notation import holds_durations
from ckmeans.files.numbers import NumberReader, Numbers
from ckmeans.files.request import Request, by_name, request_of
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


def select(table: FileTable, options: ColumnOptions, whole: bool = True) -> Features:
    """Type the table's columns, leaving out those that cannot describe a row.

    `whole` is false for a sample, in which a column may look constant without being so.
    """
    options = by_name(options, table.cells.columns)
    request = request_of(options, table.cells.columns)
    stored = {name: table.cells[name] for name in request.columns}
    reasons = {name: _unfit(column, request, options) for name, column in stored.items()}
    roles = {name: Role.DATE for name in stored if reasons[name] == REASONS[Role.DATE]}
    readable = {name: column for name, column in stored.items() if not reasons[name]}

    reader = NumberReader(table, options)
    numbers = _numbers(readable, reader, request)
    codes = reader.codes(numbers)
    cells = {
        name: pl.Series(name, without_codes(found.values, codes.get(name, ())), nan_to_null=True)
        for name, found in numbers.items()
    }
    roles |= _roles_of_numbers(table, cells, request)

    words = {n: c for n, c in readable.items() if roles.get(n, Role.CATEGORY) is Role.CATEGORY}
    among_numbers = Gaps.pooled(found.gaps for found in numbers.values())
    categories = read_categories(words, options, among_numbers, request)
    for name, found in categories.items():
        cells[name] = found.cells
        trusted = name in request.insisted or stored[name].dtype.is_temporal()
        roles[name] = Role.CATEGORY if trusted else _role_of_text(found, options.separator)

    for name in cells.keys() - request.insisted:
        reasons[name] = _says_nothing(cells[name], whole) or REASONS.get(roles[name])
    left_out = {name: reason for name, reason in reasons.items() if reason}
    names = [name for name in stored if name not in left_out]
    if not names:
        raise _nothing_left(table, left_out)
    categories = {name: categories[name] for name in names if name in categories}
    numbers = {name: numbers[name] for name in names if name not in categories}
    codes = {name: codes[name] for name in numbers if name in codes}
    if options.known is None:  # or else a sample of these rows has had its say
        cell_notes.tell(numbers, codes, categories, options)
    kept = [cells[name].cast(pl.Float64) if name in numbers else cells[name] for name in names]
    # Dates that are taken as categories have become text, which an estimator would leave out.
    insisted = request.insisted | {n for n in categories if stored[n].dtype.is_temporal()}
    return Features(
        frame=pl.DataFrame(kept),
        options=replace(
            options,
            columns=names,
            drop=[],
            ordered=[],
            profile=[],
            numeric=list(numbers),
            categorical=list(categories),
            decimal=None,
            usual_decimals={name: found.mark for name, found in numbers.items() if found.mark},
            gap_codes=codes,
            known={name: set(found.values) for name, found in categories.items()},
        ),
        left_out=left_out,
        roles={name: roles[name] for name in stored if name in roles},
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


def _unfit(column: pl.Series, request: Request, options: ColumnOptions) -> str | None:
    """Why a column is left out without being read, if it is."""
    has_no_text = column.dtype.is_nested() or column.dtype == pl.Binary
    if column.name in request.insisted:
        is_duration = column.dtype == pl.Duration and not _may_be_numbers(column, request, options)
        if has_no_text or is_duration:
            raise ValueError(f"Column {column.name!r} holds {column.dtype}. Use --drop on it.")
        return None
    if is_result(column.name):
        return "an earlier result"
    if has_no_text:
        return "neither numbers nor text"
    if not column.dtype.is_temporal():
        return None
    if options.all_categorical:
        is_used = column.dtype != pl.Duration and column.drop_nulls().n_unique() <= FEW_VALUES
    else:
        is_used = holds_durations(column)
    return None if is_used else REASONS[Role.DATE]


def _may_be_numbers(column: pl.Series, request: Request, options: ColumnOptions) -> bool:
    name = column.name
    return name in request.numeric or not (options.all_categorical or name in request.categorical)


def _numbers(
    columns: dict[str, pl.Series], reader: NumberReader, request: Request
) -> dict[str, Numbers]:
    read = {
        name: reader.read(column, insisted=name in request.numeric)
        for name, column in columns.items()
        if _may_be_numbers(column, request, reader.options)
    }
    return {name: numbers for name, numbers in read.items() if numbers}


def _roles_of_numbers(
    table: FileTable, cells: dict[str, pl.Series], request: Request
) -> dict[str, Role]:
    """A column that the user named is used, but may still be codes unless it is in `--numeric`."""
    judged = {}
    for j, column in enumerate(table.cells):
        if column.name in cells and column.name not in request.numeric:
            numbers = cells[column.name]
            # A float would lose the end of a long integer. A saved index has no name.
            as_stored = column.dtype.is_integer() and numbers.null_count() == column.null_count()
            name = f"Unnamed: {j}" if column.name in table.nameless else column.name
            judged[name] = column if as_stored else numbers
    columns, roles = list(judged.values()), dict.fromkeys(cells, Role.NUMBER)
    for j, role in roles_of_numbers(RawTable(judged), range(len(judged))).items():
        if role is Role.CATEGORY or columns[j].name not in request.insisted:
            roles[columns[j].name] = role
    return roles


def _role_of_text(column: Categories, separator: str | None) -> Role:
    values: Any = column.values
    if separator:
        with suppress(ValueError):  # reported with its row, if the column is kept
            values = seen_in(parse_column(values, separator)).plain_values
    return role_of_categories(column.cells.name, values, column.cells.count())


def _says_nothing(cells: pl.Series, whole: bool) -> str | None:
    if not cells.count():
        return "empty"
    return "one value only" if whole and cells.min() == cells.max() else None


def _nothing_left(table: FileTable, left_out: dict[str, str]) -> ValueError:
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
