"""Notice columns that have changed their unit or spelling, or gone blank, since the fit.

It looks at a bounded sample of the rows, so its cost does not grow with the table.
"""

from functools import cached_property

import numpy as np

from .._checks import Floats, Indices
from ..algorithms.lloyd.metric import Metric
from ..columns.coded import UNCERTAIN
from ..columns.encoded import EncodedTable
from ..columns.schema import Schema
from ..sources.outcomes import Change
from ..statistics.clusters import ClusterStats
from .spellings import is_respelt, strange_slots
from .spreads import row_weight
from .units import FEWEST_CELLS, UnitCheck

FEWEST_ROWS = 2  # a single row is never judged, and so few can only show another spelling
SAMPLE_ROWS = 128  # they tell "most cells" from "a few" beyond doubt
SAMPLE_CELLS, LEAST_SAMPLE_ROWS = 2**13, 32  # a wide table gives fewer rows
# Multiples of the golden ratio spread evenly, and fall in step with no period of the rows.
PLACES = np.arange(SAMPLE_ROWS) * (np.sqrt(5) - 1) / 2 % 1
BLANK_BY_CHANCE = 1e-6  # how seldom the cluster with most gaps may give a sample of only gaps
RESPELT_SHARE = 0.25  # of the cells; under half, since upper case leaves some values as they are
OPEN_ENDED = 0.1  # if this share of the fit's cells were one of a kind, new values are ordinary

BLANK = "has gone blank"
UNSEEN = "mostly holds values that the fit never saw"
RESPELT = "has changed its spelling (letter case, spaces, or text against numbers)"


class Guard:
    """What a fit's columns looked like, kept in the form that new rows are compared with."""

    def __init__(self, schema: Schema, metric: Metric, stats: ClusterStats) -> None:
        self.schema, self.metric, self.stats = schema, metric, stats
        self.counted = metric.multiplicity > 0
        self.n_sampled = min(max(SAMPLE_CELLS // len(self.counted), LEAST_SAMPLE_ROWS), SAMPLE_ROWS)

    def changes(self, wider: Schema, table: EncodedTable) -> list[Change]:
        """`table` is in the user's units, and coded by `wider`, which has its new values too."""
        n, d = len(table), self.metric.n_numeric
        has_new_values = wider is not self.schema
        if n < FEWEST_CELLS and not has_new_values:
            return []
        is_long = n > self.n_sampled
        rows = (PLACES[: self.n_sampled] * n).astype(np.intp) if is_long else np.arange(n)
        problems: dict[int, str] = {}
        lost: set[int] = set()  # the columns of which no cell is recognised
        if d and n >= FEWEST_CELLS:
            cells = table.numbers[rows]
            problems |= self._units.problems(cells, n)
            if np.isnan(cells[0]).any():
                lost.update(np.flatnonzero(np.isnan(cells).all(axis=0)).tolist())
        if table.codes is not None and table.has_missing:
            lost.update((d + np.flatnonzero(_blank_coded(table, rows))).tolist())
        if lost and n >= FEWEST_CELLS:
            by_chance = self._gap_shares ** len(rows) > BLANK_BY_CHANCE
            problems |= {j: BLANK for j in lost if not by_chance[j]}
        if has_new_values:
            for i in range(len(wider.coded)):
                problem, is_lost = self._new_values(wider, table, rows, i)
                if problem:
                    problems[d + i] = problem
                if is_lost:
                    lost.add(d + i)
        return self._named(problems, lost) if problems else []

    def _named(self, problems: dict[int, str], lost: set[int]) -> list[Change]:
        problems = {j: problem for j, problem in problems.items() if self.counted[j]}
        all_lost = lost.issuperset(np.flatnonzero(self.counted).tolist())
        if all_lost and set(problems.values()) == {BLANK}:
            return []  # rows with no information have a warning of their own
        in_order = sorted(problems, key=self.schema.order.__getitem__)
        return [Change(self.schema.kernel_names[j], problems[j], all_lost) for j in in_order]

    def _new_values(
        self, wider: Schema, table: EncodedTable, rows: Indices, i: int
    ) -> tuple[str | None, bool]:
        """The problem of coded column i, if any, and whether none of its cells is recognised."""
        known, column = self.schema.coded[i], wider.coded[i]
        if column is known:
            return None, False
        assert table.codes is not None
        slots = table.codes[i, rows].astype(np.intp)
        if column.kind == UNCERTAIN:
            cells = table.cells[i - table.layout.n_modes].take(slots)
            slots = cells.slot.astype(np.intp) - wider.uncertain[column].start
        n_filled = int(np.count_nonzero(slots))
        strange = strange_slots(known, column, slots)
        is_lost = len(strange) == n_filled
        if not strange or len(strange) < RESPELT_SHARE * n_filled:
            return None, is_lost
        respelt = is_respelt(known, [column.values[slot - 1] for slot in strange])
        if sum(respelt) >= max(RESPELT_SHARE * n_filled, FEWEST_ROWS):
            return RESPELT, is_lost
        if len(rows) < FEWEST_CELLS or 2 * len(strange) <= max(n_filled, FEWEST_CELLS):
            return None, is_lost
        counts = self.stats.histogram[:, self.schema.histogram_slots[known]][:, 1:].sum(axis=0)
        counts = counts / row_weight(self.stats)
        is_closed = counts[counts.round() <= 1].sum() < OPEN_ENDED * counts.sum()
        return UNSEEN if is_closed else None, is_lost

    @cached_property
    def _units(self) -> UnitCheck:
        return UnitCheck(self.schema, self.metric, self.stats)

    @cached_property
    def _gap_shares(self) -> Floats:
        """Each column's share of gaps, in the cluster that has most."""
        stats, sizes = self.stats, self.stats.sizes[:, None]
        filled = [
            stats.histogram[:, span][:, 1:].sum(axis=1)
            for span in self.schema.histogram_slots.values()
        ]
        gaps = sizes - np.column_stack([stats.present, *filled])
        # One more row, at the table's rate, keeps a cluster of a row or two from deciding.
        usual = gaps.sum(axis=0) / sizes.sum()
        one = row_weight(stats)
        return np.asarray(((gaps + one * usual) / (sizes + one)).max(axis=0).clip(0, 1))


def _blank_coded(table: EncodedTable, rows: Indices) -> list[bool]:
    """Whether each coded column says nothing in these rows."""
    assert table.codes is not None
    codes, n_modes = table.codes[:, rows], table.layout.n_modes
    blank = [not column.any() for column in codes[:n_modes]]
    for cells, used in zip(table.cells, codes[n_modes:], strict=True):
        blank.append(not cells.commitment[used].any())
    return blank
