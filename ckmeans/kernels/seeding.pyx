"""The inner loops of the starts."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, fabs, isnan
from libc.stdint cimport int32_t

from .formulas cimport power
from .pool cimport Task, parallel_for
from .rows cimport Buffer, Layout, Rows, expect_shape

cdef enum:
    FEWEST_GROUPS = 10
    MOST_GROUPS = 32
    BINS_PER_GROUP = 5
    MOST_BINS = BINS_PER_GROUP * MOST_GROUPS


def rows_as_modes(Rows rows not None, const Py_ssize_t[::1] chosen not None, typical):
    """The chosen rows as centres, modes and masses, their gaps filled from `typical` if given."""
    cdef Layout layout = rows.layout
    cdef Py_ssize_t k, j, i, row, cell, first, n = chosen.shape[0]
    cdef double commitment
    cdef bint fill = typical is not None
    result = (np.empty((n, layout.n_numeric)), np.empty((n, layout.n_modes), np.int32),
              np.zeros((n, layout.n_masses)))
    cdef double[:, ::1] centres = result[0], masses = result[2]
    cdef int32_t[:, ::1] modes = result[1]
    cdef const double[:, ::1] usual_centre, usual_masses
    cdef const int32_t[:, ::1] usual_mode
    if fill:
        usual_centre, usual_mode, usual_masses = typical[0], typical[1], typical[2]
        expect_shape("typical centres", usual_centre.shape, 1, layout.n_numeric)
        expect_shape("typical modes", usual_mode.shape, 1, layout.n_modes)
        expect_shape("typical masses", usual_masses.shape, 1, layout.n_masses)
    for k in range(n):
        row = chosen[k]
        if not 0 <= row < rows.n_rows:
            raise IndexError(f"Row {row} lies outside the table.")
        for j in range(layout.n_numeric):
            centres[k, j] = rows.number(row, j)
            if fill and isnan(centres[k, j]):
                centres[k, j] = usual_centre[0, j]
        for j in range(layout.n_modes):
            modes[k, j] = rows.code(row, j)
            if fill and modes[k, j] == 0:
                modes[k, j] = usual_mode[0, j]
        for j in range(layout.n_modes, layout.n_coded):
            cell, first = rows.cell(row, j), layout.first_mass(j)
            commitment = rows.cells.commitment[cell]
            for i in range(rows.cells.start[cell], rows.cells.start[cell + 1]):
                masses[k, rows.cells.slot[i]] = rows.cells.mass[i] * (1 if fill else commitment)
            if fill and commitment == 0:
                for i in range(first, first + layout.n_slots(j)):
                    masses[k, i] = usual_masses[0, i]
    return result


@cython.final
cdef class GreedyDraws:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007), for several starts side by side."""

    cdef const double[::1] weights
    cdef double[:, ::1] closest, running
    cdef const double[:, ::1] distances, uniform
    cdef Py_ssize_t[:, ::1] drawn
    cdef Py_ssize_t[::1] best

    def __init__(self, const double[::1] weights not None, Py_ssize_t n_starts):
        self.weights = weights
        self.closest = np.full((n_starts, weights.shape[0]), INFINITY)
        self.running = np.empty((n_starts, weights.shape[0]))

    def advance(self, const double[:, ::1] distances not None,
                const double[:, ::1] uniform not None, int n_threads):
        """Keep each start's best candidate, and draw its next ones.

        `distances` has a row per candidate, start after start. Returns the place of each start's
        best among them, and a row for each uniform number.
        """
        cdef Py_ssize_t n_starts = self.closest.shape[0], n = self.weights.shape[0]
        expect_shape("distances", distances.shape,
                     max(distances.shape[0] // max(n_starts, 1), 1) * n_starts, max(n, 1))
        expect_shape("distances", distances.shape, distances.shape[0], n)
        expect_shape("uniform", uniform.shape, n_starts, uniform.shape[1])
        self.distances, self.uniform = distances, uniform
        self.best = np.empty(n_starts, np.intp)
        self.drawn = np.empty((n_starts, uniform.shape[1]), np.intp)
        parallel_for(<Task>GreedyDraws.task, <void*>self, n_starts, n_threads if n > 512 else 1)
        return self.best.base, self.drawn.base

    cdef void task(self, Py_ssize_t start, int _worker) noexcept nogil:
        cdef Py_ssize_t i, candidate, low, high, n = self.weights.shape[0]
        cdef Py_ssize_t count = self.distances.shape[0] // self.closest.shape[0]
        cdef double total, lowest = INFINITY
        cdef double* closest = &self.closest[start, 0]
        cdef double* running = &self.running[start, 0]
        cdef const double* weights = &self.weights[0]
        self.best[start] = start * count
        for candidate in range(start * count, (start + 1) * count):
            total = potential(&self.distances[candidate, 0], closest, weights, n)
            if total < lowest * (1 - 1e-9):
                lowest, self.best[start] = total, candidate
        cdef const double* chosen = &self.distances[self.best[start], 0]
        total = 0
        for i in range(n):
            closest[i] = min(closest[i], chosen[i])
            total += weights[i] * closest[i]
            running[i] = total
        for candidate in range(self.uniform.shape[1]):
            low, high = 0, n - 1
            while low < high:
                i = (low + high) // 2
                if running[i] > self.uniform[start, candidate] * total:
                    high = i
                else:
                    low = i + 1
            self.drawn[start, candidate] = low


cdef double potential(const double* a, const double* b, const double* weights,
                      Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, lane
    cdef double part[8]
    part[:] = [0, 0, 0, 0, 0, 0, 0, 0]
    for i in range(n // 8):
        for lane in range(8):
            part[lane] += weights[8 * i + lane] * min(a[8 * i + lane], b[8 * i + lane])
    for i in range(n // 8 * 8, n):
        part[0] += weights[i] * min(a[i], b[i])
    return part[0] + part[1] + part[2] + part[3] + part[4] + part[5] + part[6] + part[7]


def densities(Rows rows not None, const double[::1] sums not None):
    """For each row, how often its coded cells occur in the table that `sums` counts."""
    cdef Layout layout = rows.layout
    cdef double[::1] density = np.zeros(rows.n_rows)
    cdef Py_ssize_t column, row, i, cell
    cdef double[::1] counts = np.array(sums[layout.histogram:])
    expect_shape("sums", sums.shape, layout.width, -1)
    cdef double* table
    for column in range(layout.n_modes):
        table = &counts[layout.first_slot[column]]
        table[0] = 0
        for row in range(rows.n_rows):
            density[row] += table[rows.code(row, column)]
    for column in range(layout.n_modes, layout.n_coded):
        table = &counts[layout.first_slot[layout.n_modes]]
        for row in range(rows.n_rows):
            cell = rows.cell(row, column)
            for i in range(rows.cells.start[cell], rows.cells.start[cell + 1]):
                density[row] += (
                    rows.cells.commitment[cell] * rows.cells.mass[i] * table[rows.cells.slot[i]]
                )
    return density.base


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
        self.groups = min(max(n_clusters, FEWEST_GROUPS), MOST_GROUPS)
        self.bins = BINS_PER_GROUP * self.groups
        self.scratch = Buffer(8 * max(n_threads, 1) * (self.bins + 1) * (self.bins + 1))
        self.rows, self.scores = rows, np.ones(rows.layout.n_numeric)
        parallel_for(<Task>Grouping.task, <void*>self, rows.layout.n_numeric, n_threads)
        return self.scores.base

    cdef void task(self, Py_ssize_t column, int worker) noexcept nogil:
        cdef Py_ssize_t i, j, k, step = 1 + self.rows.n_rows // 1500
        cdef Py_ssize_t n = (self.rows.n_rows + step - 1) // step
        cdef double x, weight, low = INFINITY, high = -INFINITY, squares = 0
        cdef double count[MOST_BINS + 1]
        cdef double total[MOST_BINS + 1]
        cdef double explained[MOST_BINS + 1]
        cdef Py_ssize_t bins = self.bins
        cdef double* run = <double*>self.scratch.data + worker * (bins + 1) * (bins + 1)
        for i in range(n):
            x = self.rows.number(i * step, column)
            if x == x:
                low, high = min(low, x), max(high, x)
        if not 0 < high - low < INFINITY:
            return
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
        for j in range(1, bins + 1):
            count[j] += count[j - 1]
            total[j] += total[j - 1]
            for i in range(j):
                x = total[j] - total[i]
                weight = max(count[j] - count[i], 1e-12 * count[j] + 1e-300)
                run[i * (bins + 1) + j] = x * x / weight
            explained[j] = run[j]
        cdef double spread = squares - explained[bins], best = INFINITY
        for k in range(2, self.groups + 1):
            for i in range(bins - 1, 0, -1):
                x = explained[i]
                for j in range(i + 1, bins + 1):
                    explained[j] = max(explained[j], x + run[i * (bins + 1) + j])
            best = min(best, k * k * max(squares - explained[bins], 0.0))
        if spread > 0:
            self.scores[column] = best / spread


def separated(const double[:, ::1] centres not None, const double[:, ::1] reach not None):
    """Whether each two centres lie, in some column, beyond the reach of both."""
    cdef Py_ssize_t a, b, j
    expect_shape("reach", reach.shape, centres.shape[0], centres.shape[1])
    for a in range(centres.shape[0]):
        for b in range(a):
            for j in range(centres.shape[1]):
                if fabs(centres[a, j] - centres[b, j]) > max(reach[a, j], reach[b, j]):
                    break
            else:
                return False
    return True


def shrink(double[:, ::1] centres not None, double[:, ::1] spread not None,
           const double[:] members not None, const double[::1] mean not None,
           const double[::1] variance not None, const double[::1] scale not None, double clear):
    """Move centres and dispersions, in place, to the table's: halfway at a surprise of `clear`."""
    cdef Py_ssize_t k, j, n = centres.shape[0], d = centres.shape[1]
    cdef double shift, ratio, surprise, belief
    expect_shape("dispersions", spread.shape, n, max(variance.shape[0], d))
    expect_shape("variances", variance.shape, spread.shape[1], -1)
    expect_shape("members", members.shape, n, -1)
    expect_shape("means", mean.shape, d, -1)
    expect_shape("scales", scale.shape, d, -1)
    for k in range(n):
        for j in range(d):
            shift = centres[k, j] - mean[j]
            ratio = spread[k, j] / variance[j] if variance[j] > 0 else 1
            # About twice the log-likelihood ratio of the cluster's bell to the table's.
            surprise = members[k] * (
                power(shift * scale[j], 2) + power(1 - ratio, 2) / (ratio + 0.4)
            )
            belief = 1 - 1 / (1 + power(surprise / clear, 2))
            centres[k, j] = mean[j] + belief * shift
            spread[k, j] = (1 + belief * (ratio - 1)) * variance[j]
