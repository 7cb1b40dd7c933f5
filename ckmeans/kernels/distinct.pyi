from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats

FEW_VALUES: int

def count_values(
    numbers: NDArray[Any], n_threads: int
) -> tuple[NDArray[np.intp], Floats, Floats]: ...
def code_cells(
    array: NDArray[Any], few: bool, n_threads: int
) -> tuple[NDArray[Any], NDArray[np.intp], NDArray[np.intp]]: ...
def code_objects(
    cells: NDArray[np.object_], freeze: Callable[[Any, int], Hashable]
) -> tuple[NDArray[np.int32], list[int]]: ...
