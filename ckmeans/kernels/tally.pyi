from .._checks import Floats
from .assign import Labels
from .rows import Rows

def tally(
    rows: Rows,
    labels: Labels | None,
    reference: Floats,
    unit: Floats,
    sums: Floats,
    moved_only: bool,
    skip_nan: bool,
    n_threads: int,
) -> None: ...
def recentre(
    sums: Floats, reference: Floats, unit: Floats, floor: Floats, peaks: Floats
) -> bool: ...
