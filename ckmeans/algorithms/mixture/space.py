"""How a mixture sees a table: numbers and ordered categories as standard scores, and the rest."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._checks import Floats, Indices
from ...columns.coded import ORDERED, UNCERTAIN, CodedColumn
from ...columns.encoded import EncodedTable
from ...columns.schema import Schema
from ...columns.transforms import Transform
from ...kernels.mixture import Scores
from ...kernels.rows import Layout
from ...kernels.spreads import rounding_variance
from ...statistics.overview import Overview

TAILS = 5.0  # Student's degrees of freedom: a few odd rows then earn no cluster of their own
# A value that a share p of the cells have, such as 0, stands for as wide a range as holds p of a
# bell: p times this. Otherwise a cluster would gain without limit by sitting on it.
BELL_WIDTH = np.sqrt(2 * np.pi)


class Members(NamedTuple):
    """Pairs of histogram slots: a focal set of several values, and each of those values."""

    sets: Indices
    values: Indices


@dataclass(frozen=True, eq=False)
class Space:
    """Scores are the numeric columns and then the ordered ones."""

    layout: Layout
    origin: Floats  # a score is (x - origin) * scale
    scale: Floats
    rounding_variance: Floats  # of each score
    score_multiplicity: Floats
    coded_multiplicity: Floats
    positions: Floats  # of each histogram slot along its ordered column
    ordered_slots: tuple[slice, ...]
    members: Members
    row_weight: float  # the sample weight that counts as one row of evidence
    tails: float = TAILS
    shrinks: bool = True

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def scores(self) -> Scores:
        """The kernels' view."""
        return Scores(self)

    @property
    def n_scores(self) -> int:
        return len(self.origin)

    def log_slopes(self, table: EncodedTable, transform: Transform | None) -> Floats:
        """What turns each row's log-density over the scores into one over the user's numbers.

        An ordered column counts as the probability of one step along it.
        """
        d, layout = table.layout.n_numeric, table.layout
        steps = np.sqrt(12 * self.rounding_variance[d:])
        slopes = np.concatenate([self.scale[:d], np.where(steps > 0, steps, 1)])
        slopes = np.log(slopes) * self.score_multiplicity
        total = np.full(len(table), slopes.sum())
        rows, columns = np.nonzero(np.isnan(table.numbers))
        total -= np.bincount(rows, slopes[columns], len(table))
        if table.codes is not None:
            for slope, codes in zip(slopes[d:], table.codes[layout.n_nominal :], strict=False):
                total -= slope * (codes == 0)
        if transform is not None:
            for j in np.flatnonzero(transform.width).tolist():
                total += self.score_multiplicity[j] * transform.log_slopes(table.numbers[:, j], j)
        return total

    def value_counts(self, histogram: Floats, probabilities: Floats) -> Floats:
        """Counts of single values: each focal set's is shared out by its values' probabilities."""
        sets, values = self.members
        if not len(sets):
            return histogram
        counts = histogram.copy()
        counts[:, sets] = 0
        of_sets = self.with_sets(probabilities)[:, sets]
        parts = probabilities[:, values] / np.maximum(of_sets, np.finfo(float).tiny)
        np.add.at(counts.T, values, (histogram[:, sets] * parts).T)
        return counts

    def with_sets(self, probabilities: Floats) -> Floats:
        """Give each focal set the sum of its values' probabilities."""
        sets, values = self.members
        if not len(sets):
            return probabilities
        completed = probabilities.copy()
        completed[:, sets] = 0
        np.add.at(completed.T, sets, probabilities[:, values].T)
        return completed

    def widened(self, schema: Schema) -> "Space":
        """The same for a schema with more categories."""
        return replace(self, **_of_categories(schema))


def make_space(schema: Schema, **learned: Any) -> Space:
    """A space with the fields that were learned from rows, and those that its schema gives."""
    return Space(**learned, **_of_categories(schema))


def learn_space(
    schema: Schema, overview: Overview, multiplicity: Floats, heaviest_share: Floats
) -> Space:
    """`multiplicity` is how many times each column counts, in the kernels' order.

    `heaviest_share` is that of each numeric column's commonest value.
    """
    heaping = np.square(BELL_WIDTH * heaviest_share) / 12
    means, stds = overview.typical.centres[0].tolist(), overview.std.tolist()
    roundings = np.maximum(overview.rounding_variance, heaping).tolist()
    for column, span in schema.histogram_slots.items():
        if column.kind == ORDERED:
            places, counts = _places(column), overview.stats.histogram[0, span][1:]
            shares = counts / (counts.sum() or 1)
            means.append((shares * places).sum())
            varies = len(set(places[counts > 0])) > 1
            stds.append(np.sqrt((shares * np.square(places - means[-1])).sum()) if varies else 0)
            roundings.append(rounding_variance(len(places), np.ptp(places), stds[-1] or 1))
    std = np.array(stds)
    return make_space(
        schema,
        origin=np.array(means),
        scale=1 / np.where(std > 0, std, 1),
        rounding_variance=np.array(roundings),
        score_multiplicity=multiplicity[score_columns(schema.layout)] * (std > 0),
        coded_multiplicity=multiplicity[schema.layout.n_numeric :],
        row_weight=overview.row_weight,
    )


def score_columns(layout: Layout) -> list[int]:
    """Where the scores lie among the kernels' columns."""
    d = layout.n_numeric
    return [*range(d), *range(d + layout.n_nominal, d + layout.n_modes)]


def _of_categories(schema: Schema) -> dict[str, Any]:
    layout = schema.layout
    ordered = {c: span for c, span in schema.histogram_slots.items() if c.kind == ORDERED}
    positions = np.zeros(layout.width - layout.histogram)
    for column, span in ordered.items():
        positions[span][1:] = _places(column)
    return {
        "layout": layout,
        "positions": positions,
        "ordered_slots": tuple(ordered.values()),
        "members": _members(schema),
    }


def _places(column: CodedColumn) -> Floats:
    """Lay a cost table's values on the line between the two that cost most against each other."""
    assert column.costs is not None
    costs = column.costs[1:, 1:]
    first, last = np.unravel_index(costs.argmax(), costs.shape)
    return np.asarray((costs[first] - costs[last]) / 2)


def _members(schema: Schema) -> Members:
    pairs: list[Any] = []
    for column, span in schema.histogram_slots.items():
        if column.kind != UNCERTAIN:
            continue
        for slot, subset in enumerate(column.values, 1):
            if len(subset) > 1:
                singles = (column.slots.get(frozenset([value])) for value in subset)
                # Sorted, since the order of a set's values must not reach the order of any sum.
                pairs += [
                    (span.start + slot, span.start + at) for at in sorted(filter(None, singles))
                ]
    sets, values = np.array(pairs, np.intp).reshape(-1, 2).T
    return Members(sets, values)
