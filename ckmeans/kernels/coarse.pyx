"""Round a numeric model to 16-bit integers, with a bound on what that can do to a comparison.

Up to a part that all clusters share, a distance is u . w + c, where u lists a row's cells and their
squares. Each of u and w is rounded in a unit of its own, which gives its longest run of columns the
length COARSE_NORM, so no run's sum overflows. Rounding by half a unit moves the product, in units,
by at most (|u|_1 + |w|_1) / 2 plus a quarter per term, and |u|_1 <= sqrt(terms) * COARSE_NORM in
each run. That error is taken off each score, and twice it is the slack of the best. A hundredth
more, and a little for each run, covers the rounding of float32 and of the exact distances.
"""

from libc.math cimport ldexp, sqrt
from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.stdlib cimport abs
from libc.string cimport memset

from .isa cimport COARSE_NORM, LOOKUP_PADDING, RUN, SQUARE, vector

cdef enum:
    # Below these, rounding the rows costs more than it saves. Above, the hundredth is not enough.
    FEWEST_CLUSTERS = 14
    FEWEST_COLUMNS = 12
    MOST_COLUMNS = 8192


cdef inline int32_t nearest(double x) noexcept nogil:
    return <int32_t>(x + 32768.5) - 32768


cdef Buffer prepare_coarse(Distances model, double factor, Coarse* coarse):
    """Fill `coarse` and return the memory behind it, or None if it would not pay.

    `factor` is that of the float32 screen, which brings the coefficients into its range.
    """
    cdef Py_ssize_t k, j, run, n = model.n_clusters, d = model.layout.n_numeric
    if model.layout.n_coded or n < FEWEST_CLUSTERS or not FEWEST_COLUMNS <= d <= MOST_COLUMNS:
        return None
    if not vector().has_coarse():
        return None
    cdef Buffer memory = Buffer(8 * 3 * d + 4 * (n * (d + 4) + LOOKUP_PADDING))
    cdef const double[::1] stretch = model.geometry.stretch
    cdef double* shared = <double*>memory.data
    cdef double* linear = shared + d
    cdef double* square = linear + d
    coarse.n_clusters, coarse.n_numeric, coarse.pairs = n, d, <int32_t*>(square + d)
    coarse.unit = <float*>(coarse.pairs + n * d)
    coarse.error, coarse.constant = coarse.unit + n, coarse.unit + 2 * n
    coarse.slack = coarse.unit + 3 * n
    memset(coarse.slack + n, 0, 4 * LOOKUP_PADDING)
    memset(shared, 0, 8 * d)
    cdef double a, z, constant, length, longest, steepest, unit, error, row_error = d / 2.0
    cdef int32_t low, high
    cdef Py_ssize_t size
    for k in range(n):
        for j in range(d):
            shared[j] += model.coefficients[k * d + j] * stretch[j] * factor
    for j in range(d):
        shared[j] /= n
    for run in range((d + RUN - 1) // RUN):
        row_error += sqrt(2.0 * min(RUN, d - run * RUN)) * COARSE_NORM / 2
    for k in range(n):
        constant, longest, steepest = model.constant[k] * factor, 0, 0
        for run in range((d + RUN - 1) // RUN):
            length = 0
            for j in range(run * RUN, min((run + 1) * RUN, d)):
                a = model.coefficients[k * d + j] * stretch[j] * factor
                z = (model.centres[k, j] - model.geometry.origin[j]) * model.geometry.scale[j]
                linear[j], square[j] = -2 * a * z, (a - shared[j]) * <double>SQUARE
                length += linear[j] * linear[j] + square[j] * square[j]
                constant += a * z * z
                steepest = max(steepest, a)
            longest = max(longest, length)
        coarse.unit[k] = unit = <float>max(
            max(sqrt(longest), steepest / 100) / <double>COARSE_NORM, ldexp(1, -40)
        )
        size, a = 0, 1 / unit
        for j in range(d):
            low, high = nearest(linear[j] * a), nearest(square[j] * a)
            coarse.pairs[k * d + j] = <int32_t>(<uint16_t>low | <uint32_t><uint16_t>high << 16)
            size += abs(low) + abs(high)
        coarse.error[k] = error = (1.01 + 1e-3 * (d // RUN)) * (row_error + size / 2.0)
        coarse.constant[k] = constant * (1 - 1e-6)
        # A row's unit is at least 1 / COARSE_NORM, so this covers the constant's rounding too.
        coarse.slack[k] = 2 * error * unit + 2e-6 * constant * <double>COARSE_NORM
    return memory
