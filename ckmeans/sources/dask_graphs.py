"""Plain Dask graphs with one task a block, and values that survive the journey to a worker."""

import pickle
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle
import dask.array as da
import numpy as np
from dask.task_spec import Alias, DataNode, Task, TaskRef

from .block_input import FAN_IN
from .input_source import Combine
from .outcomes import joined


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
                graph[key] = Task(key, pool, Parcel(combine), *map(TaskRef, group))
        return Parts(graph, keys)

    def array(self, lengths: Sequence[float], shape: tuple[int, ...], dtype: type) -> da.Array:
        """The array whose chunks are the blocks that `each` made."""
        name, graph = self.keys[0][0], dict(self.graph)
        if shape:
            for key in self.keys:
                task, wider = graph.pop(key), (*key, *[0] * len(shape))
                graph[wider] = Task(wider, task.func, *task.args)
        chunks = tuple(lengths), *((size,) for size in shape)
        return da.Array(graph, name, chunks, meta=np.empty((0,) * len(chunks), dtype))


def _call(function: Parcel, *arguments: Any) -> Any:
    return function.value(*arguments)


def pool(combine: Parcel, *outcomes: Parcel) -> Parcel:
    return Parcel(joined(combine.value, [outcome.value for outcome in outcomes]))
