import numpy as np
from numpy.typing import NDArray

def row_lengths(text: bytes, sep: int, start: int) -> NDArray[np.int64] | None: ...
