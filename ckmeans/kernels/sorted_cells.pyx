"""Some cells of each numeric column, as its distinct values in rising order and their weights."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, NAN, isnan

from .rows cimport expect_shape

cdef double ROUNDING = 1e-9  # of a sum of weights


cdef double with_rounding(double weight) noexcept:
    """The most that a sum of weights comes to, if it should equal this one."""
    return weight * (1 + ROUNDING)


@cython.final
cdef class SortedCells:
    """`rising` is columns x cells, with NaN last. It is overwritten, and so are any `weights`."""

    def __init__(self, rising, weights=None):
        cdef Py_ssize_t j, i, n
        cdef bint is_weighted = weights is not None
        cdef double x, weight, before, running, total
        self.values = rising
        self.weights = weights if is_weighted else np.empty_like(rising)
        expect_shape("weights", self.weights.shape, self.values.shape[0], self.values.shape[1])
        self.n_values, self.totals = np.empty(len(rising), np.intp), np.empty(len(rising))
        for j in range(self.values.shape[0]):
            n, before, running, total = 0, NAN, 0, 0
            for i in range(self.values.shape[1]):
                x, weight = self.values[j, i], self.weights[j, i] if is_weighted else 1
                if isnan(x):
                    break
                # No branch on a tie, which cannot be predicted.
                n += x != before
                running = running * (x == before) + weight
                self.values[j, n - 1], self.weights[j, n - 1] = x, running
                before = x
                total += weight
            self.n_values[j], self.totals[j] = n, total

    def extremes(self):
        """Each column's lowest and highest cell; inf and -inf if it has none."""
        cdef Py_ssize_t j, n
        cdef double[:, ::1] found = np.empty((2, self.values.shape[0]))
        for j in range(self.values.shape[0]):
            n = self.n_values[j]
            found[0, j] = self.values[j, 0] if n else INFINITY
            found[1, j] = self.values[j, n - 1] if n else -INFINITY
        return found.base[0], found.base[1]

    def heaviest_shares(self):
        """The share of each column's weight that its commonest value has."""
        cdef Py_ssize_t j, i
        cdef double heaviest
        cdef double[::1] shares = np.empty(self.values.shape[0])
        for j in range(self.values.shape[0]):
            heaviest = 0
            for i in range(self.n_values[j]):
                heaviest = max(heaviest, self.weights[j, i])
            shares[j] = heaviest / self.totals[j] if heaviest else 0
        return shares.base

    cdef (double, double) trimmed(self, Py_ssize_t column, double share) noexcept:
        """A column's range, once up to this share of its weight is gone from each end."""
        cdef Py_ssize_t first = 0, last = self.n_values[column] - 1
        cdef double allowed = with_rounding(share * self.totals[column])
        if last < 0:
            return NAN, NAN
        cdef double gone = self.weights[column, first]
        while first < last and gone <= allowed:
            first += 1
            gone += self.weights[column, first]
        gone = self.weights[column, last]
        while last > 0 and gone <= allowed:
            last -= 1
            gone += self.weights[column, last]
        return self.values[column, first], self.values[column, last]
