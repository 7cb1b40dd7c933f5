"""A Dask array as blocks of whole rows. Its results per row are lazy arrays."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from ..columns.raw import RawTable
from .dask_input import DaskInput, measured


class DaskArrayInput(DaskInput):
    def __init__(self, X: da.Array, sample_weight: Any, n_threads: int) -> None:
        X = _whole_rows(X)
        self.lengths = None if np.isnan(X.shape[0]) else list(X.chunks[0])
        self.columns = RawTable(np.empty((0, X.shape[1])))
        super().__init__(X, sample_weight, n_threads)

    def look_up(self, values: NDArray[Any], indices: da.Array) -> da.Array:
        return indices.map_blocks(values.take, meta=values[:0])

    def _stacked(self, blocks: list[Any]) -> Any:
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def _lazily(self, task: Callable[..., Any], shape: tuple[int, ...], dtype: type) -> da.Array:
        n = len(self.rows.keys)
        offsets = list(accumulate(self.lengths, initial=0))[:n] if self.lengths else [None] * n
        results = self.rows.each("rows", task, range(n), offsets)
        return results.array(self.lengths or [np.nan] * n, shape, dtype)


def _whole_rows(X: da.Array) -> da.Array:
    """Join chunks of columns, into blocks no larger than Dask's usual chunk."""
    if X.numblocks[1] == 1 and not np.isnan(X.shape[1]):
        return X
    X = measured(X)
    limit = dask.utils.parse_bytes(dask.config.get("array.chunk-size"))
    step = max(limit // max(X.shape[1] * X.itemsize, 1), 1)
    rows = [min(step, n - first) for n in X.chunks[0] for first in range(0, n, step)]
    return X.rechunk((tuple(rows) or (0,), (X.shape[1],)), method="tasks")
