cimport cython
from libc.stdint cimport uint64_t

from .isa cimport Bundles
from .joint cimport Joint
from .mixture cimport Mixture
from .rows cimport Buffer, Layout, Rows
from .tile cimport Tile


@cython.final
cdef class Densities:
    cdef readonly Rows rows
    cdef readonly Py_ssize_t n_clusters
    cdef readonly bint saw_infinity, saw_missing
    cdef Mixture mixture
    cdef Layout layout
    cdef Py_ssize_t n_scores, n_padded, n_joint, joint_padded, n_matrices, clusters_padded, n_slots
    cdef Py_ssize_t panel  # columns that a tile holds at a time
    cdef Py_ssize_t doubles, tile_doubles  # the memory that it needs, and that a tile needs
    cdef double tails, dimensions
    cdef Py_ssize_t* place  # each score's line in a tile: the joint ones come first
    cdef Buffer memory, bundle_lists
    cdef Bundles bundles
    cdef Joint joint
    cdef double* coefficients
    cdef double* log_variances
    cdef double* multiplicity
    cdef double* constant
    cdef double* log_constant
    cdef double* table  # slots x clusters: logs if nominal, and probabilities if uncertain
    cdef double* pattern_logs
    cdef double* cluster_logs  # scratch, for one cluster's nominal slots

    cdef int describe(self, Rows rows, Mixture mixture) except -1
    cdef void settle(self, double* memory) noexcept nogil
    cdef void prepare(self) noexcept nogil
    cdef void prepare_columns(self) noexcept nogil
    cdef void prepare_categories(self) noexcept nogil
    cdef Tile tile_at(self, double* memory) noexcept nogil
    cdef void measure(self, Tile* tile, Py_ssize_t first) noexcept nogil
    cdef void read_panel(self, Tile* tile, Py_ssize_t start) noexcept nogil
    cdef void read_strip(self, Tile* tile, Py_ssize_t start, Py_ssize_t column, int n,
                         uint64_t odd) noexcept nogil
    cdef void take_out_missing(self, Tile* tile, Py_ssize_t start) noexcept nogil
    cdef void add_uncertain_cells(self, Tile* tile) noexcept nogil
    cdef void cell_likelihoods(self, Tile* tile, Py_ssize_t column) noexcept nogil
    cdef double log_normaliser(self, double dimensions) noexcept nogil
