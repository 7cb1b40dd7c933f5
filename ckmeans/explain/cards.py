"""Put together each cluster's card: its rule, its traits, and what parts it from its nearest."""

import numpy as np

from ..columns.coded import UNCERTAIN
from ..columns.schema import Schema
from ..models.fitted import Fitted
from . import wording
from .categories import plain_values
from .description import ClusterSummary, Condition, Description, Neighbour, Rule
from .moments import nearest_clusters
from .portrait import Portrait
from .rules import ABOVE, AMONG, AT_MOST, CountedRule, Test
from .traits import Comparison

NEAREST_TRAITS = 2
ESTIMATE_DIGITS = 3  # a sample supports no more

_MEDIANS = "Numbers are medians, with the range of the middle half of the rows in brackets."
_ESTIMATED = "Medians, ranges and the rules' counts are estimates, from a sample of the rows."
_NO_PORTRAIT = (
    "Numbers are means. This model was saved without medians or rules: fit it again to get them."
)


def describe(fitted: Fitted, portrait: Portrait | None, top: int) -> Description:
    nearest = nearest_clusters(fitted) if portrait is None else portrait.nearest.astype(np.intp)
    sizes, clusters = fitted.stats.sizes, []
    # A side may have no cells, and the NaN that comes of it is never told.
    with np.errstate(all="ignore"):
        rest, neighbours = Comparison(fitted, portrait, None), Comparison(fitted, portrait, nearest)
        for k, size in enumerate(sizes.tolist()):
            card = ClusterSummary(k, size, size / float(sizes.sum()), rest.traits(k, top))
            if size > 0 and nearest[k] != k:
                traits = neighbours.traits(k, min(top, NEAREST_TRAITS))
                card.nearest = Neighbour(int(nearest[k]), traits)
            if size > 0 and portrait and (counted := portrait.rules[k]):
                card.rule = _rule(fitted.schema, counted, size, portrait)
            clusters.append(card)
    return Description(clusters, _legend(fitted, portrait))


def _legend(fitted: Fitted, portrait: Portrait | None) -> str:
    if portrait is None:
        return _NO_PORTRAIT
    sentences = [_MEDIANS] if fitted.schema.numeric and fitted.n_clusters > 1 else []
    return "\n".join(sentences + ([] if portrait.exact else [_ESTIMATED]))


def _rule(schema: Schema, counted: CountedRule, size: float, portrait: Portrait) -> Rule:
    by_column: dict[int, list[Condition]] = {}
    for test in counted.tests:
        by_column.setdefault(test.column, []).append(_condition(schema, test))
    covered, let_in = counted.covered, counted.let_in
    if not portrait.exact:
        covers_all = np.isclose(covered, size)
        covered, let_in = _estimate(covered), _estimate(let_in)
        covered = size if covers_all else min(covered, size)
    text = " and ".join(_phrase(group, portrait.floors.get(j)) for j, group in by_column.items())
    conditions = [condition for group in by_column.values() for condition in group]
    return Rule(text, conditions, covered, let_in, portrait.exact)


def _estimate(rows: float) -> float:
    return float(f"{round(rows) if rows >= 1 else rows:.{ESTIMATE_DIGITS}g}")


def _condition(schema: Schema, test: Test) -> Condition:
    name = schema.kernel_names[test.column]
    if not isinstance(test.operand, list):
        return Condition(name, test.operator, test.operand)
    column = schema.coded[test.column - schema.layout.n_numeric]
    values = plain_values(column)
    named = [values[i] for i in test.operand]
    return Condition(name, test.operator, named, uncertain=column.kind == UNCERTAIN)


def _phrase(conditions: list[Condition], floor: float | None) -> str:
    """The conditions on one column."""
    name = wording.column_name(conditions[0].name)
    if conditions[0].operator in (ABOVE, AT_MOST):
        low = max((c.value for c in conditions if c.operator == ABOVE), default=None)
        high = min((c.value for c in conditions if c.operator == AT_MOST), default=None)
        if low is None and high is not None and high == floor:
            return f"{name} is {wording.number(high)}"
        return f"{name} {wording.band(low, high)}"
    phrases = []
    for condition in conditions:
        verb = "is" + " probably" * condition.uncertain + " not" * (condition.operator != AMONG)
        phrases.append(f"{name} {verb} {wording.listed(list(map(str, condition.value)), 'or')}")
    return " and ".join(phrases)
