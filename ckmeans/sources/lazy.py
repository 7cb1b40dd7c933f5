"""Tell a Dask collection without importing Dask."""

from typing import Any

from ..columns.cells import is_a


def is_dask(X: Any) -> bool:
    kinds = ("dask.array", "Array"), ("dask.dataframe", "DataFrame"), ("dask.dataframe", "Series")
    return any(is_a(X, *kind) for kind in kinds)
