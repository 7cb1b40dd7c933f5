cimport cython
from libc.stdint cimport int32_t, uint64_t

from .distance cimport Batch, Distances, Geometry
from .isa cimport Coarse, Screen
from .rows cimport Buffer, Rows


@cython.final
cdef class Tiles:
    cdef Rows rows
    cdef Buffer memory
    cdef float* cells
    cdef double* scaling  # the origin and scale of each column, under which the cells were packed
    cdef bint complete

    cdef int allocate(self) except -1
    cdef bint holds(self, Geometry geometry) noexcept nogil
    cdef void claim(self, Geometry geometry) noexcept nogil
    cdef int fill(self, Geometry geometry) except -1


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


# What one task found.
ctypedef struct Outcome:
    Py_ssize_t n_moved, n_coarse_rows
    uint64_t fingerprint
    double surcharge


@cython.final
cdef class Assignment:
    cdef Labels labels
    cdef Distances model
    cdef Rows rows
    cdef Tiles tiles
    cdef Screen screen
    cdef Coarse coarse
    cdef Buffer screen_memory, coarse_memory, scratch
    cdef Outcome* outcomes
    cdef float* kept_tiles
    cdef bint packed  # `kept_tiles` already holds the rows
    cdef bint first_time, has_screen, has_coarse
    cdef Py_ssize_t doubts_to_spare  # below 0, new tasks give up the 16-bit screen
    cdef Py_ssize_t n_tiles, task_tiles, n_tasks, worker_bytes
    cdef int n_threads

    cdef void plan_tasks(self) noexcept
    cdef int allocate_screens(self) except -1
    cdef int run(self) except -1 nogil
    cdef void merge_outcomes(self) noexcept nogil
    cdef void task(self, Py_ssize_t task, int worker) noexcept nogil
    cdef inline uint64_t screen_tile(self, Py_ssize_t first, int count, char* memory,
                                     bint use_coarse, int32_t* found) noexcept nogil
    cdef void assign_exactly(self, Batch* batch, Py_ssize_t first, Outcome* outcome) noexcept nogil
    cdef inline void move(self, Py_ssize_t row, int32_t label, Outcome* outcome) noexcept nogil
