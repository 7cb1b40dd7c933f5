"""A sparse matrix as a command's input. It never becomes a table of cells."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse

from ckmeans.columns.sparse import is_mostly_zeros
from ckmeans.files import arrays, formats, matfile, outputs, results
from ckmeans.files.cells import ColumnOptions
from ckmeans.files.columns import Features
from ckmeans.files.table import FileTable, ReadOptions

# Each of these needs the cells one by one, so with it the matrix is filled in.
_TABLE_OPTIONS = (
    *("columns", "drop", "numeric", "categorical", "ordered", "profile"),
    *("skip", "area", "na", "confidence", "outliers"),
)


def needs_cells(args: Namespace) -> bool:
    other_algorithm = getattr(args, "algorithm", None) not in (None, "adaptive")
    return other_algorithm or any(getattr(args, name, None) for name in _TABLE_OPTIONS)


def read(path: Path, options: ReadOptions) -> "SparseFile | FileTable":
    """A narrow or well-filled matrix is an ordinary table, however it was stored."""
    array = arrays.load(path, options.variable)
    if scipy.sparse.issparse(array) and array.shape[0] and is_mostly_zeros(array.nnz, *array.shape):
        return SparseFile(array)
    return formats.with_rows(path, arrays.as_table(path, array, options))


class SparseFile:
    is_sparse = True

    def __init__(self, matrix: Any) -> None:
        self.X, self.n_rows, self.profiled = matrix.tocsr(), matrix.shape[0], None
        self.table = FileTable.of(pl.DataFrame({"row": np.arange(1, self.n_rows + 1)}))
        self.features = Features(pl.DataFrame(), ColumnOptions(), {}, {}, self.X, [], {})

    def categories(self, name: str) -> list[str]:
        return []

    def write(self, labels: Any, extras: Mapping[str, Any], path: Path) -> None:
        """Only a .mat file can hold the matrix too. Any other gets the rows' numbers."""
        if path.suffix.lower() == ".mat":
            matfile.save(path, {"X": self.X.astype(np.float64), results.CLUSTER: labels + 1.0})
        else:
            outputs.write(self.table, labels, path)
