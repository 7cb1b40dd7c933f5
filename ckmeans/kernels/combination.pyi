from collections.abc import Callable
from typing import Any

from .._checks import Floats, Indices

class Combiner:
    products: float
    row: int
    def __init__(
        self,
        cells: Indices,
        masses: Any,
        whole: int,
        intersect: Callable[[int, int], int],
        most_products: float,
    ) -> None: ...
    def next_block(self, rule: str) -> tuple[Indices, Indices, Floats, Floats]: ...
