cimport cython

from .mixture cimport Mixture
from .rows cimport Buffer
from .shrinkage cimport Raw


@cython.final
cdef class Maximisation:
    cdef Mixture mixture
    cdef Buffer memory
    cdef Raw raw
    cdef double* sizes  # in rows of evidence
    cdef double* prices
    cdef double* scratch
    cdef double n_rows

    cdef void run(self) noexcept nogil
    cdef void measure_scores(self) noexcept nogil
    cdef void set_floor(self, double share) noexcept nogil
    cdef double learn_covariances(self) noexcept nogil
    cdef void pool_scatter(self, double* pooled) noexcept nogil
