"""Encoded rows. Algorithms reach them by mapping a function, or a scan, over their blocks."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..columns.encoded import EncodedTable
from ..kernels.rows import Layout

T = TypeVar("T")
Model_contra = TypeVar("Model_contra", contravariant=True)
Stats = TypeVar("Stats")
Stats_co = TypeVar("Stats_co", covariant=True)
# Makes another block of a block: fewer rows, or numbers on another scale.
Step = Callable[[EncodedTable], EncodedTable]


class Scan(Protocol[Model_contra, Stats_co]):
    """Passes over one set of rows, each against a model."""

    def __call__(self, model: Model_contra) -> Stats_co: ...

    @property
    def labels(self) -> NDArray[np.int32] | None:
        """Each row's cluster in the last pass, if that was kept."""


class Scannable(Protocol[Model_contra, Stats]):
    """The half of an algorithm that travels to the blocks."""

    def scanner(
        self, table: EncodedTable, n_clusters: int, *, repeated: bool
    ) -> Scan[Model_contra, Stats]:
        """Scans of one block. If they will be `repeated`, it may keep what speeds up the next."""

    def merge(self, parts: Sequence[Stats]) -> Stats:
        """Pool the statistics of consecutive blocks."""


class Source(Protocol):
    layout: Layout
    n_threads: int
    is_one_block: bool

    def __len__(self) -> int: ...

    def map(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        """`function(table, *arguments)` for each block, in order."""

    def reduce(
        self, combine: Callable[[list[T]], T], function: Callable[..., T], *arguments: Any
    ) -> T:
        """`map`, with the results of consecutive blocks pooled, perhaps in several rounds."""

    def scanner(self, algorithm: Scannable[T, Stats], n_clusters: int) -> Scan[T, Stats]:
        """Scans of all the rows."""

    def filtered(self, step: Step) -> "Source":
        """The source of the rows that `step` keeps of each block."""

    def changed(self, step: Step) -> "Source":
        """The source of the blocks that `step` makes, which keeps all their rows."""

    def gathered(self, most_rows: int) -> EncodedTable | None:
        """All the rows as one table, unless that means fetching more than `most_rows`."""


class InMemory:
    """One block, whose scans keep their labels and statistics."""

    is_one_block = True

    def __init__(self, table: EncodedTable) -> None:
        self.table, self.layout, self.n_threads = table, table.layout, table.n_threads

    def __len__(self) -> int:
        return len(self.table)

    def map(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        return [function(self.table, *arguments)]

    def reduce(
        self, combine: Callable[[list[T]], T], function: Callable[..., T], *arguments: Any
    ) -> T:
        return function(self.table, *arguments)

    def scanner(self, algorithm: Scannable[T, Stats], n_clusters: int) -> Scan[T, Stats]:
        return algorithm.scanner(self.table, n_clusters, repeated=True)

    def filtered(self, step: Step) -> "InMemory":
        table = step(self.table)
        return self if table is self.table else InMemory(table)

    changed = filtered

    def gathered(self, most_rows: int) -> EncodedTable:
        return self.table
