import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from .assign import Labels, Tiles
from .counter import Counter
from .distance import Distances, Geometry
from .rows import Layout, Rows

_Summary = tuple[Floats, NDArray[np.int32], Floats, Floats]

class Scan:
    labels: Labels
    counter: Counter
    def __init__(
        self, rows: Rows, geometry: Geometry, n_clusters: int, tiles: Tiles | None, n_threads: int
    ) -> None: ...
    def run(self, model: Distances) -> float: ...

class Rule:
    def __init__(
        self,
        layout: Layout,
        geometry: Geometry,
        typical: _Summary,
        multiplicity: Floats,
        term_sizes: Floats,
    ) -> None: ...

class Steps:
    converged: bool
    confirmed: bool
    def __init__(
        self,
        scan: Scan,
        rule: Rule,
        centres: Floats,
        modes: NDArray[np.int32],
        masses: Floats,
        weights: Floats,
    ) -> None: ...
    def warm_up(self, n_steps: int, cautiously: bool) -> bool: ...
    def converge(self, max_iter: int, tol: float) -> list[float] | None: ...

def shrunk_to_overall(
    layout: Layout, summary: _Summary, sums: Floats, typical: _Summary, geometry: Geometry
) -> None: ...
