from .._checks import Floats
from .rows import Rows

class Grouping:
    def of(self, rows: Rows, n_clusters: int, n_threads: int) -> Floats: ...
