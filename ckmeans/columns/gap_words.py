"""Words that stand for a gap: the usual ones, the user's, and the two that may be values."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from . import number_text
from .gap_codes import holds_code
from .letter_case import is_symbol
from .text import TRUTH, is_number, plain

# North America and "no symptoms", or else what R and Python write for a gap.
DOUBTFUL = frozenset({"NA", "None"})
_USUAL = re.compile(r"[nN]/[aA]|NaN|nan|NULL|[nN]ull|<NA>|\?|#N/A|#[A-Z/0]+[!?]")
# These may be categories, but can be nothing else among numbers. SAS and Stata write a point.
_AMONG_NUMBERS = {"na", "n.a.", "none", "null", "nan", "-nan", ".", ".."}
_AMONG_NUMBERS |= {"dnf", "dns", "dsq", "dq"}  # a runner with no time
# The company in which each doubtful word is a value, whatever else the file holds.
_PEERS = {
    "NA": re.compile(r"(?i)eu[nw]?|emea|apac|latam"),
    "None": re.compile(r"(?i)none|mild|moderate|severe|slight|minor|some|few|little|low|partial"),
}
_CONTINENTS = {"europe", "asia", "africa", "oceania", "south america", "latin america"}
_CAPITAL_CODE = re.compile(r"(?!YES$|NO$|OUI$|NON$)[A-Z]{2,5}")


class UserGaps:
    """The words of `--na`. A number matches by value, and a word in any letter case.

    `codes` are those that a fit found in one column, which then count as the user's own.
    """

    def __init__(self, na: Sequence[str], codes: Sequence[float] = ()) -> None:
        self._words = set(map(plain, na)).union(map(repr, codes))
        self._folded = {word.casefold() for word in self._words if not is_symbol(word)}

    def numbers(self, mark: str = ".") -> list[float]:
        """Those that are numbers. Where `1,000` could be either, the column's mark decides."""
        values: dict[str, float] = {}
        for each in (",", ".", mark):
            values |= number_text.numbers(self._words, each)
        return list(values.values())

    def among(self, texts: Collection[str]) -> set[str]:
        """Those of a column's tidy texts that the user has named."""
        if not self._words:
            return set()
        found = {text for text in texts if text in self._words or text.casefold() in self._folded}
        if codes := self.numbers():
            values = number_text.numbers(texts, ",") | number_text.numbers(texts, ".")
            holds = holds_code(np.array(list(values.values()), float), codes)
            found.update(text for text, is_code in zip(values, holds, strict=True) if is_code)
        return found


def is_usual_gap(word: str) -> bool:
    """Whether a tidy word is a gap in any column."""
    return bool(_USUAL.fullmatch(word))


def is_gap_among_numbers(word: str) -> bool:
    return word.lower() in _AMONG_NUMBERS or is_usual_gap(word)


class Gaps(NamedTuple):
    """How a column, or a table, is sure to mark its gaps."""

    words: frozenset[str] = frozenset()
    blanks: bool = False

    @classmethod
    def pooled(cls, columns: Iterable["Gaps"]) -> "Gaps":
        distinct = set(columns)
        words = frozenset(word for gaps in distinct for word in gaps.words)
        return cls(words, any(gaps.blanks for gaps in distinct))


def sure_gaps(words: Collection[str]) -> Gaps:
    """What a column of categories shows of the table's way to mark a gap.

    Its blanks show nothing, since R too leaves a cell blank for empty text.
    """
    gaps = set(filter(is_usual_gap, words))
    if doubtful := DOUBTFUL.intersection(words):
        others = _others(words)
        if all(word.lower() in TRUTH for word in others):
            gaps |= doubtful
        elif all(map(is_number, others)):
            gaps |= doubtful - {"None"}  # which may open a scale: None, 1, 2
    return Gaps(frozenset(gaps))


def doubtful_values(words: Collection[str], has_blanks: bool, table: Gaps) -> set[str]:
    """Which of `NA` and `None` are values among a column's tidy words, and not gaps."""
    values = set()
    for word in DOUBTFUL.intersection(words):
        others = _others(words)
        if any(map(_PEERS[word].fullmatch, others)):
            values.add(word)
        elif word not in table.words:
            spelt_otherwise = has_blanks or table.blanks or table.words
            if word == "None" or spelt_otherwise or _could_be_one_of(others):
                values.add(word)
    return values


def known_doubtful_values(known: Collection[str]) -> set[str]:
    """Which of `NA` and `None` were values in a fitted column. `Na` is sodium, and says nothing."""
    has_none = any(word.casefold() == "none" for word in known)
    return {"NA"}.intersection(known) | ({"None"} if has_none else set())


def _could_be_one_of(others: list[str]) -> bool:
    """Whether `NA` fits in with a column's other words, or is all that sets one apart."""
    names = {word.casefold() for word in others}
    return len(names) == 1 or names <= _CONTINENTS or all(map(_CAPITAL_CODE.fullmatch, others))


def _others(words: Collection[str]) -> list[str]:
    return [word for word in words if word not in DOUBTFUL and not is_usual_gap(word)]
