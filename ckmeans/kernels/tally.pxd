cimport cython

from .assign cimport Labels
from .isa cimport Entries, Moments
from .rows cimport Buffer, Layout, Rows


@cython.final
cdef class Tally:
    cdef Rows rows
    cdef Layout layout
    cdef Labels labels
    cdef Moments moments
    cdef Buffer memory
    cdef double* reference
    cdef Py_ssize_t n_clusters, n_chunks, chunk_size
    cdef bint moved_only

    cdef int add(self, const double[:, ::1] reference, double[:, ::1] sums, bint moved_only,
                 bint skip_nan, int n_threads) except -1 nogil
    cdef void task(self, Py_ssize_t chunk, int _worker) noexcept nogil
    cdef void flush(self, Entries* entries, double* sums) noexcept nogil
    cdef void add_masses(self, const Entries* entries, Py_ssize_t column,
                         double* histogram) noexcept nogil


cdef bint move_to_means(double[:, ::1] sums, double[:, ::1] reference, const double[::1] unit,
                        const double[::1] floor, double[:, ::1] peaks) noexcept nogil
