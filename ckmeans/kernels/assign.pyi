import numpy as np
from numpy.typing import NDArray

from .distance import Distances
from .rows import Rows

class Tiles:
    def __init__(self, rows: Rows) -> None: ...

class Labels:
    n_clusters: int
    n_moved: int
    n_coarse_rows: int
    fingerprint: int
    surcharge: float
    def __init__(self, rows: Rows, n_clusters: int, tracked: bool = True) -> None: ...
    @property
    def array(self) -> NDArray[np.int32]: ...
    def put(self, labels: NDArray[np.int32]) -> None: ...
    def assign(self, model: Distances, tiles: Tiles | None, n_threads: int) -> None: ...
