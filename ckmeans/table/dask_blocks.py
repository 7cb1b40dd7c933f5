"""A Dask array or frame as blocks, on Dask's current scheduler. Results per row stay lazy."""

import pickle
import sys
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle
import dask
import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.optimization import cull
from dask.task_spec import Alias, DataNode, Task, TaskRef

from .._checks import BadRow, amounts
from .blocks import (
    FAN_IN,
    HEAD_ROWS,
    Blocks,
    Combine,
    Job,
    Outcome,
    Pass,
    attempt,
    follow,
    is_dask,
    joined,
    report_blank,
)
from .inputs import Input

# Workers start to spill at 0.6 of their limit.
KEPT_SHARE = 0.5


class Parcel:
    """A value that travels as one pickle.

    Dask would search it for tasks, misjudge its size, and deliver its arrays unaligned or
    read-only, which the kernels refuse.
    """

    def __init__(self, value: Any, n_bytes: int = 0) -> None:
        self.value, self.n_bytes = value, n_bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (cloudpickle.dumps(self.value, protocol=4), self.n_bytes)

    def __sizeof__(self) -> int:
        return self.n_bytes


def _unpacked(pickled: bytes, n_bytes: int) -> Parcel:
    return Parcel(pickle.loads(pickled), n_bytes)


class Parts(NamedTuple):
    """A plain graph, optimised once for all passes, and the key of each block in it."""

    graph: dict[Any, Any]
    keys: list[Any]

    @classmethod
    def of(cls, collection: Any) -> "Parts":
        parts = list(np.ravel(np.array(collection.to_delayed(), object)))
        graph = dict(parts[0].dask)
        for key, node in graph.items():
            # A frame's aliases may be filed under another key than their own, which arrays refuse.
            if isinstance(node, Alias) and node.key != key:
                graph[key] = Alias(key, node.target)
        if distributed := sys.modules.get("distributed"):
            # Optimising drops the futures of persisted blocks, and the workers would then let go.
            graph |= {future.key: future for future in distributed.futures_of(collection)}
        return cls(graph, [part.key for part in parts])

    def each(self, name: str, function: Callable[..., Any], *others: Sequence[Any]) -> "Parts":
        """`function(block, *others)` for each block. It is sent once, not once a task."""
        name = f"ckmeans-{name}-{uuid4().hex}"
        shared = f"ckmeans-job-{uuid4().hex}"
        graph = self.graph | {shared: DataNode(shared, Parcel(function))}
        keys = [(name, part) for part in range(len(self.keys))]
        for key, block, *arguments in zip(keys, self.keys, *others, strict=True):
            graph[key] = Task(key, _call, TaskRef(shared), TaskRef(block), *arguments)
        return Parts(graph, keys)

    def pooled(self, combine: Combine) -> "Parts":
        """Combine outcomes on the workers, in a tree that only the number of blocks shapes."""
        graph, keys = dict(self.graph), self.keys
        while combine and len(keys) > FAN_IN:
            name = f"ckmeans-pool-{uuid4().hex}"
            groups = [keys[first : first + FAN_IN] for first in range(0, len(keys), FAN_IN)]
            keys = [(name, i) for i in range(len(groups))]
            for key, group in zip(keys, groups, strict=True):
                graph[key] = Task(key, _pool, Parcel(combine), *map(TaskRef, group))
        return Parts(graph, keys)

    def array(self, lengths: Sequence[float], shape: tuple[int, ...], dtype: type) -> da.Array:
        """The array whose chunks are the blocks that `each` made."""
        name, graph = self.keys[0][0], dict(self.graph)
        for key in self.keys if shape else ():
            task, wider = graph.pop(key), (*key, *[0] * len(shape))
            graph[wider] = Task(wider, task.func, *task.args)
        chunks = tuple(lengths), *((size,) for size in shape)
        return da.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), dtype))


class DaskBlocks(Blocks):
    n_threads = 1  # Dask runs a task on each core already

    def __init__(self, X: Any, sample_weight: Any) -> None:
        if X.ndim != 2:
            raise ValueError(
                f"X must be a 2-D table of rows and columns, but this Dask {type(X).__name__} is "
                f"{X.ndim}-D. Reshape your data: X[:, None] or X.to_frame() makes one column."
            )
        self.lengths = None
        if isinstance(X, da.Array):
            X = _whole_rows(X)
            self.lengths = None if np.isnan(X.shape[0]) else list(X.chunks[0])
            self.columns = Input(np.empty((0, X.shape[1])))
        else:
            self.columns = Input(dict.fromkeys(range(len(X.columns)), ()))
            self.columns.names = list(X.columns)
        self.get = get_scheduler(collections=[X])
        self.rows = self.weighed = Parts.of(X)
        self.weights: list[Any] = [None] * len(self.rows.keys)
        if sample_weight is not None:
            self._weigh(sample_weight)

    def head(self) -> Input:
        pieces: list[Any] = []
        firsts, done = self.rows.each("head", _first_rows), 0
        while done < len(firsts.keys) and sum(map(len, pieces)) < HEAD_ROWS:
            keys = firsts.keys[done : 2 * done + 1]
            pieces += self.get(cull(firsts.graph, keys)[0], keys)
            done = len(pieces)
        return Input(_first_rows(_stacked([piece for piece in pieces if len(piece)] or pieces)))

    def map(self, job: Job[Any], combine: Combine = None) -> list[Any]:
        return self._finish(self._attempts("pass", job, 0), combine)

    def per_row(
        self, job: Job[Any], shape: tuple[int, ...], dtype: type, *, warned: bool = False
    ) -> da.Array:
        n = len(self.rows.keys)
        offsets = list(accumulate(self.lengths, initial=0))[:n] if self.lengths else [None] * n
        results = self.rows.each(
            "rows", partial(_per_row, job, shape, dtype, warned), range(n), offsets
        )
        return results.array(self.lengths or [np.nan] * n, shape, dtype)

    def prepared(self, job: Job[Any], n_bytes: int) -> Pass:
        """Keep the results on the workers if they fit. Dask redoes those that a worker loses."""
        if not self.lengths or n_bytes > self._room:
            return super().prepared(job, n_bytes)
        tables = self._attempts("table", job, n_bytes / sum(self.lengths))
        futures = self.get(tables.graph, tables.keys, sync=False)
        kept = Parts(dict(zip(tables.keys, futures, strict=True)), tables.keys)
        return lambda function, combine: self._finish(
            kept.each("pass", partial(_follow, function)), combine
        )

    @cached_property
    def _client(self) -> Any:
        owner = getattr(self.get, "__self__", None)
        distributed = sys.modules.get("distributed")
        return owner if distributed and isinstance(owner, distributed.Client) else None

    @property
    def _room(self) -> float:
        """The bytes that the workers can spare. Threads have none, as theirs are the driver's."""
        workers = list(self._client.scheduler_info()["workers"].values()) if self._client else []
        if not workers:
            return 0
        spare = [KEPT_SHARE * (w["memory_limit"] or 0) - w["metrics"]["memory"] for w in workers]
        # Some releases of Dask list only the first few workers.
        return float(np.mean(spare)) * len(self._client.nthreads())

    def _attempts(self, name: str, job: Job[Any], row_bytes: float) -> Parts:
        task = partial(_attempt, job, row_bytes)
        return self.weighed.each(name, task, self.weights, range(len(self.weights)))

    def _finish(self, outcomes: Parts, combine: Combine) -> list[Any]:
        total = _pool(Parcel(combine), *self.get(*outcomes.pooled(combine))).value
        self.lengths = total.lengths
        return list(total.told())

    def _weigh(self, weights: Any) -> None:
        """Give each block its rows' weights, however these were chunked."""
        if np.isscalar(weights):
            (weight,) = amounts("sample_weight", weights, 1, "row").tolist()
            self.weights = [weight] * len(self.weights)
            return
        if self.lengths is None:
            self.map(_nothing)
        chunks = (tuple(self.lengths or ()),)
        n = sum(chunks[0])
        if not is_dask(weights):
            weights = da.from_array(amounts("sample_weight", weights, n, "row"), chunks, name=False)
            # They would otherwise travel with every pass.
            weights = weights.persist() if self._client else weights
        weights = _measured(weights if isinstance(weights, da.Array) else weights.to_dask_array())
        if weights.shape != (n,):
            raise ValueError(
                f"sample_weight has shape {weights.shape}, but needs one number per row: ({n},)."
            )
        parts = Parts.of(weights.rechunk(chunks, method="tasks"))
        self.weighed = Parts(self.rows.graph | parts.graph, self.rows.keys)
        self.weights = list(map(TaskRef, parts.keys))


def _measured(array: da.Array) -> da.Array:
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def _whole_rows(X: da.Array) -> da.Array:
    """Join chunks of columns, into blocks no larger than Dask's usual chunk."""
    if X.numblocks[1] == 1 and not np.isnan(X.shape[1]):
        return X
    X = _measured(X)
    limit = dask.utils.parse_bytes(dask.config.get("array.chunk-size"))
    step = max(limit // max(X.shape[1] * X.itemsize, 1), 1)
    rows = [min(step, n - first) for n in X.chunks[0] for first in range(0, n, step)]
    return X.rechunk((tuple(rows) or (0,), (X.shape[1],)), method="tasks")


def _stacked(pieces: list[Any]) -> Any:
    if isinstance(pieces[0], np.ndarray) or len(pieces) == 1:
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    # Unlike pandas' own, this keeps a column categorical when its categories differ.
    from dask.dataframe.dispatch import concat

    return concat(pieces, ignore_index=True)


# The rest runs on the workers.


def _call(function: Parcel, *arguments: Any) -> Any:
    return function.value(*arguments)


def _nothing(*_: Any) -> None:
    pass


def _first_rows(rows: Any) -> Any:
    return (rows.iloc if hasattr(rows, "iloc") else rows)[:HEAD_ROWS].copy()


def _attempt(job: Job[Any], row_bytes: float, rows: Any, weights: Any, part: int) -> Parcel:
    return Parcel(attempt(job, rows, weights, part), int(row_bytes * rows.shape[0]))


def _follow(function: Callable[[Any], Any], earlier: Parcel) -> Parcel:
    return Parcel(follow(function, earlier.value))


def _pool(combine: Parcel, *outcomes: Parcel) -> Parcel:
    return Parcel(joined(combine.value, [outcome.value for outcome in outcomes]))


def _per_row(
    job: Job[Any],
    shape: tuple[int, ...],
    dtype: type,
    warned: bool,
    rows: Any,
    part: int,
    offset: int | None,
) -> Any:
    outcome: Outcome = attempt(job, rows, None, part).shifted(offset or 0)
    # Counting the rows of the earlier partitions would make each result wait for them all.
    place = f" of partition {part}" if offset is None else ""
    if isinstance(outcome.error, BadRow):
        before, row, after = outcome.error.args
        raise type(outcome.error)(before, row, place + after)
    if outcome.error is not None:
        raise outcome.error
    if outcome.n_blank and not warned:
        report_blank(outcome.n_blank, f"{outcome.first_blank}{place}")
    return outcome.values[0] if outcome.values else np.empty((0, *shape), dtype)
