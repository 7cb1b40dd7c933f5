"""The best mixture at each number of components, as far up as the evidence asks."""

from collections.abc import Sequence

import numpy as np

from .. import progress
from .evidence import discounted, gain
from .mixture_search import quick_starts
from .moves import SETTLING, filled, improved_by_swaps, merged, splits
from .views import LabelArray, Trial, View, best

RISE = 1.28  # from one rung to the next, once that is more than 1; the gaps are filled in later
# Cutting a row of groups may pay only when all are cut, so look well past the best so far.
LOOK_PAST, LEAST_REACH = 2, 8
GLANCE_RISE = 1.5  # and beyond that, glance at k-means, in case many groups lie in a lattice
GLANCE_PASSES = 100  # of EM: about what a glance takes
PROMISING = 0.85  # of the best score so far


class Ladder:
    def __init__(
        self, views: Sequence[View], covariances: Sequence[str], most: int, rng: np.random.Generator
    ) -> None:
        self.views, self.covariances, self.most, self.rng = views, covariances, most, rng
        self.rungs = {1: best([view.one_cluster(covariances) for view in views])}
        self._scores: dict[Trial, float] = {}

    @property
    def chosen(self) -> Trial:
        """The mixture of highest score."""
        return self.rungs[max(sorted(self.rungs), key=self.score)]

    def score(self, k: int) -> float:
        return 0.0 if k == 1 else self._score(self.rungs[k])

    def _score(self, trial: Trial) -> float:
        if trial not in self._scores:
            found = gain(trial, self.views, self.covariances)
            self._scores[trial] = discounted(found, trial.n_clusters)
        return self._scores[trial]

    def climb(self) -> None:
        k = 1
        while k < self.most:
            if k < max(LOOK_PAST * self.chosen.n_clusters + 1, LEAST_REACH):
                k = min(max(k + 1, int(RISE * k)), self.most)
                self.visit(k)
            else:
                k = min(int(GLANCE_RISE * k), self.most)
                self._glance(k)
            progress.report("choosing K", k, self.most)
        self._settle()

    def _glance(self, k: int) -> None:
        """Visit k only if a quick start there comes near the best so far."""
        chosen = self.chosen
        if not chosen.view.affordable(k, GLANCE_PASSES):
            return
        starts = quick_starts(chosen.view, k, self.covariances, self.rng)
        if max(map(self._score, starts)) > PROMISING * max(self.score(chosen.n_clusters), 0):
            self.visit(k)

    def visit(self, k: int) -> Trial:
        """Try k components: cuts of the rung below, and fresh starts."""
        below = self.rungs[max(rung for rung in self.rungs if rung < k)]
        view = below.view
        if below.n_clusters == k - 1:
            cuts = [labels for _, labels in splits(below)]
        else:
            cuts = [filled(view, below.labels, k)]
        starts = [view.starts(view.bells_of(labels, k), [below.covariance])[0] for labels in cuts]
        starts += [trial.mixture for trial in quick_starts(view, k, self.covariances, self.rng)]
        tried = view.all_tried(starts, SETTLING)
        self._offer(improved_by_swaps(self.in_best_form(best(tried).labels, k)))
        return self.rungs[k]

    def _settle(self) -> None:
        """Merge down from the best and from promising rungs above, then split up, while it pays."""
        chosen = self.chosen.n_clusters
        above = [k for k in sorted(self.rungs) if k > chosen]
        far = [k for k in above if k > LOOK_PAST * chosen]
        promising = [k for k in far if self.score(k) > PROMISING * self.score(chosen)]
        for k in sorted({chosen, *above[:1], *promising}, reverse=True):
            trial = self.rungs[k]
            while trial.n_clusters > 2 and (labels := merged(trial)) is not None:
                fewer = trial.view.from_labels(labels, trial.n_clusters - 1, trial.covariance)
                self._offer(fewer)
                if self._score(fewer) < self._score(trial):
                    break
                trial = fewer
        while (k := self.chosen.n_clusters + 1) <= self.most and k not in self.rungs:
            self.visit(k)

    def _offer(self, trial: Trial) -> None:
        k = trial.n_clusters
        self.rungs[k] = best([self.rungs[k], trial]) if k in self.rungs else trial

    def in_best_form(self, labels: LabelArray, k: int) -> Trial:
        """The mixture that starts from these labels, under the best transform and covariance."""
        tried = [
            trial
            for view in self.views
            for trial in view.in_each_form(view.bells_of(labels, k), self.covariances, SETTLING)
        ]
        chosen = best(tried)
        return chosen.view.tried(chosen.model)
