"""How the command read a file, so that its model reads a frame of such a file in the same way."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._messages import listed
from .cells import is_uncertain
from .factors import Factor
from .masses import BeliefColumn
from .raw import RawTable, Storage, as_column, factor
from .text import is_number, unique_names
from .uncertain_text import parse_column


@dataclass(frozen=True)
class FileReading:
    na: Sequence[str] = ()  # the user's words for a missing cell
    keep_na: bool = False  # the usual such words are categories
    separator: str | None = None  # between the values of an uncertain cell
    decimals: Mapping[str, str] = field(default_factory=dict)  # each numeric column's mark

    def positions(self, given: Sequence[Any], wanted: Sequence[str]) -> list[int]:
        """Find the model's columns by name, in any order and letter case, among any others."""
        names = unique_names(_as_in_the_file(name, given) for name in given)
        places = {name.casefold(): j for j, name in enumerate(names)}
        places |= {name: j for j, name in enumerate(names)}
        found = {name: places.get(name, places.get(name.casefold())) for name in wanted}
        if absent := [repr(name) for name, j in found.items() if j is None]:
            raise ValueError(
                f"The feature names should match those of the fit, but X lacks {listed(absent)}. "
                f"It has {listed(map(repr, given))}."
            )
        return [j for j in found.values() if j is not None]

    def read(
        self, rows: RawTable, names: Sequence[str], categories: Mapping[int, Collection[Any]]
    ) -> RawTable:
        """The model's columns, as the command would have typed them. Other cells pass through."""
        if rows.names is None:
            return rows
        columns, storage = {}, rows.storage()
        for j, at in enumerate(self.positions(rows.names, names)):
            column = rows.column(at)
            if j in categories:
                column = self._categories(column, names[j], categories[j])
            elif storage[at] in (Storage.TEXT, Storage.OBJECT):
                column = self._numbers(column, names[j])
            elif codes := [float(word) for word in self.na if is_number(word) and "," not in word]:
                column = rows.numbers([at])[:, 0]
                column = np.where(np.isin(column, codes), np.nan, column)
            columns[names[j]] = column
        return RawTable(columns)

    def _numbers(self, column: Any, name: str) -> Any:
        from . import written  # Polars is slow to import

        cells = factor(column, name)
        if isinstance(cells, BeliefColumn):
            return cells
        mark = self.decimals.get(name, ".")
        return _expanded(cells, written.number_values(cells.values, mark, self.na))

    def _categories(self, column: Any, name: str, known: Collection[Any]) -> Any:
        from . import written

        cells = factor(column, name)
        if isinstance(cells, BeliefColumn) or any(map(is_uncertain, cells.values)):
            return column
        texts = written.category_values(cells.values, self.na, self.keep_na)
        # pandas reads the code `007` as 7, and `1.10` as 1.1.
        by_value = {
            float(value): value
            for value in sorted(map(str, known), reverse=True)
            if is_number(value) and re.fullmatch(r"[-+]?\d*\.?\d*", value)
        }
        for i, value in enumerate(cells.values):
            if type(value) in (int, float) and texts[i] is not None and texts[i] not in known:
                texts[i] = by_value.get(value, texts[i])
        if texts != cells.values:
            column = _expanded(cells, texts)
        return parse_column(column, self.separator) if self.separator else column


def _as_in_the_file(name: Any, others: Sequence[Any]) -> str:
    """Undo pandas' names for a nameless column, and for the second of one name."""
    if not isinstance(name, str) or re.fullmatch(r"Unnamed: \d+", name):
        return ""
    copy = re.fullmatch(r"(.+)\.\d+", name)
    return copy[1] if copy and copy[1] in others else name


def _expanded(cells: Factor, values: list[Any]) -> Any:
    return as_column([None, *values])[cells.codes]
