"""One value in several letter cases is one category, unless its column shows that case matters."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

SYMBOL_LETTERS = 2  # in a longer word, case is never taken to carry a meaning
# A spelling that is meant fills this much of its value's cells. A rarer one is a slip.
MEANT_SHARE, MEANT_CELLS = 1 / 3, 3
_ALLELES = re.compile(r"(?:([a-z])[/|]?\1[/ ]?)+")  # aa, a/a, aabb
_INNER_CAPITAL = re.compile(r"[a-z][A-Z]")  # as in mW, which no one types for MW
_ANSWERS = {"y", "n", "m", "f", "t", "x", "no", "ok"}  # short, but typed in any case


def is_symbol(word: str) -> bool:
    """Whether case could tell this word from another: `Aa`, `AaBb`, `mW`, `Co`."""
    folded = word.casefold()
    short = sum(map(str.isalpha, folded)) <= SYMBOL_LETTERS and folded not in _ANSWERS
    return short or bool(_ALLELES.fullmatch(folded))


def has_variants(words: Collection[str]) -> bool:
    """Whether two of these distinct words differ only in case."""
    return len(set(map(str.casefold, words))) < len(words)


def commonest_spellings(counts: Mapping[str, int], fixed: Collection[str] = ()) -> dict[str, str]:
    """What to write for each word that is a variant of another. A `fixed` spelling always wins."""
    values = _by_letters(counts)
    varying = [spellings for spellings in values.values() if len(spellings) > 1]
    symbols = [spellings for spellings in varying if is_symbol(spellings[0])]
    if symbols and _case_matters(symbols, counts, len(values), len(varying)):
        varying = [spellings for spellings in varying if not is_symbol(spellings[0])]

    def preference(word: str) -> tuple[bool, int, bool, str]:
        return word in fixed, counts[word], not (word.isupper() or word.islower()), word

    best = [max(spellings, key=preference) for spellings in varying]
    pairs = zip(varying, best, strict=True)
    return {word: usual for spellings, usual in pairs for word in spellings if word != usual}


def known_spellings(words: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """What to write for each new word that is one of a fitted column's in another case."""
    if not (new := [word for word in words if word not in known]):
        return {}
    values = _by_letters(known)
    case_matters = len(values) < len(known)
    found = {word: values.get(word.casefold(), []) for word in new}
    return {
        word: spellings[0]
        for word, spellings in found.items()
        if len(spellings) == 1 and not (case_matters and is_symbol(word))
    }


def _by_letters(words: Iterable[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for word in words:
        values.setdefault(word.casefold(), []).append(word)
    return values


def _case_matters(
    symbols: list[list[str]], counts: Mapping[str, int], n_values: int, n_varying: int
) -> bool:
    """`symbols` has the spellings of each symbol that has several."""
    if all(_ALLELES.fullmatch(spellings[0].casefold()) for spellings in symbols):
        return True
    if n_values == 1 or any(_INNER_CAPITAL.search(word) for each in symbols for word in each):
        return True
    # Careless typing strikes every value alike. It does not split a few and spare the rest.
    return 2 * n_varying <= n_values and all(_are_meant(each, counts) for each in symbols)


def _are_meant(spellings: list[str], counts: Mapping[str, int]) -> bool:
    cells = Counter({word: counts[word] for word in spellings})
    _, second = cells.most_common(2)[1]
    return second >= max(MEANT_CELLS, MEANT_SHARE * cells.total())
