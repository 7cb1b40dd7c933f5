"""What a description needs of the rows, as summaries that a model file may hold."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..columns.encoded import EncodedTable
from ..models.fitted import Fitted
from .bins import Binned, bins_of, counted, parting_bands, round_thresholds
from .categories import plain_values, value_codes
from .moments import all_others, contrasts, nearest_clusters
from .quantiles import QUARTILES, SortedColumn, as_repeats
from .rules import CountedRule, RuleFinder
from .twins import twin_pairs

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])  # no extremes, which are single rows' cells
MOST_COLUMNS = 200  # of a wider table, only the most telling are looked at closely
MOST_COUNTS = 2**22  # clusters x values, past which a category is left out of the rules
RULE_COLUMNS = 12, 4  # the best against the rest, and against the nearest, that a rule may use


class Portrait(NamedTuple):
    """Numbers are in the user's units, and NaN where there are no cells."""

    columns: NDArray[np.int32]  # the numeric ones that it covers, in the kernels' order
    quantiles: Floats  # clusters x columns x LEVELS
    elsewhere: Floats  # clusters x columns x QUARTILES, of the other rows
    nearest: NDArray[np.int32]  # each cluster's nearest, or itself if it has none
    bands: Floats  # 2 (against the rest, the nearest) x clusters x columns x 4: `parting_bands`
    twins: NDArray[np.int32]  # pairs of columns
    floors: dict[int, float]  # by column, a threshold that no cell is below: "at most" means "is"
    rules: list[CountedRule | None]
    exact: bool  # it rests on every row


def portray(
    fitted: Fitted, table: EncodedTable, labels: NDArray[np.int32], *, is_whole: bool
) -> Portrait:
    """Summarise rows in the user's units. Each cluster's are scaled to its true size."""
    schema, sizes, k = fitted.schema, fitted.stats.sizes, fitted.n_clusters
    weights = table.row_weights
    found = np.bincount(labels, weights, k)
    exact = is_whole and np.allclose(found, sizes, rtol=1e-9, atol=0)
    if not exact:
        weights = weights / found[labels] * sizes[labels]
    repeats, nearest = as_repeats(weights), nearest_clusters(fitted)
    sides = all_others(fitted), fitted.stats.select(nearest)
    promise = np.array([contrasts(fitted, side)[:, schema.order] for side in sides])
    chosen = _shortlist(promise, fitted.metric.multiplicity > 0)
    numeric, binned = chosen[chosen < schema.layout.n_numeric], []
    quantiles, elsewhere = (np.empty((k, len(numeric), len(at))) for at in (LEVELS, QUARTILES))
    bands, floors = np.empty((2, k, len(numeric), 4)), {}
    chance = 1 / np.sqrt(np.maximum(np.bincount(labels, minlength=k), found).clip(1))
    for i, j in enumerate(numeric.tolist()):
        cells = np.ascontiguousarray(table.numbers[:, j])
        column = SortedColumn(cells, labels, repeats, k)
        quantiles[:, i], elsewhere[:, i] = column.inside(LEVELS), column.outside(QUARTILES)
        thresholds = round_thresholds(column)
        if len(thresholds) and cells.dtype.type(thresholds[0]) == column.values[0]:
            floors[j] = float(thresholds[0])
        bins = bins_of(cells, thresholds)
        counts = counted(bins, labels, weights, (k, len(thresholds) + 2))
        binned.append(Binned(j, bins, counts, thresholds))
        own = counts[:, 1:]
        for side, others in enumerate([own.sum(axis=0) - own, own[nearest]]):
            bands[side, :, i] = parting_bands(own, others, thresholds, chance)
    for j in chosen[len(numeric) :].tolist():
        i = j - schema.layout.n_numeric
        n_bins = len(plain_values(schema.coded[i])) + 1
        if k * n_bins <= MOST_COUNTS:
            bins = value_codes(table, schema, i)
            binned.append(Binned(j, bins, counted(bins, labels, weights, (k, n_bins))))
    return Portrait(
        columns=numeric.astype(np.int32),
        quantiles=quantiles,
        elsewhere=elsewhere,
        nearest=nearest.astype(np.int32),
        bands=bands,
        twins=twin_pairs(binned, weights) if len(table) else np.empty((0, 2), np.int32),
        floors=floors,
        rules=_rules(binned, promise, labels, weights),
        exact=bool(exact),
    )


def _shortlist(promise: Floats, counts: NDArray[np.bool_]) -> Indices:
    """The columns that count: each cluster's best first, then each one's second best, and so on."""
    columns = np.flatnonzero(counts)
    if len(columns) <= MOST_COLUMNS:
        return columns
    ranked = np.argsort(-promise[:, :, columns], axis=2, kind="stable")[:, :, :MOST_COLUMNS]
    in_turn = list(dict.fromkeys(ranked.transpose(2, 0, 1).ravel().tolist()))
    return np.sort(columns[in_turn[:MOST_COLUMNS]])


def _rules(
    binned: list[Binned], promise: Floats, labels: NDArray[np.int32], weights: Floats
) -> list[CountedRule | None]:
    finder, rules = RuleFinder(binned, labels, weights), []
    ranked = np.argsort(-promise[:, :, [column.column for column in binned]], 2, kind="stable")
    for cluster in range(promise.shape[1]):
        best = (i for side, n in enumerate(RULE_COLUMNS) for i in ranked[side, cluster, :n])
        rules.append(finder.rule(cluster, [binned[i] for i in dict.fromkeys(best)]))
    return rules
