"""Move rows between clusters one at a time, while that lowers the cost (Hartigan 1975).

Lloyd's algorithm compares a row with a centre of which it is itself a part. Among thousands of
columns that part decides, and rows stay where they began. Here a row is judged as if it had left.

A cluster is its rows' sum S and weight W. The cost falls as the clusters' total worth rises, where
the worth is |S| for directions and |S|^2 / W for positions.
"""

import numpy as np

cimport cython
from cpython.ref cimport PyObject
from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset

from .isa cimport vector
from .pool cimport parallel_for
from .rows cimport Buffer, expect_shape
from .sparse cimport SparseMatrix, line_width

# A move must gain this share of the row's own worth, so that rounding moves no row to and fro.
cdef double LEAST_GAIN = 1e-9

cdef enum:
    N_LINES = 6  # of figures for each cluster, after the sums


cdef inline double worth(double square, double size, bint by_direction) noexcept nogil:
    return sqrt(max(square, 0.0)) if by_direction else square / size


@cython.final
cdef class Partition:
    """The clusters of one start."""

    cdef readonly Py_ssize_t n_clusters, n_moved
    cdef SparseMatrix matrix
    cdef const double[::1] weights, row_squares
    cdef int32_t[::1] label_view
    cdef bint by_direction, is_summed
    cdef Py_ssize_t width
    cdef Buffer memory
    cdef double* sums  # a line of `width` for each column
    cdef double* products  # of the row in hand with each sum
    cdef double* squares  # of the sums
    cdef double* sizes
    cdef double* members
    cdef double* worths
    cdef double* gains  # were the row in hand to join

    def __init__(self, SparseMatrix matrix not None, weights, row_squares, labels,
                 Py_ssize_t n_clusters, bint by_direction):
        self.matrix, self.weights, self.row_squares = matrix, weights, row_squares
        self.label_view = np.array(labels, np.int32)
        self.n_clusters, self.by_direction = n_clusters, by_direction
        expect_shape("weights", self.weights.shape, matrix.n_rows, -1)
        expect_shape("squared lengths", self.row_squares.shape, matrix.n_rows, -1)
        expect_shape("labels", self.label_view.shape, max(matrix.n_rows, 1), -1)
        if self.labels.min() < 0 or self.labels.max() >= n_clusters:
            raise ValueError("A label lies outside the clusters.")
        self.width = line_width(n_clusters)
        self.memory = Buffer(sizeof(double) * self.width * (matrix.n_columns + N_LINES))
        self.sums = <double*>self.memory.data
        self.products = self.sums + self.width * matrix.n_columns
        self.squares = self.products + self.width
        self.sizes = self.squares + self.width
        self.members = self.sizes + self.width
        self.worths = self.members + self.width
        self.gains = self.worths + self.width

    @property
    def labels(self):
        return self.label_view.base

    @property
    def worth(self):
        cdef Py_ssize_t k
        cdef double total = 0
        self.sum_once()
        for k in range(self.n_clusters):
            total += self.worths[k]
        return total

    def gram(self):
        """The products of the clusters' sums with each other, and the clusters' weights."""
        cdef double[:, ::1] products = np.zeros((self.n_clusters, self.n_clusters))
        cdef Py_ssize_t j, k, other
        cdef const double* line
        self.sum_once()
        with nogil:
            for j in range(self.matrix.n_columns):
                line = self.sums + j * self.width
                for k in range(self.n_clusters):
                    if line[k] != 0:
                        for other in range(self.n_clusters):
                            products[k, other] += line[k] * line[other]
        return products.base, np.array([self.sizes[k] for k in range(self.n_clusters)])

    cdef void sum_once(self) noexcept nogil:
        cdef Py_ssize_t row, j, k
        if self.is_summed:
            return
        memset(self.sums, 0, sizeof(double) * self.width * (self.matrix.n_columns + N_LINES))
        for row in range(self.matrix.n_rows):
            self.add(row, self.label_view[row], 1)
        for j in range(self.matrix.n_columns):
            for k in range(self.width):
                self.squares[k] += self.sums[j * self.width + k] * self.sums[j * self.width + k]
        for k in range(self.n_clusters):
            self.worths[k] = self.worth_of(self.squares[k], self.sizes[k])
        self.is_summed = True

    cdef inline double worth_of(self, double square, double size) noexcept nogil:
        return worth(square, size, self.by_direction) if size > 0 else 0

    cdef inline double square_with(self, Py_ssize_t row, Py_ssize_t k, double sign) noexcept nogil:
        """The square of cluster k's sum, were the row added to it, or with sign -1 taken away."""
        cdef double weight = sign * self.weights[row]
        return self.squares[k] + weight * (2 * self.products[k] + weight * self.row_squares[row])

    cdef inline void find_gains(self, Py_ssize_t row, bint by_direction) noexcept nogil:
        cdef Py_ssize_t k
        cdef double weight = self.weights[row], own = weight * self.row_squares[row]
        for k in range(self.width):
            self.gains[k] = worth(self.squares[k] + weight * (2 * self.products[k] + own),
                                  self.sizes[k] + weight, by_direction) - self.worths[k]

    cdef inline void add(self, Py_ssize_t row, Py_ssize_t k, double sign) noexcept nogil:
        cdef double weight = sign * self.weights[row]
        cdef double* sums = self.sums + k
        cdef Py_ssize_t i
        for i in range(self.matrix.raw.starts[row], self.matrix.raw.starts[row + 1]):
            sums[self.matrix.raw.columns[i] * self.width] += weight * self.matrix.value(i)
        self.sizes[k] += weight
        self.members[k] += sign

    cdef inline void move(self, Py_ssize_t row, Py_ssize_t k, double sign) noexcept nogil:
        self.squares[k] = self.square_with(row, k, sign)
        self.add(row, k, sign)
        self.worths[k] = self.worth_of(self.squares[k], self.sizes[k])

    cdef void sweep(self) noexcept nogil:
        cdef Py_ssize_t row, k, own, best
        cdef double to_beat, margin
        self.sum_once()
        self.n_moved = 0
        for row in range(self.matrix.n_rows):
            own = best = self.label_view[row]
            if self.members[own] == 1:
                continue
            vector().sparse_products(&self.matrix.raw, row, self.sums, NULL, self.width,
                                     self.products)
            margin = LEAST_GAIN * self.weights[row] * self.worth_of(self.row_squares[row], 1)
            to_beat = margin + self.worths[own] - self.worth_of(
                self.square_with(row, own, -1), self.sizes[own] - self.weights[row]
            )
            # Spelt out, each case compiles to a loop of vector instructions.
            if self.by_direction:
                self.find_gains(row, True)
            else:
                self.find_gains(row, False)
            for k in range(self.n_clusters):
                if self.gains[k] > to_beat and k != own:
                    best, to_beat = k, self.gains[k] + margin
            if best != own:
                self.move(row, own, -1)
                self.move(row, best, 1)
                self.label_view[row] = <int32_t>best
                self.n_moved += 1


cdef void sweep_one(void* partitions, Py_ssize_t task, int _worker) noexcept nogil:
    (<Partition>(<PyObject**>partitions)[task]).sweep()


def sweep(list partitions not None, int n_threads):
    """Offer each row a move, in each of some distinct partitions. One thread takes each."""
    cdef Buffer pointers = Buffer(sizeof(PyObject*) * len(partitions))
    cdef Partition partition
    cdef Py_ssize_t i
    held = tuple(partitions)
    for i, partition in enumerate(held):
        (<PyObject**>pointers.data)[i] = <PyObject*>partition
    parallel_for(sweep_one, pointers.data, len(held), n_threads)
