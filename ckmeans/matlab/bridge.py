"""The Python end of the functions in drop_in/, which run it as a program for each call:

    python -m ckmeans.matlab.bridge FILE FUNCTION ARGUMENT...

FILE holds a matrix for each named argument, and is overwritten with one for each output. A matrix
is all doubles: its numbers of rows and of columns, and then its cells, column by column. A .mat
file would need SciPy, which takes longer to import than most calls take to run.
"""

import os
import sys
import warnings
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from .._messages import for_command
from .functions import calcul_poids_entropie, kmeans_adaptatif_pondere

REFUSED = 3  # the exit code for bad input; Python itself uses 1 and 2
ONE_THREAD_BYTES = 2**20  # so small a table is clustered sooner than the cores are counted
FUNCTIONS: dict[str, Any] = {
    "kmeans_adaptatif_pondere": kmeans_adaptatif_pondere,
    "calcul_poids_entropie": lambda **given: [calcul_poids_entropie(centroids=None, **given)],
}


def main(path: str, function: str, *names: str) -> int:
    warnings.simplefilter("ignore")  # the originals print nothing
    if os.path.getsize(path) < ONE_THREAD_BYTES:
        os.environ["CKMEANS_NUM_THREADS"] = "1"
    with open(path, "rb") as file:
        given = {name: _read(file) for name in names}
    try:
        outputs = FUNCTIONS[function](**given)
    except (ValueError, MemoryError) as error:
        print(for_command(error))
        return REFUSED
    with open(path, "wb") as file:
        _write(file, outputs)
    return 0


def _read(file: BinaryIO) -> Any:
    rows, columns = map(int, np.fromfile(file, np.float64, 2))
    return np.fromfile(file, np.float64, rows * columns).reshape((rows, columns), order="F")


def _write(file: BinaryIO, outputs: Iterable[Any]) -> None:
    for output in outputs:
        matrix = output.reshape(len(output), -1)  # a vector becomes a column
        file.write(np.concatenate([matrix.shape, matrix.ravel("F")], dtype=np.float64).tobytes())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
