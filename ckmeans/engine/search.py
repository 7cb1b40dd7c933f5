"""Find the clusters: search on a sample if the table is large, and refine the best on all rows."""

from dataclasses import replace

import numpy as np

from . import starts
from .loop import Limits, Problem, Run
from .model import Model
from .restarts import DRAWN_STARTS, Restarts
from .sampling import telling_sample, uniform_sample
from .source import InMemory

SAMPLE_ROWS = 4096
SAMPLE_ROWS_PER_CLUSTER = 32
GROWTH = 16
MOST_SAMPLE_CELLS = 2**22

FIXED_STARTS = {"cao": starts.cao, "farthest": starts.farthest}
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
    if isinstance(source, InMemory):
        if init in FIXED_STARTS:
            rows = FIXED_STARTS[init](source.table, metric, k, rng)
            return problem.run(metric.from_rows(source.table, rows), limits, report=True)
        if len(source) <= 3 * size:
            return Restarts(problem, source.table, k, limits, rng).best_of(init, n_init)
    if len(source) <= 3 * size:
        table = uniform_sample(source, len(source), np.random.default_rng(0))  # draws nothing
    else:
        # Growing by steps leaves little for the passes over all rows to do.
        step = min(len(source) // GROWTH, MOST_SAMPLE_CELLS // (source.layout.n_columns + 16))
        table = telling_sample(source, metric, step if step > 3 * size else size, rng)
    run = search(replace(problem, source=InMemory(table)), k, init, n_init, limits, rng)
    start, problem = run.model, replace(problem, metric=run.metric)
    del run, table  # before the whole table's tiles take their memory
    return problem.run(start, limits, report=True)
