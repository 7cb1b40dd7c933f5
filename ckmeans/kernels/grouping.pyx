"""Score each numeric column by how well it falls into groups, to guide some of the starts."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, isnan

from .pool cimport Task, parallel_for
from .rows cimport Buffer, Rows

cdef enum:
    FEWEST_GROUPS = 10  # a column may have more lumps than the table has clusters
    MOST_GROUPS = 32  # the search for the best groups costs the cube of this
    BINS_PER_GROUP = 5  # enough for a border to fall between two lumps
    MOST_BINS = BINS_PER_GROUP * MOST_GROUPS
    MOST_GROUPED_ROWS = 1500  # a sample of up to this many fills the bins well enough

# A run of empty bins gets this share of the weight so far, and this much more, as its divisor: its
# own weight is only rounding, or 0.
cdef double LEAST_RUN_SHARE = 1e-12
cdef double LEAST_RUN_WEIGHT = 1e-300


@cython.final
cdef class Grouping:
    """How well each numeric column falls into groups by itself.

    That is the least, over k from 2, of k * k times the share of its variance left within k groups:
    1 for a uniform column, more for a bell, near 0 for separate lumps. The groups are the best runs
    of equal-width bins, on about a thousand rows.
    """

    cdef Rows rows
    cdef double[::1] scores
    cdef Py_ssize_t groups, bins
    cdef Buffer scratch

    def of(self, Rows rows not None, Py_ssize_t n_clusters, int n_threads):
        rows.require_dense()
        self.groups = min(max(n_clusters, FEWEST_GROUPS), MOST_GROUPS)
        self.bins = BINS_PER_GROUP * self.groups
        cdef Py_ssize_t n_runs = (self.bins + 1) * (self.bins + 1)
        self.scratch = Buffer(sizeof(double) * max(n_threads, 1) * n_runs)
        self.rows, self.scores = rows, np.ones(rows.layout.n_numeric)
        parallel_for(<Task>Grouping.task, <void*>self, rows.layout.n_numeric, n_threads)
        return self.scores.base

    cdef void task(self, Py_ssize_t column, int worker) noexcept nogil:
        cdef Py_ssize_t i, j, k, step = 1 + self.rows.n_rows // MOST_GROUPED_ROWS
        cdef Py_ssize_t n = (self.rows.n_rows + step - 1) // step
        cdef double x, weight, low = INFINITY, high = -INFINITY, squares = 0
        cdef double count[MOST_BINS + 1]
        cdef double total[MOST_BINS + 1]
        cdef double explained[MOST_BINS + 1]
        cdef Py_ssize_t bins = self.bins
        cdef double* run_score = <double*>self.scratch.data + worker * (bins + 1) * (bins + 1)
        for i in range(n):
            x = self.rows.number(i * step, column)
            if not isnan(x):
                low, high = min(low, x), max(high, x)
        if not 0 < high - low < INFINITY:
            return

        # Bin the cells, scaled to run from 0 to 1. Bins are numbered from 1.
        for i in range(bins + 1):
            count[i] = total[i] = 0
        for i in range(n):
            x = (self.rows.number(i * step, column) - low) / (high - low)
            if 0 <= x <= 1:
                weight = self.rows.weights[i * step] if self.rows.weights else 1
                j = 1 + min(<int>(x * bins), bins - 1)
                count[j] += weight
                total[j] += weight * x
                squares += weight * x * x

        # Make the bins cumulative, and score each run of bins i + 1 to j by the part of the sum of
        # squares that its mean explains.
        for j in range(1, bins + 1):
            count[j] += count[j - 1]
            total[j] += total[j - 1]
            for i in range(j):
                x = total[j] - total[i]
                weight = max(count[j] - count[i], LEAST_RUN_SHARE * count[j] + LEAST_RUN_WEIGHT)
                run_score[i * (bins + 1) + j] = x * x / weight
            explained[j] = run_score[j]

        # After the round for k, explained[j] is the most that k groups explain of the first j bins.
        cdef double within_one = squares - explained[bins], best = INFINITY
        for k in range(2, self.groups + 1):
            for i in range(bins - 1, 0, -1):
                x = explained[i]
                for j in range(i + 1, bins + 1):
                    explained[j] = max(explained[j], x + run_score[i * (bins + 1) + j])
            best = min(best, k * k * max(squares - explained[bins], 0.0))
        if within_one > 0:
            self.scores[column] = best / within_one
