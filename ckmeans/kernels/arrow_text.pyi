from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

def code_texts(
    streams: Iterable[object], n_rows: int, n_threads: int
) -> list[tuple[NDArray[np.uint8], list[str | None]] | None]: ...
