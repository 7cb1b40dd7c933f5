"""Measure every row exactly, and keep all of its distances or one figure of them."""

import numpy as np

cimport cython
from libc.math cimport sqrt
from libc.string cimport memcpy

from .isa cimport TILE, vector
from .pool cimport Task, parallel_for

# A tile's effort is its clusters times its columns, each with an overhead.
cdef enum:
    CLUSTER_OVERHEAD = 4  # reading the cells, counted as this many more clusters
    COLUMN_OVERHEAD = 2  # writing the results, counted as this many more columns
    LEAST_TASK_EFFORT = 512  # a smaller task does not repay handing it to a thread
    MOST_TASK_EFFORT = 8192  # a larger one leaves the other threads waiting at the end
    WANTED_TASKS = 16  # between those limits, enough tasks to keep the threads evenly loaded

REDUCTIONS = {"smallest": SMALLEST, "largest": LARGEST, "sum": SUM, "sum of roots": SUM_OF_ROOTS}


def all_distances(Distances distances not None, int n_threads):
    """Rows x clusters."""
    out = np.empty((distances.rows.n_rows, distances.n_clusters))
    Sweep(distances, out, ALL).run(n_threads)
    return out


def reduce_distances(Distances distances not None, str reduction, int n_threads):
    """For each row, one of `REDUCTIONS` over its distances to the clusters."""
    out = np.empty(distances.rows.n_rows)
    Sweep(distances, out[:, None], REDUCTIONS[reduction]).run(n_threads)
    return out


@cython.final
cdef class Sweep:
    def __cinit__(self, Distances distances not None, double[:, :] out not None, int reduction):
        cdef Py_ssize_t tile_effort = (
            (distances.n_clusters + CLUSTER_OVERHEAD)
            * (distances.rows.row_effort() + COLUMN_OVERHEAD)
        )
        cdef Py_ssize_t fewest = LEAST_TASK_EFFORT // tile_effort
        cdef Py_ssize_t most = MOST_TASK_EFFORT // tile_effort
        cdef Py_ssize_t n_tiles = out.shape[0] // TILE
        self.distances, self.out, self.reduction = distances, out, reduction
        self.task_rows = TILE * (1 + max(fewest, min(n_tiles // WANTED_TASKS, most)))

    cdef int run(self, int n_threads) except -1:
        cdef Py_ssize_t n_tasks = (self.out.shape[0] + self.task_rows - 1) // self.task_rows
        n_threads = max(1, min(n_threads, n_tasks))
        self.scratch = Buffer(n_threads * self.distances.batch_bytes())
        return parallel_for(<Task>Sweep.task, <void*>self, n_tasks, n_threads)

    cdef void task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Batch* batch = self.distances.batch_at(
            self.scratch.data + worker * self.distances.batch_bytes()
        )
        cdef Py_ssize_t k, r, first = task * self.task_rows, n = self.distances.n_clusters
        cdef Py_ssize_t last = min(first + self.task_rows, self.out.shape[0])
        cdef double* row
        while first < last:
            batch.count = min(TILE, last - first)
            self.distances.measure(batch, first)
            if self.reduction != ALL:
                self.reduce(batch, &self.out[first, 0])
            elif self.out.strides[0] == sizeof(double):
                for k in range(n):
                    memcpy(&self.out[first, k], batch.totals + k * TILE,
                           sizeof(double) * batch.count)
            else:
                for r in range(batch.count):
                    row = &self.out[first + r, 0]
                    for k in range(n):
                        row[k] = batch.totals[k * TILE + r]
            first += TILE

    cdef void reduce(self, Batch* batch, double* out) noexcept nogil:
        cdef Py_ssize_t k, r, n = self.distances.n_clusters
        cdef double result[TILE]
        cdef const double* totals
        if self.reduction == SMALLEST:
            vector().first_minimum(batch.totals, batch.count, n, batch.label, result)
        else:
            for r in range(TILE):
                result[r] = 0
            for k in range(n):
                totals = batch.totals + k * TILE
                if self.reduction == LARGEST:
                    for r in range(TILE):
                        result[r] = max(result[r], totals[r])
                elif self.reduction == SUM:
                    for r in range(TILE):
                        result[r] += totals[r]
                else:
                    for r in range(TILE):
                        result[r] += sqrt(totals[r])
        memcpy(out, result, sizeof(double) * batch.count)
