"""How the command read a file, so that its model reads a frame of such a file in the same way."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

import numpy as np

from .._messages import listed, warn
from . import number_text
from .category_text import Respeller, as_fitted, plain_texts
from .cells import is_a, is_uncertain
from .factors import Factor
from .gap_codes import without_codes
from .gap_words import UserGaps, is_gap_among_numbers
from .masses import BeliefColumn
from .raw import RawTable
from .series import Storage, as_column, factor
from .text import tidy, unique_names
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
    gap_codes: Mapping[str, Sequence[float]] = field(default_factory=dict)  # that the fit found
    keep_case: bool = False  # categories that differ only in letter case are not the same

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
        is_typed = not categories and set(storage) == {Storage.NUMBER}
        if is_typed and list(rows.names) == list(names) and not any(map(self._codes, names)):
            return rows  # A frame can be read without a copy, and its columns cannot.
        for j, at in enumerate(self.positions(rows.names, names, _blank(rows, names))):
            name, column = names[j], rows.column(at)
            if j in categories:
                column = self._categories(column, name, categories[j])
            elif storage[at] is not Storage.NUMBER:
                column = self._numbers(column, name)
            elif codes := self._codes(name):
                # A code is rounded as the cells were.
                precision: Any = np.float32 if str(column.dtype).lower() == "float32" else float
                column = without_codes(rows.numbers([at])[:, 0].astype(precision), codes)
            columns[name] = column
        return RawTable(columns)

    def _gaps(self, name: str) -> UserGaps:
        return UserGaps(self.na, self.gap_codes.get(name, ()))

    def _codes(self, name: str) -> list[float]:
        named = UserGaps(self.na).numbers(self.decimals.get(name, "."))
        return [*named, *self.gap_codes.get(name, ())]

    def _numbers(self, column: Any, name: str) -> Any:
        """A cell that cannot be read stays as it is, for the model to name."""
        cells = factor(column, name)
        if isinstance(cells, BeliefColumn):
            return cells
        texts = list(map(_as_text, cells.values))
        read = number_text.numbers(texts, self.decimals.get(name, ".")) | number_text.truths(texts)
        values = np.array(list(map(_number, cells.values, map(read.get, texts))), float)
        found = without_codes(values, self._codes(name)).tolist()
        gaps = self._gaps(name).among(texts) | {""}
        for i in np.flatnonzero(np.isnan(values)).tolist():
            if texts[i] not in gaps and not is_gap_among_numbers(texts[i]):
                found[i] = cells.values[i]
        return _expanded(cells, found)

    def _categories(self, column: Any, name: str, known: Collection[Any]) -> Any:
        cells = factor(column, name)
        if isinstance(cells, BeliefColumn) or any(map(is_uncertain, cells.values)):
            return column
        if is_a(column, "pandas", "Series"):
            _notice_lost_words(cells, name, known)
        spelt = _as_spelt(cells.values, [*known, *self.na])
        texts = plain_texts((text for text in spelt if text is not None), self._gaps(name))
        case = None if self.keep_case else Respeller(self.separator)
        texts = as_fitted(texts, set(map(str, known)), self.keep_na, case)
        if (values := list(map(texts.get, spelt))) != cells.values:
            column = _expanded(cells, values)
        return parse_column(column, self.separator) if self.separator else column


def _as_text(value: Any) -> str:
    if isinstance(value, np.timedelta64):
        value = value.astype("timedelta64[us]").item()
    return "" if value is None else tidy(str(value))


def _number(value: Any, read: float | None) -> float:
    """A cell that is a number already needs no reading, in which its point could mislead."""
    if isinstance(value, float | Decimal):
        return float(value)
    return np.nan if read is None else read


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
