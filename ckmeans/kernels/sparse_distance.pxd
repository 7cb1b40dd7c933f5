cimport cython

from .rows cimport Buffer
from .sparse cimport SparseMatrix


@cython.final
cdef class SparseDistances:
    cdef SparseMatrix matrix
    cdef const double[:, ::1] centres, weights
    cdef const double[::1] gain, floor, unit
    cdef double exponent
    cdef Py_ssize_t n_clusters, width
    cdef Buffer memory
    cdef double* linear
    cdef double* quadratic
    cdef double[::1] shared_quadratic
    cdef const double[::1] own_terms  # what that gives each row
    cdef double* constants

    cdef void prepare(self, Py_ssize_t task, int worker) noexcept nogil
    cdef void prepare_pair(self, Py_ssize_t one, Py_ssize_t other, Py_ssize_t first,
                           Py_ssize_t end, double* constants) noexcept nogil
    cdef void measure(self, const Py_ssize_t* rows, int count, double* scratch,
                      double* totals) noexcept nogil
