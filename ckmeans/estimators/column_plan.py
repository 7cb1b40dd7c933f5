"""Decide how an estimator reads each column, from its role and from what the user said."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from .._checks import Floats
from .._messages import DROP_COLUMN, Advice, advised, listed, warn
from ..columns.coded import NOMINAL, CodedColumn
from ..columns.masses import BeliefColumn
from ..columns.raw import RawTable, Storage, factor, first_cells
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
from ..columns.settings import MAX_ORDERED_VALUES, by_column, selection, with_costs, with_frame

_KEEP = Advice(
    "Give it a weight in column_weights to decide for yourself.",
    "Name it in --columns to use it, or in --drop to do without this note.",
)
_USE_NUMBERS = Advice("Use AdaptiveKMeans or KPrototypes.", "Choose another --algorithm.")


class ColumnPlan:
    """A column that the user has weighed is used as they say, whatever it looks like."""

    def __init__(self, rows: RawTable, column_weights: Any, weights: Floats) -> None:
        self.rows, self.weights = rows, weights
        self.weighed = by_column("column_weights", column_weights, rows).keys()
        self.suspects: dict[int, Role] = {}  # numeric columns that do not describe their rows
        self.listed: Collection[int] = ()  # categories, on the user's word
        self.takes_numbers = True

    def numbers_only(self) -> Schema:
        rows = self.rows
        if rows.names is not None:
            roles = self._stored_roles()
            for j, role in roles.items():
                if role is Role.CATEGORY and j not in self.weighed:
                    roles[j] = self._role_of_first_cells(j)
            self._suspect(roles)
        return self._without_suspects(Schema(rows.labels, range(rows.shape[1])))

    def categories_only(self, schema: Schema) -> Schema:
        self.takes_numbers = False
        return schema

    def mixed(self, categorical: Any, category_costs: Any, frames: Any) -> Schema:
        rows, roles = self.rows, self._stored_roles()
        costs = by_column("category_costs", category_costs, rows)
        frames = by_column("frames", frames, rows)
        if categorical is None:
            chosen = {j for j, role in roles.items() if role in (Role.CATEGORY, Role.ORDERED)}
        else:
            self.listed = chosen = selection("categorical", categorical, rows)
            for j, role in roles.items():
                if role is Role.CATEGORY and j not in chosen and j not in self.weighed:
                    roles[j] = self._role_of_first_cells(j)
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
        self._suspect({j: roles[j] for j in numeric})
        schema = Schema(rows.labels, numeric, tuple(columns.values()), parse_text=True)
        return self._without_suspects(schema)

    def reviewed(self, schema: Schema, vocabulary: Vocabulary) -> Schema:
        """Judge the coded columns, now that their values are known, and say what is left out."""
        found = {}
        for column in schema.coded:
            if self.weights[column.position] and not column.closed:
                role = self._judged(column, vocabulary[column.position])
                if role in LEFT_OUT:
                    found[column.position] = role
        if self._is_all(schema, found):
            self._tell(found, "is all there is to cluster by")
        else:
            schema = schema.leaving_out(found)
        self._tell(schema.left_out, "is left out")
        return schema

    def _stored_roles(self) -> dict[int, Role]:
        rows = self.rows
        roles = {j: stored_role(rows, j, storage) for j, storage in enumerate(rows.storage())}
        numeric = [j for j, role in roles.items() if role is Role.NUMBER and self.weights[j]]
        for j, role in roles_of_numbers(rows, numeric).items():
            # Codes that number the rows stay numbers if the user weighs them.
            if role is Role.CATEGORY and j in self.weighed and self._role_of_first_cells(j) != role:
                continue
            roles[j] = role
        return roles

    def _role_of_first_cells(self, j: int) -> Role:
        """For a column that will not be read as categories, and so is never surveyed."""
        name = self.rows.name(j)
        cells = factor(first_cells(self.rows.column(j), SAMPLE_ROWS), name)
        if isinstance(cells, BeliefColumn):
            return Role.CATEGORY
        seen = seen_in(cells)
        try:
            return role_of_categories(name, seen.plain_values, seen.n_cells)
        except TypeError:
            return Role.CATEGORY  # reading the column names the cell that cannot be a value

    def _suspect(self, roles: Mapping[int, Role]) -> None:
        for j, role in roles.items():
            if role in LEFT_OUT and j not in self.weighed:
                self.suspects[j] = role

    def _without_suspects(self, schema: Schema) -> Schema:
        if not self.weights.all():
            schema = replace(schema, dropped=[j for j in schema.numeric if not self.weights[j]])
        if self._is_all(schema, self.suspects):
            self._tell(self.suspects, "is all there is to cluster by")
            return schema
        return schema.leaving_out(self.suspects)

    def _is_all(self, schema: Schema, columns: Collection[int]) -> bool:
        return bool(columns) and all(j in columns or not self.weights[j] for j in schema.order)

    def _judged(self, column: CodedColumn, seen: Seen) -> Role:
        j, values = column.position, seen.plain_values
        if not self.takes_numbers and are_measurements(values, seen.n_cells):
            problem = (
                f"Column {column.name!r} looks like measurements, but each value is being treated "
                "as a category of its own."
            )
            warn(advised(UserWarning, problem, _USE_NUMBERS))
            return Role.CATEGORY
        role = role_of_categories(column.name, values, seen.n_cells)
        varied = too_varied(len(values), seen.n_cells)
        if role is Role.NUMBER:
            guessed = self.takes_numbers and j not in self.listed
            if guessed and self.rows.storage()[j] is Storage.TEXT:
                raise ValueError(
                    f"Column {column.name!r} holds numbers stored as text, perhaps because of a "
                    "stray word. Convert it to numbers, or list it in categorical."
                )
            role = Role.IDENTIFIER if varied else Role.CATEGORY
        if j in self.weighed or (role is Role.DATE and j in self.listed and not varied):
            return Role.CATEGORY
        if self.rows.names is None and not self.takes_numbers:
            # A bare array is clustered as it was given, so that costs compare with `kmodes`.
            if varied and column.kind == NOMINAL:
                problem = (
                    f"Column {column.name!r} has {len(values):,} values in {seen.n_cells:,.0f} "
                    "rows, like an identifier or free text."
                )
                warn(advised(UserWarning, problem, DROP_COLUMN))
            return Role.CATEGORY
        return role if varied or self.rows.names is not None or role is Role.DATE else Role.CATEGORY

    def _tell(self, roles: Mapping[int, Role], fate: str) -> None:
        """One warning for each role, however many columns have it."""
        for role, looks in LEFT_OUT.items():
            if names := [repr(self.rows.name(j)) for j in sorted(roles) if roles[j] is role]:
                others = f" So it is with {listed(names[1:])}." if names[1:] else ""
                problem = f"Column {names[0]} looks like {looks}, and {fate}.{others}"
                warn(advised(UserWarning, problem, _KEEP))
