"""For each skewed column, the mildest logarithm that makes it symmetric."""

import numpy as np

from libc.float cimport DBL_MIN
from libc.math cimport copysign, fabs, sqrt

from .isa cimport PADDING, padded, vector
from .rows cimport Buffer, expect_shape
from .sorted_cells cimport SortedCells

# A logarithm is worth a try from this skewness: three tiers ten times apart have about 1.
cdef double SKEWED = 0.75
cdef double SYMMETRIC = 0.3  # skewness that no stronger logarithm is needed for
# Widths to try, in standard deviations, halve from a mild curve to nearly a plain logarithm.
cdef double WIDEST = 4, NARROWEST = 1.0 / 2048
# A narrower curve would tear the lowest cells from the rest, so a width is at least this quantile
# of the cells above the edge. It rises with the share of cells on the edge, such as zeros.
cdef double LEAST_QUANTILE = 0.02, QUANTILE_PER_EDGE_SHARE = 0.25

cdef enum:
    FEWEST_VALUES = 5  # a logarithm only respaces fewer
    FEWEST_CELLS = 20  # fewer tell nothing of a tail

# One column's values, from 0 to 1, and their shares of its weight. Zeros pad them to whole vectors.
ctypedef struct Column:
    double* values
    double* shares
    double* logs
    Py_ssize_t n


def log_curves(SortedCells cells not None, const double[::1] low not None,
               const double[::1] high not None, const double[::1] n_cells not None,
               const Py_ssize_t[::1] columns not None):
    """Each column's edge and width, as a `Transform` has them, or None if no logarithm helps.

    Only the `columns` are looked at, with their cells kept within `low` and `high`.
    """
    cdef Py_ssize_t i, j, d = cells.values.shape[0], room = padded(cells.values.shape[1])
    cdef double std, skew, width
    cdef bint any_helps = False
    expect_shape("low", low.shape, d, -1)
    expect_shape("high", high.shape, d, -1)
    expect_shape("n_cells", n_cells.shape, d, -1)
    cdef double[:, ::1] curves = np.zeros((2, d))
    cdef Buffer memory = Buffer(3 * room * sizeof(double))
    cdef double* start = <double*>memory.data
    cdef Column column = Column(start, start + room, start + 2 * room, 0)
    for i in range(columns.shape[0]):
        j = columns[i]
        if not 0 <= j < d:
            raise ValueError("An index lies outside its table.")
        if n_cells[j] < FEWEST_CELLS or read(&column, cells, j, low[j], high[j]) < FEWEST_VALUES:
            continue
        std, skew = std_and_skew(column.values, column.shares, column.n)
        if not fabs(skew) > SKEWED:
            continue
        if skew < 0:
            mirror(&column)
        width = mildest_width(&column, std, fabs(skew))
        curves[0, j] = low[j] if skew > 0 else high[j]
        curves[1, j] = copysign(width, skew) * (high[j] - low[j])
        any_helps |= width > 0
    return (curves.base[0], curves.base[1]) if any_helps else None


cdef Py_ssize_t read(Column* column, SortedCells cells, Py_ssize_t j, double low,
                     double high) noexcept:
    """Return how many values still differ within the limits."""
    cdef Py_ssize_t i, n_distinct = 1, n = cells.n_values[j]
    cdef const double* values = &cells.values[j, 0] if n else NULL
    cdef const double* weights = &cells.weights[j, 0] if n else NULL
    cdef double total = cells.totals[j]
    for i in range(n):
        column.values[i] = (min(max(values[i], low), high) - low) / (high - low)
        column.shares[i] = weights[i] / total
    for i in range(1, n):
        n_distinct += values[i] > low and values[i - 1] < high
    for i in range(n, padded(n)):
        column.values[i] = column.shares[i] = 0
    column.n = n
    return n_distinct if high > low else 1


cdef void mirror(Column* column) noexcept:
    """Turn a tail to the left into one to the right."""
    cdef Py_ssize_t i, other
    for i in range((column.n + 1) // 2):
        other = column.n - 1 - i
        column.values[i], column.values[other] = 1 - column.values[other], 1 - column.values[i]
        column.shares[i], column.shares[other] = column.shares[other], column.shares[i]


cdef double mildest_width(Column* column, double std, double skew) noexcept:
    """0 means that no logarithm helps."""
    cdef Py_ssize_t i
    cdef double width, left, best = 0, relative = WIDEST, least = least_width(column)
    while relative >= NARROWEST and skew > SYMMETRIC and relative * std >= least:
        width = relative * std
        for i in range(padded(column.n)):
            column.logs[i] = column.values[i] + width
        vector().logarithms(column.logs, padded(column.n))
        left = fabs(std_and_skew(column.logs, column.shares, column.n)[1])
        if left < skew:
            best, skew = width, left
        relative /= 2
    return best


cdef double least_width(const Column* column) noexcept:
    cdef Py_ssize_t i = 0
    cdef double below = 0
    while i < column.n - 1 and column.values[i] == 0:
        below += column.shares[i]
        i += 1
    cdef double quantile = below + (1 - below) * (LEAST_QUANTILE + QUANTILE_PER_EDGE_SHARE * below)
    while i < column.n - 1 and below + column.shares[i] <= quantile:
        below += column.shares[i]
        i += 1
    return column.values[i]


cdef (double, double) std_and_skew(const double* values, const double* shares,
                                   Py_ssize_t n) noexcept:
    """Each lane has sums of its own, so that no addition waits for the one before it."""
    cdef double[PADDING] firsts, seconds, thirds
    cdef double deviation, square, mean = 0, variance = 0, third = 0
    cdef Py_ssize_t block, lane, i, n_blocks = padded(n) // PADDING
    for lane in range(PADDING):
        firsts[lane] = seconds[lane] = thirds[lane] = 0
    for block in range(n_blocks):
        for lane in range(PADDING):
            i = block * PADDING + lane
            firsts[lane] += shares[i] * values[i]
    for lane in range(PADDING):
        mean += firsts[lane]
    for block in range(n_blocks):
        for lane in range(PADDING):
            i = block * PADDING + lane
            deviation = values[i] - mean
            square = shares[i] * deviation * deviation
            seconds[lane] += square
            thirds[lane] += square * deviation
    for lane in range(PADDING):
        variance += seconds[lane]
        third += thirds[lane]
    return sqrt(variance), third / max(variance * sqrt(variance), DBL_MIN)
