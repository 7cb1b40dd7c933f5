"""The distances of `distance.pyx` for sparse rows, at the cost of their entries.

A term a * (x - z)^2 is a * z^2 + x * (a * x - 2 * a * z). The first parts add up to a constant for
each cluster, and the second is 0 wherever x is.
"""

cimport cython
from libc.string cimport memset

from .formulas cimport power
from .isa cimport TILE, padded, vector
from .pool cimport Task, parallel_for

cdef enum:
    TASK_COLUMNS = 2048  # prepared by one thread at a time
    BLOCK_COLUMNS = 64  # turned over at a time, so that their lines stay in the first-level cache


@cython.final
cdef class SparseDistances:
    """The caller has checked the shapes. Under fixed weights, all clusters share one `a`."""

    def __init__(self, SparseMatrix matrix not None, centres, weights, exponent, gain, floor, unit,
                 int n_threads):
        cdef Py_ssize_t task, k, d = matrix.n_columns
        cdef Py_ssize_t n_tasks = (d + TASK_COLUMNS - 1) // TASK_COLUMNS
        self.matrix, self.centres, self.weights = matrix, centres, weights
        self.exponent, self.gain, self.floor, self.unit = exponent, gain, floor, unit
        self.n_clusters = len(centres)
        self.width = padded(self.n_clusters)
        self.memory = Buffer(
            sizeof(double) * (self.width * (n_tasks + d) + d * (self.width if exponent else 1))
        )
        self.constants = <double*>self.memory.data
        self.linear = self.constants + self.width * n_tasks
        if exponent:
            self.quadratic = self.linear + self.width * d
        else:
            self.shared_quadratic = self.linear + self.width * d
        parallel_for(<Task>SparseDistances.prepare, <void*>self, n_tasks, n_threads)
        for task in range(1, n_tasks):
            for k in range(self.n_clusters):
                self.constants[k] += self.constants[task * self.width + k]

    cdef void prepare(self, Py_ssize_t task, int _worker) noexcept nogil:
        """Give each column a line with the factors of all the clusters."""
        cdef Py_ssize_t j, k, end, width = self.width, first = task * TASK_COLUMNS
        cdef Py_ssize_t last = min(first + TASK_COLUMNS, self.matrix.n_columns)
        cdef double* constants = self.constants + task * width
        cdef double* linear = self.linear
        cdef double* shared = self.shared_quadratic
        cdef const double* centres
        cdef double a, weight, constant, floors = 0
        memset(constants, 0, sizeof(double) * width)
        while first < last:
            end = min(first + BLOCK_COLUMNS, last)
            memset(linear + first * width, 0, sizeof(double) * width * (end - first))
            if self.exponent:
                memset(self.quadratic + first * width, 0, sizeof(double) * width * (end - first))
            else:
                floors = 0
                for j in range(first, end):
                    shared[j] = self.gain[j] * self.unit[j] * self.unit[j]
                    floors += self.gain[j] * self.floor[j]
            for k in range(self.n_clusters):
                centres, constant = &self.centres[k, 0], floors
                if self.exponent:
                    for j in range(first, end):
                        weight = self.gain[j] * power(self.weights[k, j], self.exponent)
                        self.quadratic[j * width + k] = a = weight * self.unit[j] * self.unit[j]
                        linear[j * width + k] = -2 * a * centres[j]
                        constant += a * centres[j] * centres[j] + weight * self.floor[j]
                else:
                    for j in range(first, end):
                        linear[j * width + k] = -2 * shared[j] * centres[j]
                        constant += shared[j] * centres[j] * centres[j]
                constants[k] += constant
            first = end

    cdef void measure(self, const Py_ssize_t* rows, int count, double* scratch,
                      double* totals) noexcept nogil:
        """Fill TILE totals for each cluster. `scratch` has room for the padded clusters."""
        cdef Py_ssize_t r, k
        cdef double own = 0
        for r in range(count):
            vector().sparse_products(&self.matrix.raw, rows[r], self.linear, self.quadratic,
                                     self.width, scratch)
            if self.shared_quadratic:
                own = self.matrix.squared_length(rows[r], self.shared_quadratic)
            for k in range(self.n_clusters):
                totals[k * TILE + r] = max(self.constants[k] + scratch[k] + own, 0.0)
