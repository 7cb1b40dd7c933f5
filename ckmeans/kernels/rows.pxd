cimport cython
from libc.stdint cimport int32_t, uint8_t

from .isa cimport CODE8, FLOAT64, Matrix
from .sparse cimport SparseMatrix


# A cluster's row of statistics: these two, then for the numeric columns the weight of missing
# cells, the sum of deviations from a reference point and the sum of their squares, then a histogram
# over all slots.
cdef enum:
    MEMBERS, WEIGHT, MOMENTS


@cython.final
cdef class Layout:
    cdef readonly Py_ssize_t n_numeric, n_nominal, n_modes, n_coded, n_columns
    cdef readonly Py_ssize_t n_masses, histogram, width
    cdef const Py_ssize_t[::1] first_slot, first_cost, link_start, link_slot
    cdef const double[::1] costs, link_share
    cdef tuple arguments

    cdef inline Py_ssize_t n_slots(self, Py_ssize_t column) noexcept nogil:
        return self.first_slot[column + 1] - self.first_slot[column]

    cdef inline Py_ssize_t first_mass(self, Py_ssize_t column) noexcept nogil:
        return self.first_slot[column] - self.first_slot[self.n_modes]

    cdef inline const double* costs_from(self, Py_ssize_t column, Py_ssize_t code) noexcept nogil:
        return &self.costs[self.first_cost[column - self.n_nominal] + code * self.n_slots(column)]

    cdef double overlap(self, Py_ssize_t slot, const double* masses) noexcept nogil


@cython.final
cdef class Cells:
    cdef Layout layout
    cdef const Py_ssize_t[::1] first_cell, start
    cdef const int32_t[::1] slot
    cdef const double[::1] mass, commitment
    cdef double[::1] norm


@cython.final
cdef class Rows:
    cdef readonly Layout layout
    cdef readonly Py_ssize_t n_rows
    cdef Cells cells
    cdef Matrix numbers, codes
    cdef SparseMatrix sparse  # if it is there, `numbers` has no cells
    cdef const double* weights
    cdef bint has_missing  # some coded cell is missing, or less than fully committed
    cdef object owners

    cdef inline double number(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        cdef const char* at = (
            self.numbers.data + row * self.numbers.row_stride + column * self.numbers.column_stride
        )
        return (<const double*>at)[0] if self.numbers.type == FLOAT64 else (<const float*>at)[0]

    cdef inline int32_t code(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        cdef const char* top = self.codes.data + column * self.codes.column_stride
        if self.codes.type == CODE8:
            return (<const uint8_t*>top)[row]
        return (<const int32_t*>top)[row]

    cdef inline Py_ssize_t cell(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        return self.cells.first_cell[column - self.layout.n_modes] + self.code(row, column)

    cdef Py_ssize_t row_effort(self) noexcept
    cdef int require_dense(self) except -1
    cdef double presence(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil


@cython.final
cdef class Buffer:
    cdef char* data
    cdef void* small
    cdef object owner


cdef Matrix as_matrix(object array) except *
cdef int expect_shape(str name, const Py_ssize_t* shape, Py_ssize_t n, Py_ssize_t m) except -1
