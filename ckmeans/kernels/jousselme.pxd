cimport cython

from .rows cimport Cells, Layout


@cython.final
cdef class MassModes:
    cdef Layout layout
    cdef Cells cells
    cdef const double[:, ::1] masses
    cdef double[:, ::1] linked, norm, total

    cdef double distance(self, Py_ssize_t k, Py_ssize_t column, Py_ssize_t cell) noexcept nogil
    cdef double gap_at(self, Py_ssize_t k, Py_ssize_t slot, Py_ssize_t cell,
                       double total) noexcept nogil
