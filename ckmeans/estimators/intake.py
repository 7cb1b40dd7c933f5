"""From the user's X to a source of encoded rows, whether it lies in memory, on disk or in Dask."""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from .._checks import Floats, amounts
from ..engine.partitioned import Partitioned
from ..engine.source import InMemory, Source
from ..table.blocks import Blocks, Job, is_dask, is_large_map
from ..table.inputs import Input
from ..table.schema import Schema, Vocabulary

T = TypeVar("T")


class Intake:
    """`head` is all of the rows if they are in memory, and the first ones otherwise."""

    def __init__(self, X: Any, sample_weight: Any, n_threads: int) -> None:
        self.n_threads = self.block_threads = n_threads
        self.blocks: Blocks | None = None
        self.weights: Floats | None = None
        if is_dask(X):
            from ..table.dask_blocks import DaskBlocks

            self.blocks, self.block_threads = DaskBlocks(X, sample_weight), 1
        elif is_large_map(X):
            self.blocks = Blocks(X, sample_weight, n_threads)
        self.head = Input(X) if self.blocks is None else self.blocks.head()
        for size, what in zip(self.head.shape[::-1], ("feature", "sample"), strict=True):
            if not size:
                raise ValueError(
                    f"X is empty: found 0 {what}(s) (shape={self.head.shape}) while a minimum of 1 "
                    "is required."
                )
        if self.blocks is None and sample_weight is not None:
            self.weights = amounts("sample_weight", sample_weight, self.head.shape[0], "row")

    def map(self, job: Job[T]) -> list[T]:
        return [job(self.head, self.weights, 0)] if self.blocks is None else self.blocks.map(job)

    def per_row(self, job: Job[Any], shape: tuple[int, ...], dtype: type) -> Any:
        if self.blocks is None:
            return job(self.head, None, 0)
        return self.blocks.per_row(job, shape, dtype)

    def learn(self, schema: Schema, also: Sequence[Vocabulary]) -> tuple[Schema, Source, int]:
        """Learn the columns' values, making room for those in `also`.

        Returns the schema, the rows of non-zero weight, and the number of all rows.
        """
        source: Source
        if self.blocks is None:
            block = schema.read(self.head, self.n_threads, learning=True).weighed(self.weights)
            schema = _extended(schema, [block.vocabulary], also)
            source, n_rows = InMemory(schema.encode(block, self.n_threads)), self.head.shape[0]
        else:
            found = self.blocks.map(partial(_survey, schema, self.block_threads))
            schema = _extended(schema, [vocabulary for vocabulary, _, _ in found], also)
            kept, n_rows = np.sum([counts for _, *counts in found], axis=0).tolist()
            source = Partitioned(self.blocks, schema, kept, schema.layout, self.n_threads)
        if not len(source):
            raise ValueError("sample_weight is zero for every row. Give some row a weight.")
        return schema, source, n_rows


def _extended(schema: Schema, seen: Sequence[Vocabulary], also: Sequence[Vocabulary]) -> Schema:
    if not schema.coded:
        return schema
    schema = schema.extended(seen, learning=True)
    return schema.extended(also, learning=False) if also else schema


def _survey(
    schema: Schema, n_threads: int, rows: Input, weights: Floats | None, _: int
) -> tuple[Vocabulary, int, int]:
    block = schema.read(rows, n_threads, learning=True).weighed(weights)
    return block.vocabulary, len(block.numbers), rows.shape[0]
