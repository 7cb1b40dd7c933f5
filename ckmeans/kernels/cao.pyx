"""The steps of Cao's start that go over all the rows."""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t

from .isa cimport CODE8
from .pool cimport Task, parallel_for
from .rows cimport Layout, Rows, expect_shape

cdef enum:
    TASK_ROWS = 2048  # their densities stay in the nearest cache while the columns go by

ctypedef fused code_type:
    uint8_t
    int32_t


@cython.final
cdef class DenseAndFar:
    """A row's density is how often its coded cells occur in the table that `sums` counts.

    Scores within a share `tie` of the highest are equal, and the first such row is taken.
    """

    cdef Rows rows
    cdef double[::1] counts, density, closest
    cdef double tie

    def __init__(self, Rows rows not None, sums, double tie, int n_threads):
        cdef Layout layout = rows.layout
        cdef Py_ssize_t column
        if not rows.n_rows:
            raise ValueError("There must be a row to start from.")
        self.rows, self.tie = rows, tie
        self.density, self.closest = np.zeros(rows.n_rows), np.empty(rows.n_rows)
        self.closest[:] = INFINITY
        if not layout.n_coded:
            self.density[:] = 1
            return
        self.counts = np.array(sums[layout.histogram:])
        expect_shape("counts", self.counts.shape, layout.width - layout.histogram, -1)
        for column in range(layout.n_modes):
            self.counts[layout.first_slot[column]] = 0  # missing cells are not alike
        parallel_for(<Task>DenseAndFar.task, <void*>self, (rows.n_rows - 1) // TASK_ROWS + 1,
                     n_threads)

    cdef void task(self, Py_ssize_t task, int _worker) noexcept nogil:
        cdef Py_ssize_t column, row, first = task * TASK_ROWS
        cdef Py_ssize_t n = min(TASK_ROWS, self.rows.n_rows - first)
        cdef const char* codes
        cdef const double* counts
        for column in range(self.rows.layout.n_modes):
            codes = self.rows.codes.data + column * self.rows.codes.column_stride
            counts = &self.counts[self.rows.layout.first_slot[column]]
            if self.rows.codes.type == CODE8:
                add_counts(<const uint8_t*>codes + first, counts, &self.density[first], n)
            else:
                add_counts(<const int32_t*>codes + first, counts, &self.density[first], n)
        for column in range(self.rows.layout.n_modes, self.rows.layout.n_coded):
            for row in range(first, first + n):
                self.add_masses(row, self.rows.cell(row, column))

    cdef inline void add_masses(self, Py_ssize_t row, Py_ssize_t cell) noexcept nogil:
        cdef Py_ssize_t i
        cdef const double* counts = &self.counts[
            self.rows.layout.first_slot[self.rows.layout.n_modes]
        ]
        for i in range(self.rows.cells.start[cell], self.rows.cells.start[cell + 1]):
            self.density[row] += (
                self.rows.cells.commitment[cell] * self.rows.cells.mass[i]
                * counts[self.rows.cells.slot[i]]
            )

    def densest(self):
        return first_largest(self.density, self.tie)

    def next_row(self, double[::1] distances not None):
        """The row to take after one at these distances, which are overwritten."""
        cdef Py_ssize_t row
        expect_shape("distances", distances.shape, self.rows.n_rows, -1)
        for row in range(distances.shape[0]):
            self.closest[row] = min(self.closest[row], distances[row])
            distances[row] = self.closest[row] * self.density[row]
        return first_largest(distances, self.tie)


cdef inline void add_counts(const code_type* codes, const double* counts, double* density,
                            Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        density[i] += counts[codes[i]]


cdef Py_ssize_t first_largest(const double[::1] scores, double tie) noexcept:
    cdef Py_ssize_t row, best = 0, n = scores.shape[0]
    cdef double largest = scores[0], before = -INFINITY
    for row in range(n):
        if scores[row] > largest:
            before, largest, best = largest, scores[row], row
    if before >= largest * (1 - tie):
        for row in range(best):
            if scores[row] >= largest * (1 - tie):
                return row
    return best
