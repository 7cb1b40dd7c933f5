from .._checks import Floats
from .mixture import Mixture
from .rows import Rows

class Densities:
    rows: Rows
    n_clusters: int
    saw_infinity: bool
    saw_missing: bool
    def __init__(self, rows: Rows, mixture: Mixture) -> None: ...

def cholesky(matrix: Floats) -> Floats: ...
