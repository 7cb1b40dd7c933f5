"""Random-looking numbers from integer arithmetic alone, which no NumPy release can change."""

import math
import zlib

import numpy as np


class Draws:
    """The SplitMix64 stream of a name."""

    def __init__(self, name):
        self.position = zlib.crc32(name.encode()) << 32

    def integers(self, below, *shape):
        count = math.prod(shape)
        z = (np.arange(count, dtype=np.uint64) + np.uint64(self.position)) * np.uint64(
            0x9E3779B97F4A7C15
        )
        self.position += count
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            z = (z ^ (z >> np.uint64(shift))) * np.uint64(factor)
        return (z % np.uint64(below)).astype(np.int64).reshape(shape)

    def bell(self, *shape):
        """Whole numbers, roughly normal with a standard deviation of 100."""
        return self.integers(173, 4, *shape).sum(axis=0) - 344

    def rows(self, n, k):
        """k distinct 1-based row numbers."""
        return tuple(int(row) + 1 for row in np.argsort(self.integers(2**62, n), kind="stable")[:k])
