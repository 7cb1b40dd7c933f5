cimport cython

from .mixture cimport Mixture
from .shrinkage cimport Raw


@cython.final
cdef class Maximisation:
    cdef Mixture mixture
    cdef Py_ssize_t doubles  # the memory that it needs
    cdef Raw raw
    cdef double* sizes  # in rows of evidence
    cdef double* prices
    cdef double* scratch
    cdef double n_rows

    cdef void settle(self, double* memory) noexcept nogil
    cdef void run(self) noexcept nogil
    cdef void measure_scores(self) noexcept nogil
    cdef void set_floor(self, double share) noexcept nogil
    cdef double learn_covariances(self) noexcept nogil
    cdef void pool_scatter(self, double* pooled) noexcept nogil
