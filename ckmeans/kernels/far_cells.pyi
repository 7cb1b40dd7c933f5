from .._checks import Floats, Indices
from .rows import Rows
from .sorted_cells import SortedCells

FAR_SHARE: float

def suspect_ends(
    cells: SortedCells, low: Floats, high: Floats, n_cells: Floats, columns: Indices
) -> tuple[Floats, Indices]: ...
def binned_tails(rows: Rows, ends: Floats, first_bin: Indices) -> Floats: ...
def pooled_bins(parts: list[Floats]) -> Floats: ...
def limits(
    ends: Floats, first_bin: Indices, bins: Floats, cell_weight: float
) -> tuple[Floats, Floats]: ...
