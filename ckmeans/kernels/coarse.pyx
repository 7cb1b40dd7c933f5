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
    INT16_OFFSET = 32768  # makes any 16-bit value positive, so that truncating it rounds down

# The proof's "hundredth more, and a little for each run".
cdef double ERROR_MARGIN = 1.01
cdef double ERROR_MARGIN_PER_RUN = 1e-3
# This share is taken off a cluster's constant, to cover its rounding to float32.
cdef double CONSTANT_ERROR = 1e-6
# A cluster near the mean of all has almost no length. Its unit still follows its largest
# coefficient, divided by this, since the rounding of the exact distances does.
cdef double STEEPEST_PER_LENGTH = 100
# Keeps a unit, and its products with a row's, clear of float32's underflow.
cdef double SMALLEST_UNIT = ldexp(1, -40)


cdef inline int32_t nearest(double x) noexcept nogil:
    """Round a number in the 16-bit range, without a call to the C library."""
    return <int32_t>(x + (<double>INT16_OFFSET + 0.5)) - INT16_OFFSET


cdef inline int32_t as_pair(int32_t low, int32_t high) noexcept nogil:
    return <int32_t>(<uint16_t>low | (<uint32_t><uint16_t>high << 16))


cdef Py_ssize_t coarse_bytes(Distances model) noexcept:
    """The memory that the model's 16-bit screen takes, or 0 if that would not pay."""
    cdef Py_ssize_t n = model.n_clusters, d = model.layout.n_numeric
    if model.layout.n_coded or n < FEWEST_CLUSTERS or not FEWEST_COLUMNS <= d <= MOST_COLUMNS:
        return 0
    if not vector().has_coarse():
        return 0
    return (
        sizeof(double) * 3 * d + sizeof(int32_t) * n * d + sizeof(float) * (4 * n + LOOKUP_PADDING)
    )


cdef void prepare_coarse(Distances model, char* memory, double factor,
                         Coarse* coarse) noexcept nogil:
    """`factor` is that of the float32 screen, which brings the coefficients into its range."""
    cdef Py_ssize_t k, j, run, n = model.n_clusters, d = model.layout.n_numeric
    cdef double* shared = <double*>memory
    cdef double* linear = shared + d
    cdef double* square = linear + d
    coarse.n_clusters, coarse.n_numeric = n, d
    coarse.pairs = <int32_t*>(square + d)
    coarse.unit = <float*>(coarse.pairs + n * d)
    coarse.error = coarse.unit + n
    coarse.constant = coarse.error + n
    coarse.slack = coarse.constant + n
    memset(coarse.slack + n, 0, sizeof(float) * LOOKUP_PADDING)

    # The part that all clusters share is the mean coefficient of each column's square.
    cdef const double* screen_factor = &model.geometry.screen_factor[0]
    memset(shared, 0, sizeof(double) * d)
    for k in range(n):
        for j in range(d):
            shared[j] += model.coefficients[k * d + j] * screen_factor[j] * factor
    for j in range(d):
        shared[j] /= n

    # The part of the error that is the same for every cluster: |u|_1 / 2, and a quarter per term.
    cdef Py_ssize_t n_runs = (d + RUN - 1) // RUN
    cdef double row_error = d / 2.0
    for run in range(n_runs):
        row_error += sqrt(2.0 * min(RUN, d - run * RUN)) * COARSE_NORM / 2

    cdef double margin = ERROR_MARGIN + ERROR_MARGIN_PER_RUN * (d // RUN)
    cdef double a, z, constant, run_square, longest_square, length, steepest, unit, per_unit, error
    cdef int32_t low, high
    cdef Py_ssize_t l1_norm
    for k in range(n):
        constant = model.constant[k] * factor
        longest_square = steepest = 0
        for run in range(n_runs):
            run_square = 0
            for j in range(run * RUN, min((run + 1) * RUN, d)):
                a = model.coefficients[k * d + j] * screen_factor[j] * factor
                z = (model.centres[k, j] - model.geometry.origin[j]) * model.geometry.scale[j]
                linear[j] = -2 * a * z
                square[j] = (a - shared[j]) * <double>SQUARE
                run_square += linear[j] * linear[j] + square[j] * square[j]
                constant += a * z * z
                steepest = max(steepest, a)
            longest_square = max(longest_square, run_square)
        length = max(sqrt(longest_square), steepest / STEEPEST_PER_LENGTH)
        coarse.unit[k] = <float>max(length / <double>COARSE_NORM, SMALLEST_UNIT)
        unit = coarse.unit[k]  # as float32 has rounded it
        per_unit = 1 / unit
        l1_norm = 0
        for j in range(d):
            low, high = nearest(linear[j] * per_unit), nearest(square[j] * per_unit)
            coarse.pairs[k * d + j] = as_pair(low, high)
            l1_norm += abs(low) + abs(high)
        error = margin * (row_error + l1_norm / 2.0)
        coarse.error[k] = error
        coarse.constant[k] = constant * (1 - CONSTANT_ERROR)
        # A row's unit is at least 1 / COARSE_NORM, so this covers the constant's rounding too.
        coarse.slack[k] = 2 * error * unit + 2 * CONSTANT_ERROR * constant * <double>COARSE_NORM
