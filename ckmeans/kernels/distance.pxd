cimport cython
from libc.stdint cimport int32_t, uint64_t

from .isa cimport STRIP, TILE
from .jousselme cimport MassModes
from .rows cimport Buffer, Layout, Rows
from .sparse_distance cimport SparseDistances


@cython.final
cdef class Geometry:
    cdef readonly double exponent
    cdef readonly object gain_array, floor_array, unit_array
    cdef const double[::1] gain, floor, share, unit, origin, scale
    cdef double[::1] binary_unit, residual_factor, screen_factor
    cdef bint has_floor
    cdef tuple arguments


# One worker's batch of rows. `totals` has TILE values for each cluster, and room for two more such
# arrays, in which `add_floors` rescales the rows that have missing cells.
ctypedef struct Batch:
    double strip[STRIP * TILE]
    double smallest[TILE]
    Py_ssize_t row[TILE]
    int32_t label[TILE]
    int count
    uint64_t incomplete  # a bit per row with a missing cell
    double* totals


@cython.final
cdef class Distances:
    cdef readonly Rows rows
    cdef readonly Py_ssize_t n_clusters
    cdef readonly bint saw_infinity, saw_missing  # whether a measured cell was infinite, or missing
    cdef Layout layout
    cdef Geometry geometry
    cdef MassModes mass_modes
    cdef SparseDistances sparse  # for sparse rows, in place of the arrays below
    cdef const double[:, ::1] centres, weights
    cdef const int32_t[:, ::1] modes
    cdef Buffer memory, lookup_memory
    cdef double* scaled_centres
    cdef double* coefficients
    cdef double* weighted_floors
    cdef double* constant  # per cluster, the sum of its weighted floors
    cdef double* lookup
    cdef Py_ssize_t* lookup_start
    cdef bint tabulated  # every ordered and uncertain column has a table in `lookup`
    cdef bint counts_mismatches  # every distance is a plain count of mismatches between bytes

    cdef int plan_lookups(self) except -1
    cdef void prepare(self) noexcept nogil
    cdef void tabulate(self) noexcept nogil
    cdef Py_ssize_t batch_bytes(self) noexcept nogil
    cdef Batch* batch_at(self, char* memory) noexcept nogil
    cdef uint64_t incomplete_rows(self, const Py_ssize_t* rows, Py_ssize_t first,
                                  int count) noexcept nogil
    cdef void measure(self, Batch* batch, Py_ssize_t first) noexcept nogil
    cdef void add_lookups(self, Batch* batch) noexcept nogil
    cdef void add_floors(self, Batch* batch) noexcept nogil
    cdef double cost(self, const double[:, ::1] sums, const double[:, ::1] reference) noexcept nogil
    cdef double surcharge(self, const Batch* batch, int r, Py_ssize_t k) noexcept nogil
