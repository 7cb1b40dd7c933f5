"""Measure every row exactly, and keep all of its distances or one figure of them."""

import numpy as np

cimport cython
from libc.math cimport sqrt
from libc.string cimport memcpy

from .distance cimport Batch, Distances
from .isa cimport TILE, vector
from .pool cimport Task, parallel_for
from .rows cimport Buffer

cdef enum:
    SMALLEST, LARGEST, SUM, SUM_OF_ROOTS, ALL

REDUCTIONS = {"smallest": SMALLEST, "largest": LARGEST, "sum": SUM, "sum of roots": SUM_OF_ROOTS}


def all_distances(Distances distances not None, int n_threads, bint by_cluster=False):
    """Rows x clusters, or with `by_cluster` clusters x rows."""
    cdef Py_ssize_t n = distances.rows.n_rows, k = distances.n_clusters
    out = np.empty((k, n) if by_cluster else (n, k))
    Sweep(distances, out.T if by_cluster else out, ALL).run(n_threads)
    return out


def reduce_distances(Distances distances not None, str reduction, int n_threads):
    """For each row, one of `REDUCTIONS` over its distances to the clusters."""
    out = np.empty(distances.rows.n_rows)
    Sweep(distances, out[:, None], REDUCTIONS[reduction]).run(n_threads)
    return out


@cython.final
@cython.internal
cdef class Sweep:
    cdef Distances distances
    cdef double[:, :] out
    cdef int keep
    cdef Buffer scratch
    cdef Py_ssize_t task_rows

    def __cinit__(self, Distances distances, double[:, :] out, int keep):
        cdef Py_ssize_t effort = (distances.n_clusters + 4) * (distances.layout.n_columns + 2)
        self.distances, self.out, self.keep = distances, out, keep
        self.task_rows = TILE * (1 + max(512 // effort, min(out.shape[0] // 1024, 8192 // effort)))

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
            if self.keep != ALL:
                self.reduce(batch, &self.out[first, 0])
            elif self.out.strides[0] == 8:
                for k in range(n):
                    memcpy(&self.out[first, k], batch.totals + k * TILE, 8 * batch.count)
            else:
                for r in range(batch.count):
                    row = &self.out[first + r, 0]
                    for k in range(n):
                        row[k] = batch.totals[k * TILE + r]
            first += TILE

    cdef void reduce(self, Batch* batch, double* out) noexcept nogil:
        cdef Py_ssize_t k, r, n = self.distances.n_clusters
        cdef double kept[TILE]
        cdef const double* totals
        if self.keep == SMALLEST:
            vector().first_minimum(batch.totals, batch.count, n, batch.label, kept)
        else:
            for r in range(TILE):
                kept[r] = 0
            for k in range(n):
                totals = batch.totals + k * TILE
                if self.keep == LARGEST:
                    for r in range(TILE):
                        kept[r] = max(kept[r], totals[r])
                elif self.keep == SUM:
                    for r in range(TILE):
                        kept[r] += totals[r]
                else:
                    for r in range(TILE):
                        kept[r] += sqrt(totals[r])
        memcpy(out, kept, 8 * batch.count)
