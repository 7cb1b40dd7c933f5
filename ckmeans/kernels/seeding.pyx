"""The inner loops of the starts."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, frexp, isnan, ldexp
from libc.stdint cimport int32_t

from .pool cimport Task, parallel_for
from .rows cimport MEMBERS, MOMENTS, Buffer, Layout, Rows, expect_shape

cdef enum:
    FEWEST_THREADED_ROWS = 513  # a draw among fewer does not repay waking a thread
    PARTIAL_SUMS = 8  # independent sums that vectorise, fixed so that the bits are too

cdef enum:
    FEWEST_GROUPS = 10  # a column may have more lumps than the table has clusters
    MOST_GROUPS = 32  # the search for the best groups costs the cube of this
    BINS_PER_GROUP = 5  # enough for a border to fall between two lumps
    MOST_BINS = BINS_PER_GROUP * MOST_GROUPS
    MOST_GROUPED_ROWS = 1500  # a sample of up to this many fills the bins well enough

# A candidate must win by this share, so that rounding does not choose between equal ones.
cdef double TIE_TOLERANCE = 1e-9
# A run of empty bins gets this share of the weight so far, and this much more, as its divisor: its
# own weight is only rounding, or 0.
cdef double LEAST_RUN_SHARE = 1e-12
cdef double LEAST_RUN_WEIGHT = 1e-300


def rows_as_modes(Rows rows not None, const Py_ssize_t[::1] chosen not None, typical):
    """The chosen rows as centres, modes and masses. `typical`, if given, fills missing cells."""
    cdef Layout layout = rows.layout
    cdef Py_ssize_t k, j, i, row, cell, first, n = chosen.shape[0]
    cdef double commitment
    cdef bint fill = typical is not None
    if rows.sparse is not None:
        return rows.sparse[np.asarray(chosen)].dense(), np.empty((n, 0), np.int32), np.empty((n, 0))
    result = (np.empty((n, layout.n_numeric)), np.empty((n, layout.n_modes), np.int32),
              np.zeros((n, layout.n_masses)))
    cdef double[:, ::1] centres = result[0], masses = result[2]
    cdef int32_t[:, ::1] modes = result[1]
    cdef const double[:, ::1] typical_centre, typical_masses
    cdef const int32_t[:, ::1] typical_mode
    if fill:
        typical_centre, typical_mode, typical_masses = typical[0], typical[1], typical[2]
        expect_shape("typical centres", typical_centre.shape, 1, layout.n_numeric)
        expect_shape("typical modes", typical_mode.shape, 1, layout.n_modes)
        expect_shape("typical masses", typical_masses.shape, 1, layout.n_masses)
    for k in range(n):
        row = chosen[k]
        if not 0 <= row < rows.n_rows:
            raise IndexError(f"Row {row} lies outside the table.")
        for j in range(layout.n_numeric):
            centres[k, j] = rows.number(row, j)
            if fill and isnan(centres[k, j]):
                centres[k, j] = typical_centre[0, j]
        for j in range(layout.n_modes):
            modes[k, j] = rows.code(row, j)
            if fill and modes[k, j] == 0:
                modes[k, j] = typical_mode[0, j]
        for j in range(layout.n_modes, layout.n_coded):
            cell, first = rows.cell(row, j), layout.first_mass(j)
            commitment = rows.cells.commitment[cell]
            for i in range(rows.cells.start[cell], rows.cells.start[cell + 1]):
                masses[k, rows.cells.slot[i]] = rows.cells.mass[i] * (1 if fill else commitment)
            if fill and commitment == 0:
                for i in range(first, first + layout.n_slots(j)):
                    masses[k, i] = typical_masses[0, i]
    return result


@cython.final
cdef class GreedyDraws:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007), for several starts side by side."""

    cdef const double[::1] weights
    cdef double[:, ::1] closest, cumulative
    cdef const double[:, ::1] distances, uniform
    cdef Py_ssize_t[:, ::1] drawn
    cdef Py_ssize_t[::1] best

    def __init__(self, const double[::1] weights not None, Py_ssize_t n_starts):
        self.weights = weights
        self.closest = np.full((n_starts, weights.shape[0]), INFINITY)
        self.cumulative = np.empty((n_starts, weights.shape[0]))

    def advance(self, const double[:, ::1] distances not None,
                const double[:, ::1] uniform not None, int n_threads):
        """Keep each start's best candidate, and draw its next ones.

        `distances` has a row per candidate, start after start. Returns the place of each start's
        best among them, and a row for each uniform number.
        """
        cdef Py_ssize_t n_starts = self.closest.shape[0], n = self.weights.shape[0]
        cdef Py_ssize_t n_candidates = max(distances.shape[0] // max(n_starts, 1), 1)
        # Every start needs as many candidates, at least one, and the table at least one row.
        expect_shape("distances", distances.shape, n_candidates * n_starts, max(n, 1))
        expect_shape("distances", distances.shape, distances.shape[0], n)
        expect_shape("uniform", uniform.shape, n_starts, uniform.shape[1])
        self.distances, self.uniform = distances, uniform
        self.best = np.empty(n_starts, np.intp)
        self.drawn = np.empty((n_starts, uniform.shape[1]), np.intp)
        if n < FEWEST_THREADED_ROWS:
            n_threads = 1
        parallel_for(<Task>GreedyDraws.task, <void*>self, n_starts, n_threads)
        return self.best.base, self.drawn.base

    cdef void task(self, Py_ssize_t start, int _worker) noexcept nogil:
        cdef Py_ssize_t i, candidate, low, high, n = self.weights.shape[0]
        cdef Py_ssize_t count = self.distances.shape[0] // self.closest.shape[0]
        cdef double total, lowest = INFINITY
        cdef double* closest = &self.closest[start, 0]
        cdef double* cumulative = &self.cumulative[start, 0]
        cdef const double* weights = &self.weights[0]
        self.best[start] = start * count
        for candidate in range(start * count, (start + 1) * count):
            total = potential(&self.distances[candidate, 0], closest, weights, n)
            if total < lowest * (1 - TIE_TOLERANCE):
                lowest, self.best[start] = total, candidate
        cdef const double* chosen = &self.distances[self.best[start], 0]
        total = 0
        for i in range(n):
            closest[i] = min(closest[i], chosen[i])
            total += weights[i] * closest[i]
            cumulative[i] = total
        for candidate in range(self.uniform.shape[1]):
            # Bisect for the first row whose cumulative cost exceeds the drawn share of the total.
            low, high = 0, n - 1
            while low < high:
                i = (low + high) // 2
                if cumulative[i] > self.uniform[start, candidate] * total:
                    high = i
                else:
                    low = i + 1
            self.drawn[start, candidate] = low


cdef double potential(const double* distances, const double* closest, const double* weights,
                      Py_ssize_t n) noexcept nogil:
    """The rows' total cost, if a candidate at these distances joined the closest centres so far."""
    cdef Py_ssize_t i, block, lane, n_blocks = n // PARTIAL_SUMS
    cdef double part[PARTIAL_SUMS]
    for lane in range(PARTIAL_SUMS):
        part[lane] = 0
    for block in range(n_blocks):
        for lane in range(PARTIAL_SUMS):
            i = PARTIAL_SUMS * block + lane
            part[lane] += weights[i] * min(distances[i], closest[i])
    for i in range(PARTIAL_SUMS * n_blocks, n):
        part[0] += weights[i] * min(distances[i], closest[i])
    cdef double total = part[0]
    for lane in range(1, PARTIAL_SUMS):
        total += part[lane]
    return total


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


cpdef double roughly(double figure) noexcept:
    """Without the last digits, which rounding decides."""
    cdef int exponent
    cdef float mantissa = frexp(figure, &exponent)
    return ldexp(mantissa, exponent)


def signature(const double[:, ::1] sums not None, Py_ssize_t n_numeric):
    """Each cluster's size and sums of squares as one rough figure, in rising order."""
    cdef Py_ssize_t k, i, first_square = MOMENTS + 2 * n_numeric
    cdef double total
    cdef list figures = []
    expect_shape("sums", sums.shape, sums.shape[0], max(sums.shape[1], first_square + n_numeric))
    for k in range(sums.shape[0]):
        total = sums[k, MEMBERS]
        for i in range(first_square, sums.shape[1]):
            total += sums[k, i] if i < first_square + n_numeric else sums[k, i] * sums[k, i]
        figures.append(roughly(total))
    figures.sort()
    return tuple(figures)
