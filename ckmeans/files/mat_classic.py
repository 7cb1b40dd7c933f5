"""The variables of a .mat file of version 4 to 7, with SciPy."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import scipy.io
import scipy.sparse
from scipy.io.matlab import MatlabFunction, MatlabOpaque

from ckmeans.files import mat_layout
from ckmeans.files.variables import NESTED, USUAL_NAME, Variable

_CLASSES = {"float64": "double", "float32": "single", "bool": "logical", "object": "cell"}


def variables(path: Path, file: BinaryIO, asked: str | None) -> dict[str, Variable]:
    """All the variables, or only the one that is `asked` for or that is plainly the data."""
    wanted = (asked or USUAL_NAME).partition(".")[0]
    is_version_4 = not scipy.io.matlab.matfile_version(file)[0]
    if not is_version_4:
        mat_layout.check(path, file, wanted)
    found = _loaded(file, [wanted])
    if wanted in found and (asked or (found[wanted].read and found[wanted].size > 1)):
        return found
    if is_version_4:
        return _loaded(file)
    mat_layout.check(path, file)
    # One at a time, since SciPy before 1.18 calls every object `None` and keeps only the last.
    parts = [part for name, part in scipy.io.matlab.varmats_from_mat(file) if name]
    return {name: variable for part in parts for name, variable in _loaded(part).items()}


def _loaded(file: BinaryIO, names: list[str] | None = None) -> dict[str, Variable]:
    arrays = scipy.io.loadmat(file, variable_names=names, spmatrix=False)
    return {
        _own_name(name, array): _variable(array)
        for name, array in arrays.items()
        if not name.startswith("__")
    }


def _own_name(name: str, array: Any) -> str:
    return array["s0"].item().decode() if name == "None" and _is_old_object(array) else name


def _is_old_object(array: Any) -> bool:
    return isinstance(array, MatlabOpaque) and "s0" in (array.dtype.names or ())


def _variable(array: Any) -> Variable:
    if scipy.sparse.issparse(array):
        return Variable("sparse", array.shape, lambda: array)
    if isinstance(array, MatlabOpaque):
        old = _is_old_object(array)
        return Variable(array["s2"].item().decode() if old else str(array["_Class"].item()))
    if isinstance(array, MatlabFunction):
        return Variable("function_handle")
    if not isinstance(array, np.ndarray):  # a struct with no fields
        return Variable("struct")
    if array.dtype.kind == "U":
        return Variable("char", (len(array), int(np.char.str_len(array).max(initial=0))))
    if names := array.dtype.names:
        # In an array of structs, each field is a cell array.
        fields = {n: _variable(array[n].item() if array.size == 1 else array[n]) for n in names}
        return Variable("struct", array.shape, fields=fields)
    kind = _CLASSES.get(array.dtype.name, array.dtype.name)
    if kind == "cell" and array.size and _variable(array.flat[0]).holds_several:
        kind = NESTED
    return Variable(kind, array.shape, lambda: array)
