"""Read arguments as MATLAB and `scipy.io.loadmat` give them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, parameter, whole
from .._config import thread_count
from .._messages import BadRow
from ..columns.encoded import EncodedTable, numeric_table
from ..columns.raw import RawTable
from ..columns.sparse import MOST_DENSE_CELLS, is_scipy_sparse


def unwrapped(name: str, value: Any) -> Any:
    """A struct's field, without the 1 x 1 arrays that `loadmat` puts around it."""
    while isinstance(value, np.ndarray) and value.dtype == object and value.size == 1:
        value = value.item()
    if isinstance(value, np.ndarray) and value.dtype.names:
        raise ValueError(f"{name} is a struct. Pass one of its fields: {value.dtype.names}.")
    # A dict of columns is a table. `loadmat` makes other dicts, of a file and of a struct.
    if isinstance(value, dict) and any(np.ndim(part) != 1 for part in value.values()):
        names = tuple(key for key in value if not str(key).startswith("__"))
        raise ValueError(f"{name} is a struct or a whole file. Pass one of its parts: {names}.")
    return value


def matrix(X: Any) -> EncodedTable:
    """`full(double(X))`. A vector is one column, and float32 is widened as it is read."""
    X = unwrapped("X", X)
    if is_scipy_sparse(X):
        _check_fillable(X)
    elif isinstance(X, list | tuple) and all(np.ndim(cell) == 0 for cell in X):
        X = [[cell] for cell in X]
    elif getattr(X, "ndim", 2) < 2:
        X = np.reshape(np.asanyarray(X), (-1, 1))
    source = RawTable(X)
    if 0 in source.shape:
        raise ValueError(f"X is empty: its shape is {source.shape}. It needs a row and a column.")
    return numeric_table(source.numbers(range(source.shape[1])), thread_count())


def _check_fillable(X: Any) -> None:
    if math.prod(X.shape) > MOST_DENSE_CELLS:
        raise ValueError(
            f"X is a sparse matrix of shape {X.shape}, and at most {MOST_DENSE_CELLS:,} cells are "
            "filled in. Pass X.toarray() if it fits in memory, or use AdaptiveKMeans."
        )


def refuse_non_finite(table: EncodedTable) -> None:
    try:
        table.refuse_infinity(or_nan=True)
    except BadRow as error:
        raise ValueError(f"X must be finite. {error} Rows and columns count from 0 here.") from None


def scalar(name: str, value: Any) -> Any:
    """A number, or a 1 x 1 array of one."""
    array = np.asarray(unwrapped(name, value))
    if array.size != 1 or array.dtype.kind not in "iuf":
        raise ValueError(f"{name} must be a single real number, not {value!r:.60}.")
    return array.item()


def count(name: str, value: Any) -> int:
    number = scalar(name, value)
    return whole(name, int(number) if float(number).is_integer() else number, 1)


def exponent(beta: Any) -> float:
    return parameter("beta", scalar("beta", beta))


def finite(name: str, values: Any) -> Floats:
    array = np.asarray(unwrapped(name, values))
    if array.dtype.kind not in "biuf" or not array.size or not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers, not {values!r:.60}.")
    return np.array(array, np.float64, order="C")


def clusters(centroids: Any, poids: Any, d: int) -> tuple[Floats, Floats]:
    """Two K x d matrices. `loadmat` may have squeezed them to vectors, if K or d is 1."""
    centres, weights = finite("centroids", centroids), finite("poids", poids)
    if centres.shape != weights.shape:
        raise ValueError(
            f"centroids and poids must both be K x d, not {centres.shape} and {weights.shape}."
        )
    if centres.ndim < 2 and d in (1, centres.size):
        centres, weights = centres.reshape(-1, d), weights.reshape(-1, d)
    if centres.shape[1:] != (d,):
        raise ValueError(f"X has {d} columns, so centroids must be K x {d}, not {centres.shape}.")
    if (weights < 0).any():
        raise ValueError("poids has a negative weight. The order is centroids, then poids.")
    return centres, weights


def positions(name: str, values: Any, length: int, top: int, top_name: str) -> NDArray[np.int32]:
    """A vector of whole numbers in 1..top, as 0-based indices."""
    array = np.asarray(unwrapped(name, values))
    if (
        array.dtype.kind not in "iuf"
        or array.size != length
        or max(array.shape, default=1) != length
    ):
        raise ValueError(
            f"{name} must be a vector of {length} numbers, not {array.dtype}, {array.shape}."
        )
    array = array.ravel()
    low, high = array.min(), array.max()
    if not (low >= 1 and high <= top) or (array.dtype.kind == "f" and (array % 1).any()):
        hint = " They look 0-based: add 1." if low == 0 and high < top else ""
        raise ValueError(
            f"{name} must hold whole numbers in 1..{top_name} = 1..{top}, but runs from {low:g} to "
            f"{high:g}.{hint}"
        )
    return array.astype(np.int32) - 1
