from typing import Any

from .._checks import Floats
from .rows import Rows

class Densities:
    rows: Rows
    n_clusters: int
    saw_infinity: bool
    saw_missing: bool
    def __init__(self, rows: Rows, space: Any, components: Any) -> None: ...

def cholesky(matrix: Floats) -> Floats: ...
