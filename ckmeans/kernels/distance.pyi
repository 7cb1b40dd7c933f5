import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from .rows import Rows

class Geometry:
    exponent: float
    gain_array: Floats
    floor_array: Floats
    unit_array: Floats
    def __init__(
        self,
        exponent: float,
        gain: Floats,
        floor: Floats,
        share: Floats,
        unit: Floats,
        origin: Floats,
        scale: Floats,
    ) -> None: ...

class Distances:
    rows: Rows
    n_clusters: int
    saw_infinity: bool
    saw_missing: bool
    def __init__(
        self,
        rows: Rows,
        geometry: Geometry,
        centres: Floats,
        modes: NDArray[np.int32] | None,
        masses: Floats | None,
        weights: Floats,
        n_threads: int = 1,
    ) -> None: ...
