"""A Dask array or frame as blocks, on Dask's current scheduler. Results per row stay lazy."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np

from .._checks import BadRow
from .blocks import HEAD_ROWS, Blocks, Job, attempt, is_dask
from .inputs import Input

T = TypeVar("T")


class DaskBlocks(Blocks):
    def __init__(self, X: Any, sample_weight: Any) -> None:
        if X.ndim != 2:
            raise ValueError(f"X must be a 2-D table, but has {X.ndim} dimensions. Reshape it.")
        # Dask runs a task on each core already.
        self.X, self.n_threads, self.lengths = X, 1, None
        if isinstance(X, da.Array):
            X = X.rechunk({1: -1})
            self.lengths = None if np.isnan(X.shape[0]) else list(X.chunks[0])
        self.parts = _delayed_parts(X)
        self.weights = self._split(sample_weight)

    def head(self) -> Input:
        for part in self.parts:
            rows = dask.delayed(_first_rows)(part).compute()
            if len(rows):
                break
        return Input(rows)

    def per_row(self, job: Job[Any], shape: tuple[int, ...], dtype: type) -> Any:
        lengths = self.lengths or [np.nan] * len(self.parts)
        tasks = self._tasks(partial(_result, job, self.lengths))
        arrays = [
            da.from_delayed(task, (length, *shape), dtype)
            for task, length in zip(tasks, lengths, strict=True)
        ]
        return da.concatenate(arrays, allow_unknown_chunksizes=True)

    def _tasks(self, task: Callable[..., T]) -> list[Any]:
        call = dask.delayed(task, pure=False)
        return list(map(call, self.parts, self.weights, range(len(self.parts))))

    def _run(self, task: Callable[..., T]) -> list[T]:
        return list(dask.compute(*self._tasks(task)))

    def _split(self, sample_weight: Any) -> list[Any]:
        if not is_dask(sample_weight):
            return super()._split(sample_weight)
        weights = _delayed_parts(sample_weight)
        if len(weights) != len(self.parts):
            raise ValueError(
                f"sample_weight has {len(weights)} chunks, but X has {len(self.parts)} blocks of "
                "rows. Chunk them alike."
            )
        return weights


def _delayed_parts(collection: Any) -> list[Any]:
    parts = collection.to_delayed()
    return list(parts.ravel() if isinstance(parts, np.ndarray) else parts)


def _first_rows(rows: Any) -> Any:
    return rows.head(HEAD_ROWS) if hasattr(rows, "head") else rows[:HEAD_ROWS]


def _result(job: Job[T], lengths: list[int] | None, rows: Any, weights: Any, part: int) -> T:
    _, result = attempt(job, rows, weights, part)
    if not isinstance(result, BadRow):
        return result
    if lengths is None:
        raise ValueError(f"In partition {part}: {result}")
    raise result.shifted(sum(lengths[:part]))
