"""Numbers as people write them: `1 234,5`, `1,234.5`, `(12)`, `15 %`."""

import polars as pl

_SAMPLE = 2000
_GROUPED = r"^[-+]?[1-9][0-9]{{0,2}}([{0} '\u{{2019}}][0-9]{{3}})+([{1}][0-9]*)?$"


def parse(text: pl.Series, decimal: str) -> pl.Series:
    """Read text whose decimal mark is `decimal`. What is not a number becomes null."""
    values = _cast(text, decimal)
    if values.null_count() == text.null_count():
        return values
    failed = (values.is_null() & text.is_not_null()).arg_true()
    return values.scatter(failed, _dressed(text.gather(failed), decimal))


def decimal_mark(text: pl.Series) -> str | None:
    """Return the mark under which more cells are numbers, or None if the cells do not tell."""
    cells = sample(text)
    point, comma = (parse(cells, mark).count() for mark in ".,")
    if point == comma and len(cells) < text.count():
        # The sample may have met whole numbers only.
        marked = text.filter(text.str.contains("[.,]")).head(_SAMPLE)
        point, comma = (parse(marked, mark).count() for mark in ".,")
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
    divisor = 1 + 99 * text.str.ends_with("%").cast(pl.Float64)
    text = text.str.replace(r"\s*%$", "").str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
    thousands = "," if decimal == "." else "."
    bare = text.str.replace_all(f"[{thousands} '\u2019]", "")
    grouped = text.str.contains(_GROUPED.format(thousands, decimal))
    return _cast(bare.zip_with(grouped, text), decimal) / divisor
