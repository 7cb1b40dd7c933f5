"""Find a good start: try several, on a sample if the table is large, and refine the best."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .. import progress
from .._checks import Floats
from ..kernels.seeding import Grouping
from ..table.table import Table
from . import starts
from .loop import TIE, Limits, Problem, Run
from .metric import Metric
from .model import Model
from .sampling import telling_sample, uniform_sample
from .source import InMemory

SAMPLE_ROWS = 4096
SAMPLE_ROWS_PER_CLUSTER = 32
HOLD = 3  # iterations for which a start keeps the column weights that it was drawn under
SIDE_BY_SIDE = 4

FIXED_STARTS = {"cao": starts.cao, "farthest": starts.farthest}
DRAWN_STARTS = {"random": starts.random_rows, "huang": starts.huang}
INITS = "auto", "k-means++", *FIXED_STARTS, *DRAWN_STARTS


def search(
    problem: Problem,
    k: int,
    init: str | Model,
    n_init: int,
    limits: Limits,
    rng: np.random.Generator,
) -> Run:
    source, metric = problem.source, problem.metric
    if isinstance(init, Model):
        return problem.run(init, limits, report=True)
    size = max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER * k)
    if init in FIXED_STARTS:
        size = max(size, starts.FARTHEST_EXACT_ROWS)
    if isinstance(source, InMemory) and (init in FIXED_STARTS or len(source) <= 3 * size):
        table = source.table
    elif len(source) <= 3 * size:
        table = uniform_sample(source, len(source), rng)
    else:
        table = telling_sample(source, metric, k, size, rng)
        if len(table) < k:
            table = uniform_sample(source, size, rng)
    if init in FIXED_STARTS:
        start = metric.from_rows(table, FIXED_STARTS[init](table, metric, k, rng))
    elif isinstance(source, InMemory) and table is source.table:
        return _best_of(problem, table, k, init, n_init, limits, rng)
    else:
        sample = replace(problem, source=InMemory(table))
        start = _best_of(sample, table, k, init, n_init, limits, rng).model
        del sample, table  # before the whole table's tiles take their memory
    return problem.run(start, limits, report=True)


def _best_of(
    problem: Problem,
    table: Table,
    k: int,
    init: str,
    n_init: int,
    limits: Limits,
    rng: np.random.Generator,
) -> Run:
    best: list[Run] = []
    for done, (start, hold) in enumerate(_starts(problem, table, k, init, n_init, rng, best), 1):
        run = problem.run(start, limits, hold=hold)
        if not best or run.cost < best[0].cost * (1 - TIE):
            best[:] = [run]
        progress.report("start", done, n_init)
    return best[0]


def _starts(
    problem: Problem,
    table: Table,
    k: int,
    init: str,
    n_init: int,
    rng: np.random.Generator,
    best: list[Run],
) -> Iterator[tuple[Model, int]]:
    """Starts, each with how long to hold its weights. Later ones learn from `best` so far."""
    metric = problem.metric

    def drawn(weights: list[Floats]) -> Iterator[tuple[Model, int]]:
        for first in range(0, len(weights), SIDE_BY_SIDE):
            batch = weights[first : first + SIDE_BY_SIDE]
            chosen = starts.greedy_plus_plus(table, metric, k, rng, np.array(batch))
            for rows, w in zip(chosen, batch, strict=True):
                yield metric.from_rows(table, rows, w), HOLD * (w is not metric.uniform)

    if init in DRAWN_STARTS:
        for _ in range(n_init):
            yield metric.from_rows(table, DRAWN_STARTS[init](table, metric, k, rng)), 0
    elif init != "auto" or not metric.learns:
        yield from drawn([metric.uniform] * n_init)
    else:
        learned, grouped = n_init * 2 // 5, (n_init + 3) // 5
        uniform = [metric.uniform] * (n_init - learned - grouped)
        yield from drawn(uniform + [_grouping_weights(table, metric)] * grouped)
        for count in (learned + 1) // 2, learned // 2:
            yield from drawn([_learned_weights(table, metric, best[0])] * count)


def _grouping_weights(table: Table, metric: Metric) -> Floats:
    """Favour the columns that fall into groups by themselves, which standardising hides."""
    d = table.layout.n_numeric
    looseness = np.ones(len(metric.counts))
    grain = metric.grain[:d]
    looseness[:d] = Grouping().of(table.rows, table.n_threads) + 0.1 + 4 * grain
    return metric.weights_for(looseness * looseness * looseness * metric.typical.spread[0])


def _learned_weights(table: Table, metric: Metric, run: Run) -> Floats:
    """Favour the columns that the best clusters so far explain."""
    overall = metric.typical.spread[0]
    sizes = run.stats.sizes
    within = (sizes[:, None] * metric.summary(table.layout, run.stats).spread).sum(
        axis=0
    ) / sizes.sum()
    looseness = within / np.where(overall > 0, overall, 1) + 0.02 + metric.grain
    return metric.weights_for(looseness * looseness * overall)
