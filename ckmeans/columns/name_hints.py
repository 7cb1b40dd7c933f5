"""What a column's name suggests that it holds. Its cells have the last word: see `roles`."""

import re
from enum import Enum, auto
from typing import Any


class Hint(Enum):
    NONE = auto()
    IDENTIFIER = auto()  # even if it repeats, as a customer's does in a list of orders
    KEY = auto()  # an identifier only if all differ: a `key` may be musical, an `index` a measure
    SAVED_INDEX = auto()  # the row numbers that pandas or R wrote
    CODE = auto()
    POSTCODE = auto()
    PHONE = auto()
    DATE = auto()
    RANK = auto()  # a measurement that may well take every whole number once
    DURATION = auto()
    TIME = auto()  # a duration, or else a time of day


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|__.*index.*__|level_0|\.\.\.1|row[._]?names?")
_KEY = re.compile(r"(?i)(^|[\W_])key$|^(index|no\.?|num|row|#)$|^Unnamed: ")
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W_]+")

_IDENTIFIERS = _words("id uid uuid identifiant identifier matricule siret siren")
# Alone, or with `no`, each says whose row it is. Its plural would count them.
_SUBJECTS = _words(
    "patient subject participant respondent person student employee customer client user "
    "account invoice ticket serial ref"
)
_CODES = _words("code numéro")
# `lines_of_code` and `id_count` count things, where `code_postal` and `id_client` name them.
_COUNTS_BEFORE = _words("n nb of per total")
_COUNTS_AFTER = _words("count total length size score rate coverage quality churn complexity")
_PLURAL = re.compile(r".{2,}[^suiy]s")
_OF_A_NUMBER = _words("no nr num number home work mobile")  # these add nothing to `phone`
_BY_LAST_WORD = {
    **dict.fromkeys(_words("zip zipcode postcode"), Hint.POSTCODE),
    **dict.fromkeys(_words("phone telephone téléphone"), Hint.PHONE),
}
_DATES = _words("date datetime timestamp")
_BY_ANY_WORD = {
    Hint.RANK: _words("rank ranking rang classement place position percentile age score"),
    Hint.DURATION: _words(
        "duration durée elapsed runtime pace lap split chrono race finish chip gun net "
        "seconds secs minutes mins"
    ),
    Hint.TIME: _words("time temps"),
}
_TELLING = _IDENTIFIERS.union(_SUBJECTS, _CODES, _BY_LAST_WORD, _DATES, *_BY_ANY_WORD.values())


def hint(name: Any) -> Hint:
    if not isinstance(name, str):
        return Hint.NONE
    if _SAVED_INDEX.fullmatch(name):
        return Hint.SAVED_INDEX
    words = _WORD.findall(_CAPITAL.sub(" ", name).lower())
    if _TELLING.isdisjoint(words) and not _KEY.search(name) and not name.lower().startswith("n°"):
        return Hint.NONE  # as for most names, which this spares the tests below
    if _names_a_thing(words, _IDENTIFIERS):
        return Hint.IDENTIFIER
    if not _DATES.isdisjoint(words) and words[-2:] != ["to", "date"]:
        return Hint.DATE
    if _KEY.search(name) or not _IDENTIFIERS.isdisjoint(words):
        return Hint.KEY
    if _names_a_thing(words, _CODES) or name.lower().startswith("n°"):
        return Hint.CODE
    core = [word for word in words if word not in _OF_A_NUMBER and not word.isdigit()]
    if len(core) == 1 and core[0] in _SUBJECTS:
        return Hint.KEY
    if core and core[-1] in _BY_LAST_WORD:
        return _BY_LAST_WORD[core[-1]]
    return next((h for h, known in _BY_ANY_WORD.items() if not known.isdisjoint(words)), Hint.NONE)


def _names_a_thing(words: list[str], heads: frozenset[str]) -> bool:
    for i, word in enumerate(words):
        if word in heads:
            after = words[i + 1 :]
            counts = not _COUNTS_BEFORE.isdisjoint(words[:i]) or not _COUNTS_AFTER.isdisjoint(after)
            return not (counts or any(map(_PLURAL.fullmatch, after)))
    return False
