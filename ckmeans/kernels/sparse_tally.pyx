"""The statistics of clusters of sparse rows, at the cost of their entries plus K x d."""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memset

from .assign cimport Labels
from .isa cimport TILE, lowest_bit
from .pool cimport Task, parallel_for
from .rows cimport MEMBERS, MOMENTS, WEIGHT, Buffer, Rows, expect_shape
from .sparse cimport SparseMatrix

# A weight that has shrunk to this share of its peak has lost too many digits to go on with.
cdef double CANCELLED = 1e-4

cdef enum:
    MOST_TASKS = 32  # each reads every label, to find the rows of its own clusters

# What a cluster has in a column. The count returns it to exactly 0 when the last entry leaves.
ctypedef struct Cell:
    double count, total, squares

ctypedef struct Cluster:
    double peak_weight
    bint changed
    char own_cache_line[64]  # or two threads would take one from each other at every row


@cython.final
cdef class SparseTally:
    """Raw sums, from which it writes the centred `sums` and `reference` that a dense table has.

    Each cluster is summed by one thread in row order, so the bits do not depend on the threads.
    """

    cdef Rows rows
    cdef SparseMatrix matrix
    cdef Labels labels
    cdef const double[::1] unit
    cdef double[:, ::1] sums, reference
    cdef Buffer memory, cluster_memory
    cdef Cluster* clusters
    cdef Py_ssize_t n_clusters, n_tasks
    cdef bint moved_only

    def __init__(self, Rows rows not None, unit, sums, reference):
        self.rows, self.matrix, self.unit = rows, rows.sparse, unit
        self.sums, self.reference, self.n_clusters = sums, reference, len(sums)
        if self.matrix is None:
            raise ValueError("These rows are not sparse.")
        expect_shape("sums", self.sums.shape, max(self.n_clusters, 1), rows.layout.width)
        expect_shape("reference", self.reference.shape, self.n_clusters, self.matrix.n_columns)
        expect_shape("unit", self.unit.shape, self.matrix.n_columns, -1)
        self.memory = Buffer(sizeof(Cell) * self.n_clusters * self.matrix.n_columns)
        self.cluster_memory = Buffer(sizeof(Cluster) * self.n_clusters)
        self.clusters = <Cluster*>self.cluster_memory.data
        memset(self.clusters, 0, sizeof(Cluster) * self.n_clusters)
        self.n_tasks = min(self.n_clusters, MOST_TASKS)

    def add(self, Labels labels, bint moved_only, int n_threads):
        """Count afresh, or carry over the rows that have moved. Return whether that is accurate."""
        cdef Py_ssize_t k
        if labels is not None and not (
            labels.rows is self.rows and labels.complete and labels.tracked
            and labels.n_clusters == self.n_clusters
        ):
            raise ValueError("The labels are not those of these rows.")
        self.labels, self.moved_only = labels, moved_only and labels is not None
        parallel_for(<Task>SparseTally.task, <void*>self, self.n_tasks, n_threads)
        for k in range(self.n_clusters):
            if self.sums[k, WEIGHT] < CANCELLED * self.clusters[k].peak_weight:
                return False
        return True

    cdef void task(self, Py_ssize_t task, int _worker) noexcept nogil:
        cdef Py_ssize_t k, row, tile
        cdef Py_ssize_t first = task * self.n_clusters // self.n_tasks
        cdef Py_ssize_t last = (task + 1) * self.n_clusters // self.n_tasks
        cdef uint64_t moved
        if self.moved_only:
            for tile in range((self.matrix.n_rows + TILE - 1) // TILE):
                moved = self.labels.moved[tile]
                while moved:
                    row = tile * TILE + lowest_bit(moved)
                    moved &= moved - 1
                    if first <= self.labels.before[row] < last:
                        self.add_row(row, self.labels.before[row], -1)
                    if first <= self.labels.current[row] < last:
                        self.add_row(row, self.labels.current[row], 1)
        else:
            for k in range(first, last):
                memset(self.cells(k), 0, sizeof(Cell) * self.matrix.n_columns)
                self.sums[k, MEMBERS] = self.sums[k, WEIGHT] = self.clusters[k].peak_weight = 0
                self.clusters[k].changed = True
            for row in range(self.matrix.n_rows):
                k = 0 if self.labels is None else self.labels.current[row]
                if first <= k < last:
                    self.add_row(row, k, 1)
        for k in range(first, last):
            if self.clusters[k].changed:
                self.centre(k)
                self.clusters[k].changed = False

    cdef inline Cell* cells(self, Py_ssize_t k) noexcept nogil:
        return <Cell*>self.memory.data + k * self.matrix.n_columns

    cdef void add_row(self, Py_ssize_t row, Py_ssize_t k, double sign) noexcept nogil:
        cdef double x, weight = sign * (self.rows.weights[row] if self.rows.weights else 1)
        cdef Cell* cells = self.cells(k)
        cdef Cell* cell
        cdef Py_ssize_t i
        for i in range(self.matrix.raw.starts[row], self.matrix.raw.starts[row + 1]):
            cell, x = cells + self.matrix.raw.columns[i], self.matrix.value(i)
            cell.count += sign
            cell.total += weight * x
            cell.squares += weight * x * x
            if sign < 0 and cell.count == 0:
                cell.total = cell.squares = 0
        self.sums[k, MEMBERS] += sign
        self.sums[k, WEIGHT] = self.sums[k, WEIGHT] + weight if self.sums[k, MEMBERS] else 0
        self.clusters[k].peak_weight = max(self.clusters[k].peak_weight, self.sums[k, WEIGHT])
        self.clusters[k].changed = True

    cdef void centre(self, Py_ssize_t k) noexcept nogil:
        cdef Py_ssize_t j, d = self.matrix.n_columns
        cdef const Cell* cells = self.cells(k)
        cdef const double* unit = &self.unit[0]
        cdef double* means = &self.reference[k, 0]
        cdef double* squares = &self.sums[k, MOMENTS + 2 * d]
        cdef double mean, share = 1 / self.sums[k, WEIGHT] if self.sums[k, WEIGHT] > 0 else 0
        for j in range(d):
            means[j] = mean = cells[j].total * share
            squares[j] = max(cells[j].squares - cells[j].total * mean, 0.0) * unit[j] * unit[j]
