"""Tell from a run's outputs which rule of the algorithm its code has changed."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..matlab.arguments import matrix
from ..matlab.update import CLOSE, Update
from .outputs import WEIGHTS_TOLERANCE, Outputs, centroids_gap, differences, relative_gap
from .sides import Call


class Finding(NamedTuple):
    kind: str  # docs/parity.md lists them
    text: str


def has_fit_labels(call: Call, theirs: Outputs) -> bool:
    """Whether there is a label in 1..K for each row."""
    labels = theirs.labels
    return len(labels) == len(call.X) and bool(np.isin(labels, np.arange(1, call.K + 1)).all())


def changed_update(call: Call, theirs: Outputs) -> list[Finding]:
    """Check their centroids, weights and last criterion against their own labels."""
    if not has_fit_labels(call, theirs):
        return [Finding("labels", f"Its labels are not all whole numbers from 1 to {call.K}.")]
    update = Update(matrix(call.X), theirs.labels.astype(np.int32) - 1, call.K)
    found = []
    if centroids_gap(update.means, theirs.centroids[update.filled], call.X):
        text = "Another mean: its centroids are not the means of the rows of their clusters."
        found.append(Finding("mean", text))
    weights = theirs.weights[update.filled]
    if relative_gap("", update.weights(call.beta), weights):
        found.append(_changed_weights(update, weights, call.beta))
    elif relative_gap("", np.array([update.criterion(call.beta)]), theirs.history[-1:]):
        text = "Another criterion: it is not the sum of weight ^ beta times the sample variance."
        found.append(Finding("criterion", text))
    return found


def _changed_weights(update: Update, weights: Floats, beta: float) -> Finding:
    if not np.allclose(update.weights(beta), weights, CLOSE, 0):
        if floor := update.implied_floor(weights, beta):
            text = f"Another floor: its weights keep the variances above {floor:.3g}, not eps."
            return Finding("floor", text)
        if implied := update.implied_beta(weights):
            text = f"Another beta: its weights are those of {implied:.6g}, not of {beta:g}."
            return Finding("beta", text)
    text = "Other weights: they do not follow from the sample variances of their clusters."
    return Finding("weights", text)


def changed_assignment(
    calls: list[Call], theirs: Outputs, step: int, at_step: Outputs | None
) -> list[Finding]:
    """Look for another tie rule or distance. `calls` has the starts that they may have had."""
    if any(not differences(_with_ties_to_the_last(call), theirs, call.X) for call in calls):
        text = (
            "Another tie rule: a row that is equally near to several clusters goes to the last, "
            "not the first. With that rule, ckmeans gives the same outputs."
        )
        return [Finding("tie", text)]
    call = calls[0]
    ours = call.after(step).labels
    if at_step is None or not len(rows := np.flatnonzero(ours != at_step.labels)):
        return []
    own, others = (_distances(call, step, rows, labels) for labels in (ours, at_step.labels))
    if np.allclose(own, others, WEIGHTS_TOLERANCE, 0):
        text = (
            "Another tie rule, or another order of arithmetic: each of those rows is equally near "
            "to both clusters, but for rounding."
        )
        return [Finding("tie", text)]
    if step == 1 and len(calls) > 1:
        return []  # another start would look the same
    text = "Another distance: some of those rows are plainly nearer to the cluster of ckmeans."
    return [Finding("distance", text)]


def _with_ties_to_the_last(call: Call) -> Outputs:
    """The last of the clusters is the first when they are numbered backwards."""
    labels, centroids, weights, history, _ = replace(call, start=call.rows[::-1]).outputs
    return Outputs(call.K + 1 - labels, centroids[::-1], weights[::-1], history)


def _distances(call: Call, step: int, rows: NDArray[np.intp], labels: Floats) -> Floats:
    """From these rows to their clusters under `labels`, as the step measures them."""
    if step == 1:
        centroids, weights = call.start_centroids, np.ones((call.K, 1))
    else:
        _, centroids, weights, *_ = call.after(step - 1)
    clusters = labels[rows].astype(np.intp) - 1
    return ((call.X[rows] - centroids[clusters]) ** 2 * weights[clusters] ** call.beta).sum(axis=1)
