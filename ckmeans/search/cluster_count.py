"""Choose the number of clusters: grow one mixture by splits, as far as the evidence asks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import progress
from .moves import SETTLING, improved_by_swaps, splits
from .valleys import groups
from .views import LabelArray, Trial, View, best, gain

MOST_CLUSTERS = 100
ROWS_PER_CLUSTER = 8  # at least, on average: fewer cannot show that they are a group
PATIENCE, PATIENCE_PER_CLUSTER = 3, 0.25  # cutting a row of groups may pay only some cuts later


class Verdict(NamedTuple):
    beats_one: bool  # the clusters have more evidence than one cluster has
    has_structure: bool  # and some have a valley between them
    evidence: tuple[float, ...] = ()  # in nats a row over one cluster, for 1, 2, ... components


def choose_count(
    views: Sequence[View], ks: range, covariances: Sequence[str], rng: np.random.Generator
) -> tuple[Trial, Verdict]:
    p = path(views, covariances, min(ks[-1], 12))
    t = best(p)
    g = groups(t)
    m = g.max() + 1
    if m == 1:
        return p[min(len(p) - 1, 1)], Verdict(False, False)
    return in_best_form(views, covariances, g[t.labels].astype(np.int32), m), Verdict(True, True)


def judged(trial: Trial, views: Sequence[View], covariances: Sequence[str]) -> Verdict:
    beats_one = trial.n_clusters > 1 and gain(trial, views, covariances) > 0
    return Verdict(beats_one, beats_one and bool(groups(trial).any()))


def path(
    views: Sequence[View], covariances: Sequence[str], most: int = MOST_CLUSTERS
) -> list[Trial]:
    most = min(most, max(int(views[0].n_rows) // ROWS_PER_CLUSTER, 2))
    trials = [best([view.one_cluster(covariances) for view in views])]
    while (k := len(trials) + 1) <= most:
        best_k, last = best(trials).n_clusters, trials[-1]
        if k > best_k + max(PATIENCE, PATIENCE_PER_CLUSTER * best_k):
            break
        larger = [
            last.view.from_labels(cut, k, last.covariance, SETTLING) for _, cut in splits(last)
        ]
        if not larger:
            break
        trials.append(improved_by_swaps(in_best_form(views, covariances, best(larger).labels, k)))
        progress.report("choosing K", k, most)
    return trials


def in_best_form(
    views: Sequence[View], covariances: Sequence[str], labels: LabelArray, k: int
) -> Trial:
    """The mixture that starts from these labels, under the best transform and covariance."""
    return best(
        [t for view in views for t in view.in_each_form(view.sums_of(labels, k), covariances)]
    )
