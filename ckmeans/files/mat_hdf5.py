"""The variables of a .mat file of version 7.3, which is HDF5, with h5py."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.sparse

from ckmeans.files.sizes import ARRAY_BYTES, require_unpackable
from ckmeans.files.variables import NESTED, Variable

# HDF5 keeps a struct's field names in a heap: a signature and a size, then objects that each start
# with a number and a size.
_HEAP = re.compile(rb"GCOL\x01\0\0\0(?=(.{8}))", re.DOTALL)
_HEAP_OBJECT = struct.Struct("<H6xQ")
_SEARCHED_BYTES = 2**26  # so that one variable of a huge file is still read quickly


@contextmanager
def variables(path: Path) -> Iterator[dict[str, Variable]]:
    """Yield the variables, each of which can be read while the file is open."""
    _check_heaps(path)
    with h5py.File(path, "r") as file:
        # `#refs#` and `#subsystem#` hold the insides of cells and objects.
        yield {name: _variable(item) for name, item in file.items() if not name.startswith("#")}


def _check_heaps(path: Path) -> None:
    """HDF5 loops for ever, deaf to Ctrl-C, on an object that takes no room."""
    with path.open("rb") as file:
        data = file.read(_SEARCHED_BYTES)
    for heap in _HEAP.finditer(data):
        at, end = heap.start() + _HEAP_OBJECT.size, heap.start() + int.from_bytes(heap[1], "little")
        while at + _HEAP_OBJECT.size <= min(end, len(data)):
            number, size = _HEAP_OBJECT.unpack_from(data, at)
            # Object 0 is the free space, whose size counts its own start.
            at += _HEAP_OBJECT.size + size + -size % 8 if number else size
            if not (number or size) or at > end:
                raise ValueError("the names of its fields are damaged")


def _class(item: Any) -> str:
    # Only the fields of an array of structs have none, and they are stored as cell arrays are.
    return np.bytes_(item.attrs.get("MATLAB_class", "cell")).decode()


def _variable(item: Any) -> Variable:
    kind = _class(item)
    if "MATLAB_object_decode" in item.attrs:
        return Variable(kind)
    if "MATLAB_sparse" in item.attrs:
        shape = int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1
        return Variable("sparse", shape, partial(_sparse, item, shape))
    if isinstance(item, h5py.Group):
        return Variable(kind, fields={name: _variable(item[name]) for name in _field_names(item)})
    # MATLAB stores columns first, so HDF5 shows the transpose.
    shape = (0, 0) if item.attrs.get("MATLAB_empty") else item.shape[::-1]
    if kind == "char":
        return Variable(kind, shape)
    if kind == "cell" and all(shape) and _variable(item.file[item[(0,) * item.ndim]]).holds_several:
        kind = NESTED
    return Variable(kind, shape, partial(_array, item))


def _field_names(group: Any) -> list[str]:
    """In MATLAB's order where it is recorded, since HDF5 sorts them."""
    return [name.tobytes().decode() for name in group.attrs.get("MATLAB_fields", ())] or [*group]


def _whole(dataset: Any) -> Any:
    if dataset.nbytes > ARRAY_BYTES:  # asking for the file is slow, and each cell is a dataset
        path = Path(dataset.file.filename)
        require_unpackable(path, path.stat().st_size, dataset.nbytes, ARRAY_BYTES)
    return dataset[()]


def _sparse(item: Any, shape: tuple[int, int]) -> Any:
    if "data" not in item:  # all zeros
        return scipy.sparse.csc_array(shape)
    values, rows, starts = (_whole(item[part]) for part in ("data", "ir", "jc"))
    if values.dtype.names:
        values = values["real"] + 1j * values["imag"]
    return scipy.sparse.csc_array((values, rows.astype(int), starts.astype(int)), shape)


def _array(item: Any) -> Any:
    """An array as SciPy gives it for the older versions, or None for a struct or an object."""
    if isinstance(item, h5py.Group) or "MATLAB_object_decode" in item.attrs:
        return None
    if item.attrs.get("MATLAB_empty"):
        return np.empty((0, 0))
    array, kind = _whole(item).T, _class(item)
    if kind == "char":
        return np.array([line.astype("<u2").tobytes().decode("utf-16-le") for line in array])
    if kind == "cell":
        return np.frompyfunc(lambda link: _array(item.file[link]), 1, 1)(array)
    return array
