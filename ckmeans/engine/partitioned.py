"""A source whose blocks stay where they are, so that only models and statistics travel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from ..kernels.distance import Geometry
from ..kernels.rows import Layout
from ..table.blocks import Pass
from ..table.table import Table
from .model import Model, Stats, merge
from .scan import Scan, scan_once

T = TypeVar("T")
Narrowing = Callable[[Table], Table]


@dataclass
class Partitioned:
    """No block remembers anything between scans, so one that is done again gives the same bits."""

    over_tables: Pass
    n_rows: int
    layout: Layout
    n_threads: int  # for work on samples, here rather than on the blocks
    narrowing: Narrowing | None = None

    def __len__(self) -> int:
        return self.n_rows

    def map(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        return self.over_tables(partial(_on_table, self.narrowing, function, arguments), None)

    def reduce(
        self, combine: Callable[[list[T]], T], function: Callable[..., T], *arguments: Any
    ) -> T:
        work = partial(_on_table, self.narrowing, function, arguments)
        return self.over_tables(work, combine)[0]

    def scanner(self, geometry: Geometry, n_clusters: int) -> Scan:
        pooled = partial(merge, unit=geometry.unit_array)
        return lambda model: self.reduce(pooled, _scan, model, geometry)

    def narrowed(self, function: Narrowing) -> "Partitioned":
        source = replace(self, narrowing=function)
        n_rows = sum(source.map(len))
        return self if n_rows == self.n_rows else replace(source, n_rows=n_rows)


def _on_table(
    narrowing: Narrowing | None,
    function: Callable[..., T],
    arguments: tuple[Any, ...],
    table: Table,
) -> T | None:
    if narrowing is not None and len(table):
        table = narrowing(table)
    return function(table, *arguments) if len(table) else None


def _scan(table: Table, model: Model, geometry: Geometry) -> Stats:
    stats = scan_once(table, model, geometry)
    # Merging adds fingerprints, so opposite changes at the same place in two blocks would cancel.
    stats.fingerprint = hash((table.part, stats.fingerprint)) % 2**64
    return stats
