cimport cython


@cython.final
cdef class SortedCells:
    cdef double[:, ::1] values, weights
    cdef Py_ssize_t[::1] n_values
    cdef double[::1] totals

    cdef (double, double) trimmed(self, Py_ssize_t column, double share) noexcept


cdef double with_rounding(double weight) noexcept
