from typing import Any

from .._checks import Floats

class ColumnTerms:
    multiplicity: Floats
    dispersion: Floats
    rounding_variance: Floats
    floor: Floats
    first_empty: int
    widest: int
    least_multiplicity: float
    total_multiplicity: float
    def __init__(
        self,
        weights: Floats,
        overview: Any,
        standardise: bool,
        keeps_constant: bool,
        keeps_unfilled: bool,
    ) -> None: ...
    def smooth(self, smoothing: float, mismatch_smoothing: float) -> None: ...

def mean_variance(variances: Floats, multiplicity: Floats) -> float: ...
def inverses(std: Floats) -> Floats: ...
def learned_gains(multiplicity: Floats, beta: float) -> Floats: ...
