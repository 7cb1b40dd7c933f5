"""Columns of cells as people write them: `1 234,5`, `(12)`, `15 %`, `n/a`, `TRUE`."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from .text import tidy

TRUTH = {"true": "true", "vrai": "true", "false": "false", "faux": "false"}
_MISSING = r"^(NA|[nN]/[aA]|NaN|nan|NULL|null|<NA>|\?|#N/A|#[A-Z/0]+[!?])$"
_SAMPLE = 2000  # cells, which settle a column's notation at no cost to speak of
_GROUPED = r"^[-+]?[1-9][0-9]{{0,2}}([{0} '\u{{2019}}][0-9]{{3}})+([{1}][0-9]*)?$"


def parse_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Read text whose decimal mark is `decimal`. What is not a number becomes null."""
    values = _cast(text, decimal)
    if values.null_count() == text.null_count():
        return values
    failed = (values.is_null() & text.is_not_null()).arg_true()
    return values.scatter(failed, _dressed(text.gather(failed), decimal))


def tidied(text: pl.Series) -> pl.Series:
    """`text.tidy`, for a whole column."""
    return text.str.normalize("NFC").str.replace_all(r"[\s\x00]+", " ").str.strip_chars()


def is_missing_word(tidy_text: pl.Series) -> pl.Series:
    return tidy_text.str.contains(_MISSING)


def without_missing(text: pl.Series, na: Sequence[str], keep_na: bool = False) -> pl.Series:
    """Tidy text, with null for a blank, a word of `na` and, unless kept, the usual such words."""
    text = tidied(text)
    missing = text.is_in(["", *map(tidy, na)])
    return text.set(missing if keep_na else missing | is_missing_word(text), None)


def truth_as_digits(text: pl.Series) -> pl.Series:
    """Write `TRUE` as 1 and `faux` as 0, for a column that must be numbers."""
    digits = {word: str(int(truth == "true")) for word, truth in TRUTH.items()}
    found = text.str.to_lowercase().replace_strict(digits, default=None, return_dtype=pl.String)
    return found.zip_with(found.is_not_null(), text)


def category_text(text: pl.Series, na: Sequence[str], keep_na: bool) -> pl.Series:
    """Text that is the same whichever format a category came from."""
    clean = without_missing(text, na, keep_na).str.replace(r"^(-?[0-9]+)\.0$", "${1}")
    truth = clean.str.to_lowercase().replace_strict(TRUTH, default=None, return_dtype=pl.String)
    return truth.zip_with(truth.is_not_null(), clean)


def category_values(values: list[Any], na: Sequence[str], keep_na: bool) -> list[Any]:
    """`category_text`, for Python values."""
    return category_text(_as_text(values), na, keep_na).to_list()


def number_values(values: list[Any], decimal: str, na: Sequence[str]) -> list[Any]:
    """Python values with their text read as numbers. What cannot be read stays as it is."""
    text = truth_as_digits(without_missing(_as_text(values), na))
    return [
        None if word is None else number if isinstance(value, str) and number is not None else value
        for value, word, number in zip(values, text, parse_numbers(text, decimal), strict=True)
    ]


def _as_text(values: list[Any]) -> pl.Series:
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def decimal_mark(text: pl.Series) -> str | None:
    """Return the mark under which more cells are numbers, or None if the cells do not tell."""
    cells = sample(text)
    point, comma = (parse_numbers(cells, mark).count() for mark in ".,")
    if point == comma and len(cells) < text.count():
        # The sample may have met whole numbers only.
        marked = text.filter(text.str.contains("[.,]")).head(_SAMPLE)
        point, comma = (parse_numbers(marked, mark).count() for mark in ".,")
    if point == comma or 2 * max(point, comma) < cells.str.contains("[.,]").sum():
        return None
    return "." if point > comma else ","


def sample(column: pl.Series) -> pl.Series:
    """Return filled cells from all along the column, for decisions that need not read them all."""
    filled = column.drop_nulls()
    return filled if len(filled) <= _SAMPLE else filled.sample(_SAMPLE, seed=0)


def _cast(text: pl.Series, decimal: str) -> pl.Series:
    if decimal == ",":
        # A point is no decimal mark here, so it must stop the cast.
        text = text.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def _dressed(text: pl.Series, decimal: str) -> pl.Series:
    text = text.str.normalize("NFKC").str.strip_chars().str.replace("\u2212", "-")
    # One currency only: a column of dollars and euros is not a column of numbers.
    for currency in text.str.extract(r"(\p{Sc})").drop_nulls().head(1):
        text = text.str.replace(rf"\s*[{currency}]\s*", "")
    divisor = 100.0 ** text.str.ends_with("%").cast(pl.Float64)
    text = text.str.replace(r"\s*%$", "").str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
    thousands = "," if decimal == "." else "."
    bare = text.str.replace_all(f"[{thousands} '\u2019]", "")
    grouped = text.str.contains(_GROUPED.format(thousands, decimal))
    return _cast(bare.zip_with(grouped, text), decimal) / divisor
