"""MATLAB's .mat files: SciPy reads versions 4 to 7, and h5py version 7.3."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
import scipy.io
import scipy.sparse
from numpy.typing import NDArray

_USABLE = ("double", "single", "int", "uint", "logical", "cell", "sparse")
_HDF5_VERSION = 2  # SciPy's number for MATLAB's 7.3


def load(path: Path, variable: str | None) -> NDArray[Any]:
    """Return a numeric, logical or cell array: `variable`, or else the one that is the data."""
    with path.open("rb") as file, _readable(path):
        is_hdf5 = scipy.io.matlab.matfile_version(file)[0] == _HDF5_VERSION
        listing = _list_hdf5(path) if is_hdf5 else scipy.io.whosmat(file)
    name = _choose(path, listing, variable)
    with _readable(path):
        array = _load_hdf5(path, name) if is_hdf5 else _load_classic(path, name)
    if array.ndim != 2 or array.dtype.kind not in "biufO":
        raise ValueError(
            f"{name} in {path} must be a real matrix with a row for each observation, but it is "
            f"{'complex' if array.dtype.kind in 'cV' else f'of size {array.shape}'}."
        )
    return array


def save(path: Path, variables: Mapping[str, Any]) -> None:
    """Write variables that MATLAB and Octave load, with vectors as columns."""
    try:
        with path.open("wb") as file:
            scipy.io.savemat(file, variables, oned_as="column")
    except (scipy.io.matlab.MatWriteError, OverflowError) as error:
        raise ValueError(f"Too large for a .mat file ({error}). Write .parquet instead.") from error


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # SciPy raises nearly any type on a damaged file.
        raise ValueError(
            f"{path} cannot be read as a MATLAB file ({error}). If Octave wrote it, save it again "
            "with `save -v7`: Octave's own format is another one."
        ) from error


def _choose(path: Path, listing: list[tuple[str, tuple, str]], variable: str | None) -> str:
    usable = {
        name: shape
        for name, shape, kind in listing
        if kind.startswith(_USABLE) and not name.startswith("__")
    }
    matrices = [name for name, shape in usable.items() if min(shape, default=0) > 1]
    vectors = [name for name, shape in usable.items() if max(shape, default=0) > 1]
    candidates = ["X"] if "X" in usable else matrices or vectors or list(usable)
    if variable in usable:
        return str(variable)
    if variable is None and len(candidates) == 1:
        if len(usable) > 1:
            warn(f"Read the variable {candidates[0]}. --variable picks another.", stacklevel=2)
        return candidates[0]
    found = ", ".join(f"{n} ({'x'.join(map(str, shape))} {kind})" for n, shape, kind in listing)
    raise ValueError(
        f"{path} holds {found or 'nothing'}. Name a full matrix or a cell array with --variable. "
        "Export a table with writetable, and save a struct's field as a variable of its own."
    )


def _load_classic(path: Path, name: str) -> NDArray[Any]:
    array = scipy.io.loadmat(path, variable_names=[name], appendmat=False)[name]
    if scipy.sparse.issparse(array):
        return array.toarray()
    return _scalars(array) if array.dtype == object else array


def _list_hdf5(path: Path) -> list[tuple[str, tuple, str]]:
    import h5py

    with h5py.File(path, "r") as file:
        return [
            (name, item.shape[::-1], _class(item))
            if isinstance(item, h5py.Dataset)
            else (name, (), f"compound {_class(item)}")
            for name, item in file.items()
            if not name.startswith("#")
        ]


def _class(item: Any) -> str:
    return bytes(item.attrs.get("MATLAB_class", b"")).decode()


def _load_hdf5(path: Path, name: str) -> NDArray[Any]:
    import h5py

    def value(item: Any) -> NDArray[Any]:
        if item.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        if _class(item) == "char":
            return np.array(item[()].astype("<u2").tobytes().decode("utf-16-le"))
        if _class(item) == "cell":
            return _scalars(np.frompyfunc(lambda link: value(item.file[link]), 1, 1)(item[()].T))
        # MATLAB stores columns first, so HDF5 shows the transpose.
        return item[()].T

    with h5py.File(path, "r") as file:
        return value(file[name])


def _scalars(cells: NDArray[Any]) -> NDArray[Any]:
    """Unwrap each cell's 1 x 1 number or line of text. An empty cell is a gap."""
    if any(cell.size > 1 for cell in cells.flat):
        raise ValueError("each cell must hold one number or one line of text")
    return np.frompyfunc(lambda cell: cell.item() if cell.size else None, 1, 1)(cells)
