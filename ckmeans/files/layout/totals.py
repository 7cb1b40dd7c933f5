"""Rows that sum up other rows: totals, subtotals and averages, with a label or without."""

import numpy as np
import polars as pl

from ckmeans.files.layout.arithmetic import Floats, Ledger, as_numbers
from ckmeans.files.layout.grid import Mask, Numbers
from ckmeans.files.layout.profile import RARE, TOP_ROWS, Kind, Profile

_TOTALS = (
    r"(sub|sous|grand)?[- ]?tota(l|ls|ux|le|li|les|is|al|lt)|sum|summe|somme|suma|summa|soma|somma"
    r"|(gesamt|zwischen|end)summe|gesamt(ergebnis)?|insgesamt|razem|ogółem|celkem|összesen|yhteensä"
    r"|toplam|итого|всего|σύνολο|المجموع|[合总總小][计計]|합계|소계"
    r"|average|avg|mean|moyenne|mittelwert|durchschnitt|promedio|média|gemiddelde|среднее|平均"
)
# These are also first names, states and categories, so they never count without the arithmetic.
_OTHER_STATISTICS = (
    r"all|overall|ensemble|media|m[eé]dian[ea]?|min(imum)?|max(imum)?|count|n|sd|std|st\.? ?dev"
    r"|standard deviation|[eé]cart[- ]type"
)
_IS_TOTAL = rf"(?i)^\W*({_TOTALS})( g[eé]n[eé]ral[e]?| geral)?\W*$"
_HAS_LABEL = rf"(?i)\b({_TOTALS})\b|^\W*({_OTHER_STATISTICS})\W*$"
_LABEL_COLUMNS, _NUMBER_COLUMNS = 3, 12  # enough to tell by, however wide the table
_SHORT = 5000  # rows; a longer table is summed only if its first rows or its ends call for it
# Digits of a match that settle it for a row that is marked somehow, and for one that is not.
_MARKED, _UNMARKED = 1.5, 5.0
_FAR = 10  # times the largest of the first rows: what the sum of a long table must exceed


def totals(profile: Profile, kept: Mask) -> Mask:
    """Find them in a profile of the body. One that may as well be data is an error."""
    body = profile.grid
    labels = _labels(profile)
    labelled = labels.is_not_null().to_numpy() & ~kept
    X = _numbers(profile, labelled)
    if X is None or len(body) < 2:
        found = np.zeros(len(body), dtype=bool)
    else:
        with np.errstate(all="ignore"):
            found = _by_label(X, labels, labelled)
            found |= _by_sums_alone(X, profile, found) & ~kept
    return _with_unproven(profile, labels, labelled, found, kept)


def _labels(profile: Profile) -> pl.Series:
    """Each row's word for a total, from the columns where such a word is put."""
    words = [j for j, column in enumerate(profile.columns) if column.kind is Kind.WORD]
    places = {*range(min(_LABEL_COLUMNS, profile.grid.width)), *words[:1]}
    columns = [pl.nth(j) for j in sorted(places)]
    # A column of numbers is passed over quickly, since letters sort after digits.
    found = [pl.when(column.str.contains(_HAS_LABEL)).then(column) for column in columns]
    return profile.grid.cells.select(pl.coalesce(found)).to_series()


def _numbers(profile: Profile, labelled: Mask) -> Floats | None:
    """The numbers to check, or None if there are none or nothing hints at a total."""
    body = profile.grid
    places = [j for j in profile.figures if profile.columns[j].kind is Kind.NUMBER]
    columns = [body.cells.to_series(j) for j in places[:_NUMBER_COLUMNS]]
    if not columns:
        return None
    if len(body) > _SHORT and not labelled.any():
        ends = np.r_[:_SHORT, -TOP_ROWS:0]
        X = as_numbers([column.gather(ends % len(body)) for column in columns])
        size = np.nan_to_num(abs(X))
        stands_out = (size[[0, -1]] > _FAR * size[1:-TOP_ROWS].max(axis=0)).any()
        thin_end = body.counts[-1] < profile.usual_count
        with np.errstate(all="ignore"):
            if not (stands_out or thin_end or _subtotals(X[:_SHORT], np.zeros(_SHORT, bool)).any()):
                return None
    return as_numbers(columns)


def _by_label(X: Floats, labels: pl.Series, labelled: Mask) -> Mask:
    """The labelled rows that are the sum or mean of their group, or a statistic of the table."""
    found = np.zeros(len(X), dtype=bool)
    rows = np.flatnonzero(labelled)
    if not len(rows) or labelled.all():
        return found
    digits = _best_match(Ledger(X, ~labelled), rows)
    # A category called `Average`, or a person called Max, belongs in the sums of the other rows.
    at_end = _at_ends(labelled)
    for ends in (at_end, at_end & labels.str.contains(_IS_TOTAL).fill_null(False).to_numpy()):
        if ends.any() and not np.array_equal(ends, labelled):
            digits[ends[rows]] = np.maximum(
                digits[ends[rows]], _best_match(Ledger(X, ~ends), rows[ends[rows]])
            )
    # Of many rows with one label, a few match by chance. Subtotals nearly all do.
    matches = pl.DataFrame({"label": labels.gather(rows), "match": digits >= _MARKED})
    share = matches.select(pl.col("match").mean().over("label")).to_series().to_numpy()
    found[rows] = (share > 1 / 2) | (digits >= _UNMARKED)
    if found.any():
        # The subtotal of a group of one row is a copy of it.
        copy = ((X[rows] == X[rows - 1]) | np.isnan(X[rows])).all(axis=1)
        found[rows[copy & ~labelled[rows - 1]]] = True
    return found


def _best_match(ledger: Ledger, rows: Numbers) -> Floats:
    """Try the group above each row, the group below, all that is above, and the whole table."""
    n, plain = len(ledger.X), ledger.plain
    first = np.flatnonzero(plain & ~np.r_[False, plain[:-1]])
    last = np.flatnonzero(plain & ~np.r_[plain[1:], False])
    group_start = np.r_[0, first][np.searchsorted(first, rows)]
    group_stop = np.r_[last + 1, n][np.searchsorted(last, rows)]
    top, bottom = np.zeros_like(rows), np.full_like(rows, n)
    runs = [(group_start, rows), (rows, group_stop), (top, rows), (top, bottom)]
    digits = [match(rows, *run) for run in runs for match in (ledger.sums, ledger.means)]
    return np.max([*digits, ledger.statistics(rows) * _at_ends(~plain)[rows]], axis=0)


def _by_sums_alone(X: Floats, profile: Profile, known: Mask) -> Mask:
    """Rows with no such label: the sum or mean of the table at either end, and subtotals."""
    body, found = profile.grid, known.copy()
    words = [j for j, column in enumerate(profile.columns) if column.kind is Kind.WORD]
    naming = [j for j in words if body.filled[:, j].mean() > 1 - 2 * RARE]
    marked = ~body.filled[:, naming].all(axis=1) | body.after_blank
    numbered = np.flatnonzero(~np.isnan(X).all(axis=1) & ~known)
    found |= _subtotals(X, known) | _subtotals(X[::-1], known[::-1])[::-1]
    # A table may close with its sum and its mean, in either order.
    for ends in (numbered[-1:], numbered[:1], numbered[-2:]):
        plain = ~found
        plain[ends] = False
        if plain.sum() < 2:
            continue
        ledger, whole = Ledger(X, plain), (np.zeros_like(ends), np.full_like(ends, len(X)))
        is_sum = ledger.sums(ends, *whole) >= np.where(marked[ends], 2 * _MARKED, _UNMARKED)
        # A row of gaps that were filled in with the means is data, so a mean needs a mark too.
        apart = marked[ends] | found[ends - 1] | is_sum.any()
        matched = is_sum | (apart & (ledger.means(ends, *whole) >= 2 * _MARKED))
        found[ends] |= matched.all()
    return found & ~known


def _subtotals(X: Floats, known: Mask) -> Mask:
    """Follow the rows that each sum the run above them, from the top for as long as they last."""
    ledger, chain, digits = Ledger(X, ~known), [-1], 0.0
    window = TOP_ROWS
    while len(rows := np.arange(chain[-1] + 3, min(len(X), chain[-1] + 3 + window))):
        match = ledger.sums(rows, np.full_like(rows, chain[-1] + 1), rows) * ~known[rows]
        if (match >= _MARKED).any():
            best = int(np.argmax(match >= max(_MARKED, match.max() / 2)))
            chain.append(rows[best])
            digits += match[best]
        elif window < _SHORT:
            window = _SHORT
        else:
            break
    found = np.zeros(len(X), dtype=bool)
    # Any row might have matched, so each link must also outweigh the number of rows tried.
    links = len(chain) - 1
    found[chain[1:]] = links > 1 and digits - links * np.log10(chain[-1] / links) >= _UNMARKED
    return found


def _with_unproven(
    profile: Profile, labels: pl.Series, labelled: Mask, found: Mask, kept: Mask
) -> Mask:
    """Judge the labelled rows whose numbers prove nothing by their place and their other cells."""
    body, found = profile.grid, found.copy()
    says_total = labels.str.contains(_IS_TOTAL).fill_null(False).to_numpy()
    has_word = labels.str.contains(rf"(?i)\b({_TOTALS})\b").fill_null(False).to_numpy()
    at_end = _at_ends(labelled | found | (body.counts == 1))
    rare = labels.to_frame("label").select(
        pl.len().over("label")
    ).to_series().to_numpy() <= 1 + RARE * len(body)
    unique = labels.is_unique().to_numpy()
    places = np.flatnonzero(labelled & ~found & rare)[-_SHORT:].tolist()
    for i, row in zip(places, profile.rows(places), strict=True):
        j = body.cells.row(i).index(labels[i])
        other_words = [k for k, c in enumerate(profile.columns) if c.kind is Kind.WORD and k != j]
        described = any(profile.kind(row.cells[k]) is Kind.WORD for k in other_words)
        bare = any(body.filled[:, k].mean() > 1 - RARE for k in other_words) and not described
        among_numbers = j in profile.figures
        follows = i > 0 and found[i - 1] and (at_end[i] or has_word[i])
        apart = at_end[i] and body.after_blank[i]
        if described and not among_numbers:
            continue
        if among_numbers:
            found[i] = has_word[i] and (at_end[i] or j == 0) and bool(row.misplaced)
        elif follows or (has_word[i] and (bare or apart)):
            found[i] = True
        elif says_total[i] and at_end[i] and unique[i] and body.width > 1:
            if row.numbers:
                raise _doubt(body.rows[i], labels[i])
            found[i] = True
    return found


def _at_ends(marked: Mask) -> Mask:
    """The marked rows with no other row between them and the top, or the bottom."""
    return np.minimum.accumulate(marked) | np.minimum.accumulate(marked[::-1])[::-1]


def _doubt(number: int, label: str) -> ValueError:
    return ValueError(
        f"Row {number} looks like a line of totals ({label!r}), though the other rows do not add "
        f"up to it. Leave it out with --skip {number}, or keep it with --keep-rows {number}."
    )
