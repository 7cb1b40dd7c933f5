from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from .sparse import SparseMatrix

class Layout:
    n_numeric: int
    n_nominal: int
    n_modes: int
    n_coded: int
    n_columns: int
    n_masses: int
    histogram: int
    width: int
    def __init__(
        self,
        n_numeric: int,
        n_nominal: int = 0,
        slots: Sequence[int] = (),
        costs: Sequence[Floats] = (),
        links: tuple[NDArray[np.intp], NDArray[np.intp], Floats] | None = None,
    ) -> None: ...

class Cells:
    def __init__(
        self,
        layout: Layout,
        first_cell: NDArray[np.intp],
        start: NDArray[np.intp],
        slot: NDArray[np.int32],
        mass: Floats,
        commitment: Floats,
    ) -> None: ...

class Rows:
    layout: Layout
    n_rows: int
    def __init__(
        self,
        layout: Layout,
        numbers: NDArray[Any] | SparseMatrix,
        codes: NDArray[Any] | None,
        cells: Cells | None,
        weights: Floats | None,
        has_missing: bool,
    ) -> None: ...
    def blank(self, multiplicity: Floats) -> NDArray[np.bool_]: ...
