"""Find the mixture of K clusters with the highest evidence, over starts, forms and swaps."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..algorithms.lloyd.algorithm import Lloyd
from ..algorithms.lloyd.metric import DistanceSettings, learn_metric
from ..algorithms.lloyd.weight_rules import PowerRule
from ..algorithms.loop import Limits
from ..algorithms.mixture.model import DIAGONAL, SHARED, MixtureStats
from ..algorithms.mixture.update import maximised
from ..columns.encoded import numeric_table
from ..kernels.expectation import expect
from ..kernels.mixture import Mixture
from ..kernels.seeding import roughly
from ..kernels.trials import run_trials
from ..sources import InMemory
from ..statistics.overview import overview
from .moves import grown, improved_by_swaps, thinned
from .restarts import PLAN, Restarts, cheapest, distinct
from .views import LabelArray, Trial, View, best

START_LIMITS = Limits(max_iter=50, tol=1e-4)  # a start need not have settled to the last row
WEIGHTED = DistanceSettings(PowerRule())
PLAIN = DistanceSettings(smoothing=0, standardise=False)
PLAIN_STARTS = 8
QUICK_PLAIN_STARTS, QUICK_WEIGHTED_STARTS = 2, 4  # four give each kind of guessed weights a turn
# In passes of EM: about what a start of k-means takes, and a search that tries everything.
START_PASSES, THOROUGH_PASSES = 8, 600
SWAPS_REACH = 0.25  # nats a row; a mixture that is further behind the best hardly ever catches up
# Among categories, the cheapest k-means is a poorer guide, so EM gets several to start from.
RUNS_WITH_CATEGORIES = 4
# Starts from random labels. Spare classes find a faint one that a stronger split would hide.
SPARE_CLASSES = 0, 2, 0, 2
STEPS_FROM_NOTHING = 25  # the first steps from random labels gain too little for a `tol`


def best_mixture(
    views: Sequence[View], k: int, covariances: Sequence[str], rng: np.random.Generator
) -> Trial:
    finalists = []
    for view in views:
        by_form: dict[str, list[Trial]] = {}
        pool = _different(_starts(view, k, rng))
        for trial in view.all_tried([s for bells in pool for s in view.starts(bells, covariances)]):
            by_form.setdefault(trial.covariance, []).append(trial)
        finalists += [best(trials) for trials in by_form.values()]
    top = best(finalists)
    if not top.view.affordable(k, THOROUGH_PASSES):
        return improved_by_swaps(top)
    least = top.evidence - SWAPS_REACH * top.view.n_rows
    return best([improved_by_swaps(trial) for trial in finalists if trial.evidence >= least])


def _different(pool: Iterable[Mixture]) -> Iterable[Mixture]:
    """The first of those that have the same clusters, however they are numbered."""
    seen: dict[Hashable, Mixture] = {}
    for bells in pool:
        sizes = MixtureStats(*bells.sums()).sizes.tolist()
        seen.setdefault(tuple(map(roughly, [bells.price, *sorted(sizes)])), bells)
    return seen.values()


def n_starts(view: View, k: int, wanted: int) -> int:
    """As many as are wanted, or on a heavy table as it can afford."""
    return min(wanted, max(view.affordable(k, START_PASSES), 1))


def _starts(view: View, k: int, rng: np.random.Generator) -> Iterator[Mixture]:
    if k == 1 or view.affordable(k, THOROUGH_PASSES):
        yield view.bells_of(grown(view, k), k)
    if k == 1:
        return
    if view.space.n_scores:
        yield from _weighted_starts(view, k, rng)
    for labels in plain_labellings(view, k, rng):
        yield view.bells_of(labels, k)
    if not view.space.n_scores:
        yield from _latent_classes(view, k, rng)


def _latent_classes(view: View, k: int, rng: np.random.Generator) -> list[Mixture]:
    """Plain EM from random labels, since shrinkage withers a class that starts out faint.

    It finds classes that show in a few of many columns, where k-means strands on single rows.
    """
    table, plain = view.table, replace(view.space, shrinks=False)
    mixtures = []
    for spare in SPARE_CLASSES[: view.affordable(k, THOROUGH_PASSES)]:
        labels = rng.integers(k + spare, size=len(table)).astype(np.int32)
        mixtures.append(maximised(plain, MixtureStats(*view.bells_of(labels, k + spare).sums())))
    run_trials(table.rows, mixtures, [STEPS_FROM_NOTHING] * len(mixtures), 0, table.n_threads)
    sums = [MixtureStats(*expect(view.densities(m), table.n_threads)) for m in mixtures]
    trials = view.all_tried([maximised(view.space, own) for own in sums])
    return [maximised(view.space, thinned(trial, k).stats) for trial in trials]


def quick_starts(
    view: View, k: int, covariances: Sequence[str], rng: np.random.Generator
) -> list[Trial]:
    """The best of a few runs of k-means by each kind of evidence, when many K are to be tried."""
    pool = [
        view.bells_of(labels, k) for labels in plain_labellings(view, k, rng, QUICK_PLAIN_STARTS)
    ]
    if view.space.n_scores:
        pool += _weighted_runs(view, k, QUICK_WEIGHTED_STARTS, rng)
    forms = [DIAGONAL] if list(covariances) == [DIAGONAL] else [DIAGONAL, SHARED]
    return [trial for _, trial in _best_by_each_form(view, pool, forms)]


def _weighted_starts(view: View, k: int, rng: np.random.Generator) -> Iterator[Mixture]:
    """Of the runs of weighted k-means, the cheapest, and the best by each kind of evidence."""
    pool = _weighted_runs(view, k, len(PLAN), rng)
    chosen = {0, *(i for i, _ in _best_by_each_form(view, pool, (DIAGONAL, SHARED)))}
    return (pool[i] for i in sorted(chosen))


def _weighted_runs(view: View, k: int, count: int, rng: np.random.Generator) -> list[Mixture]:
    """The cheapest run first, then the others, then the starts while their weights were held."""
    metric = view.rows.metric(WEIGHTED)
    restarts = Restarts(Lloyd(metric), view.table, k, START_LIMITS, rng)
    endings = restarts.endings("auto", n_starts(view, k, count))
    found, held = zip(*((ending.stats, ending.held) for ending in endings), strict=True)
    first = min(found, key=lambda stats: stats.cost)
    labellings = distinct([first, *found, *filter(None, held)])
    return [view.bells(stats, metric.unit) for stats in labellings]


def _best_by_each_form(
    view: View, pool: list[Mixture], forms: Sequence[str]
) -> list[tuple[int, Trial]]:
    """The place in the pool, and the rating, of the best labelling under each covariance."""
    by_form: dict[str, dict[Trial, int]] = {}
    for i, trials in enumerate(view.all_rated(pool, forms)):
        for trial in trials:
            by_form.setdefault(trial.covariance, {})[trial] = i
    winners = [(places, best(list(places))) for places in by_form.values()]
    return [(places[trial], trial) for places, trial in winners]


def plain_labellings(
    view: View, k: int, rng: np.random.Generator, count: int = PLAIN_STARTS
) -> Iterator[LabelArray]:
    """Plain k-means on the standard scores and the categories' marks."""
    table = replace(numeric_table(view.points, view.table.n_threads), weights=view.table.weights)
    ones = np.ones(view.points.shape[1])
    metric = learn_metric(PLAIN, ones, overview(InMemory(table), table.names), table.names)
    restarts = Restarts(Lloyd(metric), table, k, START_LIMITS, rng)
    n_runs = min(RUNS_WITH_CATEGORIES, count) if len(ones) > view.space.n_scores else 1
    for _ in range(n_runs):
        yield cheapest(restarts.endings("k-means++", n_starts(view, k, count // n_runs))).labels
