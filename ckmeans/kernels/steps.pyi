from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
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
    finished: bool
    converged: bool
    confirmed: bool
    costs: list[float]
    def __init__(
        self,
        scan: Scan,
        rule: Rule,
        model: _Summary,
        n_held: int,
        n_cautious: int,
        max_iter: int,
        tol: float,
    ) -> None: ...

class Relay:
    def __init__(self, make_steps: Callable[[], Steps], n_threads: int) -> None: ...
    def run(
        self, rows: Indices, weights: Floats, warm_ups: Indices
    ) -> tuple[Floats, NDArray[np.int32], Floats]: ...

def run_all(runs: list[Steps], n_threads: int) -> None: ...
def shrunk_to_overall(
    layout: Layout, summary: _Summary, sums: Floats, typical: _Summary, geometry: Geometry
) -> None: ...
