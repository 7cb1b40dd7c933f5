"""Tables that are read a block of rows at a time: memory maps, and Dask arrays and frames."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from .._checks import BadRow, Floats, amounts
from .inputs import Input, is_a

T = TypeVar("T")
# What to do with a block: its rows, their sample weights, and its place among the blocks.
Job = Callable[[Input, Floats | None, int], T]

BLOCK_CELLS = 2**22
HEAD_ROWS = 10_000


class Blocks:
    """A memory map, cut into blocks that are handled one after another on all threads."""

    def __init__(self, X: Any, sample_weight: Any, n_threads: int) -> None:
        self.X, self.n_threads = X, n_threads
        step = max(BLOCK_CELLS // X.shape[1], 1)
        self.parts = [X[first : first + step] for first in range(0, len(X), step)]
        self.lengths: list[int] | None = [len(part) for part in self.parts]
        self.weights = self._split(sample_weight)

    def head(self) -> Input:
        """The first rows, from which the columns' names and kinds are taken."""
        return Input(self.X[:HEAD_ROWS])

    def map(self, job: Job[T]) -> list[T]:
        """Do a job on every block. An error names its row's place in the whole table."""
        outcomes = self._run(partial(attempt, job))
        self.lengths = [length for length, _ in outcomes]
        for part, (_, result) in enumerate(outcomes):
            if isinstance(result, BadRow):
                raise result.shifted(sum(self.lengths[:part]))
        return [result for _, result in outcomes]

    def per_row(self, job: Job[Any], shape: tuple[int, ...], dtype: type) -> Any:
        """Join the arrays, of this shape a row, that a job gives."""
        return np.concatenate(self.map(job))

    def _run(self, task: Callable[..., T]) -> list[T]:
        return list(map(task, self.parts, self.weights, range(len(self.parts))))

    def _split(self, sample_weight: Any) -> list[Any]:
        if sample_weight is None:
            return [None] * len(self.parts)
        lengths = self.lengths or self.map(_length)
        weights = amounts("sample_weight", sample_weight, sum(lengths), "row")
        return np.split(weights, np.cumsum(lengths)[:-1])


def attempt(job: Job[T], rows: Any, weights: Any, part: int) -> tuple[int, T | BadRow]:
    try:
        if weights is not None:
            weights = amounts("sample_weight", weights, len(rows), "row")
        return len(rows), job(Input(rows), weights, part)
    except BadRow as error:
        return len(rows), error


def _length(rows: Input, *_: Any) -> int:
    return int(rows.shape[0])


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def is_large_map(X: Any) -> bool:
    return is_a(X, "numpy", "memmap") and X.ndim == 2 and X.size > BLOCK_CELLS
