"""One face for what the functions take: a cell, a column of cells, or a table of them."""

from collections.abc import Callable, Mapping
from typing import Any

from .._messages import BadRow
from ..columns.cells import is_a
from ..columns.factors import Factor
from ..columns.masses import BeliefColumn, as_beliefs
from ..columns.raw import RawTable
from ..columns.series import as_column, factor
from ..columns.settings import by_column
from ..sources import is_lazy
from .frames import Frame, check_within, listed_values

CELL, COLUMN, TABLE = "cell", "column", "table"


class Evidence:
    """`columns` are by name. A cell is held as a column of one row."""

    def __init__(self, given: Any, label: str = "cells") -> None:
        self.label, self.kind = label, _kind(given)
        self.index = pandas_index(given)
        if self.kind == TABLE:
            self._table = table = RawTable(given, label)
            self.columns = {name: table.column(j) for j, name in enumerate(table.labels)}
            if len(self.columns) < table.shape[1]:
                raise ValueError(f"Two columns of {label} have the same name. Rename one.")
        elif self.kind == COLUMN:
            self.columns = {getattr(given, "name", None): as_column(given)}
        else:
            self.columns = {None: as_column([given])}
        self.n_rows = len(next(iter(self.columns.values()), ()))
        if not self.n_rows:
            raise ValueError(f"There are no rows in {label}.")

    def by_column(self, argument: str, setting: Any) -> dict[Any, Any]:
        """A setting for every column. For a table it may be a dict, which can leave some out."""
        if self.kind != TABLE or not isinstance(setting, Mapping):
            return dict.fromkeys(self.columns, setting)
        given = by_column(argument, setting, self._table)
        return {name: given.get(j) for j, name in enumerate(self.columns)}

    def frames(self, frame: Any) -> dict[Any, Frame | None]:
        return {
            name: None if values is None else frozenset(listed_values(values))
            for name, values in self.by_column("frame", frame).items()
        }

    def read(self, name: Any, frame: Frame | None) -> BeliefColumn:
        """A column's mass functions, checked."""
        try:
            cells = factor(self.columns[name], name)
            if frame is None and self.kind != CELL and isinstance(cells, Factor):
                self._refuse_fractions(cells, name)
            column = as_beliefs(cells, name, frame or ())
            if frame is not None:
                check_within(column, frame, name)
        except BadRow as error:
            before, row, after = error.args
            place = "The cell" if self.kind == CELL else f"{before}{row}"
            raise ValueError(
                f"In {self.label}: {place}{after} {error.advice.python}".rstrip()
            ) from None
        return column

    def shaped(self, results: dict[Any, Any], only_row: Callable[[Any], Any]) -> Any:
        """Results by column, in the form in which the cells came."""
        if self.kind == TABLE:
            return results
        (result,) = results.values()
        return result if self.kind == COLUMN else only_row(result)

    def _refuse_fractions(self, cells: Factor, name: Any) -> None:
        """Bare probabilities or measurements would be taken for categories, to no purpose."""
        for value in cells.values:
            if isinstance(value, float) and not value.is_integer():
                where = self.label if name is None else f"column {name!r} of {self.label}"
                raise ValueError(
                    f"Found the number {value:g} in {where}. Pass masses through from_masses or "
                    "from_probabilities, and leave measurements out. If it is a category, list "
                    "the values in frame."
                )


def pandas_index(given: Any) -> Any:
    is_pandas = is_a(given, "pandas", "Series") or is_a(given, "pandas", "DataFrame")
    return given.index if is_pandas else None


def _kind(given: Any) -> str:
    if is_lazy(given):
        raise TypeError("The belief functions take cells in memory. Call compute() first.")
    if isinstance(given, Mapping):
        return TABLE if any(map(_is_array, given.values())) else CELL
    if not _is_array(given):
        return CELL
    if isinstance(given, list):
        return TABLE if given and _is_array(given[0]) else COLUMN
    return TABLE if len(getattr(given, "shape", ())) > 1 else COLUMN


def _is_array(given: Any) -> bool:
    """A tuple can be a category, so it does not count."""
    return isinstance(given, list | range | BeliefColumn) or bool(getattr(given, "shape", ()))
