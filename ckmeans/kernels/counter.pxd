cimport cython

from .assign cimport Labels
from .rows cimport Rows
from .tally cimport Tally


@cython.final
cdef class Counter:
    cdef readonly object sums, reference
    cdef public bint skip_nan
    cdef Rows rows
    cdef Labels labels
    cdef Tally tally
    cdef object sparse
    cdef double[:, ::1] sum_view, reference_view, peaks
    cdef const double[::1] unit, floor
    cdef int n_threads

    cdef int follow(self, Labels labels) except -1
    cdef int count_afresh(self, const double[:, ::1] near) except -1 nogil
    cdef int count_moved(self) except -1 nogil
    cdef bint add(self, bint moved_only) except -1 nogil
    cdef bint is_finite(self) noexcept nogil
    cdef bint has_empty(self) noexcept nogil
