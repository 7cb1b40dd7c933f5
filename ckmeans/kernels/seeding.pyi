import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from .distance import Geometry
from .rows import Rows

_Summary = tuple[Floats, NDArray[np.int32], Floats, Floats]

def rows_as_modes(
    rows: Rows, chosen: Indices, typical: _Summary | None
) -> tuple[Floats, NDArray[np.int32], Floats]: ...

class GreedyDraws:
    def __init__(
        self, rows: Rows, row_weights: Floats, geometry: Geometry, typical: _Summary, n_threads: int
    ) -> None: ...
    def draw(self, column_weights: Floats, first_rows: Indices, uniform: Floats) -> Indices: ...

def roughly(figure: float) -> float: ...
def signature(sums: Floats, n_numeric: int) -> tuple[float, ...]: ...
