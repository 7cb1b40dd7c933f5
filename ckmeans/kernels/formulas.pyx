"""The weight rules. Each takes a row of dispersions per cluster, and how often each column counts.

They use the C library's exp and pow: NumPy's differ between instruction sets.
"""

import numpy as np

from libc.math cimport INFINITY, exp

from .rows cimport expect_shape


cdef void normalise(double* row, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t j
    cdef double total = 0
    for j in range(n):
        total += row[j]
    for j in range(n):
        row[j] /= total


cdef void softmax(double* row, const double[::1] counts, double factor) noexcept nogil:
    """Replace x by counts * exp(factor * x), normalised, without overflow."""
    cdef Py_ssize_t j
    cdef double top = -INFINITY if factor > 0 else INFINITY
    for j in range(counts.shape[0]):
        if counts[j] > 0:
            top = max(top, row[j]) if factor > 0 else min(top, row[j])
    for j in range(counts.shape[0]):
        if counts[j] == 0 or row[j] == top:
            row[j] = counts[j]
        else:
            row[j] = counts[j] * exp(factor * (row[j] - top))
    normalise(row, counts.shape[0])


cdef double[:, ::1] checked_copy(dispersion, const double[::1] counts):
    cdef double[:, ::1] copy = np.array(dispersion, np.float64, order="C")
    expect_shape("column weights", counts.shape, max(copy.shape[1], 1), -1)
    expect_shape("dispersion", copy.shape, copy.shape[0], counts.shape[0])
    return copy


def power_weights(dispersion, const double[::1] counts not None, double beta):
    """counts * dispersion ** (-1 / (beta - 1)), normalised. Zero dispersions share the weight."""
    cdef double[:, ::1] w = checked_copy(dispersion, counts)
    cdef Py_ssize_t k, j
    cdef double smallest
    for k in range(w.shape[0]):
        smallest = INFINITY
        for j in range(w.shape[1]):
            if counts[j] > 0:
                smallest = min(smallest, w[k, j])
        for j in range(w.shape[1]):
            if counts[j] == 0 or w[k, j] == smallest:
                w[k, j] = counts[j]
            else:
                w[k, j] = counts[j] * power(smallest / w[k, j], 1 / (beta - 1))
        normalise(&w[k, 0], w.shape[1])
    return w.base


def soft_weights(dispersion, const double[::1] counts not None, previous, momentum, sharpness):
    """momentum * previous + (1 - momentum) * softmax(-sharpness * dispersion)."""
    cdef double[:, ::1] w = checked_copy(dispersion, counts)
    cdef Py_ssize_t k
    for k in range(w.shape[0]):
        softmax(&w[k, 0], counts, -sharpness)
    return momentum * previous + (1 - momentum) * w.base


def entropy_weights(dispersion, const double[::1] counts not None, double alpha):
    """softmax(-alpha * score), where the scores are 1 / (1 + dispersion), normalised."""
    cdef double[:, ::1] w = checked_copy(dispersion, counts)
    cdef Py_ssize_t k, j
    cdef double total
    for k in range(w.shape[0]):
        total = 0
        for j in range(w.shape[1]):
            w[k, j] = 1 / (1 + w[k, j])
            total += counts[j] * w[k, j]
        for j in range(w.shape[1]):
            w[k, j] /= total
        softmax(&w[k, 0], counts, -alpha)
    return w.base
