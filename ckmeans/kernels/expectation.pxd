cimport cython
from libc.stdint cimport uint64_t

from .densities cimport Densities
from .tile cimport Tile


# One chunk's totals, with padded rows and the columns in a tile's order.
ctypedef struct Sums:
    double* log_likelihood
    double* sizes
    double* pulls
    double* moments
    double* scatter
    double* histogram  # slots x clusters
    double* patterns  # the same, of the nominal columns until the end


# What a worker needs beside its tile.
ctypedef struct Room:
    double* turned  # the tile's joint scores, row by row
    double* queue  # rows that wait to be added to a scatter matrix
    double* pulls  # TILE of them
    double* hole_whitening


@cython.final
cdef class Expectation:
    cdef Densities model
    cdef double* totals
    cdef double* scratch
    cdef Py_ssize_t effort, n_tiles, n_chunks, chunk_doubles, worker_doubles, turned_down
    cdef int n_threads
    cdef bint only_likelihood, is_complete

    cdef Py_ssize_t plan(self, int n_threads) noexcept nogil
    cdef void settle(self, double* memory) noexcept nogil
    cdef int run(self) except -1
    cdef void run_alone(self) noexcept nogil
    cdef void add_chunks(self, Py_ssize_t count) noexcept nogil
    cdef void conclude(self) noexcept nogil
    cdef Sums sums_of(self, Py_ssize_t place) noexcept nogil
    cdef void task(self, Py_ssize_t chunk, int worker) noexcept nogil
    cdef void add_tile(self, Tile* tile, Room* room, Sums* sums) noexcept nogil
    cdef void add_moments(self, Tile* tile, Sums* sums) noexcept nogil
    cdef void add_scatter(self, Tile* tile, Room* room, Sums* sums) noexcept nogil
    cdef const double* scatter_pulls(self, Tile* tile, Py_ssize_t matrix, uint64_t left_out,
                                     double* pulls) noexcept nogil
    cdef void add_queue(self, Room* room, int count, double* scatter) noexcept nogil
    cdef bint add_row_with_holes(self, Tile* tile, int r, Room* room, Sums* sums) noexcept nogil
    cdef void add_focal_sets(self, Tile* tile, Py_ssize_t column, Sums* sums) noexcept nogil
