"""Decide how an estimator reads each column, from its role and from what the user said."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from .._checks import Floats
from .._messages import DROP_COLUMN, Advice, advised, listed, warn
from ..columns.coded import NOMINAL, CodedColumn
from ..columns.masses import BeliefColumn
from ..columns.raw import RawTable
from ..columns.roles import (
    LEFT_OUT,
    SAMPLE_ROWS,
    Role,
    are_measurements,
    role_of_categories,
    roles_of_numbers,
    stored_role,
    too_varied,
)
from ..columns.schema import Schema, Seen, Vocabulary, seen_in
from ..columns.series import Storage, factor, first_cells
from ..columns.settings import MAX_ORDERED_VALUES, by_column, selection, with_costs, with_frame

_KEEP = Advice(
    "Give it a weight in column_weights to decide for yourself.",
    "Name it in --columns to use it, or in --drop to do without this note.",
)
_USE_NUMBERS = Advice("Use AdaptiveKMeans or KPrototypes.", "Choose another --algorithm.")
_CONVERT = Advice(
    "Convert it to numbers, or list it in categorical.", "Name it in --numeric or --categorical."
)


class ColumnPlan:
    """A column that the user has weighed is used as they say, whatever it looks like."""

    def __init__(self, rows: RawTable, column_weights: Any, weights: Floats) -> None:
        self.rows, self.weights = rows, weights
        self.weighed = by_column("column_weights", column_weights, rows).keys()
        self.listed: Collection[int] = ()  # categories, on the user's word
        self.takes_numbers = True

    def numbers_only(self) -> Schema:
        """Every column that describes the rows is read as numbers."""
        schema = Schema(self.rows.labels, range(self.rows.shape[1]))
        if self.rows.names is None or self.rows.sparse is not None:
            return self._with_usable_numbers(schema, {})
        roles = self._stored_roles()
        for j, storage in enumerate(self._storage):
            if storage is Storage.NUMBER and roles[j] is Role.CATEGORY:
                roles[j] = Role.IDENTIFIER  # the distance between two codes means nothing
        return self._with_usable_numbers(schema, roles)

    def categories_only(self, schema: Schema) -> Schema:
        """Every column is read as categories, and judged by `reviewed`."""
        self.takes_numbers = False
        return schema

    def mixed(self, categorical: Any, category_costs: Any, frames: Any) -> Schema:
        """Numbers, and categories: those in `categorical`, or else those that look so."""
        rows, roles = self.rows, self._stored_roles()
        costs = by_column("category_costs", category_costs, rows)
        frames = by_column("frames", frames, rows)
        if categorical is None:
            chosen = {j for j, role in roles.items() if role in (Role.CATEGORY, Role.ORDERED)}
        else:
            self.listed = chosen = selection("categorical", categorical, rows)
        for j in chosen.difference(costs, frames):
            if roles[j] is Role.ORDERED:
                levels = rows.column(j).dtype.categories.tolist()
                if 0 < len(levels) <= MAX_ORDERED_VALUES:
                    costs[j] = levels
        columns = {
            j: CodedColumn(j, rows.name(j), takes_sets=True) for j in {*chosen, *costs, *frames}
        }
        for j, frame in frames.items():
            columns[j] = with_frame(columns[j], frame)
        for j, table in costs.items():
            columns[j] = with_costs(columns[j], table)
        numeric = [j for j in range(rows.shape[1]) if j not in columns]
        schema = Schema(rows.labels, numeric, tuple(columns.values()), parse_text=True)
        return self._with_usable_numbers(schema, roles)

    def reviewed(self, schema: Schema, vocabulary: Vocabulary) -> Schema:
        """Judge the coded columns, now that their values are known, and say what is left out."""
        roles = {
            column.position: self._role_of_coded(column, vocabulary[column.position])
            for column in schema.coded
            if self.weights[column.position] and not column.closed
        }
        schema = self._leaving_out(schema, roles)
        self._tell(schema.left_out, "is left out")
        return schema

    @cached_property
    def _storage(self) -> list[Storage]:
        return self.rows.storage()

    def _stored_roles(self) -> dict[int, Role]:
        """What the columns' types say, and what the first rows say of those that hold numbers."""
        roles = {j: stored_role(self.rows, j, storage) for j, storage in enumerate(self._storage)}
        numeric = [j for j, role in roles.items() if role is Role.NUMBER and self.weights[j]]
        return roles | roles_of_numbers(self.rows, numeric)

    def _with_usable_numbers(self, schema: Schema, roles: Mapping[int, Role]) -> Schema:
        """Settle the columns to be read as numbers, before a cell that is none stops the fit."""
        if not self.weights.all():
            schema = replace(schema, dropped=[j for j in schema.numeric if not self.weights[j]])
        coded = {column.position for column in schema.coded}
        doubtful = {
            j: self._role_of_first_cells(j) if role is Role.CATEGORY else role
            for j, role in roles.items()
            if role is not Role.NUMBER and j not in coded and j not in self.weighed
        }
        return self._leaving_out(schema, doubtful)

    def _role_of_first_cells(self, j: int) -> Role:
        """For a column that will not be read as categories, and so is never surveyed."""
        name, column = self.rows.name(j), self.rows.column(j)
        # A frame may have thousands of flags, and none can name its rows.
        if isinstance(column, BeliefColumn) or str(column.dtype).lower() in ("bool", "boolean"):
            return Role.CATEGORY
        seen = seen_in(factor(first_cells(column, SAMPLE_ROWS), name))
        try:
            return role_of_categories(name, seen.plain_values, seen.n_cells)
        except TypeError:
            return Role.CATEGORY  # reading the column names the cell that cannot be a value

    def _role_of_coded(self, column: CodedColumn, seen: Seen) -> Role:
        j, values = column.position, seen.plain_values
        if not self.takes_numbers and are_measurements(values, seen.n_cells):
            problem = "looks like measurements, but each value is being treated as a category"
            self._warn([j], f"{problem} of its own", _USE_NUMBERS)
            return Role.CATEGORY
        varied = too_varied(len(values), seen.n_cells)
        if self.rows.names is None and not self.takes_numbers:
            # A bare array is clustered as it was given, so that costs compare with `kmodes`.
            if varied and column.kind == NOMINAL and j not in self.weighed:
                counts = f"has {len(values):,} values in {seen.n_cells:,.0f} rows"
                self._warn([j], f"{counts}, like an identifier or free text", DROP_COLUMN)
            return Role.CATEGORY
        role = role_of_categories(column.name, values, seen.n_cells)
        if role is Role.NUMBER:
            self._refuse_numbers_as_text(j, seen)
            role = Role.IDENTIFIER if varied else Role.CATEGORY
        if j in self.weighed:
            return Role.CATEGORY
        return role if varied or self._trusts_few_values(j, role) else Role.CATEGORY

    def _trusts_few_values(self, j: int, role: Role) -> bool:
        """Whether a column is left out for its role though rows could be grouped by its values."""
        if role is Role.DATE:
            return j not in self.listed
        return self.rows.names is not None

    def _refuse_numbers_as_text(self, j: int, seen: Seen) -> None:
        guessed = self.takes_numbers and j not in self.listed
        untyped = self._storage[j] in (Storage.TEXT, Storage.OBJECT)
        if guessed and untyped and all(isinstance(value, str | None) for value in seen.values):
            problem = (
                f"Column {self.rows.name(j)!r} holds numbers stored as text, perhaps because of a "
                "stray word."
            )
            raise advised(ValueError, problem, _CONVERT)

    def _leaving_out(self, schema: Schema, roles: Mapping[int, Role]) -> Schema:
        """Without the columns whose role is to be left out, unless nothing else would remain."""
        unusable = {j: role for j, role in roles.items() if role in LEFT_OUT}
        if unusable and all(j in unusable or not self.weights[j] for j in schema.order):
            self._tell(unusable, "is all there is to cluster by")
            return schema
        return schema.leaving_out(unusable)

    def _tell(self, roles: Mapping[int, Role], fate: str) -> None:
        """One warning for each role, however many columns have it."""
        if not roles:
            return
        for role, looks in LEFT_OUT.items():
            columns = [j for j in sorted(roles) if roles[j] is role]
            self._warn(columns, f"looks like {looks}, and {fate}", _KEEP)

    def _warn(self, columns: list[int], problem: str, advice: Advice) -> None:
        if columns:
            first, *others = (repr(self.rows.name(j)) for j in columns)
            likewise = f" So it is with {listed(others)}." if others else ""
            warn(advised(UserWarning, f"Column {first} {problem}.{likewise}", advice))
