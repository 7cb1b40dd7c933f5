from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from .sparse import SparseMatrix

class Partition:
    n_clusters: int
    n_moved: int
    def __init__(
        self,
        matrix: SparseMatrix,
        weights: Floats,
        row_squares: Floats,
        labels: NDArray[Any],
        n_clusters: int,
        by_direction: bool,
    ) -> None: ...
    @property
    def labels(self) -> NDArray[np.int32]: ...
    @property
    def worth(self) -> float: ...
    def gram(self) -> tuple[Floats, Floats]: ...

def sweep(partitions: list[Partition], n_threads: int) -> None: ...
