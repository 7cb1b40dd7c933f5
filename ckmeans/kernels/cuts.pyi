import numpy as np
from numpy.typing import NDArray

from .._checks import Floats

def best_cuts(
    points: NDArray[np.float32],
    weights: Floats,
    labels: NDArray[np.int32],
    n_clusters: int,
    floors: Floats,
    n_threads: int,
) -> tuple[Floats, NDArray[np.bool_]]: ...
