"""A Polars column of text, as numbers. Polars reads the bare ones, and `number_text` the rest."""

import re

import numpy as np
import polars as pl

from .._checks import Floats
from . import number_text

# So many cells settle a column's notation. They also cost Python less than starting a Polars
# query does, which counts in a table of 10,000 short columns.
_SAMPLE = 200


def numbers_and_words(
    text: pl.Series, mark: str, truths: bool = False, bare: Floats | None = None
) -> tuple[Floats, list[str]]:
    """A column's values, with NaN where it has none, and its distinct cells that are no numbers.

    `bare` is the column cast to floats, if the caller has that already.
    """
    if bare is not None and mark != ",":
        values = bare
    elif len(text) <= _SAMPLE and mark == ",":
        values = np.full(len(text), np.nan)
    else:
        values = _cast(text, mark).to_numpy()
    failed = np.flatnonzero(np.isnan(values))
    if len(failed) == text.null_count():
        return values, []
    cells = text.to_numpy()[failed] if len(text) <= _SAMPLE else text.gather(failed).to_numpy()
    words = [cell for cell in dict.fromkeys(cells) if cell is not None]
    read = number_text.numbers(words, mark) | (number_text.truths(words) if truths else {})
    if read:
        values = values.copy()
        values[failed] = [read.get(cell, np.nan) for cell in cells]
    return values, [word for word in words if word not in read]


def parse_numbers(text: pl.Series, mark: str) -> pl.Series:
    """Read text that has this decimal mark. What is not a number becomes null."""
    return pl.Series(text.name, numbers_and_words(text, mark)[0], nan_to_null=True)


def decimal_mark(text: pl.Series) -> str | None:
    """The mark under which more cells are numbers, or None if the cells do not tell."""
    return number_text.likelier_mark(marked_sample(text))


def has(text: pl.Series, pattern: str) -> bool:
    """Whether a cell has a line that matches a pattern, which Python and Polars must both read."""
    if len(text) <= _SAMPLE:
        return bool(re.search(pattern, "\n".join(distinct_cells(text))))
    return bool(text.str.contains(pattern).any())


def distinct_cells(text: pl.Series) -> list[str]:
    """A column's different cells, in the order in which they first occur."""
    cells = text if len(text) <= _SAMPLE else text.unique(maintain_order=True)
    return [cell for cell in dict.fromkeys(cells.to_list()) if cell is not None]


def sample(text: pl.Series) -> list[str]:
    """Distinct cells from all along a column, for decisions that need not read them all."""
    if text.count() > _SAMPLE:
        text = text.drop_nulls().sample(_SAMPLE, seed=0)
    return distinct_cells(text)


def marked_sample(text: pl.Series) -> list[str]:
    """A sample of the cells that have a point or a comma."""
    marked = [cell for cell in sample(text) if "." in cell or "," in cell]
    if marked or len(text) <= _SAMPLE:
        return marked
    return sample(text.filter(text.str.contains("[.,]")))


def _cast(text: pl.Series, mark: str) -> pl.Series:
    if mark != ",":
        return text.cast(pl.Float64, strict=False)
    # A point is no decimal mark here, so it must stop the cast.
    pointed = pl.first().str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    numbers = text.to_frame().lazy().select(pointed.cast(pl.Float64, strict=False))
    return numbers.collect(engine="streaming").to_series()  # which uses all cores on one column
