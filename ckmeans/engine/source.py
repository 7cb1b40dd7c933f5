"""Where the rows are. The engine reaches them only by mapping a function over their blocks."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from ..kernels.assign import Tiles
from ..kernels.distance import Geometry
from ..kernels.rows import Layout
from ..table.table import Table
from .scan import Scan, Scanner

T = TypeVar("T")


class Source(Protocol):
    layout: Layout
    n_threads: int

    def __len__(self) -> int: ...

    def map(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        """`function(table, *arguments)` for each block, in order."""

    def reduce(
        self, combine: Callable[[list[T]], T], function: Callable[..., T], *arguments: Any
    ) -> T:
        """`map`, with the results of consecutive blocks pooled, perhaps in several rounds."""

    def scanner(self, geometry: Geometry, n_clusters: int) -> Scan: ...

    def narrowed(self, function: Callable[[Table], Table]) -> "Source":
        """The source of the rows that `function` keeps of each block."""


class InMemory:
    """One block, whose float32 tiles and labels are kept between scans."""

    def __init__(self, table: Table) -> None:
        self.table, self.layout, self.n_threads = table, table.layout, table.n_threads
        self.tiles = Tiles(table.rows)

    def __len__(self) -> int:
        return len(self.table)

    def map(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        return [function(self.table, *arguments)]

    def reduce(
        self, combine: Callable[[list[T]], T], function: Callable[..., T], *arguments: Any
    ) -> T:
        return function(self.table, *arguments)

    def scanner(self, geometry: Geometry, n_clusters: int) -> Scanner:
        return Scanner(self.table, geometry, n_clusters, self.tiles)

    def narrowed(self, function: Callable[[Table], Table]) -> "InMemory":
        table = function(self.table)
        return self if table is self.table else InMemory(table)
