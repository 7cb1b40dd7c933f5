cimport cython
from libc.stdint cimport int32_t

from .rows cimport Layout


@cython.final
cdef class Summary:
    cdef Layout layout
    cdef double[:, ::1] centres, masses, dispersion
    cdef int32_t[:, ::1] modes


@cython.final
cdef class Typical:
    cdef Layout layout
    cdef const double[:, ::1] centres, masses, dispersion
    cdef const int32_t[:, ::1] modes


cdef void write_summary(Summary out, const double[:, ::1] sums, const double[:, ::1] reference,
                        Typical typical, bint cautious, bint with_dispersion) noexcept nogil
