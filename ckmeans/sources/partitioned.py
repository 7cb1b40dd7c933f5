"""A source whose blocks stay where they are, so that only models and statistics travel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from ..columns.encoded import EncodedTable, join_tables
from ..kernels.rows import Layout
from .input_source import Combine
from .source import Scan, Scannable, Stats, Step

T = TypeVar("T")
# One pass of a function over the encoded blocks.
Pass = Callable[[Callable[[Any], Any], Combine], list[Any]]


@dataclass
class Partitioned:
    """No block remembers anything between scans, so one that is done again gives the same bits."""

    over_tables: Pass
    n_rows: int
    layout: Layout
    n_threads: int  # for work on samples, here rather than on the blocks
    steps: tuple[Step, ...] = ()  # done to each block before any function sees it
    is_one_block: bool = False

    def __len__(self) -> int:
        return self.n_rows

    def map(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        return self.over_tables(partial(_on_table, self.steps, function, arguments), None)

    def reduce(
        self, combine: Callable[[list[T]], T], function: Callable[..., T], *arguments: Any
    ) -> T:
        return self.over_tables(partial(_on_table, self.steps, function, arguments), combine)[0]

    def scanner(self, algorithm: Scannable[T, Stats], n_clusters: int) -> Scan[T, Stats]:
        return _PartitionedScan(self, algorithm, n_clusters)

    def filtered(self, step: Step) -> "Partitioned":
        source = self.changed(step)
        n_rows = sum(source.map(len))
        return self if n_rows == self.n_rows else replace(source, n_rows=n_rows)

    def changed(self, step: Step) -> "Partitioned":
        return replace(self, steps=(*self.steps, step))

    def gathered(self, most_rows: int) -> EncodedTable | None:
        if self.n_rows > most_rows:
            return None
        return replace(join_tables(self.map(_itself)), n_threads=self.n_threads, part=0)


@dataclass
class _PartitionedScan(Generic[T, Stats]):
    source: Partitioned
    algorithm: Scannable[T, Stats]
    n_clusters: int
    labels: None = None

    def __call__(self, model: T) -> Stats:
        algorithm = self.algorithm
        return self.source.reduce(algorithm.merge, _scan, algorithm, self.n_clusters, model)


# These run where the blocks are.


def _on_table(
    steps: tuple[Step, ...],
    function: Callable[..., T],
    arguments: tuple[Any, ...],
    table: EncodedTable,
) -> T | None:
    for step in steps:
        if len(table):
            table = step(table)
    return function(table, *arguments) if len(table) else None


def _scan(table: EncodedTable, algorithm: Scannable[T, Stats], n_clusters: int, model: T) -> Stats:
    return algorithm.scanner(table, n_clusters, repeated=False)(model)


def _itself(table: EncodedTable) -> EncodedTable:
    return table
