import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from .rows import Layout

def summarise(
    layout: Layout,
    sums: Floats,
    reference: Floats,
    typical: tuple[Floats, NDArray[np.int32], Floats, Floats],
    cautious: bool,
    with_dispersion: bool = True,
) -> tuple[Floats, NDArray[np.int32], Floats, Floats]: ...
