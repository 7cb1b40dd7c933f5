cimport cython

from .isa cimport padded
from .rows cimport Buffer, Layout


cdef enum:
    SCORES, SQUARES, MISSING, N_FEATURES


cdef inline double* carve(double** memory, Py_ssize_t size) noexcept nogil:
    """The next `size` doubles of a block, each part starting on a cache line."""
    cdef double* start = memory[0]
    memory[0] += padded(size)
    return start


cdef inline void fill(double* values, double value, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        values[i] = value


@cython.final
cdef class Scores:
    cdef Layout layout
    cdef Py_ssize_t n_scores, n_slots
    cdef double tails, row_weight
    cdef bint shrinks
    cdef const double[::1] origin, scale, rounding_variance, multiplicity
    cdef const double[::1] coded_multiplicity, positions
    cdef const Py_ssize_t[::1] member_sets, member_values


@cython.final
cdef class Mixture:
    cdef Scores scores
    cdef readonly Py_ssize_t n_clusters, n_joint, n_matrices
    cdef Buffer memory
    cdef Py_ssize_t* joint
    # The components.
    cdef double* shares
    cdef double* means
    cdef double* variances
    cdef double* probabilities
    cdef double* covariances
    cdef double* kept_shares
    cdef readonly double price, category_price
    # The sums of the rows.
    cdef double* sizes
    cdef double* pulls
    cdef double* moments
    cdef double* scatter
    cdef double* histogram
    cdef readonly double log_likelihood
    cdef readonly bint lacks_sums  # the last E step found only that
