from .._checks import Floats, Indices
from .sorted_cells import SortedCells

def log_curves(
    cells: SortedCells, low: Floats, high: Floats, n_cells: Floats, columns: Indices
) -> tuple[Floats, Floats] | None: ...
