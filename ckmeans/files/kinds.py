"""Signs that a column names or dates its rows, instead of describing them."""

import re

import polars as pl

from ckmeans.files.numbers import sample

CONSTANT = "one value only"

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|identifiant|identifier|matricule|siret|siren)($|[\W_]))|[a-z]I[dD]$"
    r"|^__.*index.*__$"
)
_CODE_NAME = re.compile(
    r"(?i)(^|[\W_])(code|zip|zipcode|postcode|phone|téléphone|numéro)($|[\W_])|^n°|^index$"
)
_DATE_NAME = re.compile(r"(?i)(^|[\W_])(date|datetime|timestamp)($|[\W_])")
_MONTH = r"(jan|f[eé][bv]|mar|a[pv]r|ma[iy]|ju[inl]|a[uo][guû]|sep|oct|nov|d[eé]c)\p{L}*\.?"
_DATE = (
    r"(?i)^([0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}"
    rf"|[0-9]{{1,2}}[- ]{_MONTH}[- ][0-9]{{2,4}}|{_MONTH} [0-9]{{1,2}},? [0-9]{{4}}"
    r"|[0-9]{1,2}:[0-9]{2}:[0-9]{2})($|[ T.])"
)


def holds_codes(column: pl.Series, values: pl.Series) -> bool:
    """Whether these numbers are labels, such as postcodes, on which arithmetic means nothing."""
    if not _whole(values):
        return False
    # Leading zeros, or more digits than a float can hold.
    digits = sample(column).cast(pl.String).str.contains(r"^\s*(0[0-9]+|[0-9]{16,})\s*$").any()
    return bool(digits or _ID_NAME.search(column.name) or _CODE_NAME.search(column.name))


def unfit_numbers(values: pl.Series) -> str | None:
    """Say why a numeric column should be left out, if it should."""
    seen = sample(values)
    if seen.n_unique() <= 1 and values.min() == values.max():
        return CONSTANT if len(seen) else "empty"
    if _DATE_NAME.search(values.name) and (seen > 10_000).all():
        return "dates"
    if values.count() < 10 or not _whole(values) or not seen.is_unique().all():
        return None
    ordered = values.drop_nulls().sort()
    steps = ordered.diff().drop_nulls()
    low, high = ordered[0], ordered[-1]
    # Measurements packed this closely would repeat a value.
    dense = len(ordered) >= 30 and high - low < 2 * len(ordered)
    serial = low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}") and high < 2 * low
    counter = (steps == steps.median()).sum() >= 0.9 * len(steps)
    return "identifiers" if (steps > 0).all() and (counter or dense or serial) else None


def unfit_categories(text: pl.Series) -> str | None:
    """Say why a column of text should be left out, if it should."""
    distinct, filled = text.drop_nulls().n_unique(), text.count()
    if distinct <= 1:
        return CONSTANT if filled else "empty"
    if sample(text).str.contains(_DATE).sum() > 0.8 * len(sample(text)):
        return "dates"
    all_differ = distinct == filled and (filled >= 7 or _ID_NAME.search(text.name))
    if all_differ or too_varied(distinct, filled):
        return "identifiers or free text"
    if _ID_NAME.search(text.name) and distinct > 20:
        return "identifiers"
    return None


def too_varied(distinct: int, cells: int) -> bool:
    """Whether values recur too seldom for rows to be grouped by them."""
    return distinct > max(20, cells / 2)


def _whole(values: pl.Series) -> bool:
    return all((part == part.round()).all() for part in (values.head(100), values))
