"""Merge and split: the one move that mends a bad start, and that grows a mixture by a cluster."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..algorithms.loop import Limits
from ..algorithms.mixture.model import DIAGONAL
from ..kernels.cuts import best_cuts
from .views import LabelArray, Trial, View, best

LEAST_OVERLAP = 0.003  # clusters that dispute less of their rows are not two parts of one
# A swap must gain so many nats, and so many more for each row of the three clusters that it moves.
LEAST_GAIN, LEAST_GAIN_PER_ROW = 1.0, 0.01
CUTS_TRIED = 2  # the best cut on a line is not always the best once EM has had its say
JOINS_TRIED = 6  # nor is the closest pair always the best to join
MOST_CUT_COLUMNS = 64  # among more, some column always shows a cut by chance
CUT_FLOOR = 0.01  # the variance of a score below which a side counts as no tighter
ROW_OF_CLUSTERS = 0.25  # over k squared, the variance of each of k separate clusters along a line
SETTLING = Limits(max_iter=8, tol=1e-3)  # enough for a new cluster to find its rows
GLIMPSE = Limits(max_iter=2, tol=1e-3)  # and to tell a good join from a bad one
SWAP_PASSES = 30  # about what a swap that pays takes
SPLIT_SHARE = 1 / 3  # of the clusters are cut at once while growing, which saves most of the steps


def improved_by_swaps(trial: Trial) -> Trial:
    """Join two clusters and cut another, while that pays. Each cluster may move once."""
    view, k = trial.view, trial.n_clusters
    least_gain = LEAST_GAIN + LEAST_GAIN_PER_ROW * view.n_rows * min(1, 3 / k)
    for _ in range(min(k, view.affordable(k, SWAP_PASSES))):
        tried = (t for swaps in _swaps(trial) for t in view.all_from(swaps, k, trial.covariance))
        enough = trial.evidence + least_gain
        better = next((other for other in tried if other.evidence > enough), None)
        if better is None:
            break
        trial = better
    return trial


def splits(trial: Trial) -> Iterator[tuple[int, LabelArray]]:
    """The most promising clusters to cut, each with the labels in which its one side is new."""
    k, labels = trial.n_clusters, trial.labels
    gains, sides = _cuts(trial.view, labels, k)
    for cluster in _most_gainful(gains, CUTS_TRIED):
        yield cluster, np.where((labels == cluster) & sides, np.int32(k), labels)


def grown(view: View, k: int) -> LabelArray:
    """Up to k clusters, from cutting the whole table again and again. Nothing is drawn."""
    labels, count = np.zeros(len(view.table), np.int32), 1
    while count < k:
        count = min(k, count + max(1, int(SPLIT_SHARE * count)))
        labels = filled(view, labels, count)
        if count < k:
            labels = view.from_labels(labels, count, DIAGONAL, SETTLING).labels
    return labels


def filled(view: View, labels: LabelArray, k: int) -> LabelArray:
    """Give each empty cluster one side of the best cut that is left, while there is one."""
    labels = labels.copy()
    while empty := np.flatnonzero(np.bincount(labels, minlength=k) == 0).tolist():
        gains, sides = _cuts(view, labels, k)
        chosen = _most_gainful(gains, len(empty))
        if not chosen:
            break
        for cluster, new in zip(chosen, empty, strict=False):
            labels[(labels == cluster) & sides] = new
    return labels


def merged(trial: Trial, spared: tuple[int, int] | None = None) -> LabelArray | None:
    """The labels with the two closest clusters joined, and the last number free; None if none are.

    The two `spared` ones are not joined with each other.
    """
    pair = _closest_pair(trial, spared)
    return None if pair is None else _joined(trial.labels, *pair)


def thinned(trial: Trial, k: int) -> Trial:
    """Down to k clusters, each time by the join of close clusters that leaves the most evidence."""
    while (n := trial.n_clusters) > k:
        overlap = overlaps(trial.disputed, trial.stats.sizes)
        pairs = sorted(combinations(range(n), 2), key=lambda pair: -overlap[pair])[:JOINS_TRIED]
        fewer = [_joined(trial.labels, *pair) for pair in pairs]
        trial = best(trial.view.all_from(fewer, n - 1, trial.covariance, GLIMPSE))
        trial = trial.view.tried(trial.model, SETTLING)
    return trial


def _joined(labels: LabelArray, kept: int, freed: int) -> LabelArray:
    labels = np.where(labels == freed, np.int32(kept), labels)
    return labels - (labels > freed)


def _swaps(trial: Trial) -> Iterator[list[LabelArray]]:
    """First a merge and then a split; failing that, splits and then a merge, tried together."""
    view, k = trial.view, trial.n_clusters
    if k < 2:
        return
    if (fewer := merged(trial)) is not None:
        yield [filled(view, fewer, k)]
    cuts = list(splits(trial))
    larger = view.all_from([labels for _, labels in cuts], k + 1, trial.covariance, SETTLING)
    merges = (merged(t, spared=(cluster, k)) for (cluster, _), t in zip(cuts, larger, strict=True))
    yield [labels for labels in merges if labels is not None]


def _closest_pair(trial: Trial, spared: tuple[int, int] | None) -> tuple[int, int] | None:
    """The two clusters that overlap most, or one and a cluster that has no rows."""
    members = np.bincount(trial.labels, minlength=trial.n_clusters)
    if not members.all():
        return int(members.argmax()), int(members.argmin())
    overlap = overlaps(trial.disputed, trial.stats.sizes)
    if spared:
        overlap[spared] = overlap[spared[::-1]] = 0
    kept, freed = np.unravel_index(overlap.argmax(), overlap.shape)
    return (int(kept), int(freed)) if overlap[kept, freed] >= LEAST_OVERLAP else None


def overlaps(disputed: Floats, sizes: Floats) -> Floats:
    """For each two clusters, the weight that they dispute, as a share of their own."""
    roots = np.sqrt(np.maximum(sizes, np.finfo(float).tiny))
    return np.asarray(disputed / roots / roots[:, None])


def _cuts(view: View, labels: LabelArray, k: int) -> tuple[Floats, NDArray[np.bool_]]:
    space, weights = view.space, view.table.row_weights / view.space.row_weight
    floor = min(CUT_FLOOR, ROW_OF_CLUSTERS / k**2)
    floors = (space.rounding_variance + floor) * space.score_multiplicity
    if len(floors) > MOST_CUT_COLUMNS:
        floors = floors[:0]
    return best_cuts(view.points, weights, labels, k, floors, view.table.n_threads)


def _most_gainful(gains: Floats, count: int) -> list[int]:
    ranked = np.argsort(-gains, kind="stable")[:count].tolist()
    return [cluster for cluster in ranked if np.isfinite(gains[cluster])]
