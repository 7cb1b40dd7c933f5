"""From the user's X to a source of encoded rows, whether it lies in memory, on disk or in Dask."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._checks import Floats, amounts, warn
from ..engine.partitioned import Partitioned
from ..engine.source import InMemory, Source
from ..table.blocks import Blocks, Job, MappedBlocks, is_dask, is_large_map
from ..table.columns import UNCERTAIN
from ..table.inputs import Input
from ..table.schema import Schema, Vocabulary, united
from ..table.table import Table

T = TypeVar("T")
# Every block's statistics have a slot for each category, and an identifier has one for each row.
MAX_BLOCK_CATEGORIES = 2**18


class Intake:
    """`columns` has the columns' names and number, and reads nothing."""

    def __init__(self, X: Any, sample_weight: Any, n_threads: int) -> None:
        self.X, self.sample_weight, self.n_threads = X, sample_weight, n_threads
        self.blocks: Blocks | None = None
        self.weights: Floats | None = None
        if is_dask(X):
            from ..table.dask_blocks import DaskBlocks

            self.blocks = DaskBlocks(X, sample_weight)
        elif is_large_map(X):
            self.blocks = MappedBlocks(X, sample_weight, n_threads)
        if self.blocks is None:
            self._open()
        else:
            self.columns, self.block_threads = self.blocks.columns, self.blocks.n_threads
            if self.blocks.lengths is not None:
                _refuse_empty((sum(self.blocks.lengths), self.columns.shape[1]))

    def _open(self) -> None:
        self.blocks, self.block_threads = None, self.n_threads
        self.columns = self.head = Input(self.X)
        _refuse_empty(self.head.shape)
        if self.sample_weight is not None:
            self.weights = amounts("sample_weight", self.sample_weight, self.head.shape[0], "row")

    @cached_property
    def head(self) -> Input:
        """All of the rows if they are in memory, and the first ones otherwise."""
        assert self.blocks is not None
        head = self.blocks.head()
        _refuse_empty(head.shape)
        return head

    def whole(self, refusal: str) -> "Intake":
        """For work on all rows at once: a memory map serves as an array, and Dask is refused."""
        if is_dask(self.X):
            raise TypeError(refusal)
        if self.blocks is not None:
            self._open()
        return self

    def map(self, job: Job[T]) -> list[T]:
        if self.blocks is None:
            return [job(self.head, self.weights, 0)]
        results = self.blocks.map(job)
        _refuse_empty((sum(self.blocks.lengths or ()), self.columns.shape[1]))
        return results

    def per_row(self, job: Job[Any], shape: tuple[int, ...], dtype: type) -> Any:
        if self.blocks is None:
            return job(self.head, None, 0)
        return self.blocks.per_row(job, shape, dtype)

    def labels(self, predict: Job[Any], some_left_out: bool) -> Any:
        """A fit's labels. Even if they are lazy, the fit speaks up about rows that it left out."""
        if self.blocks is None or not is_dask(self.X):
            return self.per_row(predict, (), np.int32)
        if some_left_out:
            self.blocks.map(partial(_discarded, predict))
        return self.blocks.per_row(predict, (), np.int32, warned=True)

    def learn(self, schema: Schema, also: Sequence[Vocabulary]) -> tuple[Schema, Source, int]:
        """Learn the columns' values, making room for those in `also`.

        Returns the schema, the rows of non-zero weight, and the number of all rows.
        """
        source: Source
        if self.blocks is None:
            block = schema.read(self.head, self.n_threads, learning=True).weighed(self.weights)
            schema = _extended(schema, block.vocabulary, also)
            source, n_rows = InMemory(schema.encode(block, self.n_threads)), self.head.shape[0]
        else:
            survey = self._surveyed(self.blocks, schema)
            schema = _extended(schema, survey.vocabulary, also)
            n_rows = sum(self.blocks.lengths or ())
            encode = partial(_encode, schema, self.block_threads)
            n_bytes = survey.n_kept * _row_bytes(schema, self.sample_weight is not None)
            tables = self.blocks.prepared(encode, n_bytes)
            source = Partitioned(tables, survey.n_kept, schema.layout, self.n_threads)
        if not len(source):
            raise ValueError("sample_weight is zero for every row. Give some row a weight.")
        return schema, source, n_rows

    def _surveyed(self, blocks: Blocks, schema: Schema) -> "_Survey":
        if blocks.lengths and not schema.coded and self.sample_weight is None:
            return _Survey({}, sum(blocks.lengths))
        job = partial(_survey, schema, self.block_threads)
        survey: _Survey = blocks.map(job, partial(_pooled, schema.names))[0]
        if is_dask(self.X):
            _notice_printed_sets(schema, survey.vocabulary)
        return survey


class _Survey(NamedTuple):
    vocabulary: Vocabulary
    n_kept: int  # rows of non-zero weight


def _refuse_empty(shape: tuple[int, int]) -> None:
    for size, what in zip(shape[::-1], ("feature", "sample"), strict=True):
        if not size:
            raise ValueError(
                f"X is empty: found 0 {what}(s) (shape={shape}) while a minimum of 1 is required."
            )


def _extended(schema: Schema, seen: Vocabulary, also: Sequence[Vocabulary]) -> Schema:
    if not schema.coded:
        return schema
    schema = schema.extended([seen], learning=True)
    return schema.extended(also, learning=False) if also else schema


def _row_bytes(schema: Schema, weighted: bool) -> int:
    """About what an encoded row takes, if each of its uncertain cells is unlike any other."""
    narrow = not schema.uncertain and all(len(column.values) < 256 for column in schema.coded)
    codes = len(schema.coded) * (1 if narrow else 4) + 48 * len(schema.uncertain)
    return 8 * (len(schema.numeric) + weighted) + codes


def _notice_printed_sets(schema: Schema, vocabulary: Vocabulary) -> None:
    for column in schema.coded:
        as_sets, values = vocabulary[column.position]
        cells = (cell for subset in values for cell in subset or ()) if as_sets else values
        printed = (c for c in cells if isinstance(c, str) and c.startswith(("{'", "frozenset(")))
        if (column.takes_sets or column.kind == UNCERTAIN) and (cell := next(printed, None)):
            warn(
                f"Column {column.name!r} has the text {cell!r:.60}, which counts as one certain "
                "value. Dask turns sets and dicts into text, unless you make the frame after "
                "dask.config.set({'dataframe.convert-string': False})."
            )


# These run where the blocks are.


def _survey(schema: Schema, n_threads: int, rows: Input, weights: Floats | None, _: int) -> _Survey:
    block = schema.read(rows, n_threads, learning=True).weighed(weights)
    return _pooled(schema.names, [_Survey(block.vocabulary, len(block.numbers))])


def _pooled(names: Sequence[Any], surveys: list[_Survey]) -> _Survey:
    vocabulary = united([survey.vocabulary for survey in surveys])
    for j, (_, values) in vocabulary.items():
        if len(values) > MAX_BLOCK_CATEGORIES:
            raise ValueError(
                f"Column {names[j]!r} has more than {MAX_BLOCK_CATEGORIES:,} categories, the limit "
                "for a table that is not in memory. If it is an identifier or free text, drop it."
            )
    return _Survey(vocabulary, sum(survey.n_kept for survey in surveys))


def _encode(
    schema: Schema, n_threads: int, rows: Input, weights: Floats | None, part: int
) -> Table:
    block = schema.read(rows, n_threads, learning=False).weighed(weights)
    return schema.encode(block, n_threads, part)


def _discarded(job: Job[Any], *block: Any) -> None:
    job(*block)
