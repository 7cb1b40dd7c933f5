cimport cython
from libc.stdint cimport int32_t, uint64_t

from .distance cimport Distances, Geometry
from .rows cimport Buffer, Rows


@cython.final
cdef class Tiles:
    cdef Rows rows
    cdef Buffer memory
    cdef Geometry packed_for

    cdef float* storage(self) except NULL


@cython.final
cdef class Labels:
    cdef Rows rows
    cdef readonly Py_ssize_t n_clusters, n_moved, n_coarse_rows
    cdef readonly uint64_t fingerprint
    cdef readonly double surcharge
    cdef int32_t[::1] current, before
    cdef uint64_t[::1] moved  # per tile, a bit per row
    cdef bint tracked
    cdef bint complete  # an assignment has run to its end, so every row has a label

    cpdef assign(self, Distances model, Tiles tiles, int n_threads)
