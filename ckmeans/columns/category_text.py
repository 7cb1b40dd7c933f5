"""The text of a category: the same whichever format, spacing or letter case its cell had."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from .gap_words import DOUBTFUL, UserGaps, is_usual_gap, known_doubtful_values
from .letter_case import commonest_spellings, has_variants, known_spellings
from .text import plain

Texts = dict[str, str | None]  # what each distinct cell of a column is read as; None is a gap


def plain_texts(cells: Iterable[str], na: UserGaps) -> Texts:
    """Each cell as `plain` text, or None if it is blank or the user has named it."""
    texts = {cell: plain(cell) for cell in cells}
    gaps = na.among(texts.values()) | {""}
    return {cell: None if text in gaps else text for cell, text in texts.items()}


def words_of(texts: Texts) -> list[str]:
    """The distinct categories, in the order in which they first occur."""
    return [word for word in dict.fromkeys(texts.values()) if word is not None]


def gap_words(texts: Texts, values: Collection[str]) -> set[str]:
    """The usual words for a gap among the texts. The doubtful ones in `values` are none."""
    return {
        word
        for word in words_of(texts)
        if is_usual_gap(word) or (word in DOUBTFUL and word not in values)
    }


def without(texts: Texts, gaps: Collection[str]) -> Texts:
    return {cell: None if text in gaps else text for cell, text in texts.items()} if gaps else texts


class Respeller:
    """Changes the letter case of categories or, given a separator, of the values inside them."""

    def __init__(self, separator: str | None) -> None:
        word = re.escape((separator or "").strip())
        between = rf"(?<=\s){word}(?=\s)" if word.isalnum() else word
        self._divider = re.compile(rf"( ?(?:{between}|[;:]) ?)") if word else None

    def has_variants(self, texts: Texts) -> bool:
        return has_variants(self._values(words_of(texts)))

    def commonest(self, texts: Texts, cell_counts: Mapping[str, int]) -> dict[str, str]:
        """The spellings that a column's own cells call for."""
        counts: Counter[str] = Counter()
        for cell, text in texts.items():
            for value in self._values([] if text is None else [text]):
                counts[value] += cell_counts[cell]
        # A model tells by its own categories whether `NA` is one, so that spelling must survive.
        return commonest_spellings(counts, fixed={"NA"})

    def known(self, texts: Texts, known: Iterable[str]) -> dict[str, str]:
        """The spellings that match a fitted column's values."""
        return known_spellings(self._values(words_of(texts)), self._values(known))

    def respelt(self, texts: Texts, spellings: Mapping[str, str]) -> Texts:
        if not spellings:
            return texts
        return {
            cell: text and "".join(spellings.get(part, part) for part in self._parts(text))
            for cell, text in texts.items()
        }

    def _parts(self, text: str) -> list[str]:
        """Values, with what divides them at the odd places."""
        return self._divider.split(text) if self._divider else [text]

    def _values(self, texts: Iterable[str]) -> set[str]:
        if not self._divider:
            return set(texts)
        return {value for text in texts for value in self._parts(text)[::2]}


def as_fitted(texts: Texts, known: Collection[str], keep_na: bool, case: Respeller | None) -> Texts:
    """Read new cells as the fit did: its categories show what it took for a gap, or a spelling."""
    if all(text is None or text in known for text in texts.values()):
        return texts
    if not keep_na:
        texts = without(texts, gap_words(texts, known_doubtful_values(known)))
    return case.respelt(texts, case.known(texts, known)) if case else texts
