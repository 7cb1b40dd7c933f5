from typing import Any

from numpy.typing import NDArray

def recode(columns: list[NDArray[Any]], tables: list[Any], n_threads: int) -> NDArray[Any]: ...
