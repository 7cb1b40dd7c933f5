"""What a mixture says of each row: its cluster, its rival, or its log-density in every cluster."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from .densities cimport Densities
from .isa cimport TILE, vector
from .joint cimport prepare_precision
from .mixture cimport fill
from .pool cimport Task, parallel_for
from .rows cimport Buffer
from .tile cimport Tile

cdef enum:
    LEAST_TASK_TILES = 8  # fewer do not repay a thread
    MOST_TASK_TILES = 128  # Ctrl-C is heard between tasks
    WANTED_TASKS = 64  # enough to keep many threads evenly loaded


def most_likely(Densities model not None, int n_threads):
    """Each row's first most likely cluster."""
    cdef Posterior job = Posterior(model)
    job.labels = labels = np.empty(model.rows.n_rows, np.int32)
    job.run(n_threads)
    return labels


def with_rivals(Densities model not None, int n_threads):
    """Each row's cluster, its next most likely one, and the product of their probabilities."""
    cdef Posterior job = Posterior(model)
    job.labels = labels = np.empty(model.rows.n_rows, np.int32)
    job.rivals = rivals = np.empty(model.rows.n_rows, np.int32)
    job.figures = overlaps = np.empty(model.rows.n_rows)
    job.run(n_threads)
    return labels, rivals, overlaps


def log_likelihoods(Densities model not None, int n_threads):
    """The logarithm of each row's density, over its standard scores and categories."""
    cdef Posterior job = Posterior(model)
    job.figures = figures = np.empty(model.rows.n_rows)
    job.run(n_threads)
    return figures


def joint_logs(Densities model not None, int n_threads):
    """Rows x clusters: the logarithm of the cluster's share times the row's density in it."""
    cdef Posterior job = Posterior(model)
    job.logs = logs = np.empty((model.rows.n_rows, model.n_clusters))
    job.run(n_threads)
    return logs


@cython.final
@cython.internal
cdef class Posterior:
    """Fills whichever of its outputs have been given."""

    cdef Densities model
    cdef int32_t[::1] labels, rivals
    cdef double[::1] figures
    cdef double[:, ::1] logs
    cdef Buffer scratch
    cdef Py_ssize_t task_rows

    def __cinit__(self, Densities model):
        self.model = model
        self.labels = self.rivals = self.figures = self.logs = None
        cdef Py_ssize_t tiles = model.rows.n_rows // TILE // WANTED_TASKS
        self.task_rows = TILE * min(max(LEAST_TASK_TILES, tiles), MOST_TASK_TILES)

    cdef int run(self, int n_threads) except -1:
        cdef Py_ssize_t n_tasks = (self.model.rows.n_rows + self.task_rows - 1) // self.task_rows
        n_threads = max(1, min(n_threads, n_tasks))
        if n_threads > 1:
            prepare_precision(&self.model.joint)
        self.scratch = Buffer(sizeof(double) * n_threads * self.model.tile_doubles)
        return parallel_for(<Task>Posterior.task, <void*>self, n_tasks, n_threads)

    cdef void task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Tile tile = self.model.tile_at(
            <double*>self.scratch.data + worker * self.model.tile_doubles
        )
        cdef Py_ssize_t first = task * self.task_rows
        cdef Py_ssize_t last = min(first + self.task_rows, self.model.rows.n_rows)
        while first < last:
            self.model.measure(&tile, first)
            if self.figures is not None:
                fill(tile.memberships.weights, 1, TILE)
                vector().memberships(&tile.memberships, self.rivals is None)
            if self.labels is None:
                self.write_logs(&tile)
            else:
                self.write_labels(&tile)
            if self.rivals is not None:
                self.write_rivals(&tile)
            first += TILE

    cdef void write_logs(self, Tile* tile) noexcept nogil:
        cdef Py_ssize_t r, k
        cdef double dimensions = NAN, normaliser = 0
        for r in range(tile.memberships.count):
            if tile.memberships.dimensions[r] != dimensions:
                dimensions = tile.memberships.dimensions[r]
                normaliser = self.model.log_normaliser(dimensions)
            if self.logs is None:
                self.figures[tile.first + r] = tile.memberships.log_likelihoods[r] + normaliser
                continue
            for k in range(self.model.n_clusters):
                self.logs[tile.first + r, k] = tile.memberships.logs[k * TILE + r] + normaliser

    cdef void write_labels(self, Tile* tile) noexcept nogil:
        cdef Py_ssize_t at
        cdef double* costs = tile.memberships.distances  # which have been used
        for at in range(self.model.n_clusters * TILE):
            costs[at] = -tile.memberships.logs[at]
        self.write_cheapest(tile, &self.labels[tile.first])

    cdef void write_rivals(self, Tile* tile) noexcept nogil:
        cdef Py_ssize_t r, row
        cdef const double* shares = tile.memberships.shares
        for r in range(tile.memberships.count):
            tile.memberships.distances[self.labels[tile.first + r] * TILE + r] = INFINITY
        self.write_cheapest(tile, &self.rivals[tile.first])
        for r in range(tile.memberships.count):
            row = tile.first + r
            self.figures[row] = shares[self.labels[row] * TILE + r]
            self.figures[row] *= shares[self.rivals[row] * TILE + r]

    cdef void write_cheapest(self, Tile* tile, int32_t* clusters) noexcept nogil:
        cdef int32_t found[TILE]
        vector().first_minimum(tile.memberships.distances, tile.memberships.count,
                               self.model.n_clusters, found, tile.spare)
        memcpy(clusters, found, sizeof(int32_t) * tile.memberships.count)
