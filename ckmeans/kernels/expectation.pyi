from .._checks import Floats
from .densities import Densities

def expect(
    model: Densities, n_threads: int
) -> tuple[Floats, Floats, Floats, Floats, Floats, float]: ...
