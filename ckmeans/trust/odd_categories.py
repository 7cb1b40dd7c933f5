"""How unlikely a row's categories are in its cluster, as multiples of what is allowed."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from .._checks import Floats
from ..columns.coded import UNCERTAIN, CodedColumn
from ..columns.encoded import CellList, EncodedTable
from ..columns.schema import Schema
from ..models.fitted import Fitted
from ..models.spreads import row_weight

BY_ROW = 0.002  # Chernoff's bound on the share of a cluster's rows that pass its limit
TILTS = np.geomspace(0.02, 8, 24)  # the exponents at which that bound is tried
# Values that the fit met once tell how often new ones come (Good and Turing). New values are odd
# in as many columns as bring them to the first share of rows in all. The second holds for columns
# whose other values are all common, where a lone one is a typo rather than the end of a tail.
NEW_VALUES, TYPOS, COMMON = 0.003, 0.02, 5
# A shorter column has not shown all its values yet. One that has rare values needs the second.
FEWEST_CELLS, FEWEST_WITH_TAIL = 20, 100
LONE = 1.5  # a count under this is one row's, whatever the rounding
NEVER_SEEN = 2.0  # the excess of such a value: only a cell twice past its limit takes the blame


class CategoryJudge:
    """Each cluster's frequencies, and the most surprise that an ordinary row of it holds."""

    def __init__(self, fitted: Fitted) -> None:
        schema, k = fitted.schema, fitted.n_clusters
        histogram = np.maximum(fitted.stats.histogram, 0) / row_weight(fitted.stats)
        self.columns = schema.coded
        self.counts = [histogram[:, span].copy() for span in schema.histogram_slots.values()]
        for counts in self.counts:
            counts[:, 0] = 0
        self.counted = fitted.metric.multiplicity[fitted.metric.n_numeric :] > 0
        self.closed = self._closed_columns()
        self.usual = np.zeros((k, len(self.columns)))
        log_moments = np.zeros((len(TILTS), k))
        for i in np.flatnonzero(self.counted).tolist():
            counts = self.counts[i]
            filled = counts.sum(axis=1) > 0
            shares = counts[filled] / counts[filled].sum(axis=1, keepdims=True)
            surprises = _surprises(self._support(i, self.columns[i]), counts)[filled]
            self.usual[filled, i] = (shares * surprises).sum(axis=1)
            surprises -= self.usual[filled, i, None]
            for moments, tilt in zip(log_moments, TILTS, strict=True):
                moments[filled] += logsumexp(tilt * surprises, b=shares, axis=1)
        self.limits = ((log_moments - np.log(BY_ROW)) / TILTS[:, None]).min(axis=0)

    def _closed_columns(self) -> NDArray[np.bool_]:
        """The columns in which a value that no other row has is odd."""
        rates, has_tail = np.ones(len(self.columns)), np.zeros(len(self.columns), bool)
        for i, column in enumerate(self.columns):
            totals, support = self.counts[i].sum(axis=0), self._support(i, column).sum(axis=0)
            has_tail[i] = ((support >= LONE) & (support < COMMON)).any()
            fewest = FEWEST_WITH_TAIL if has_tail[i] else FEWEST_CELLS
            if self.counted[i] and totals.sum() >= fewest:
                rates[i] = totals[support < LONE].sum() / totals.sum()
        closed = np.zeros(len(rates), bool)
        for group, budget in (has_tail, NEW_VALUES), (~has_tail, TYPOS):
            rising = np.flatnonzero(group)[np.argsort(rates[group], kind="stable")]
            closed[rising] = rates[rising].cumsum() <= budget
        return closed

    def _support(self, i: int, wider: CodedColumn) -> Floats:
        """Clusters x slots of `wider`: the rows of the fit that agree with each."""
        counts, known = self.counts[i], self.columns[i]
        support = np.zeros((len(counts), wider.n_slots))
        if known.kind != UNCERTAIN:
            support[:, : known.n_slots] = counts
            return support
        by_value = {value: np.zeros(len(counts)) for value in known.frame}
        for slot, subset in enumerate(known.values, 1):
            for value in subset & known.frame:
                by_value[value] += counts[:, slot] / len(subset)
        for slot, subset in enumerate(wider.values, 1):
            # Sorted, since the order of a set's values must not reach the order of a sum.
            parts = [by_value[value] for value in subset & known.frame]
            support[:, slot] = np.sort(parts, axis=0).sum(axis=0)
        return support

    def excess(self, wider: Schema, table: EncodedTable, labels: NDArray[np.int32]) -> Floats:
        """Rows x coded columns. A value above 1 makes the row an outlier."""
        assert table.codes is not None
        surprise, excess = np.zeros((2, len(table), len(self.columns)))
        for i in np.flatnonzero(self.counted).tolist():
            column, codes = wider.coded[i], table.codes[i].astype(np.intp)
            support = self._support(i, column)
            surprises = _surprises(support, self.counts[i]) - self.usual[:, i, None]
            is_lone = (support.sum(axis=0) < LONE) & self.closed[i]
            surprises[:, 0], is_lone[0] = 0, False  # a gap is never odd
            if column.kind == UNCERTAIN:
                cells = table.cells[i - table.layout.n_modes].take(codes)
                cells = cells._replace(slot=cells.slot - wider.uncertain[column].start)
                surprise[:, i], lone = _of_uncertain(cells, labels, surprises, is_lone)
            else:
                surprise[:, i], lone = surprises[labels, codes], is_lone[codes]
            excess[:, i] = NEVER_SEEN * lone
        whole = surprise.sum(axis=1) / self.limits[labels]
        unlikely = np.flatnonzero((whole > 1) & ~excess.any(axis=1))
        excess[unlikely, surprise[unlikely].argmax(axis=1)] = whole[unlikely]
        return np.asarray(excess)


def _surprises(support: Floats, counts: Floats) -> Floats:
    """Minus the log of each slot's frequency, less the row itself in case it was in the fit."""
    overall = (np.maximum(support.sum(axis=0) - 1, 0) + 0.5) / (counts.sum() + 1)
    others = np.maximum(support - 1, 0) + overall
    return np.asarray(-np.log(others / np.maximum(counts.sum(axis=1, keepdims=True), 1)))


def _of_uncertain(
    cells: CellList, labels: NDArray[np.int32], surprises: Floats, is_lone: NDArray[np.bool_]
) -> tuple[Floats, NDArray[np.bool_]]:
    """Each row's surprise, and whether most of its mass is on lone values. It has a cell a row."""
    n = len(labels)
    rows = np.repeat(np.arange(n), np.diff(cells.start))
    mass = cells.mass * cells.commitment[rows]
    odds = np.bincount(rows, mass * np.exp(-surprises[labels[rows], cells.slot]), n)
    lone_mass = np.bincount(rows, mass * is_lone[cells.slot], n)
    return -np.log(odds + (1 - cells.commitment)), lone_mass > 0.5
