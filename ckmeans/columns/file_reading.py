"""How the command read a file, so that its model reads a frame of such a file in the same way."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from .._messages import listed, warn
from .cells import is_a, is_uncertain
from .factors import Factor
from .masses import BeliefColumn
from .raw import RawTable, Storage, as_column, factor
from .text import unique_names
from .uncertain_text import parse_column

# What pandas and Polars call a nameless column, and the second of one name.
_NAMELESS = re.compile(r"Unnamed: \d+|column_\d+")
_COPY = re.compile(r"(.*)(\.\d+|_duplicated_\d+)")
_NUMBERED = re.compile(r"x\d+")  # what the command calls a nameless column
# `pandas.read_csv` makes these missing, where the command may have taken them for categories.
_MISSING_TO_PANDAS = ("None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", "#N/A")


@dataclass(frozen=True)
class FileReading:
    na: Sequence[str] = ()  # the user's words for a missing cell
    keep_na: bool = False  # the usual such words are categories
    separator: str | None = None  # between the values of an uncertain cell
    decimals: Mapping[str, str] = field(default_factory=dict)  # each numeric column's mark

    def positions(
        self, given: Sequence[Any], wanted: Sequence[str], blank: Collection[int] = ()
    ) -> list[int]:
        """Find the model's columns by name, in any order and letter case, among any others.

        The `blank` columns have neither a name nor cells, so the command does not count them.
        """
        header = _as_in_the_file(given, wanted)
        counted = [j for j in range(len(header)) if j not in blank]
        exact = dict(zip(unique_names(header[j] for j in counted), counted, strict=True))
        places = {name.casefold(): j for name, j in exact.items()} | exact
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
        for j, at in enumerate(self.positions(rows.names, names, _blank(rows, names))):
            name, column = names[j], rows.column(at)
            if j in categories:
                column = self._categories(column, name, categories[j])
            elif storage[at] in (Storage.TEXT, Storage.OBJECT):
                column = self._numbers(column, name)
            elif storage[at] is Storage.NUMBER and self._missing_numbers:
                column = rows.numbers([at])[:, 0]
                column = np.where(np.isin(column, self._missing_numbers), np.nan, column)
            columns[name] = column
        return RawTable(columns)

    @property
    def _missing_numbers(self) -> list[float]:
        """Those of the user's words for a missing cell that a frame holds as numbers."""
        return [value for value in map(_typed, self.na) if isinstance(value, float)]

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
        if is_a(column, "pandas", "Series"):
            _notice_lost_words(cells, name, known)
        spelt = _as_spelt(cells.values, [*known, *self.na])
        texts = written.category_values(spelt, self.na, self.keep_na)
        if texts != cells.values:
            column = _expanded(cells, texts)
        return parse_column(column, self.separator) if self.separator else column


def _as_in_the_file(given: Sequence[Any], wanted: Sequence[str]) -> list[str]:
    """Undo the names that a frame's reader made up, unless the file itself had them."""
    header, originals, own = [], {"", *given}, set(wanted)
    for name in given:
        if name in own:
            header.append(name)
        elif not isinstance(name, str) or _NAMELESS.fullmatch(name):
            header.append("")
        else:
            copy = _COPY.fullmatch(name)
            header.append(copy[1] if copy and copy[1] in originals else name)
    return header


def _blank(rows: RawTable, wanted: Sequence[str]) -> list[int]:
    """The columns with no name and no cells, if they could shift the number of a wanted one."""
    if not any(map(_NUMBERED.fullmatch, wanted)):
        return []
    nameless = [j for j, name in enumerate(_as_in_the_file(rows.labels, wanted)) if not name]
    factors = zip(nameless, rows.factors(nameless, 1), strict=True)
    return [
        j for j, cells in factors if isinstance(cells, Factor) and set(cells.values) <= {None, ""}
    ]


def _typed(text: str) -> float | datetime | None:
    """What a frame may have made of this text."""
    with suppress(ValueError):
        return float(text.replace(",", "."))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return None


def _as_spelt(values: list[Any], words: list[Any]) -> list[Any]:
    """Give typed values back their spelling: pandas reads `007` as 7, and `1.10` as 1.1."""
    if all(isinstance(value, str | None) for value in values):
        return values
    exact = set(map(str, words))
    spellings = {_typed(word): word for word in sorted(exact, reverse=True)}
    spellings.pop(None, None)

    def spelt(value: Any) -> Any:
        if isinstance(value, str | None):
            return value
        text = str(value).removesuffix(".0")
        return text if text in exact else spellings.get(_typed(text), text)

    return list(map(spelt, values))


def _notice_lost_words(cells: Factor, name: str, known: Collection[Any]) -> None:
    if None not in cells.values:
        return
    if lost := [word for word in _MISSING_TO_PANDAS if word in known and word not in cells.values]:
        warn(
            f"Column {name!r} has missing cells, which may be the model's category {lost[0]!r}. "
            "To keep that word, give pandas.read_csv keep_default_na=False."
        )


def _expanded(cells: Factor, values: list[Any]) -> Any:
    return as_column([None, *values])[cells.codes]
