"""Find a good start: try several, on a sample if the table is large, and refine the best."""

from collections import Counter
from dataclasses import replace
from itertools import count, cycle, islice

import numpy as np

from .. import progress
from .._checks import Floats
from ..table.table import Table
from . import hints, starts
from .loop import TIE, Limits, Problem, Run
from .model import Model, Stats
from .sampling import telling_sample, uniform_sample
from .source import InMemory

SAMPLE_ROWS = 4096
SAMPLE_ROWS_PER_CLUSTER = 32
GROWTH = 16
MOST_SAMPLE_CELLS = 2**22
HOLD = 3  # iterations for which a start keeps the column weights that it was drawn under
GENTLE_STEPS = 10
CROWDED = 10  # rows per cluster and column, below which chance quirks matter
SIDE_BY_SIDE = 4
# Where the column weights of successive starts come from, with init="auto".
PLAN = (
    *("uniform", "grouping", "correlation", "learned", "uniform"),
    *("correlation", "grouping", "learned", "correlation", "learned"),
)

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
    if isinstance(source, InMemory):
        if init in FIXED_STARTS:
            rows = FIXED_STARTS[init](source.table, metric, k, rng)
            return problem.run(metric.from_rows(source.table, rows), limits, report=True)
        if len(source) <= 3 * size:
            return _best_of(problem, source.table, k, init, n_init, limits, rng)
    if len(source) <= 3 * size:
        table = uniform_sample(source, len(source), np.random.default_rng(0))  # draws nothing
    else:
        # Growing by steps leaves little for the passes over all rows to do.
        step = min(len(source) // GROWTH, MOST_SAMPLE_CELLS // source.layout.n_columns)
        table = telling_sample(source, metric, k, step if step > 3 * size else size, rng)
    run = search(replace(problem, source=InMemory(table)), k, init, n_init, limits, rng)
    start, problem = run.model, replace(problem, metric=run.metric)
    del run, table  # before the whole table's tiles take their memory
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
    metric = problem.metric
    best: list[Run] = []
    apart: list[Model] = []

    def attempt(start: Model) -> None:
        run = problem.run(start, limits)
        if not best or run.cost < best[0].cost * (1 - TIE):
            best[:] = [run]
        progress.report("start", next(done), n_init)

    def attempt_under(weights: list[Floats]) -> None:
        for first in range(0, len(weights), SIDE_BY_SIDE):
            batch = weights[first : first + SIDE_BY_SIDE]
            chosen = starts.greedy_plus_plus(table, metric, k, rng, np.array(batch))
            for rows, w in zip(chosen, batch, strict=True):
                start = metric.from_rows(table, rows, w)
                if w is not metric.uniform:
                    start, stats = _held(problem, start)
                    if not apart and hints.stand_apart(table, metric, stats):
                        apart.append(start)
                    start = _released(problem, start)
                attempt(start)

    done = count(1)
    if init in DRAWN_STARTS:
        for _ in range(n_init):
            attempt(metric.from_rows(table, DRAWN_STARTS[init](table, metric, k, rng)))
    elif init != "auto" or not metric.learns or k == 1:
        attempt_under([metric.uniform] * n_init)
    else:
        plan = Counter(islice(cycle(PLAN), n_init))
        weights = [metric.uniform] * plan["uniform"]
        if plan["grouping"]:
            weights += [hints.grouping(table, metric, k)] * plan["grouping"]
        if plan["correlation"]:
            weights += [hints.correlation(table, metric)] * plan["correlation"]
        attempt_under(weights)
        if plan["learned"]:
            attempt_under([hints.learned(table, metric, best[0].stats)] * plan["learned"])

    if apart and not hints.stand_apart(table, metric, best[0].stats):
        # Clusters with empty space between them are real. If J prefers to slice through correlated
        # columns, smoothing has blurred that space, so go on with less of it.
        run = replace(problem, metric=metric.sharpened()).run(apart[0], limits)
        if hints.stand_apart(table, metric, run.stats):
            return run
    return best[0]


def _held(problem: Problem, model: Model) -> tuple[Model, Stats]:
    """Move a start's centres under the column weights that it was drawn with."""
    scan = problem.source.scanner(problem.metric.geometry, len(model.weights))
    for _ in range(HOLD):
        stats = scan(model)
        model = problem.update(model, stats, hold_weights=True)
    return model, stats


def _released(problem: Problem, model: Model) -> Model:
    """Let go of a start's weights gently.

    With many columns for its rows, a cluster holds on to them by its chance quirks. So at first it
    is believed to differ from the table only where it does so clearly.
    """
    source, metric = problem.source, problem.metric
    k, d = model.centres.shape
    if CROWDED * k * d <= len(source):
        return model
    scan = source.scanner(metric.geometry, k)
    seen: set[int] = set()
    while len(seen) < GENTLE_STEPS:
        stats = scan(model)
        if stats.fingerprint in seen or not stats.members.all():
            break
        seen.add(stats.fingerprint)
        summary = hints.believed(metric, metric.summary(source.layout, stats), stats)
        model = Model(*summary[:3], metric.weights(summary.spread, model.weights))
    return model
