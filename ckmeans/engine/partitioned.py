"""A source whose blocks are encoded afresh for each pass, so only models and statistics travel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from .._checks import Floats
from ..kernels.distance import Geometry
from ..kernels.rows import Layout
from ..table.blocks import Blocks
from ..table.inputs import Input
from ..table.schema import Schema
from ..table.table import Table
from .model import Model, Stats, merge
from .scan import Scan, scan_once

T = TypeVar("T")
Narrowing = Callable[[Table], Table]


@dataclass
class Partitioned:
    blocks: Blocks
    schema: Schema
    n_rows: int
    layout: Layout
    n_threads: int  # for work on samples, here rather than on the blocks
    narrowing: Narrowing | None = None

    def __len__(self) -> int:
        return self.n_rows

    def map(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        settings = self.schema, self.blocks.n_threads, self.narrowing, function, arguments
        return [found[0] for found in self.blocks.map(partial(_on_block, *settings)) if found]

    def scanner(self, geometry: Geometry, n_clusters: int) -> Scan:
        def scan(model: Model) -> Stats:
            return merge(self.map(scan_once, model, geometry), geometry.unit_array)

        return scan

    def narrowed(self, function: Narrowing) -> "Partitioned":
        source = replace(self, narrowing=function)
        return replace(source, n_rows=sum(source.map(len)))


def _on_block(
    schema: Schema,
    n_threads: int,
    narrowing: Narrowing | None,
    function: Callable[..., T],
    arguments: tuple[Any, ...],
    rows: Input,
    weights: Floats | None,
    part: int,
) -> list[T]:
    """The function's result in a list, which is empty if the block has no rows."""
    table = schema.encode(
        schema.read(rows, n_threads, learning=False).weighed(weights), n_threads, part
    )
    if narrowing is not None:
        table = narrowing(table)
    return [function(table, *arguments)] if len(table) else []
