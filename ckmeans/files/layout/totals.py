"""Rows that sum up other rows: totals, subtotals and averages, with a label or without."""

import numpy as np
import polars as pl

from ckmeans.files.layout.arithmetic import (
    LIKELY,
    LONGEST_GROUP,
    SURE,
    Floats,
    Ledger,
    as_numbers,
    at_ends,
    nearly_the_sum,
)
from ckmeans.files.layout.grid import Mask, Numbers
from ckmeans.files.layout.profile import RARE, TOP_ROWS, Kind, Profile

_TOTALS = (
    r"(sub|sous|grand)?[- ]?tota(l|ls|ux|le|li|les|is|al|lt)|sum|summe|somme|suma|summa|soma|somma"
    r"|(gesamt|zwischen|end)summe|gesamt(ergebnis)?|insgesamt|razem|ogółem|celkem|összesen|yhteensä"
    r"|toplam|итого|всего|σύνολο|المجموع|[合总總小][计計]|합계|소계"
    r"|average|avg|mean|moyenne|mittelwert|durchschnitt|promedio|média|gemiddelde|среднее|平均"
)
# These are also first names, states and categories, so they never count without the arithmetic.
_STATISTICS = (
    r"all|overall|ensemble|media|m[eé]dian[ea]?|min(imum)?|max(imum)?|count|n|sd|std|st\.? ?dev"
    r"|standard deviation|[eé]cart[- ]type"
)
_IS_TOTAL = rf"(?i)^\W*({_TOTALS})( g[eé]n[eé]rale?| geral)?\W*$"
_HAS_TOTAL = rf"(?i)(^|\W)({_TOTALS})(\W|$)"
_IS_LABEL = rf"{_HAS_TOTAL}|^\W*({_STATISTICS})\W*$"
_LABEL_COLUMNS, _NUMBER_COLUMNS = 3, 12  # enough to tell by, however wide the table
_SURE_AT_AN_END = SURE - 1  # digits; fewer rows could have matched there
_FAR = 10  # times the largest of the rows near the ends: what the sum of a long table must exceed


def totals(profile: Profile, kept: Mask) -> Mask:
    """Find them in a profile of the body. One that may as well be data is an error."""
    body = profile.grid
    labels = _labels(profile).set(pl.Series(kept), None)
    places = [j for j in profile.figures if profile.columns[j].kind is Kind.NUMBER]
    columns = [body.cells.to_series(j) for j in places[:_NUMBER_COLUMNS]]
    found = np.zeros(len(body), dtype=bool)
    with np.errstate(all="ignore"):  # Sums of huge numbers overflow, and then match nothing.
        if columns and _is_worth_summing(columns, labels, body.after_blank):
            found = _by_arithmetic(as_numbers(columns), labels, body.after_blank)
    return _with_unproven(profile, labels, found) & ~kept


def _labels(profile: Profile) -> pl.Series:
    """Each row's word for a total; or "" if it has no word at all, where other rows do."""
    body = profile.grid
    words = [j for j, column in enumerate(profile.columns) if column.kind is Kind.WORD]
    places = {*range(min(_LABEL_COLUMNS, body.width)), *words[:1]}
    found = [pl.when(pl.nth(j).str.contains(_IS_LABEL)).then(pl.nth(j)) for j in sorted(places)]
    labels = body.cells.select(pl.coalesce(found)).to_series()
    if naming := _naming_columns(profile):
        nameless = pl.Series(body.filled[:, naming].sum(axis=1) == 0)
        labels = labels.set(labels.is_null() & nameless, "")
    return labels


def _naming_columns(profile: Profile) -> list[int]:
    """The columns of words or dates that most rows fill."""
    return [
        j
        for j, column in enumerate(profile.columns)
        if column.kind is not Kind.NUMBER and 2 * column.values.total() > len(profile.sample)
    ]


def _is_worth_summing(columns: list[pl.Series], labels: pl.Series, after_blank: Mask) -> bool:
    """A long table is summed only if its labels, its first rows or its last call for it."""
    if len(labels) <= LONGEST_GROUP:
        return True
    labelled = labels.drop_nulls()
    if 0 < labelled.str.contains(_HAS_TOTAL).sum() <= TOP_ROWS:
        return True
    if any(end is not None and (labelled == end).sum() <= 2 for end in (labels[0], labels[-1])):
        return True
    X = as_numbers([pl.concat([c.head(LONGEST_GROUP), c.tail(TOP_ROWS)]) for c in columns])
    size = np.nan_to_num(abs(X))
    if (size[[0, -1]] > _FAR * size[1:-1].max(axis=0)).any():
        return True
    first = slice(LONGEST_GROUP)
    return bool(_by_arithmetic(X[first], labels[first], after_blank[first]).any())


def _by_arithmetic(X: Floats, labels: pl.Series, after_blank: Mask) -> Mask:
    found = _labelled_sums(X, labels)
    for order in (slice(None), slice(None, None, -1)):
        ledger = Ledger(X[order], ~found[order])
        # The groups start in the first row, or in the second if the first is their total.
        found[order] |= max(ledger.subtotals(0), ledger.subtotals(1), key=np.sum)
    return _with_sums_at_the_ends(X, found, after_blank)


def _labelled_sums(X: Floats, labels: pl.Series) -> Mask:
    """The labelled rows that are the sum or mean of their group, or a statistic of the table."""
    labelled = labels.is_not_null().to_numpy()
    if labelled.all() or not labelled.any():
        return np.zeros(len(X), dtype=bool)
    digits = np.zeros(len(X))
    # A category called `Average`, or a person called Max, belongs in the sums of the other rows.
    closing = at_ends(labelled)
    grand = closing & _match(labels, _IS_TOTAL)
    for apart in (labelled, closing, grand):
        if len(rows := np.flatnonzero(apart)):
            digits[rows] = np.maximum(digits[rows], Ledger(X, ~apart).best_match(rows))
    digits[grand & nearly_the_sum(X, ~labelled)] = SURE
    # The subtotal of a group of one row is a copy of it.
    copy = labelled & ~np.roll(labelled, 1) & ((np.roll(X, 1, 0) == X) | np.isnan(X)).all(axis=1)
    copy &= _match(labels, f"^$|{_HAS_TOTAL}") & ~np.isnan(X).all(axis=1)
    copy &= (digits[~closing] >= SURE).any()
    # Of many rows with one label, a few match by chance. Subtotals nearly all do.
    matched = (digits >= LIKELY) | copy
    usual = 2 * _count_by(labels, matched) > _count_by(labels, labelled)
    return (matched & usual) | (closing & (_count_by(labels, closing) == 1) & (digits >= SURE))


def _with_sums_at_the_ends(X: Floats, found: Mask, after_blank: Mask) -> Mask:
    """The table's sum may have any name, such as `World`, and may have its mean beside it."""
    found = found.copy()
    numbered = np.flatnonzero(~np.isnan(X).all(axis=1) & ~found)
    for n_first, n_last in ((0, 1), (1, 0), (0, 2), (1, 1), (1, 2)):
        ends = np.union1d(numbered[:n_first], numbered[::-1][:n_last])
        plain = ~found
        plain[ends] = False
        if plain.sum() < 2:
            continue
        ledger, whole = Ledger(X, plain), (np.zeros_like(ends), np.full_like(ends, len(X)))
        sums, means = ledger.sums(ends, *whole), ledger.means(ends, *whole)
        unnumbered = (np.isnan(X[ends]) & ~np.isnan(X[plain]).any(axis=0)).any(axis=1)
        is_sum = sums >= np.where(after_blank[ends] | unnumbered, LIKELY, _SURE_AT_AN_END)
        # A row whose gaps were filled in with the means is data, so a mean must stand apart.
        is_mean = (after_blank[ends] | found[ends - 1] | is_sum.any()) & (means >= 2 * LIKELY)
        found[ends] |= (is_sum | is_mean).all()
    return found


def _with_unproven(profile: Profile, labels: pl.Series, found: Mask) -> Mask:
    """Judge the labelled rows whose numbers prove nothing by their place and their other cells."""
    body, found = profile.grid, found.copy()
    labelled = (labels != "").fill_null(False).to_numpy()
    if not (labelled & ~found).any():
        return found
    is_total, has_total = _match(labels, _IS_TOTAL), _match(labels, _HAS_TOTAL)
    at_end = at_ends(labelled | found | (body.counts == 1))
    copies = _count_by(labels, labelled)
    places = np.flatnonzero(labelled & ~found & (copies <= 1 + RARE * len(body)))
    places = places[-TOP_ROWS:].tolist()
    for i, row in zip(places, profile.rows(places), strict=True):
        j = body.cells.row(i).index(labels[i])
        others = [row.cells[k] for k in _naming_columns(profile) if k != j]
        bare = bool(others) and set(map(profile.kind, others)) <= {Kind.GAP, Kind.NUMBER}
        closes = at_end[i:].all()
        follows_total = i > 0 and found[i - 1] and (has_total[i] or closes)
        if j in profile.figures:
            found[i] = j in row.misplaced and (j == 0 or bare) and (has_total[i] or at_end[i])
        elif others and not bare:
            continue  # It is described as the other rows are: a firm called Total, say.
        elif follows_total or (has_total[i] and at_end[i] and (bare or body.after_blank[i])):
            found[i] = True
        elif is_total[i] and at_end[i] and copies[i] == 1 and body.width > 1:
            if row.numbers:
                raise _doubt(body.rows[i], labels[i])
            found[i] = True
    return found


def _count_by(labels: pl.Series, marked: Mask) -> Numbers:
    """For each row, how many marked rows have its label."""
    frame = pl.DataFrame({"label": labels, "marked": marked})
    return frame.select(pl.col("marked").sum().over("label")).to_series().to_numpy()


def _match(labels: pl.Series, pattern: str) -> Mask:
    return labels.str.contains(pattern).fill_null(False).to_numpy()


def _doubt(number: int, label: str) -> ValueError:
    return ValueError(
        f"Row {number} looks like a line of totals ({label!r}), though the other rows do not add "
        f"up to it. Leave it out with --skip {number}, or keep it with --keep-rows {number}."
    )
