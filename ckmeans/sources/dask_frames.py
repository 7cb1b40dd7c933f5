"""A Dask frame as blocks. Its results per row are lazy series and frames with its index.

Dask plans each computation of a frame anew. Its partitions, and after a shuffle the order of their
rows, may differ from one to the next. So whatever must line up with it is part of its expression.
"""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.dask_expr._expr import are_co_aligned
from dask.dataframe.dispatch import concat
from numpy.typing import NDArray

from ..columns.raw import RawTable
from .dask_graphs import Parcel, Parts
from .dask_input import DaskInput
from .input_source import InputSource, PairJob
from .outcomes import attempt


class DaskFrameInput(DaskInput):
    def __init__(self, X: Any, sample_weight: Any, n_threads: int) -> None:
        self.lengths = None
        self.columns = RawTable(dict.fromkeys(range(len(X.columns)), ()))
        self.columns.names = list(X.columns)
        super().__init__(X, sample_weight, n_threads)

    def look_up(self, values: NDArray[Any], indices: dd.Series) -> Any:
        return indices.map_partitions(_looked_up, values, meta=_looked_up(indices._meta, values))

    def map_beside(self, other: InputSource) -> Callable[[PairJob], list[Any]] | None:
        if not isinstance(other, DaskFrameInput) or not self._shares_rows(other.X):
            return None
        pairs = self._paired(other.X, "also")
        parts = range(len(pairs.keys))
        return lambda job: self._finish(pairs.each("pass", partial(_attempt, job), parts), None)

    def require_fixed_order(self, argument: str) -> None:
        if not (self.rows.disk_shuffles and self._is_ordered_by_index()):
            super().require_fixed_order(argument)

    def _is_ordered_by_index(self) -> bool:
        """Whether `set_index` left no ties, so that the rows have only one order."""
        return self.X.known_divisions and all(self.rows.each("order", _rises).computed(self.get))

    def _shares_rows(self, other: Any) -> bool:
        """Whether both were made from one frame, a partition at a time."""
        return self.X.npartitions == other.npartitions and are_co_aligned(self.X.expr, other.expr)

    def _paired(self, other: Any, argument: str) -> Parts:
        """Each partition together with the other's, from one computation."""
        options = {"meta": (None, object), "enforce_metadata": False}
        return Parts.of(_whole(self.X).map_partitions(_pair, _whole(other), argument, **options))

    def _weight_blocks(self, weights: Any) -> Parts:
        if not isinstance(weights, dd.Series) or not self._shares_rows(weights):
            return super()._weight_blocks(weights)
        pairs = self._paired(weights, "sample_weight")
        self.rows = pairs.each("X", itemgetter(0))
        return pairs.each("weights", itemgetter(1))

    def _stacked(self, blocks: list[Any]) -> Any:
        # Unlike pandas' own, this keeps a column categorical when its categories differ.
        return blocks[0] if len(blocks) == 1 else concat(blocks, ignore_index=True)

    def _lazily(self, task: Callable[..., Any], shape: tuple[int, ...], dtype: type) -> Any:
        meta = _indexed(np.empty((0, *shape), dtype), self.X._meta.index)
        shared = dask.delayed(Parcel(task), traverse=False)  # sent once, not once a partition
        return _whole(self.X).map_partitions(_results, shared, meta=meta, enforce_metadata=False)


def _whole(table: Any) -> Any:
    """Tell Dask that every column is needed.

    It takes a step to need just the columns that it returns. When the user then selects some
    columns, it would shuffle those apart from ours, and join two different orders of the rows.
    """
    return table.map_partitions(_itself, meta=table._meta, enforce_metadata=False)


# These run on the workers.


def _itself(rows: Any) -> Any:
    return rows


def _pair(rows: Any, other: Any, argument: str) -> tuple[Any, Any]:
    if len(rows) != len(other):
        raise ValueError(
            f"{argument} has {len(other):,} rows in a partition where X has {len(rows):,}. Filter "
            "the frame first, and then take both from it."
        )
    return rows, other


def _attempt(job: PairJob, pair: tuple[Any, Any], part: int) -> Parcel:
    rows, other = pair
    return Parcel(attempt(lambda own, *_: job(own, RawTable(other), part), rows, None, part))


def _results(rows: Any, task: Parcel, partition_info: Any = None) -> Any:
    return _indexed(task.value(rows, partition_info["number"], None), rows.index)


def _looked_up(indices: Any, values: NDArray[Any]) -> Any:
    return _indexed(values[indices.to_numpy()], indices.index)


def _indexed(values: Any, index: Any) -> Any:
    kind = pd.Series if values.ndim == 1 else pd.DataFrame
    return kind(values, index, dtype=values.dtype, copy=False)


def _rises(rows: Any) -> bool:
    return bool(rows.index.is_monotonic_increasing and rows.index.is_unique)
