cimport cython

from .assign cimport Labels
from .rows cimport Rows


@cython.final
cdef class Counter:
    cdef readonly object sums, reference
    cdef public bint skip_nan
    cdef Rows rows
    cdef object sparse
    cdef double[:, ::1] sum_view, reference_view, peaks
    cdef const double[::1] unit, floor
    cdef int n_threads

    cpdef count_all(self, Labels labels, const double[:, ::1] near)
    cdef count_moved(self, Labels labels)
    cdef bint add(self, Labels labels, bint moved_only) except -1
    cdef bint is_finite(self) noexcept
    cdef bint has_empty(self) noexcept
