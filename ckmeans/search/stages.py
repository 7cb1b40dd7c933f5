"""Search on a sample if the table is large, and refine the best on ever more of the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..algorithms.lloyd.metric import Metric
from ..algorithms.loop import Run
from ..columns.encoded import EncodedTable
from ..sources import InMemory, Source
from ..sources.source import Step
from .sampling import sample_keeping_far_rows

Model = TypeVar("Model")
Stats = TypeVar("Stats")

SAMPLE_ROWS = 4096  # enough to place a few dozen clusters, and small enough for the cache
SAMPLE_ROWS_PER_CLUSTER = 32
WORTH_SAMPLING = 3  # a table under so many samples' worth is searched whole
GROWTH = 16  # from one sample to the next, which leaves little for the passes over all rows to do
MOST_SAMPLE_CELLS = 2**22
ROW_OVERHEAD = 16  # what drawing a row costs in memory beside its cells, in cells


def sample_size(k: int) -> int:
    return max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER * k)


@dataclass
class Stages:
    """`table` is where the search happens. `larger` lead from it up to `source`, largest first."""

    table: EncodedTable
    larger: list[EncodedTable]
    source: Source

    @property
    def is_whole(self) -> bool:
        """Whether the table has all the rows."""
        return len(self.table) == len(self.source)

    @property
    def is_final(self) -> bool:
        """Whether a run on the table is one on the source."""
        return self.source.gathered(0) is self.table

    def change(self, step: Step) -> None:
        self.larger, self.source = list(map(step, self.larger)), self.source.changed(step)

    def refine(
        self, run_on: Callable[[Source, Model], Run[Model, Stats]], model: Model
    ) -> Run[Model, Stats]:
        """Go on from this model, on each larger sample and then on all the rows."""
        while self.larger:
            model = run_on(InMemory(self.larger.pop()), model).model
        return run_on(self.source, model)


def staged(source: Source, metric: Metric, size: int, rng: np.random.Generator) -> Stages:
    """Draw samples, each from the one before, down to about `size` rows."""
    most_rows = MOST_SAMPLE_CELLS // (source.layout.n_columns + ROW_OVERHEAD)
    tables, current = [], source
    while len(current) > WORTH_SAMPLING * size:
        step = min(len(current) // GROWTH, most_rows)
        wanted = step if step > WORTH_SAMPLING * size else size
        tables.append(sample_keeping_far_rows(current, metric, wanted, rng))
        current = InMemory(tables[-1])
    table = tables.pop() if tables else source.gathered(len(source))
    assert table is not None
    return Stages(table, tables, source)
