"""Tell a Dask collection without importing Dask."""

import sys
from typing import Any

from ..columns.cells import is_a


def is_dask(X: Any) -> bool:
    if "dask" not in sys.modules:
        return False
    kinds = ("dask.array", "Array"), ("dask.dataframe", "DataFrame"), ("dask.dataframe", "Series")
    return any(is_a(X, *kind) for kind in kinds)
