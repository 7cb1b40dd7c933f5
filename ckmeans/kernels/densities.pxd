cimport cython
from libc.stdint cimport int32_t, uint64_t

from .isa cimport Memberships
from .mixture cimport Mixture
from .rows cimport Buffer, Layout, Rows


# One worker's tile of rows. `features` holds one panel of columns, the joint ones first: their
# scores, squares and marks of missing cells, each in `panel` lines of TILE values.
ctypedef struct Tile:
    Py_ssize_t first
    int count
    uint64_t incomplete  # a bit per row that lacks a score in this panel
    Memberships memberships
    double* features
    double* cells  # a strip, as it was read
    double* by_row  # TILE x padded clusters
    double* likelihoods  # the same, of one uncertain column
    double* hole_factor  # these three serve one row's missing joint columns
    double* hole_values
    Py_ssize_t* holes
    int32_t* slots
    int32_t* rising  # 0, 1, 2, ...


@cython.final
cdef class Densities:
    cdef readonly Rows rows
    cdef readonly Py_ssize_t n_clusters
    cdef readonly bint saw_infinity, saw_missing
    cdef Mixture mixture
    cdef Layout layout
    cdef Py_ssize_t n_scores, n_padded, n_joint, joint_padded, n_matrices, clusters_padded, n_slots
    cdef Py_ssize_t panel  # columns that a tile holds at a time
    cdef double tails, dimensions
    cdef Py_ssize_t* place  # each score's line in a tile: the joint ones come first
    cdef Buffer memory
    cdef double* coefficients
    cdef double* log_variances
    cdef double* multiplicity
    cdef double* constant
    cdef double* log_constant
    cdef double* whitening
    cdef double* precision
    cdef double* probabilities
    cdef double* log_probabilities
    cdef double* factor  # scratch, for a matrix and a mean

    cdef int find_places(self) except -1
    cdef void prepare(self) noexcept nogil
    cdef void prepare_columns(self) noexcept nogil
    cdef void prepare_matrices(self) noexcept nogil
    cdef void prepare_categories(self) noexcept nogil
    cdef Py_ssize_t tile_doubles(self) noexcept nogil
    cdef Tile tile_at(self, double* memory) noexcept nogil
    cdef void measure(self, Tile* tile, Py_ssize_t first) noexcept nogil
    cdef void read_panel(self, Tile* tile, Py_ssize_t start) noexcept nogil
    cdef void read_strip(self, Tile* tile, Py_ssize_t start, Py_ssize_t column, int n,
                         uint64_t odd) noexcept nogil
    cdef void add_joint_distances(self, Tile* tile) noexcept nogil
    cdef void add_distances(self, Tile* tile, Py_ssize_t start) noexcept nogil
    cdef void take_out_missing(self, Tile* tile, Py_ssize_t start) noexcept nogil
    cdef void marginalise(self, Tile* tile, int r) noexcept nogil
    cdef Py_ssize_t find_holes(self, Tile* tile, int r) noexcept nogil
    cdef double factorise_holes(self, Tile* tile, Py_ssize_t n_holes, Py_ssize_t k) noexcept nogil
    cdef void whiten_holes(self, Tile* tile, Py_ssize_t n_holes, Py_ssize_t k) noexcept nogil
    cdef void add_categories(self, Tile* tile) noexcept nogil
    cdef void list_slots(self, Tile* tile, Py_ssize_t column) noexcept nogil
    cdef void cell_likelihoods(self, Tile* tile, Py_ssize_t column) noexcept nogil
    cdef double log_normaliser(self, double dimensions) noexcept nogil
