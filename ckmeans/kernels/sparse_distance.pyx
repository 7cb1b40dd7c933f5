"""The distances of `distance.pyx` for sparse rows, at the cost of their entries.

A term a * (x - z)^2 is a * z^2 + x * (a * x - 2 * a * z). The first parts add up to a constant for
each cluster, and the second is 0 wherever x is.
"""

import numpy as np

cimport cython
from libc.string cimport memset

from .formulas cimport power
from .isa cimport TILE, padded, vector
from .pool cimport Task, parallel_for
from .sparse cimport line_width

cdef enum:
    TASK_COLUMNS = 512  # prepared by one thread at a time, while their lines are in its cache


@cython.final
cdef class SparseDistances:
    """The caller has checked the shapes. Under fixed weights, all clusters share one `a`."""

    def __init__(self, SparseMatrix matrix not None, centres, weights, exponent, gain, floor, unit,
                 int n_threads):
        cdef Py_ssize_t task, j, k, d = matrix.n_columns
        cdef Py_ssize_t n_tasks = (d + TASK_COLUMNS - 1) // TASK_COLUMNS
        self.matrix, self.centres, self.weights = matrix, centres, weights
        self.exponent, self.gain, self.floor, self.unit = exponent, gain, floor, unit
        self.n_clusters = len(centres)
        self.width = line_width(self.n_clusters)
        cdef Py_ssize_t n_factors = padded(self.width * d * (2 if exponent else 1))
        self.memory = Buffer(sizeof(double) * (n_factors + n_tasks * padded(self.width)))
        self.linear = <double*>self.memory.data
        self.constants = self.linear + n_factors
        if exponent:
            self.quadratic = self.linear + self.width * d
        else:
            self.shared_quadratic = np.empty(d)
            for j in range(d):
                self.shared_quadratic[j] = self.gain[j] * self.unit[j] * self.unit[j]
            self.own_terms = matrix.squared_lengths(self.shared_quadratic.base, n_threads)
        parallel_for(<Task>SparseDistances.prepare, <void*>self, n_tasks, n_threads)
        for task in range(1, n_tasks):
            for k in range(self.n_clusters):
                self.constants[k] += self.constants[task * padded(self.width) + k]

    cdef void prepare(self, Py_ssize_t task, int _worker) noexcept nogil:
        """Give each column a line with the factors of all the clusters."""
        cdef Py_ssize_t j, k, n = self.n_clusters, width = self.width, d = self.matrix.n_columns
        cdef const double* centres = &self.centres[0, 0]
        cdef double* constants = self.constants + task * padded(width)  # no two share a cache line
        cdef double* line
        cdef double a, weight, z
        cdef Py_ssize_t first = task * TASK_COLUMNS, count = min(TASK_COLUMNS, d - first)
        memset(constants, 0, sizeof(double) * width)
        memset(self.linear + first * width, 0, sizeof(double) * width * count)
        if self.exponent:
            memset(self.quadratic + first * width, 0, sizeof(double) * width * count)
            for j in range(first, first + count):
                line = self.linear + j * width
                for k in range(n):
                    z = centres[k * d + j]
                    weight = self.gain[j] * power(self.weights[k, j], self.exponent)
                    self.quadratic[j * width + k] = a = weight * self.unit[j] * self.unit[j]
                    line[k] = -2 * a * z
                    constants[k] += a * z * z + weight * self.floor[j]
            return
        for k in range(0, n, 2):
            self.prepare_pair(k, min(k + 1, n - 1), first, first + count, constants)

    cdef void prepare_pair(self, Py_ssize_t one, Py_ssize_t other, Py_ssize_t first,
                           Py_ssize_t end, double* constants) noexcept nogil:
        """Under fixed weights. The sums of two clusters run side by side, in registers."""
        cdef const double* ones = &self.centres[one, 0]
        cdef const double* others = &self.centres[other, 0]
        cdef double* line = self.linear + first * self.width
        cdef double a, y, z, of_one = 0, of_other = 0, floors = 0
        cdef Py_ssize_t j
        for j in range(first, end):
            a, y, z = self.shared_quadratic[j], ones[j], others[j]
            line[one], line[other] = -2 * a * y, -2 * a * z
            of_one += a * y * y
            of_other += a * z * z
            floors += self.gain[j] * self.floor[j]
            line += self.width
        constants[one], constants[other] = of_one + floors, of_other + floors

    cdef void measure(self, const Py_ssize_t* rows, int count, double* scratch,
                      double* totals) noexcept nogil:
        """Fill TILE totals for each cluster. `scratch` has room for the padded clusters."""
        cdef Py_ssize_t r, k
        cdef double own = 0
        for r in range(count):
            vector().sparse_products(&self.matrix.raw, rows[r], self.linear, self.quadratic,
                                     self.width, scratch)
            if not self.exponent:
                own = self.own_terms[rows[r]]
            for k in range(self.n_clusters):
                totals[k * TILE + r] = max(self.constants[k] + scratch[k] + own, 0.0)
