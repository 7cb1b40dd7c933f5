"""Read a table's columns of categories, with their gap words and their letter case."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from ckmeans.columns import category_text
from ckmeans.columns.category_text import Respeller, Texts, plain_texts, words_of
from ckmeans.columns.gap_words import DOUBTFUL, Gaps, UserGaps, doubtful_values, sure_gaps
from ckmeans.columns.letter_case import has_variants
from ckmeans.columns.text import plain
from ckmeans.columns.written import distinct_cells
from ckmeans.files.cells import ColumnOptions


class Categories(NamedTuple):
    cells: pl.Series
    values: list[str]  # distinct, in the order in which they first occur
    gap_words: Collection[str] = ()  # the usual ones that were read as gaps
    kept_words: Collection[str] = ()  # and the doubtful ones that were not
    spellings: Mapping[str, str] = {}  # of the words whose letter case was changed


def read_categories(
    columns: Mapping[str, pl.Series],
    options: ColumnOptions,
    among_numbers: Gaps,
    orders: Mapping[str, list[str]],
    codes: Mapping[str, Sequence[float]],
) -> dict[str, Categories]:
    """Give each column text that is the same whichever format it came from.

    The work is done on a column's distinct cells. Its rows are rewritten only if one changes.
    """
    cells = {
        name: (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)
        for name, column in columns.items()
    }
    texts = {
        name: plain_texts(distinct_cells(text), UserGaps(options.na, codes.get(name, ())))
        for name, text in cells.items()
    }
    gaps = Gaps.pooled([among_numbers, *(sure_gaps(words_of(own)) for own in texts.values())])
    return {
        name: _read(cells[name], texts[name], options, gaps, orders.get(name, []))
        for name in columns
    }


def _read(
    cells: pl.Series, texts: Texts, options: ColumnOptions, table_gaps: Gaps, order: list[str]
) -> Categories:
    case = None if options.keep_case else Respeller(options.separator)
    if options.verbatim:
        named = [cell for cell, text in texts.items() if text is None and cell.strip()]
        return _rewritten(cells, {cell: cell for cell in texts} | dict.fromkeys(named))
    if options.model_names:
        # Only the model knows whether `NA` was a value, and how each category was spelt.
        gaps = set() if options.keep_na else category_text.gap_words(texts, DOUBTFUL)
        return _rewritten(cells, category_text.without(texts, gaps))._replace(gap_words=gaps)
    if options.known is not None:
        known = options.known[cells.name]
        return _rewritten(cells, category_text.as_fitted(texts, known, options.keep_na, case))
    gaps, kept, listed = set(), set(), set(map(plain, order))
    if not options.keep_na:
        has_blanks = cells.has_nulls() or None in texts.values()
        kept = doubtful_values(words_of(texts), has_blanks, table_gaps)
        gaps = category_text.gap_words(texts, kept | listed)
        texts = category_text.without(texts, gaps)
    spellings = {}
    if case and case.has_variants(texts) and not has_variants(listed):
        counts = dict(cells.alias("cell").value_counts().iter_rows())
        spellings = case.commonest(texts, counts)
        texts = case.respelt(texts, spellings)
    return Categories(*_rewritten(cells, texts)[:2], gaps, kept, spellings)


def _rewritten(cells: pl.Series, texts: Texts) -> Categories:
    if changes := {cell: text for cell, text in texts.items() if text != cell}:
        cells = cells.replace(changes)
    return Categories(cells, words_of(texts))
