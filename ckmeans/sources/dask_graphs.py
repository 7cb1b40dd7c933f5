"""Dask graphs with one task a block, and values that survive the journey to a worker."""

import pickle
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle
import dask.array as da
import numpy as np
from dask.core import flatten
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Alias, DataNode, Task, TaskRef
from dask.utils import ensure_dict, key_split

from .block_input import FAN_IN
from .input_source import Combine
from .outcomes import joined

_DISK_SHUFFLE = "zpartd"  # Dask's name for the task that opens a shuffle's files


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
    """A graph, optimised once for all passes, and the key of each block in it."""

    graph: HighLevelGraph
    keys: list[Any]

    @classmethod
    def of(cls, collection: Any) -> "Parts":
        if isinstance(collection, da.Array) and _is_annotated(collection.dask):
            # Optimising would fuse the layers, and lose their `retries` and `workers`.
            return cls(collection.dask, list(flatten(collection.__dask_keys__())))
        parts = list(np.ravel(np.array(collection.to_delayed(), object)))
        tasks = dict(parts[0].dask)
        if distributed := sys.modules.get("distributed"):
            # Optimising drops the futures of persisted blocks, and the workers would then let go.
            tasks |= {future.key: future for future in distributed.futures_of(collection)}
        return cls.of_tasks(tasks, [part.key for part in parts])

    @classmethod
    def of_tasks(cls, tasks: dict[Any, Any], keys: list[Any]) -> "Parts":
        return cls(HighLevelGraph.from_collections(_new_name("blocks"), tasks), keys)

    def beside(self, other: "Parts") -> "Parts":
        """These blocks, in a graph from which tasks can reach the other's too."""
        return Parts(HighLevelGraph.merge(self.graph, other.graph), self.keys)

    def between(self, first: int, stop: int) -> "Parts":
        keys = self.keys[first:stop]
        return Parts(self.graph.cull(set(keys)), keys)

    def each(self, name: str, function: Callable[..., Any], *others: Sequence[Any]) -> "Parts":
        """`function(block, *others)` for each block. It is sent once, not once a task."""
        name, shared = _new_name(name), _new_name("job")
        tasks: dict[Any, Any] = {shared: DataNode(shared, Parcel(function))}
        keys = [(name, part) for part in range(len(self.keys))]
        for key, block, *arguments in zip(keys, self.keys, *others, strict=True):
            tasks[key] = Task(key, _call, TaskRef(shared), TaskRef(block), *arguments)
        return self._then(tasks, keys)

    def pooled(self, combine: Combine) -> "Parts":
        """Combine outcomes on the workers, in a tree that only the number of blocks shapes."""
        if not combine or len(self.keys) <= FAN_IN:
            return self
        name, tasks = _new_name("pool"), {}
        for i, first in enumerate(range(0, len(self.keys), FAN_IN)):
            group = map(TaskRef, self.keys[first : first + FAN_IN])
            tasks[name, i] = Task((name, i), pool, Parcel(combine), *group)
        return self._then(tasks, list(tasks)).pooled(combine)

    def computed(self, get: Callable[..., Any], **options: Any) -> Any:
        # Only layers carry annotations, but a scheduler takes a plain dict in less time.
        graph = self.graph if _is_annotated(self.graph) else ensure_dict(self.graph)
        return get(graph, self.keys, **options)

    def array(self, lengths: Sequence[float], shape: tuple[int, ...], dtype: type) -> da.Array:
        """The array whose chunks are these blocks."""
        name = _new_name("array")
        keys: list[Any] = [(name, part, *[0] * len(shape)) for part in range(len(self.keys))]
        tasks = {key: Alias(key, block) for key, block in zip(keys, self.keys, strict=True)}
        chunks = tuple(lengths), *((size,) for size in shape)
        meta: Any = np.empty((0,) * len(chunks), dtype)
        return da.Array(self._then(tasks, keys).graph, name, chunks, meta=meta)

    @property
    def disk_shuffles(self) -> set[Any]:
        """Dask's way to merge and sort on one machine. It leaves rows in order of arrival."""
        return {key for key in self.graph if key_split(key) == _DISK_SHUFFLE}

    def _then(self, tasks: dict[Any, Any], keys: list[Any]) -> "Parts":
        name, layers = keys[0][0], self.graph.layers
        needs = {**self.graph.dependencies, name: set(layers)}
        return Parts(HighLevelGraph({**layers, name: tasks}, needs), keys)


def _new_name(step: str) -> str:
    return f"ckmeans-{step}-{uuid4().hex}"


def _is_annotated(graph: HighLevelGraph) -> bool:
    return any(layer.annotations for layer in graph.layers.values())


def _call(function: Parcel, *arguments: Any) -> Any:
    return function.value(*arguments)


def pool(combine: Parcel, *outcomes: Parcel) -> Parcel:
    return Parcel(joined(combine.value, [outcome.value for outcome in outcomes]))
