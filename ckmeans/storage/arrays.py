"""Checks on the arrays of a model file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .migrations import Arrays

MOST_SHARE = 1 + 1e-9  # a weight or a mass, with room for rounding
# A mixture's means and variances lie far within this, so that no product of them overflows.
MODERATE = 1e30


class ArrayReader:
    """Hands out a stored array once it is known to have the type, shape and range expected."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    def numbers(self, name: str, *shape: int, dtype: type = np.float64) -> NDArray[Any]:
        array = self.arrays[name]
        if array.shape != shape or array.dtype != dtype:
            raise ValueError(f"{name} is {array.dtype} of shape {array.shape}, not {shape}")
        return array

    def amounts(self, name: str, *shape: int, dtype: type = np.float64) -> NDArray[Any]:
        array = self.numbers(name, *shape, dtype=dtype)
        if (array < 0).any():
            raise ValueError(f"{name} is negative")
        return array

    def shares(self, name: str, *shape: int) -> NDArray[Any]:
        array = self.amounts(name, *shape)
        if (array > MOST_SHARE).any():
            raise ValueError(f"{name} is above 1")
        return array

    def within(self, name: str, low: float, high: float, *shape: int) -> NDArray[Any]:
        array = self.numbers(name, *shape)
        if ((array < low) | (array > high)).any():
            raise ValueError(f"{name} is out of range")
        return array

    def codes(self, name: str, n_rows: int, n_slots: Sequence[int]) -> NDArray[Any]:
        array = self.amounts(name, n_rows, len(n_slots), dtype=np.int32)
        if (array >= n_slots).any():
            raise ValueError(f"{name} lies outside its column's values")
        return array
