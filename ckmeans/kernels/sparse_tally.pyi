from .._checks import Floats
from .assign import Labels
from .rows import Rows

class SparseTally:
    def __init__(self, rows: Rows, unit: Floats, sums: Floats, reference: Floats) -> None: ...
    def add(self, labels: Labels | None, moved_only: bool, n_threads: int) -> bool: ...
