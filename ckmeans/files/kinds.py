"""Read each column of a table as numbers or as categories, and give it a role."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

import polars as pl

from ckmeans.columns import written
from ckmeans.columns.gap_codes import holds_code, without_codes
from ckmeans.columns.gap_words import Gaps
from ckmeans.columns.raw import RawTable
from ckmeans.columns.roles import (
    FEW_VALUES,
    SAMPLE_ROWS,
    Role,
    role_of_categories,
    roles_of_numbers,
    too_varied,
)
from ckmeans.columns.schema import seen_in
from ckmeans.columns.uncertain_text import parse_column
from ckmeans.files.categories import Categories, read_categories
from ckmeans.files.cells import ColumnOptions
from ckmeans.files.notation import holds_durations
from ckmeans.files.numbers import NumberReader, Numbers
from ckmeans.files.request import Request
from ckmeans.files.results import is_result
from ckmeans.files.table import FileTable

REASONS = {Role.IDENTIFIER: "identifiers", Role.DATE: "dates", Role.FREE_TEXT: "free text"}


@dataclass
class TypedColumns:
    """What has been found out about each column, by name."""

    cells: dict[str, pl.Series] = field(default_factory=dict)
    roles: dict[str, Role] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, Numbers] = field(default_factory=dict)
    codes: dict[str, list[float]] = field(default_factory=dict)
    categories: dict[str, Categories] = field(default_factory=dict)

    def held_codes(self, name: str) -> list[float]:
        """Those of a column's gap codes that occur in it."""
        values = self.numbers[name].values
        return [code for code in self.codes[name] if holds_code(values, [code]).any()]


def read_columns(table: FileTable, request: Request, options: ColumnOptions) -> TypedColumns:
    """Numbers come first, since their gaps show whether `NA` is one among the categories."""
    found, readable = TypedColumns(), {}
    for name in request.columns:
        if not (reason := _unfit(table.cells[name], request, options)):
            readable[name] = table.cells[name]
            continue
        found.left_out[name] = reason
        if reason == REASONS[Role.DATE]:
            found.roles[name] = Role.DATE
    _read_numbers(found, table, readable, request, options)
    found.roles |= _roles_of_numbers(table, found.cells, request)
    for name, column in readable.items():
        is_judged = found.roles.get(name) not in (None, Role.CATEGORY)
        is_trusted = name in request.insisted or bool(options.separator)
        if not (is_judged or is_trusted) and (role := _role_of_varied_text(column)):
            found.cells[name], found.roles[name] = column, role
    words = {n: c for n, c in readable.items() if found.roles.get(n) in (None, Role.CATEGORY)}
    among_numbers = Gaps.pooled(column.gaps for column in found.numbers.values())
    codes = options.gap_codes or {n: found.codes[n] for n in request.orders if n in found.codes}
    found.categories = read_categories(words, options, among_numbers, request.orders, codes)
    for name, categories in found.categories.items():
        is_trusted = name in request.insisted or words[name].dtype.is_temporal()
        role = Role.CATEGORY if is_trusted else _role_of_text(categories, options.separator)
        found.cells[name], found.roles[name] = categories.cells, role
    return found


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


def _read_numbers(
    found: TypedColumns,
    table: FileTable,
    columns: dict[str, pl.Series],
    request: Request,
    options: ColumnOptions,
) -> None:
    candidates = {n: c for n, c in columns.items() if _may_be_numbers(c, request, options)}
    reader = NumberReader(table, options, candidates.values())
    for name, column in candidates.items():
        if numbers := reader.read(column, insisted=name in request.numeric):
            found.numbers[name] = numbers
    # -9 has no place in a scale's natural order. In other categories it does no harm.
    scales = {
        name: Numbers(written.numbers_and_words(column.cast(pl.String), ".")[0], None, Gaps())
        for name, column in columns.items()
        if request.orders.get(name) == []
    }
    found.codes = reader.codes(found.numbers | scales)
    for name, numbers in found.numbers.items():
        values = without_codes(numbers.values, found.codes.get(name, ()))
        found.cells[name] = pl.Series(name, values.astype(float, copy=False), nan_to_null=True)
    found.numbers |= scales


def _roles_of_numbers(
    table: FileTable, cells: dict[str, pl.Series], request: Request
) -> dict[str, Role]:
    """A column that the user named is used, but may still be codes unless it is in `--numeric`."""
    # pandas writes its index first, with no name for any of its levels.
    names = table.cells.columns
    n_levels = next((j for j, name in enumerate(names) if name not in table.nameless), 0)
    judged = {}
    for j, column in enumerate(table.cells):
        if column.name in cells and column.name not in request.numeric:
            numbers, name = cells[column.name], column.name
            if name in table.nameless:
                name = f"Unnamed: 0.{j}" if j < n_levels else f"Unnamed: {j + 1}"
            # A float would lose the end of a long integer.
            as_stored = column.dtype.is_integer() and numbers.null_count() == column.null_count()
            judged[name] = column if as_stored else numbers
    columns, roles = list(judged.values()), dict.fromkeys(cells, Role.NUMBER)
    for j, role in roles_of_numbers(RawTable(judged), range(len(judged))).items():
        if role is Role.CATEGORY or columns[j].name not in request.insisted:
            roles[columns[j].name] = role
    return roles


def _role_of_varied_text(text: pl.Series) -> Role | None:
    """The role of a long column of identifiers or free text, which is not worth tidying."""
    is_long = (text.dtype == pl.String or text.dtype.is_integer()) and len(text) > SAMPLE_ROWS
    if not is_long or cast(int, text.approx_n_unique()) <= SAMPLE_ROWS:
        return None
    if not too_varied(text.n_unique(), text.count()):
        return None
    values = list(map(str, written.sample(text)))
    role = role_of_categories(text.name, values, len(values))
    return role if role in REASONS else None


def _role_of_text(column: Categories, separator: str | None) -> Role:
    values: Any = column.values
    if separator:
        with suppress(ValueError):  # reported with its row, if the column is kept
            values = seen_in(parse_column(values, separator)).plain_values
    return role_of_categories(column.cells.name, values, column.cells.count())
