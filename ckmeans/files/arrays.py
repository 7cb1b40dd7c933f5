"""Tables that are stored as arrays: NumPy's .npy and .npz, and MATLAB's .mat."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse
from numpy.typing import NDArray

from ckmeans.columns.sparse import check_shape, well_formed
from ckmeans.columns.text import unique_names
from ckmeans.files import matfile, streams, typed_grid
from ckmeans.files.sizes import ARRAY_BYTES, require_columns, require_room, require_unpackable
from ckmeans.files.table import FileTable, ReadOptions
from ckmeans.files.unread import if_damaged
from ckmeans.files.values import typed_column
from ckmeans.files.variables import Variable, choose


def read(path: Path, options: ReadOptions) -> FileTable:
    """Read a matrix, a vector, or named vectors."""
    return as_table(path, load(path, options.variable), options)


def as_table(path: Path, array: Any, options: ReadOptions) -> FileTable:
    if scipy.sparse.issparse(array):
        require_room(str(path), *array.shape)
        array = array.toarray()
    if isinstance(array, dict):
        return FileTable.of(pl.DataFrame([_column(path, *named) for named in array.items()]))
    if array.ndim not in (1, 2):
        raise ValueError(f"{path} must hold a table, but it holds an array of shape {array.shape}.")
    array = array[:, None] if array.ndim == 1 else array
    require_columns(str(path), array.shape[1], "Transpose it, or fit it from Python.")
    if array.dtype.kind in "UO" and array.size:
        return typed_grid.from_lists(array.tolist(), replace(options, header=bool(options.header)))
    names = unique_names([""] * array.shape[1])
    return FileTable.of(pl.DataFrame(list(map(partial(_column, path), names, array.T))))


def load(path: Path, variable: str | None) -> Any:
    """Return an array, a sparse array or a dict of columns."""
    if streams.inner_suffix(path) == ".mat":
        array = matfile.load_table(path, variable)
        # MATLAB's vectors come either way round.
        array = array.T if not isinstance(array, dict) and array.shape[0] == 1 else array
    elif (array := _load_numpy(path, variable)).dtype.names and array.ndim == 1:
        return {name: array[name] for name in array.dtype.names}
    if scipy.sparse.issparse(array) and array.ndim == 2:
        check_shape(array, str(path))
    return array


def _load_numpy(path: Path, variable: str | None) -> Any:
    with path.open("rb") as file:
        with if_damaged(path, "a NumPy array"):
            if path.suffix.lower() == ".npy":
                return np.lib.format.read_array(file, allow_pickle=False)
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            if {"format", "shape", "data"} <= set(archive):  # as `scipy.sparse.save_npz` writes
                _require_unpackable(path, archive, list(archive))
                return scipy.sparse.coo_array(well_formed(scipy.sparse.load_npz(path)))
            variables = {name: _in_archive(archive, name) for name in archive}
        name, _ = choose(path, variables, variable)
        with if_damaged(path, "a NumPy array"):
            _require_unpackable(path, archive, [name])
            return archive[name]


def _require_unpackable(path: Path, archive: Any, names: list[str]) -> None:
    unpacked = sum(archive.zip.getinfo(f"{name}.npy").file_size for name in names)
    require_unpackable(path, path.stat().st_size, unpacked, ARRAY_BYTES)


def _in_archive(archive: Any, name: str) -> Variable:
    """Describe an array from its header, so that only the chosen one is read."""
    with archive.zip.open(f"{name}.npy") as file:
        first = np.lib.format.read_magic(file) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
        shape, _, dtype = read(file)
    shape = (*shape, len(dtype.names)) if dtype.names else shape
    return Variable(dtype.name, shape, lambda: archive[name])


def _column(path: Path, name: str, cells: NDArray[Any]) -> pl.Series:
    if cells.dtype.kind not in "biufUSOM":
        raise ValueError(f"{path} must hold real numbers or text, but it holds {cells.dtype}.")
    if cells.dtype.kind == "S":
        cells = np.char.decode(cells, "utf-8")
    if cells.dtype.kind in "UO":
        return typed_column(name, cells.tolist())
    if cells.dtype.kind == "M":
        return pl.Series(name, cells.astype("datetime64[us]"))
    rare_float = cells.dtype.kind == "f" and cells.dtype.name != "float32"
    return pl.Series(name, cells.astype(float if rare_float else cells.dtype.newbyteorder("=")))
