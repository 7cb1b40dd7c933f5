cimport cython

from .rows cimport Cells, Layout


@cython.final
cdef class MassModes:
    cdef Layout layout
    cdef Cells cells
    cdef const double[:, ::1] masses
    cdef double[:, ::1] linked  # J q, for each mode q scaled to sum to 1
    cdef double[:, ::1] norm, total  # per cluster and column: q' J q, and the sum before scaling

    cdef double distance(self, Py_ssize_t k, Py_ssize_t column, Py_ssize_t cell) noexcept nogil
    cdef double deviation_at(self, Py_ssize_t k, Py_ssize_t slot, Py_ssize_t cell,
                             double total) noexcept nogil
