"""A table in memory: one block."""

from typing import Any

from .._checks import Floats, amounts
from ..columns.raw import RawTable
from ..columns.schema import Schema
from .input_source import Combine, InputSource, Job, Survey, refuse_empty
from .source import InMemory


class MemoryInput(InputSource):
    def __init__(self, X: Any, sample_weight: Any, n_threads: int) -> None:
        self.n_threads = self.block_threads = n_threads
        self.columns = self.rows = RawTable(X)
        refuse_empty(self.rows.shape)
        self.weights: Floats | None = None
        if sample_weight is not None:
            self.weights = amounts("sample_weight", sample_weight, self.rows.shape[0], "row")

    def head(self) -> RawTable:
        return self.rows

    def map(self, job: Job[Any], combine: Combine = None) -> list[Any]:
        return [job(self.rows, self.weights, 0)]

    def per_row(self, job: Job[Any], shape: tuple[int, ...], dtype: type) -> Any:
        return job(self.rows, None, 0)

    def survey(self, schema: Schema) -> Survey:
        self._parsed = schema.read(self.rows, self.n_threads, learning=True).weighed(self.weights)
        return Survey(self._parsed.vocabulary, self.rows.shape[0], len(self._parsed.numbers))

    def encoded(self, schema: Schema, survey: Survey) -> InMemory:
        table = schema.encode(self._parsed, self.n_threads)
        del self._parsed  # its codes have been copied
        return InMemory(table)

    def all_at_once(self, refusal: str) -> tuple[RawTable, Floats | None]:
        return self.rows, self.weights
