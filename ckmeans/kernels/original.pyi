import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from .rows import Rows

class RowOrderMoments:
    def __init__(self, rows: Rows, n_clusters: int, n_threads: int) -> None: ...
    def update(self, labels: NDArray[np.int32]) -> tuple[NDArray[np.intp], Floats, Floats]: ...

def original_weights(variances: Floats, beta: float) -> Floats: ...
def original_criterion(
    weights: Floats, variances: Floats, sizes: NDArray[np.intp], beta: float
) -> float: ...
