cimport cython

from .distance cimport Batch, Distances
from .rows cimport Buffer


cdef enum:
    SMALLEST, LARGEST, SUM, SUM_OF_ROOTS, ALL


@cython.final
cdef class Sweep:
    cdef Distances distances
    cdef double[:, :] out
    cdef int reduction
    cdef Buffer scratch
    cdef Py_ssize_t task_rows

    cdef int run(self, int n_threads) except -1
    cdef void task(self, Py_ssize_t task, int worker) noexcept nogil
    cdef void reduce(self, Batch* batch, double* out) noexcept nogil
