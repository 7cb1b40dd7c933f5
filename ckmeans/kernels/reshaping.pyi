from .._checks import Floats
from .rows import Rows

def extremes(rows: Rows, n_threads: int) -> tuple[Floats, Floats]: ...
def reshaped(
    rows: Rows, low: Floats, high: Floats, edge: Floats, width: Floats, n_threads: int
) -> Floats: ...
