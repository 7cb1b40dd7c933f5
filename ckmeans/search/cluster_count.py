"""Choose the number of clusters: climb while the evidence asks, then join what has no valley."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._checks import Indices
from ..algorithms.mixture.model import OWN
from .evidence import Verdict
from .ladder import Ladder
from .valleys import groups, stand_apart
from .views import Trial, View

MOST_CLUSTERS = 100  # under "auto"; a range may go higher
ROWS_PER_CLUSTER = 8  # at least, on average: fewer cannot show that they are a group


class Count(NamedTuple):
    trial: Trial
    verdict: Verdict
    scores: dict[int, float]  # of each number of components that was tried


def choose_count(
    views: Sequence[View], ks: range, covariances: Sequence[str], rng: np.random.Generator
) -> Count:
    """With no structure, the clusters are still the most useful segments: two at least."""
    view = views[0]
    n_distinct = len(view.table.distinct_rows())
    fewest = max(ks.start, min(2, n_distinct))
    most = max(min(ks[-1], int(view.n_rows) // ROWS_PER_CLUSTER, n_distinct), fewest)
    ladder = Ladder(views, covariances, most, rng)
    ladder.climb()
    trial = ladder.chosen
    group = groups(trial)
    n_groups = int(group.max()) + 1
    verdict = Verdict(
        beats_one=trial.n_clusters > 1, has_structure=n_groups > 1 and stand_apart(trial)
    )
    if fewest <= n_groups < trial.n_clusters:
        trial = _joined(ladder, trial, group, fewest)
    elif trial.n_clusters < fewest:
        trial = ladder.rungs.get(fewest) or ladder.visit(fewest)
    return Count(trial, verdict, {k: ladder.score(k) for k in sorted(ladder.rungs) if k > 1})


def _joined(ladder: Ladder, trial: Trial, group: Indices, fewest: int) -> Trial:
    """One component for each group. Bells of their own shapes may then touch, and join in turn."""
    while fewest <= (n_groups := int(group.max()) + 1) < trial.n_clusters:
        trial = ladder.in_best_form(group[trial.labels].astype(np.int32), n_groups)
        if trial.covariance != OWN:
            break
        group = groups(trial)
    return trial
