"""A memory map or a sparse matrix, read a block of rows at a time."""

import mmap
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from .._checks import Floats, amounts
from ..columns.raw import RawTable
from ..columns.roles import GLANCE_ROWS
from .block_input import FAN_IN, BlockInput
from .input_source import Combine, Job
from .memory_input import MemoryInput
from .outcomes import Outcome, attempt, joined

BLOCK_CELLS = 2**22  # 32 MB of floats: small beside any memory, and long enough for the threads


class MappedInput(BlockInput):
    """The blocks are handled one after another, each on all threads."""

    def __init__(self, X: Any, sample_weight: Any, n_threads: int) -> None:
        self.X, self.columns = X, RawTable(X[:0])
        self.n_threads = self.block_threads = n_threads
        self.is_weighted = sample_weight is not None
        step = max(BLOCK_CELLS // X.shape[1], 1)
        self.spans = list(pairwise([*range(0, len(X), step), len(X)]))
        self.lengths = [end - first for first, end in self.spans]
        # An array of the right shape is checked a block at a time, and so is never copied.
        if sample_weight is not None and getattr(sample_weight, "shape", ()) != (len(X),):
            sample_weight = amounts("sample_weight", sample_weight, len(X), "row")
        self.weights = None if sample_weight is None else np.asarray(sample_weight)

    def head(self) -> RawTable:
        return RawTable(self.X[:GLANCE_ROWS])

    def map(self, job: Job[Any], combine: Combine = None) -> list[Any]:
        outcomes: list[Outcome] = []
        for outcome in self._outcomes(job):
            outcomes.append(outcome)
            if outcome.error is not None:
                break
            if len(outcomes) == FAN_IN:
                outcomes = [joined(combine, outcomes)]
        return joined(combine, outcomes).told()

    def per_row(self, job: Job[Any], shape: tuple[int, ...], dtype: type) -> Any:
        result: Any = np.empty((len(self.X), *shape), dtype)

        def fill(rows: RawTable, weights: Floats | None, part: int) -> None:
            result[slice(*self.spans[part])] = job(rows, weights, part)

        self.map(fill)
        return result

    def all_at_once(self, refusal: str) -> tuple[RawTable, Floats | None]:
        return MemoryInput(self.X, self.weights, self.n_threads).all_at_once(refusal)

    def _outcomes(self, job: Job[Any]) -> Iterator[Outcome]:
        for part, (first, end) in enumerate(self.spans):
            weights = None if self.weights is None else self.weights[first:end]
            yield attempt(job, self.X[first:end], weights, part)
            _release_pages(self.X)


def _mapping(array: Any) -> Any:
    """The np.memmap that opened the file which an array views, if there is one."""
    while isinstance(array, np.ndarray):
        if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap):
            return array
        array = array.base
    return None


def _release_pages(array: Any) -> None:
    """Leave the pages that were read to the system's file cache, so that the process stays small.

    A copy-on-write map would lose its owner's changes.
    """
    mapping = _mapping(array)
    if mapping is not None and mapping.mode != "c" and hasattr(mmap, "MADV_DONTNEED"):
        mapping.base.madvise(mmap.MADV_DONTNEED)


def is_large_map(X: Any) -> bool:
    return _mapping(X) is not None and X.ndim == 2 and X.size > BLOCK_CELLS
