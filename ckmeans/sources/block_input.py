"""What memory maps and Dask collections share: they are surveyed and encoded block by block."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .._checks import Floats
from .._messages import DROP_COLUMN, advised
from ..columns.encoded import EncodedTable
from ..columns.raw import RawTable
from ..columns.roles import MOST_VALUES
from ..columns.schema import Schema, united
from .input_source import InputSource, Job, Survey
from .partitioned import Partitioned, Pass

FAN_IN = 16  # results pooled at a time: few to hold in memory, and a shallow tree of tasks
UNCERTAIN_CELL_BYTES = 48  # an encoded cell of a few focal sets, unlike any other


class BlockInput(InputSource):
    lengths: list[int] | None  # of the blocks, once they are known
    is_weighted: bool

    def survey(self, schema: Schema) -> Survey:
        if self.lengths and not schema.coded and not self.is_weighted:
            return Survey({}, sum(self.lengths), sum(self.lengths))
        survey: Survey = self.map(partial(_survey, schema, self.block_threads), _pooled)[0]
        return survey

    def encoded(self, schema: Schema, survey: Survey) -> Partitioned:
        for column in schema.coded:
            if len(survey.vocabulary[column.position].values) > MOST_VALUES:
                problem = (
                    f"Column {column.name!r} has more than {MOST_VALUES:,} categories, the limit "
                    "for a table that is not in memory."
                )
                raise advised(ValueError, problem, DROP_COLUMN)
        n_bytes = survey.n_kept * _row_bytes(schema, self.is_weighted)
        tables = self.prepared(partial(_encode, schema, self.block_threads), n_bytes)
        return Partitioned(tables, survey.n_kept, schema.layout, self.n_threads)

    def prepared(self, job: Job[Any], n_bytes: int) -> Pass:
        """Passes over a job's results, which would take `n_bytes` in all if they were kept."""
        return lambda function, combine: self.map(partial(_chained, job, function), combine)


def _row_bytes(schema: Schema, weighted: bool) -> int:
    one_byte = not schema.uncertain and all(column.n_slots <= 256 for column in schema.coded)
    codes = len(schema.coded) * (1 if one_byte else 4)
    floats = len(schema.numeric) + weighted
    return 8 * floats + codes + UNCERTAIN_CELL_BYTES * len(schema.uncertain)


# These run where the blocks are.


def _chained(job: Job[Any], function: Callable[[Any], Any], *block: Any) -> Any:
    return function(job(*block))


def _survey(
    schema: Schema, n_threads: int, rows: RawTable, weights: Floats | None, _: int
) -> Survey:
    parsed = schema.read(rows, n_threads, learning=True).weighed(weights)
    return _pooled([Survey(parsed.vocabulary, rows.shape[0], len(parsed.numbers))])


def _pooled(surveys: list[Survey]) -> Survey:
    vocabulary = united([survey.vocabulary for survey in surveys])
    # An identifier has a value for each row, and need only be seen to have too many.
    for j, seen in vocabulary.items():
        vocabulary[j] = seen._replace(values=seen.values[: MOST_VALUES + 2])
    n_rows, n_kept = sum(s.n_rows for s in surveys), sum(s.n_kept for s in surveys)
    return Survey(vocabulary, n_rows, n_kept)


def _encode(
    schema: Schema, n_threads: int, rows: RawTable, weights: Floats | None, part: int
) -> EncodedTable:
    parsed = schema.read(rows, n_threads, learning=False).weighed(weights)
    return schema.encode(parsed, n_threads, part)
