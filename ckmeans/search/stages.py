"""Find the clusters: search on a sample if the table is large, and refine the best on all rows."""

import numpy as np

from ..algorithms.lloyd.algorithm import Lloyd, LloydRun
from ..algorithms.lloyd.model import Prototypes
from ..algorithms.loop import Limits
from ..sources import InMemory, Source
from . import starts
from .restarts import DRAWN_STARTS, Restarts
from .sampling import sample_keeping_far_rows

SAMPLE_ROWS = 4096  # enough to place a few dozen clusters, and small enough for the cache
SAMPLE_ROWS_PER_CLUSTER = 32
WORTH_SAMPLING = 3  # a table under so many samples' worth is searched whole
GROWTH = 16  # from one sample to the next, which leaves little for the passes over all rows to do
MOST_SAMPLE_CELLS = 2**22
ROW_OVERHEAD = 16  # what drawing a row costs in memory beside its cells, in cells

FIXED_STARTS = {"cao": starts.cao, "farthest": starts.farthest}
INITS = "auto", "k-means++", *FIXED_STARTS, *DRAWN_STARTS


def search(
    lloyd: Lloyd,
    source: Source,
    k: int,
    init: str | Prototypes,
    n_init: int,
    limits: Limits,
    rng: np.random.Generator,
) -> tuple[Lloyd, LloydRun]:
    if isinstance(init, Prototypes):
        return lloyd, lloyd.run(source, init, limits, report=True)
    size = max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER * k)
    if init in FIXED_STARTS:
        size = max(size, starts.FARTHEST_EXACT_ROWS)
    table = source.gathered(WORTH_SAMPLING * size)
    if table is not None and source.is_one_block:
        if init in FIXED_STARTS:
            start = lloyd.metric.from_rows(table, FIXED_STARTS[init](table, lloyd.metric, k, rng))
            return lloyd, lloyd.run(source, start, limits, report=True)
        if len(table) <= WORTH_SAMPLING * size:
            return Restarts(lloyd, table, k, limits, rng).best_of(init, n_init)
    if table is None or len(table) > WORTH_SAMPLING * size:
        most_rows = MOST_SAMPLE_CELLS // (source.layout.n_columns + ROW_OVERHEAD)
        step = min(len(source) // GROWTH, most_rows)
        size = step if step > WORTH_SAMPLING * size else size
        table = sample_keeping_far_rows(source, lloyd.metric, size, rng)
    lloyd, run = search(lloyd, InMemory(table), k, init, n_init, limits, rng)
    start = run.model
    del run, table  # before the whole table's tiles take their memory
    return lloyd, lloyd.run(source, start, limits, report=True)
