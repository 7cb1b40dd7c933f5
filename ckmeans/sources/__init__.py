"""Where the rows are: in memory, in a memory map or in Dask. Nothing above this layer asks which.

`open_input` gives an `InputSource` of the user's rows, which gives a `Source` of encoded ones.
"""

from typing import Any

from .input_source import InputSource
from .lazy import is_dask
from .mapped_input import MappedInput, is_large_map
from .memory_input import MemoryInput
from .source import InMemory, Source
from .sparse_input import in_dense_blocks

__all__ = ["InMemory", "InputSource", "Source", "in_dense_blocks", "is_lazy", "open_input"]


def open_input(X: Any, sample_weight: Any, n_threads: int) -> InputSource:
    if is_dask(X):
        from .dask_input import DaskInput  # Dask is optional

        return DaskInput(X, sample_weight, n_threads)
    if is_large_map(X):
        return MappedInput(X, sample_weight, n_threads)
    return MemoryInput(X, sample_weight, n_threads)


def is_lazy(result: Any) -> bool:
    """Whether a result per row is only a recipe, which means nothing without its table."""
    return is_dask(result)
