cimport cython

from .isa cimport FLOAT64, Sparse, padded


@cython.final
cdef class SparseMatrix:
    cdef readonly object starts, columns, values
    cdef readonly Py_ssize_t n_rows, n_columns
    cdef Sparse raw
    cdef object kept_spans
    cdef tuple kept_lengths  # some factors, and the squared lengths under them

    cdef inline double value(self, Py_ssize_t entry) noexcept nogil:
        if self.raw.type == FLOAT64:
            return (<const double*>self.raw.values)[entry]
        return (<const float*>self.raw.values)[entry]


cdef inline Py_ssize_t line_width(Py_ssize_t n_clusters) noexcept nogil:
    """The room for a figure of each cluster. Short lines keep a table in the cache."""
    return 2 if n_clusters <= 2 else 4 if n_clusters <= 4 else padded(n_clusters)
