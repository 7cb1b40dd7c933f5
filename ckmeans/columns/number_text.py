"""Numbers as people write them: `1 234,5`, `(12)`, `15 %`, `$900`, `2:15:30`."""

import re
import unicodedata
from collections.abc import Collection

from .text import TRUTH, plain

CLOCK = ":"  # in place of a decimal mark, for a column of durations
MARKS = ".", ",", CLOCK

_SIGNS = {("", ""): 1, ("+", ""): 1, ("-", ""): -1, ("(", ")"): -1, ("", "-"): -1}
_THOUSANDS = {".": ", '\u2019", ",": ". '\u2019"}
_TO_PYTHON = {mark: str.maketrans(mark, ".", others) for mark, others in _THOUSANDS.items()}
_NUMBER = {
    mark: re.compile(
        r"([-+(]?) ?("
        rf"[1-9]\d{{0,2}}(?:[{others}]\d{{3}})+(?:[{mark}]\d*)?"
        rf"|(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?|inf(?:inity)?"
        r") ?(%?)([-)]?)",
        re.ASCII | re.IGNORECASE,
    )
    for mark, others in _THOUSANDS.items()
}
# pandas and Python put the days first: `0 days 02:15:30`.
_DURATION = re.compile(
    r"(?:(-?\d{1,9}) days?,? \+?)?(?:(\d{1,9}):(?=\d\d:))?(\d{1,9}):([0-5]\d(?:[.,]\d+)?)", re.ASCII
)


def numbers(texts: Collection[str], mark: str) -> dict[str, float]:
    """The value of each text of a column that is a number, if that is the decimal mark."""
    # One currency only: a column of dollars and euros is not a column of numbers.
    currency = _first_currency("".join(texts))
    read = {text: number(text.replace(currency, "") if currency else text, mark) for text in texts}
    return {text: value for text, value in read.items() if value is not None}


def number(text: str, mark: str) -> float | None:
    """The value of a number, or None. Under `CLOCK`, that of a duration in seconds."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", plain(text)).replace("\u2212", "-")
    if mark == CLOCK:
        return seconds(text) if CLOCK in text else number(text, "," if "," in text else ".")
    if not (match := _NUMBER[mark].fullmatch(text.strip())):
        return None
    before, digits, percent, after = match.groups()
    if (sign := _SIGNS.get((before, after))) is None:
        return None
    return sign * float(digits.translate(_TO_PYTHON[mark])) / (100 if percent else 1)


def seconds(text: str) -> float | None:
    """The length of a duration such as `2:15:30` or `3:41.2`, or None."""
    if not (match := _DURATION.fullmatch(text.strip())):
        return None
    days, hours, minutes, rest = (float(part.replace(",", ".")) for part in match.groups("0"))
    return ((24 * days + hours) * 60 + minutes) * 60 + rest


def truths(texts: Collection[str]) -> dict[str, float]:
    """1 for `TRUE` and 0 for `faux`, for a column that must be numbers."""
    found = {text: TRUTH.get(text.strip().lower()) for text in texts}
    return {text: float(truth == "true") for text, truth in found.items() if truth}


def likelier_mark(texts: Collection[str]) -> str | None:
    """The mark under which more of the texts are numbers, or None if they do not tell."""
    marked = [text for text in texts if "." in text or "," in text]
    point, comma = (len(numbers(marked, mark)) for mark in ".,")
    if point == comma or 2 * max(point, comma) < len(marked):
        return None
    return "." if point > comma else ","


def _first_currency(text: str) -> str:
    if text.isascii():
        return "$" if "$" in text else ""
    signs = (letter for letter in set(text) if unicodedata.category(letter) == "Sc")
    return min(signs, key=text.index, default="")
