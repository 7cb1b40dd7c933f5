"""Each numeric column's extremes, and its cells pulled in to limits and on a logarithmic scale."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, fabs, isinf

from .isa cimport STRIP, TILE, padded, vector
from .pool cimport Task, parallel_for
from .rows cimport Rows, expect_shape

cdef enum:
    TASK_CELLS = 1 << 16  # enough to repay a thread
    MOST_TASKS = 64

cdef double HUGE = 1e300  # the logarithm takes finite values only


cdef class RowTasks:
    """Shares a table's tiles out, and hands each strip of cells to `visit`."""

    cdef Rows rows
    cdef Py_ssize_t n_tiles, n_tasks

    def __init__(self, Rows rows not None):
        rows.require_dense()
        self.rows, self.n_tiles = rows, (rows.n_rows + TILE - 1) // TILE
        self.n_tasks = min(rows.n_rows * rows.layout.n_numeric // TASK_CELLS, self.n_tiles)
        self.n_tasks = max(1, min(self.n_tasks, MOST_TASKS))

    cdef int run(self, int n_threads) except -1:
        return parallel_for(<Task>RowTasks.task, <void*>self, self.n_tasks, n_threads)

    cdef void task(self, Py_ssize_t task, int _worker) noexcept nogil:
        cdef double strip[STRIP * TILE]
        cdef Py_ssize_t tile, column, j, d = self.rows.layout.n_numeric
        cdef int n, count
        for tile in range(task * self.n_tiles // self.n_tasks,
                          (task + 1) * self.n_tiles // self.n_tasks):
            count = min(TILE, self.rows.n_rows - tile * TILE)
            column = 0
            while column < d:
                n = min(STRIP, d - column)
                vector().gather(&self.rows.numbers, NULL, tile * TILE, count, column, n, NULL,
                                strip)
                for j in range(n):
                    self.visit(task, tile * TILE, column + j, strip + j * TILE, count)
                column += n

    cdef void visit(self, Py_ssize_t task, Py_ssize_t first, Py_ssize_t column, double* cells,
                    int count) noexcept nogil:
        pass


@cython.final
@cython.internal
cdef class Extremes(RowTasks):
    cdef double[:, ::1] low, high

    cdef void visit(self, Py_ssize_t task, Py_ssize_t _first, Py_ssize_t column, double* cells,
                    int count) noexcept nogil:
        vector().widen_range(cells, count, &self.low[task, column], &self.high[task, column])


def extremes(Rows rows not None, int n_threads):
    """Each numeric column's lowest and highest cell; inf and -inf if it has none."""
    cdef Extremes job = Extremes(rows)
    job.low = low = np.full((job.n_tasks, rows.layout.n_numeric), INFINITY)
    job.high = high = np.full((job.n_tasks, rows.layout.n_numeric), -INFINITY)
    job.run(n_threads)
    return low.min(axis=0), high.max(axis=0)


@cython.final
@cython.internal
cdef class Reshaping(RowTasks):
    cdef const double[::1] low, high, edge, width
    cdef double[:, ::1] out

    cdef void visit(self, Py_ssize_t _task, Py_ssize_t first, Py_ssize_t column, double* cells,
                    int count) noexcept nogil:
        cdef double logs[TILE]
        cdef double* out = &self.out[column, first]
        cdef double x, low = self.low[column], high = self.high[column]
        cdef double edge = self.edge[column], width = self.width[column]
        cdef int r
        for r in range(count):
            x = cells[r]
            out[r] = x if isinf(x) else low if x < low else high if x > high else x
        if width == 0:
            return
        for r in range(padded(count)):
            x = (out[r] - edge) / width if r < count else 0
            logs[r] = 1 + min(x, HUGE) if x > 0 else 1
        vector().logarithms(logs, padded(count))
        for r in range(count):
            if (out[r] - edge) / width > 0 and fabs(out[r]) < INFINITY:
                out[r] = edge + width * logs[r]


def reshaped(Rows rows not None, low, high, edge, width, int n_threads):
    """The numbers, kept within `low` and `high`, and then bent as ckmeans.columns.transforms says.

    NaN and Inf stay as they are. The result has contiguous columns.
    """
    cdef Reshaping job = Reshaping(rows)
    cdef Py_ssize_t d = rows.layout.n_numeric
    job.low, job.high, job.edge, job.width = low, high, edge, width
    expect_shape("low", job.low.shape, d, -1)
    expect_shape("high", job.high.shape, d, -1)
    expect_shape("edge", job.edge.shape, d, -1)
    expect_shape("width", job.width.shape, d, -1)
    job.out = out = np.empty((d, rows.n_rows))
    job.run(n_threads)
    return out.T
