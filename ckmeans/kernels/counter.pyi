from .._checks import Floats
from .assign import Labels
from .rows import Rows

class Counter:
    sums: Floats
    reference: Floats
    skip_nan: bool
    def __init__(
        self, rows: Rows, n_clusters: int, unit: Floats, floor: Floats, n_threads: int
    ) -> None: ...
    def count_all(self, labels: Labels | None, near: Floats) -> None: ...
