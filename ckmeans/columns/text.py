"""Plain text: what counts as a number or a date, and how names are tidied."""

import re
import unicodedata
from collections.abc import Iterable

MOST_DIGITS = 15  # that a float, or a spreadsheet, is sure to keep
END_OF_FILE = "\x1a"  # DOS wrote it after the last cell
TRUTH = {"true": "true", "vrai": "true", "false": "false", "faux": "false"}

# A number with either decimal mark. Other patterns are built on it, in Python's and Polars' syntax.
NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_PLAIN_NUMBER = re.compile(rf"\s*{NUMBER}\s*")
_WHOLE_FLOAT = re.compile(r"-?[0-9]+\.0")
_THOUSANDS_MARK = re.compile(r"(?<=\d)[.,\s](?=\d{3}(?!\d))")

_MONTH = r"(jan|f[eé][bv]|mar|a[pv]r|ma[iy]|ju[inl]|a[uo][guû]|sep|oct|nov|d[eé]c)[^\W\d]*\.?"
_DATE = re.compile(
    r"(\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}"
    rf"|\d{{1,2}}[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d{{1,2}},? \d{{4}}"
    r"|\d{1,2}:\d{2}:\d{2})($|[ T.])",
    re.IGNORECASE,
)


def is_number(text: str) -> bool:
    """Whether the text is a number, perhaps with its thousands marked."""
    if _PLAIN_NUMBER.fullmatch(text):
        return True
    return bool(_PLAIN_NUMBER.fullmatch(_THOUSANDS_MARK.sub("", text).replace("\u2212", "-")))


def is_date(text: str) -> bool:
    """Whether the text starts with a date or a time of day, in one of the usual forms."""
    return bool(_DATE.match(text))


def tidy(text: str) -> str:
    """Remove what a reader cannot see: spare spaces, and the way accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def plain(cell: str) -> str:
    """Tidy text that is the same from any format: `7.0` is `7`, and `VRAI` is `true`."""
    text = tidy(cell).removesuffix(END_OF_FILE)
    if text.endswith(".0") and _WHOLE_FLOAT.fullmatch(text):
        return text.removesuffix(".0")
    return TRUTH.get(text.lower(), text)


def unique_names(header: Iterable[str]) -> list[str]:
    """Tidy the names, call a nameless third column `x3`, and a second `a` `a_2`."""
    names: dict[str, None] = {}
    copies: dict[str, int] = {}  # so that many columns of one name do not each count up from 2
    for position, text in enumerate(header, 1):
        # Polars would take a name such as ^a$ for a pattern.
        name = stem = re.sub(r"^(\^.*\$|\*)$", r"\1_", tidy(text)) or f"x{position}"
        while name in names:
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        names[name] = None
    return list(names)
