"""One value for each cell of a table, worked out on all cores."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

_CELLS = 2**19  # at a time, so that Polars never holds a copy of the whole result


def of_each_cell(columns: list[pl.Series], value: pl.Expr, dtype: DTypeLike) -> NDArray[Any]:
    """Evaluate an expression on `pl.first()`, into a matrix with a row for each of the columns."""
    height = len(columns[0]) if columns else 0
    matrix, step = np.empty((len(columns), height), dtype), 1 + _CELLS // max(height, 1)

    def fill(start: int) -> None:
        # As one long column, a wide table costs no more than a tall one.
        cells = pl.concat(columns[start : start + step]).to_frame().lazy()
        values = cells.select(value).collect(engine="streaming").to_series()
        matrix[start : start + step].reshape(-1)[:] = values.to_numpy()

    # Copying into new memory is slow and takes one core, so Polars goes on to the next part.
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(fill, range(0, len(columns), step)))
    return matrix
