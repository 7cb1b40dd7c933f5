import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from .rows import Rows

def rows_as_modes(
    rows: Rows,
    chosen: NDArray[np.intp],
    typical: tuple[Floats, NDArray[np.int32], Floats, Floats] | None,
) -> tuple[Floats, NDArray[np.int32], Floats]: ...

class GreedyDraws:
    def __init__(self, weights: Floats, n_starts: int) -> None: ...
    def advance(
        self, distances: Floats, uniform: Floats, n_threads: int
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]: ...

class Grouping:
    def of(self, rows: Rows, n_clusters: int, n_threads: int) -> Floats: ...

def roughly(figure: float) -> float: ...
def signature(sums: Floats, n_numeric: int) -> tuple[float, ...]: ...
