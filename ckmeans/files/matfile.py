"""MATLAB's .mat files: choose a variable and read it, or write several."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
import scipy.io
import scipy.sparse
from numpy.typing import NDArray

from ckmeans._messages import listed
from ckmeans.columns.sparse import well_formed
from ckmeans.files import mat_classic
from ckmeans.files.sizes import require_room
from ckmeans.files.unread import if_damaged
from ckmeans.files.variables import NESTED, Variable, choose

_HDF5_VERSION = 2  # SciPy's number for MATLAB's 7.3
_OCTAVE = "If Octave wrote it, save it again with `save -v7`: its own format is another one."


def load(path: Path, variable: str | None) -> Any:
    """Return a numeric, logical or cell matrix: `variable`, or else the one that is the data.

    A struct's field is named as in MATLAB: `study.measures`. A sparse matrix is filled in.
    """
    with _chosen(path, variable) as (name, found):
        if columns := list(found.columns):
            raise ValueError(
                f"{name} in {path} is a struct, and a matrix is needed. Join its fields in MATLAB, "
                f"as in X = [{name}.{columns[0]}, {name}.{columns[1]}]."
            )
        return _matrix(path, name, found)


def load_table(path: Path, variable: str | None) -> Any:
    """As `load`, but a sparse matrix stays so, and a struct of equally long vectors is a dict."""
    with _chosen(path, variable) as (name, found):
        if not (columns := found.columns):
            return _matrix(path, name, found, keep_sparse=True)
        if others := [field for field in found.fields if field not in columns]:
            warn(f"Left out {listed(others)} of {name}: no vector like the others.", stacklevel=2)
        return {n: _matrix(path, f"{name}.{n}", v).ravel() for n, v in columns.items()}


def save(path: Path, variables: Mapping[str, Any]) -> None:
    """Write variables that MATLAB and Octave load, with vectors as columns."""
    try:
        with path.open("wb") as file:
            scipy.io.savemat(file, variables, oned_as="column")
    except (scipy.io.matlab.MatWriteError, OverflowError) as error:
        raise ValueError(f"Too large for a .mat file ({error}). Write .parquet instead.") from error


@contextmanager
def _chosen(path: Path, variable: str | None) -> Iterator[tuple[str, Variable]]:
    """Yield a variable and its name, while the file is open for it to be read."""
    with path.open("rb") as file, ExitStack() as stack:
        with if_damaged(path, "a MATLAB file", _OCTAVE):
            if scipy.io.matlab.matfile_version(file)[0] == _HDF5_VERSION:
                from ckmeans.files import mat_hdf5

                variables = stack.enter_context(mat_hdf5.variables(path))
            else:
                variables = mat_classic.variables(path, file, variable)
        yield choose(path, variables, variable)


def _matrix(path: Path, name: str, variable: Variable, keep_sparse: bool = False) -> Any:
    what = f"{name} in {path}"
    need = f"{what} must be a real matrix with a row for each observation, but it is"
    if len(variable.shape) != 2 or not variable.read:
        raise ValueError(f"{need} of size {variable.shape}.")
    if variable.kind == NESTED:
        raise ValueError(f"{need} a {NESTED}. Save the one to cluster as a variable of its own.")
    with if_damaged(path, "a MATLAB file"):
        array = variable.read()
        if scipy.sparse.issparse(array):
            array = well_formed(array)
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{need} complex.")
    if not scipy.sparse.issparse(array):
        return _scalars(what, array) if array.dtype == object else array
    if keep_sparse:
        return array
    require_room(what, *array.shape)
    return array.toarray()


def _scalars(what: str, cells: NDArray[Any]) -> NDArray[Any]:
    """Unwrap each cell's 1 x 1 number or line of text. An empty cell is a gap."""
    values = np.empty(cells.shape, dtype=object)
    for (i, j), cell in np.ndenumerate(cells):
        plain = isinstance(cell, np.ndarray) and (cell.dtype.kind in "biufU" or not cell.size)
        if not plain or cell.size > 1:
            raise ValueError(
                f"Cell {{{i + 1},{j + 1}}} of {what} must hold one real number or one line of "
                "characters. Convert a string with char."
            )
        values[i, j] = cell.item() if cell.size else None
    return values
