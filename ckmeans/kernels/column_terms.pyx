"""The arithmetic of a metric: how much each column counts in a distance, and how it is smoothed."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, pow
from libc.string cimport memcpy

from .rows cimport MOMENTS, WEIGHT, expect_shape

cdef enum:
    MULTIPLICITY, DISPERSION, ROUNDING, FLOOR, N_ARRAYS


@cython.final
cdef class ColumnTerms:
    """What an overview says of each column's term. The arrays have a value per column.

    With `keeps_constant`, a column counts though it never varies. With `keeps_unfilled`, a sparse
    one counts though it has no entry.
    """

    cdef readonly object multiplicity, dispersion, rounding_variance, floor
    # Of the numeric columns that have a weight: the first with no cell, and the one that varies
    # most. Each is -1 if there is none.
    cdef readonly Py_ssize_t first_empty, widest
    cdef readonly double least_multiplicity, total_multiplicity  # of the columns that count
    cdef double[:, ::1] table
    cdef Py_ssize_t n_numeric

    def __init__(self, const double[::1] weights not None, overview, bint standardise,
                 bint keeps_constant, bint keeps_unfilled):
        cdef const double[::1] std = overview.std, rounding = overview.rounding_variance
        cdef const double[::1] filled = overview.filled_share
        cdef const double[:, ::1] sums = overview.stats.sums, typical = overview.typical.dispersion
        cdef Py_ssize_t j, d = std.shape[0], n = weights.shape[0]
        cdef bint varies, is_sparse = filled is not None
        expect_shape("column weights", weights.shape, max(n, d, 1), -1)
        expect_shape("rounding variances", rounding.shape, d, -1)
        expect_shape("sums", sums.shape, 1, max(sums.shape[1], MOMENTS + d))
        expect_shape("typical dispersions", typical.shape, 1, n)
        if is_sparse:
            expect_shape("filled shares", filled.shape, n, -1)
        self.table = table = np.zeros((N_ARRAYS, n))
        self.multiplicity, self.dispersion = table[MULTIPLICITY], table[DISPERSION:DISPERSION + 1]
        self.rounding_variance, self.floor = table[ROUNDING], table[FLOOR]
        self.n_numeric, self.first_empty, self.widest = d, -1, -1
        for j in range(n):
            varies = std[j] > 0 if j < d else typical[0, j] > 0
            if varies or keeps_constant or (keeps_unfilled and is_sparse and filled[j] == 0):
                self.table[MULTIPLICITY, j] = weights[j]
            self.table[DISPERSION, j] = typical[0, j]
        for j in range(d):
            self.table[ROUNDING, j] = rounding[j]
            if is_sparse and standardise:
                self.table[DISPERSION, j] /= std[j] * std[j] if std[j] > 0 else INFINITY
            elif standardise:
                self.table[DISPERSION, j] = std[j] > 0
            elif not is_sparse:
                self.table[DISPERSION, j] = std[j] * std[j] if weights[j] > 0 else 0
            if weights[j] > 0:
                if self.first_empty < 0 and sums[0, WEIGHT] <= sums[0, MOMENTS + j]:
                    self.first_empty = j
                if std[j] > (std[self.widest] if self.widest >= 0 else 0):
                    self.widest = j
        if not self.add_up():
            memcpy(&self.table[MULTIPLICITY, 0], &weights[0], n * sizeof(double))
            self.add_up()

    cdef double add_up(self) noexcept:
        cdef Py_ssize_t j
        cdef double times, least = INFINITY, total = 0
        for j in range(self.table.shape[1]):
            times = self.table[MULTIPLICITY, j]
            least = min(least, times if times > 0 else INFINITY)
            total += times
        self.least_multiplicity, self.total_multiplicity = least, total
        return total

    def smooth(self, double smoothing, double mismatch_smoothing):
        """Raise the floors from 0. `smoothing` is a share of the numeric columns' mean variance."""
        cdef Py_ssize_t j, d = self.n_numeric
        smoothing *= mean(&self.table[DISPERSION, 0], &self.table[MULTIPLICITY, 0], d)
        for j in range(d):
            self.table[FLOOR, j] = smoothing + self.table[ROUNDING, j] * self.table[DISPERSION, j]
        for j in range(d, self.table.shape[1]):
            self.table[FLOOR, j] = mismatch_smoothing


cdef double mean(const double* variances, const double* multiplicity, Py_ssize_t n) noexcept:
    cdef Py_ssize_t j
    cdef double total = 0, count = 0
    for j in range(n):
        total += multiplicity[j] * variances[j]
        count += multiplicity[j]
    return total / count if count else 0


def mean_variance(const double[::1] variances not None, const double[::1] multiplicity not None):
    """Of the first columns, each as many times as it counts; 0 if none does."""
    cdef Py_ssize_t n = variances.shape[0]
    expect_shape("column weights", multiplicity.shape, max(multiplicity.shape[0], n), -1)
    return mean(&variances[0], &multiplicity[0], n) if n else 0.0


def inverses(const double[::1] std not None):
    """1 / std, or 1 for a constant column."""
    cdef Py_ssize_t j
    cdef double[::1] found = np.empty(std.shape[0])
    for j in range(std.shape[0]):
        found[j] = 1 / (std[j] if std[j] > 0 else 1)
    return found.base


def learned_gains(const double[::1] multiplicity not None, double beta):
    """What makes a column of weight c act as c copies that share its learned weight."""
    cdef Py_ssize_t j
    cdef double times
    cdef double[::1] gains = np.empty(multiplicity.shape[0])
    for j in range(multiplicity.shape[0]):
        times = multiplicity[j]
        gains[j] = times if times == 0 or times == 1 else pow(times, 1 - beta)
    return gains.base
