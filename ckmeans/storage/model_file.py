"""Write and read the ZIP file, and refuse one that is not a whole model."""

import json
import os
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import __version__
from .._atomic import replacing
from .._checks import whole
from ..estimators.base import Clusterer
from .migrations import VERSION, migrate
from .state import pack, unpack

FORMAT = "ckmeans-model"
# Past these, a file could take all the memory before it is found to be damaged.
MAX_JSON_BYTES, MAX_BYTES = 2**28, 2**34

# What JSON or arrays of the wrong form lead to, on the way to a model.
_DAMAGE = (
    zipfile.BadZipFile,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def save(model: Clusterer, path: str | os.PathLike[str], *, notes: Any = None) -> None:
    """Write a fitted estimator to a file that `load` reads, in this release or any later one.

    The file is written whole or not at all. docs/model-files.md says what it holds.

    Parameters
    ----------
    model : a fitted estimator of this library
    path : str or path
        A file that is already there is replaced.
    notes : optional
        Plain values of your own, such as a dict. They come back as `model.notes_`.

    Examples
    --------
    >>> import ckmeans
    >>> model = ckmeans.KModes(2, random_state=0).fit([["tea"], ["tea"], ["cola"]])
    >>> ckmeans.save(model, "drinks.ckm", notes={"survey": "spring"})
    >>> ckmeans.load("drinks.ckm").notes_
    {'survey': 'spring'}
    """
    if not isinstance(model, Clusterer):
        raise TypeError(f"save takes a fitted ckmeans estimator, not {type(model).__name__}.")
    document, arrays = pack(model, getattr(model, "notes_", None) if notes is None else notes)
    header = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    shapes = {name: [array.dtype.name, *array.shape] for name, array in arrays.items()}
    text = json.dumps(header | document | {"arrays": shapes}, allow_nan=False).encode()
    _check_size(len(text), sum(array.nbytes for array in arrays.values()))
    with replacing(path) as scratch:
        with zipfile.ZipFile(scratch, "w") as archive:
            archive.writestr(zipfile.ZipInfo("model.json"), text)
            for name, array in arrays.items():
                little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
                archive.writestr(zipfile.ZipInfo(f"{name}.bin"), little_endian.tobytes())
        try:
            load(scratch)
        except ValueError as error:
            raise ValueError(
                f"This model was not saved, since it would not open again ({error.__context__}). "
                "Turn unusual categories and column names into text or numbers before fitting."
            ) from None


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote. Unlike a pickle, nothing in the file is ever run.

    Raises
    ------
    ValueError
        If the file is not a model, is damaged, or comes from a newer release.

    Examples
    --------
    >>> import ckmeans
    >>> model = ckmeans.KModes(2, random_state=0).fit([["tea"], ["tea"], ["cola"]])
    >>> ckmeans.save(model, "drinks.ckm")
    >>> ckmeans.load("drinks.ckm").predict([["cola"]]).tolist()
    [1]
    """
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                # Stored members cannot be larger than the file, so no small file asks for much.
                if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                    raise ValueError("it is another kind of ZIP file")
                _check_size(
                    archive.getinfo("model.json").file_size, os.fstat(file.fileno()).st_size
                )
                document = json.loads(archive.read("model.json"))
                if document["format"] != FORMAT:
                    raise ValueError("it holds something else")
                if whole("version", document["version"], 1) <= VERSION:
                    shapes = document["arrays"].items()
                    arrays = {name: _array(archive, name, *form) for name, form in shapes}
                    migrate(document, arrays)
                    return unpack(document, arrays)
        except _DAMAGE as error:
            raise ValueError(
                f"{os.fspath(path)} is not a ckmeans model file, or is truncated or damaged "
                f"({type(error).__name__}: {error!s:.250}). Save the model again."
            ) from None
    raise ValueError(
        f"{os.fspath(path)} has model format version {document['version']!r:.20}, which is newer "
        f"than the {VERSION} that ckmeans {__version__} reads. Upgrade ckmeans-adaptive."
    )


def _array(archive: zipfile.ZipFile, name: str, dtype: str, *shape: int) -> NDArray[Any]:
    stored = {"float64": "<f8", "int32": "<i4"}[dtype]
    array = np.frombuffer(archive.read(f"{name}.bin"), stored).reshape(shape).astype(dtype)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} is not finite")
    return array


def _check_size(json_bytes: int, array_bytes: int) -> None:
    if json_bytes > MAX_JSON_BYTES or array_bytes > MAX_BYTES:
        raise ValueError(
            f"A model file is limited to {MAX_JSON_BYTES >> 20} MiB of names and categories, and "
            f"{MAX_BYTES >> 30} GiB of arrays. Fit it without its columns of long text or of many "
            "values, or with fewer clusters."
        )
