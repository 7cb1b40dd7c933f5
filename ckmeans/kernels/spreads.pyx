"""The arithmetic of an overview, which is a few steps for each numeric column."""

import numpy as np

from .distinct import FEW_VALUES

from libc.math cimport fmax, frexp, isfinite, isnan, ldexp, sqrt

from .rows cimport expect_shape

cdef enum:
    MOST_EXPONENT = 1020  # of a power of two whose reciprocal float64 still holds

cdef Py_ssize_t FEW = FEW_VALUES
cdef double QUARTILES_APART = 1.349  # standard deviations, in a bell


def middles_and_units(const double[::1] low not None, const double[::1] high not None):
    """A point in each range, and a power of two in which squares neither overflow nor vanish."""
    cdef Py_ssize_t j, d = low.shape[0]
    cdef int exponent
    expect_shape("high", high.shape, d, -1)
    cdef double[:, ::1] found = np.empty((2, d))
    for j in range(d):
        found[0, j], found[1, j] = low[j] if low[j] == high[j] else 0, 1
        if low[j] < high[j]:
            frexp(high[j] / 2 - low[j] / 2, &exponent)
            found[0, j] = low[j] / 2 + high[j] / 2
            found[1, j] = ldexp(1, -min(max(exponent, -MOST_EXPONENT), MOST_EXPONENT))
    return found.base[0], found.base[1]


cpdef double rounding_variance(Py_ssize_t n_values, double span, double std) noexcept:
    """What a column's variance lacks, as a share of `std` squared, for having only a few values.

    A value stands for anything within half a step of it, and a uniform step has variance 1/12.
    """
    cdef double step = span / (n_values - 1) / std if 1 < n_values <= FEW else 0
    return step * step / 12


def spreads(const Py_ssize_t[::1] n_values not None, const double[::1] low not None,
            const double[::1] high not None, const double[::1] variances not None,
            const double[::1] unit not None, double smallest, double largest):
    """Each column's standard deviation and rounding variance, from `variances` in `unit`.

    A deviation that is not between `smallest` and `largest` is given as 0. The third result is the
    first column with such a one, or -1.
    """
    cdef Py_ssize_t j, d = n_values.shape[0], first_extreme = -1
    cdef double std
    expect_shape("low", low.shape, d, -1)
    expect_shape("high", high.shape, d, -1)
    expect_shape("variances", variances.shape, max(variances.shape[0], d), -1)
    expect_shape("unit", unit.shape, d, -1)
    cdef double[:, ::1] found = np.zeros((2, d))
    for j in range(d):
        if n_values[j] > 1:
            std = sqrt(variances[j]) / unit[j]
            if smallest < std < largest:
                found[0, j] = std
                found[1, j] = rounding_variance(n_values[j], high[j] - low[j], std)
            elif first_extreme < 0:
                first_extreme = j
    return found.base[0], found.base[1], first_extreme


def robust_stds(const double[:, ::1] rising not None):
    """From the quartiles of each row of `rising`, which has any NaN last."""
    cdef Py_ssize_t j, last
    cdef double[::1] found = np.zeros(rising.shape[0])
    for j in range(rising.shape[0]):
        last = rising.shape[1] - 1
        while last >= 0 and isnan(rising[j, last]):
            last -= 1
        if last > 0:
            found[j] = fmax(rising[j, last - last // 4] - rising[j, last // 4], 0) / QUARTILES_APART
    return found.base


def all_finite(const double[:, ::1] sums not None):
    cdef Py_ssize_t k, i
    for k in range(sums.shape[0]):
        for i in range(sums.shape[1]):
            if not isfinite(sums[k, i]):
                return False
    return True
