"""A short rule for a cluster, grown a test at a time to raise its F1 score, then tuned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from .bins import Binned, significant_digits

ABOVE, AT_MOST, AMONG, NOT_AMONG = ">", "<=", "in", "not in"
MOST_TESTS = 4  # the two ends of a range are two tests
MOST_COLUMNS = 3
MOST_VALUES = 3  # named in one test
# The F1 score that a longer rule must gain.
TEST_COST, VALUE_COST, DIGIT_COST = 0.015, 0.004, 0.003


class Test(NamedTuple):
    """A missing cell fails every test."""

    column: int  # in the kernels' order
    operator: str
    operand: float | list[int]  # a threshold, or places among the column's plain values


class CountedRule(NamedTuple):
    tests: list[Test]
    covered: float
    let_in: float


class _Step(NamedTuple):
    score: float
    test: Test
    column: Binned
    passing: NDArray[np.bool_]  # bins


class RuleFinder:
    def __init__(self, columns: Sequence[Binned], labels: NDArray[np.int32], weights: Floats):
        self.labels, self.weights = labels, weights
        self.totals = {column.column: column.counts.sum(axis=0) for column in columns}
        self.digit_costs = {
            column.column: DIGIT_COST * np.array(list(map(significant_digits, column.thresholds)))
            for column in columns
            if column.thresholds is not None
        }

    def rule(self, cluster: int, candidates: Sequence[Binned]) -> CountedRule | None:
        """None if no rule on these columns does better than taking every row."""
        is_own = self.labels == cluster
        own_weights = self.weights * is_own
        size = own_weights.sum()
        steps: list[_Step] = []
        score = 2 * size / (size + self.weights.sum())
        while size and len(steps) < MOST_TESTS:
            used = {step.column.column: step.column for step in steps}
            allowed = candidates if len(used) < MOST_COLUMNS else list(used.values())
            step = self._best(cluster, own_weights, steps, allowed)
            # Beside one huge cluster even a perfect rule gains little, so the first test is free.
            if step is None or step.score <= score + TEST_COST * bool(steps):
                break
            steps.append(step)
            # A threshold that was set without the later tests is usually too strict.
            for i in range(len(steps) - 1):
                others = steps[:i] + steps[i + 1 :]
                steps[i] = self._best(cluster, own_weights, others, [steps[i].column]) or steps[i]
            score = self._score(own_weights, steps)
        for step in steps[:-1]:
            others = [other for other in steps if other is not step]
            if self._score(own_weights, others) > score - TEST_COST:
                steps, score = others, self._score(own_weights, others)
        if not steps:
            return None
        passed = self._passed(steps)
        covered, let_in = (float(self.weights[passed & side].sum()) for side in (is_own, ~is_own))
        return CountedRule([step.test for step in steps], covered, let_in)

    def _passed(self, steps: Sequence[_Step]) -> NDArray[np.bool_]:
        return np.asarray(np.all([step.passing[step.column.bins] for step in steps], axis=0))

    def _score(self, own_weights: Floats, steps: Sequence[_Step]) -> float:
        passed = self._passed(steps)
        taken = self.weights[passed].sum()
        return float(2 * own_weights[passed].sum() / (own_weights.sum() + taken))

    def _best(
        self, cluster: int, own_weights: Floats, steps: Sequence[_Step], columns: Sequence[Binned]
    ) -> _Step | None:
        """The best test to add to `steps`."""
        rows = np.flatnonzero(self._passed(steps)) if steps else slice(0)
        size, weights, found = own_weights.sum(), (own_weights[rows], self.weights[rows]), []
        for column in columns:
            own, everyone = column.counts[cluster], self.totals[column.column]
            if steps:
                bins = column.bins[rows]
                own, everyone = (np.bincount(bins, w, len(own)) for w in weights)
            if len(own) > 2 and column.thresholds is None:
                found.append(_on_category(column, own[1:], everyone[1:], size))
            elif len(own) > 2:
                costs = self.digit_costs[column.column]
                found.append(_on_number(column, own[1:], everyone[1:], size, costs))
        return max(found, key=lambda step: round(step.score, 9), default=None)


def _on_number(column: Binned, own: Floats, everyone: Floats, size: float, costs: Floats) -> _Step:
    assert column.thresholds is not None
    own, everyone = own.cumsum(), everyone.cumsum()
    at_most = 2 * own[:-1] / (size + everyone[:-1])
    above = 2 * (own[-1] - own[:-1]) / (size + (everyone[-1] - everyone[:-1]))
    scores = np.array([at_most, above])
    is_above, i = divmod(int(np.round(scores - costs, 9).argmax()), len(costs))
    passing = np.append(False, (np.arange(len(own)) > i) == is_above)
    test = Test(column.column, ABOVE if is_above else AT_MOST, float(column.thresholds[i]))
    return _Step(float(scores[is_above, i] - costs[i] + costs.min()), test, column, passing)


def _on_category(column: Binned, own: Floats, everyone: Floats, size: float) -> _Step:
    """The best set is of the values with the highest share of own rows."""
    seen = np.flatnonzero(everyone) if everyone.any() else np.arange(len(own))
    purity = np.divide(own[seen], everyone[seen], out=np.zeros(len(seen)), where=own[seen] > 0)
    ranked = seen[np.lexsort((-own[seen], -purity))]
    counts = range(1, min(MOST_VALUES, len(own) - 1) + 1)
    options = [(AMONG, ranked[:n]) for n in counts] + [(NOT_AMONG, ranked[-n:]) for n in counts]
    steps = []
    for operator, values in options:
        passing = np.full(len(own), operator == NOT_AMONG)
        passing[values] = operator == AMONG
        score = 2 * own[passing].sum() / (size + everyone[passing].sum())
        test = Test(column.column, operator, sorted(values.tolist()))
        cost = VALUE_COST * (len(values) - 1)
        steps.append(_Step(float(score - cost), test, column, np.append(False, passing)))
    return max(steps, key=lambda step: round(step.score, 9))
