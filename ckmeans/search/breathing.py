"""Lower the cost of plain k-means: cut the costliest clusters, and merge the closest, in turns.

With many clusters, every fresh start goes wrong somewhere, while this mends only what is wrong. It
follows Fritzke's breathing k-means (2020, arXiv:2006.15666), with Ward's merges for breathing out.
"""

import numpy as np

from .._checks import Floats
from ..algorithms.lloyd.algorithm import Lloyd, LloydRun
from ..algorithms.lloyd.model import Prototypes
from ..algorithms.loop import Limits
from ..sources import Source
from .merges import cheapest_merges
from .start_weights import products

SETTLING = Limits(max_iter=10, tol=1e-3)  # enough for the two halves of a cluster to part
JUDGING = Limits(max_iter=60, tol=3e-5)  # and for a move to show what it is worth
FIRST_SHARE, LEAST_FIRST = 0.25, 3  # of the clusters are cut at once, at first
FEWER = 0.82  # after each move that fails, so there are about four failures for each halving
LEAST_GAIN = 1e-4  # of the cost, for a move to count as a success
NUDGE = 0.1  # of a cluster's deviation, between its halves at first


def breathed(lloyd: Lloyd, source: Source, run: LloydRun, rng: np.random.Generator) -> LloydRun:
    k = len(run.model.centres)
    depth = float(min(max(FIRST_SHARE * k, LEAST_FIRST), k, len(source) - k))
    while depth >= 1 and run.cost > 0:
        deeper = lloyd.run(source, _cut(lloyd, run, int(depth), rng), SETTLING)
        tried = lloyd.run(source, _merged(lloyd, deeper, k, source.n_threads), JUDGING)
        if tried.cost > run.cost * (1 - LEAST_GAIN):
            depth *= FEWER
        if tried.cost < run.cost:
            run = tried
    return run


def _cut(lloyd: Lloyd, run: LloydRun, count: int, rng: np.random.Generator) -> Prototypes:
    metric, stats = lloyd.metric, run.stats
    costs = (stats.squares * metric.multiplicity).sum(axis=1)
    chosen = np.argsort(-costs, kind="stable")[:count]
    model = run.model.select(np.append(np.arange(len(costs)), chosen))
    sizes = np.maximum(stats.sizes[chosen, None], np.finfo(float).tiny)
    nudges = NUDGE * np.sqrt(stats.squares[chosen] / sizes) / metric.unit
    nudges *= rng.normal(size=nudges.shape)
    model.centres[chosen] += nudges
    model.centres[len(costs) :] -= nudges
    return model


def _merged(lloyd: Lloyd, run: LloydRun, k: int, n_threads: int) -> Prototypes:
    metric, sizes = lloyd.metric, run.stats.sizes
    origin = metric.typical.centres
    sums: Floats = sizes[:, None] * (run.stats.reference - origin)
    scaled = sums * (metric.unit * np.sqrt(metric.multiplicity))
    into = cheapest_merges(products(scaled, n_threads), sizes.copy(), k, by_direction=False)
    totals = np.zeros((k, sums.shape[1]))
    np.add.at(totals, into, sums)
    weights = np.maximum(np.bincount(into, sizes, k), np.finfo(float).tiny)
    return run.model.select(slice(k))._replace(centres=origin + totals / weights[:, None])
