"""The weight rules. Each takes a row of dispersions per cluster, and the columns' multiplicity.

That is how many times each column counts. The rules use the C library's exp and pow: NumPy's differ
between instruction sets.
"""

import numpy as np

from libc.math cimport INFINITY, exp, sqrt

from .rows cimport expect_shape

cdef enum:
    PARTIAL_SUMS = 8  # independent sums that vectorise, fixed so that the bits are too


cdef void normalise(double* row, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t j
    cdef double total = 0
    for j in range(n):
        total += row[j]
    for j in range(n):
        row[j] /= total


cdef void softmax(double* row, const double[::1] multiplicity, double factor) noexcept nogil:
    """Replace x by multiplicity * exp(factor * x), normalised, without overflow."""
    cdef Py_ssize_t j
    cdef double peak = -INFINITY if factor > 0 else INFINITY
    for j in range(multiplicity.shape[0]):
        if multiplicity[j] > 0:
            peak = max(peak, row[j]) if factor > 0 else min(peak, row[j])
    for j in range(multiplicity.shape[0]):
        if multiplicity[j] == 0 or row[j] == peak:
            row[j] = multiplicity[j]
        else:
            row[j] = multiplicity[j] * exp(factor * (row[j] - peak))
    normalise(row, multiplicity.shape[0])


cdef double[:, ::1] checked_copy(dispersion, const double[::1] multiplicity):
    cdef double[:, ::1] copy = np.array(dispersion, np.float64, order="C")
    expect_shape("column weights", multiplicity.shape, max(copy.shape[1], 1), -1)
    expect_shape("dispersion", copy.shape, copy.shape[0], multiplicity.shape[0])
    return copy


def to_unit_length(double[:, ::1] points not None, const double[::1] multiplicity not None):
    """Scale each row in place. A row of zeros stays as it is."""
    cdef Py_ssize_t k, j, lane, d = multiplicity.shape[0]
    cdef double part[PARTIAL_SUMS]
    cdef double total, factor
    cdef double* row
    expect_shape("points", points.shape, points.shape[0], max(d, 1))
    for k in range(points.shape[0]):
        row, total = &points[k, 0], 0
        for lane in range(PARTIAL_SUMS):
            part[lane] = 0
        for j in range(d // PARTIAL_SUMS):
            for lane in range(PARTIAL_SUMS):
                part[lane] += multiplicity[j * PARTIAL_SUMS + lane] * (
                    row[j * PARTIAL_SUMS + lane] * row[j * PARTIAL_SUMS + lane]
                )
        for j in range(d - d % PARTIAL_SUMS, d):
            total += multiplicity[j] * (row[j] * row[j])
        for lane in range(PARTIAL_SUMS):
            total += part[lane]
        factor = 1 / sqrt(total) if total > 0 else 1
        for j in range(d):
            row[j] *= factor


def power_weights(dispersion, const double[::1] multiplicity not None, double beta):
    """multiplicity * dispersion ** (-1 / (beta - 1)), normalised.

    Columns of zero dispersion share all the weight.
    """
    cdef double[:, ::1] weights = checked_copy(dispersion, multiplicity)
    to_power_weights(weights, multiplicity, beta)
    return weights.base


cdef void to_power_weights(double[:, ::1] weights, const double[::1] multiplicity,
                           double beta) noexcept nogil:
    """The same in place."""
    cdef Py_ssize_t k, j
    cdef double smallest
    for k in range(weights.shape[0]):
        smallest = INFINITY
        for j in range(weights.shape[1]):
            if multiplicity[j] > 0:
                smallest = min(smallest, weights[k, j])
        for j in range(weights.shape[1]):
            if multiplicity[j] == 0 or weights[k, j] == smallest:
                weights[k, j] = multiplicity[j]
            else:
                weights[k, j] = multiplicity[j] * power(smallest / weights[k, j], 1 / (beta - 1))
        normalise(&weights[k, 0], weights.shape[1])


def soft_weights(dispersion, const double[::1] multiplicity not None, previous, momentum,
                 sharpness):
    """momentum * previous + (1 - momentum) * softmax(-sharpness * dispersion)."""
    cdef double[:, ::1] weights = checked_copy(dispersion, multiplicity)
    cdef Py_ssize_t k
    for k in range(weights.shape[0]):
        softmax(&weights[k, 0], multiplicity, -sharpness)
    return momentum * previous + (1 - momentum) * weights.base


def entropy_weights(dispersion, const double[::1] multiplicity not None, double alpha):
    """softmax(-alpha * score), where the scores are 1 / (1 + dispersion), normalised."""
    cdef double[:, ::1] weights = checked_copy(dispersion, multiplicity)
    cdef Py_ssize_t k, j
    cdef double total
    for k in range(weights.shape[0]):
        total = 0
        for j in range(weights.shape[1]):
            weights[k, j] = 1 / (1 + weights[k, j])
            total += multiplicity[j] * weights[k, j]
        for j in range(weights.shape[1]):
            weights[k, j] /= total
        softmax(&weights[k, 0], multiplicity, -alpha)
    return weights.base
