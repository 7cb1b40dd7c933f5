cimport cython

from .isa cimport FLOAT64, Sparse


@cython.final
cdef class SparseMatrix:
    cdef readonly object starts, columns, values
    cdef readonly Py_ssize_t n_rows, n_columns
    cdef Sparse raw

    cdef inline double value(self, Py_ssize_t entry) noexcept nogil:
        if self.raw.type == FLOAT64:
            return (<const double*>self.raw.values)[entry]
        return (<const float*>self.raw.values)[entry]

    cdef double squared_length(self, Py_ssize_t row, const double* factors) noexcept nogil
