"""One measure of clusters, for choosing K in a mixture, in `choose_k` and in `scorer`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .valleys import groups, stand_apart
from .views import Trial, View, best

# On a real table the evidence creeps up for ever, as more bells trace its shapes. So one more
# cluster must raise log(1 + gain) by this much, or by this share of what those before it did on
# average. With a share above a fifth, a lattice of groups would be taken for its rows.
CLEAR_STEP, SHARE_OF_AVERAGE = 0.035, 0.17
NO_VALLEY = 0.01  # how far below 0 the score is held when nothing stands apart


class Verdict(NamedTuple):
    beats_one: bool  # the clusters have more evidence than one cluster has
    has_structure: bool  # and some have a valley between them


def gain(trial: Trial, views: Sequence[View], covariances: Sequence[str]) -> float:
    """The evidence for a mixture beyond that for the best single cluster, in nats a row."""
    singles = [view.one_cluster(covariances) for view in views]
    return (_net(trial) - max(map(_net, singles))) / trial.view.n_rows


def _net(trial: Trial) -> float:
    """A rounded cell stands for a range, over which a cluster that sits on it is not so dense.

    Without this, a column of 0 and 1 would always be evidence for two clusters.
    """
    space, model, stats = trial.view.space, trial.model, trial.stats
    precision = 1 / model.variances
    if len(model.joint):
        precision[:, model.joint] = np.linalg.inv(model.covariances).diagonal(0, 1, 2)
    pulls = np.maximum(stats.pulls, np.finfo(float).tiny)
    present = (1 - stats.moments[2] / pulls[:, None]) * space.score_multiplicity
    added = (present * space.rounding_variance * precision).sum(axis=1)  # to a squared distance
    # Under Student's t, a row's pull is `weight` over the tails plus its squared distance.
    weight = space.tails + present.sum(axis=1)
    pull = pulls / np.maximum(stats.sizes, np.finfo(float).tiny)
    loss = stats.sizes * weight / 2 * np.log1p(added * pull / weight)
    return trial.evidence - float(loss.sum()) / space.row_weight


def discounted(gain: float, k: int) -> float:
    """The gain that two clusters would need, to be as good as k that gain this much."""
    cuts = k - 1
    if gain <= 0 or cuts <= 1:
        return float(gain)
    # Undo the cuts one by one, each at the lower of its two prices. That changes at `turn` cuts.
    scale = np.log1p(gain) / cuts**SHARE_OF_AVERAGE
    turn = (scale * SHARE_OF_AVERAGE / CLEAR_STEP) ** (1 / (1 - SHARE_OF_AVERAGE))
    turn = min(max(turn, 1), cuts)
    return float(np.expm1(scale * turn**SHARE_OF_AVERAGE - CLEAR_STEP * (turn - 1)))


def judged(trial: Trial, views: Sequence[View], covariances: Sequence[str]) -> Verdict:
    beats_one = trial.n_clusters > 1 and gain(trial, views, covariances) > 0
    return Verdict(beats_one, beats_one and stand_apart(trial))


def score(labels: np.ndarray, views: Sequence[View], covariances: Sequence[str]) -> float:
    """The discounted gain of a labelling. It is above 0 only if some clusters stand apart.

    Clusters with no valley between them count as one, less the cost of their needless labels.
    """
    trial = _rated(labels, views, covariances)
    k, own = trial.n_clusters, discounted(gain(trial, views, covariances), trial.n_clusters)
    if k == 1 or own <= 0:
        return min(own, 0.0)
    if not stand_apart(trial):
        return -NO_VALLEY / (1 + own)
    group = groups(trial)
    if group.max() + 1 == k:
        return own
    compact = np.unique(labels, return_inverse=True)[1]
    joined = _rated(group[compact], views, covariances)
    needless = _entropy(compact) - _entropy(group[compact])
    worth = discounted(gain(joined, views, covariances), joined.n_clusters)
    return worth / (1 + needless) if worth > 0 else worth - needless


def _rated(labels: np.ndarray, views: Sequence[View], covariances: Sequence[str]) -> Trial:
    used, compact = np.unique(labels, return_inverse=True)
    bells = [view.bells_of(compact.astype(np.int32), len(used)) for view in views]
    pairs = zip(views, bells, strict=True)
    return best([t for view, own in pairs for t in view.rated_in_each_form(own, covariances)])


def _entropy(labels: np.ndarray) -> float:
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-(shares * np.log(shares)).sum())
