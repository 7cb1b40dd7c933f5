"""The inner loops of the starts."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, frexp, isnan, ldexp

from .distance cimport Distances, Geometry
from .pool cimport Task, parallel_for
from .rows cimport MEMBERS, MOMENTS, Layout, expect_shape
from .sweep cimport ALL, Sweep

cdef enum:
    FEWEST_THREADED_ROWS = 513  # a draw among fewer does not repay waking a thread
    PARTIAL_SUMS = 8  # independent sums that vectorise, fixed so that the bits are too

# A candidate must win by this share, so that rounding does not choose between equal ones.
cdef double TIE_TOLERANCE = 1e-9


def rows_as_modes(Rows rows not None, const Py_ssize_t[::1] chosen not None, typical):
    """The chosen rows as centres, modes and masses. `typical`, if given, fills missing cells."""
    return on_rows(rows, chosen, None if typical is None else Typical(rows.layout, *typical))[0]


cdef tuple on_rows(Rows rows, const Py_ssize_t[::1] chosen, Typical typical):
    """Those arrays, and for dense rows the summary through which they can be written again."""
    cdef Layout layout = rows.layout
    cdef Py_ssize_t n = chosen.shape[0]
    check_rows(rows, chosen)
    coded = np.empty((n, layout.n_modes), np.int32), np.zeros((n, layout.n_masses))
    if rows.sparse is not None:
        return (rows.sparse[np.asarray(chosen)].dense(), *coded), None
    arrays = np.empty((n, layout.n_numeric)), *coded
    cdef Summary summary = Summary(layout, *arrays, np.empty((n, layout.n_columns)))
    if n:
        put_rows(summary, rows, &chosen[0], typical)
    return arrays, summary


cdef int check_rows(Rows rows, const Py_ssize_t[::1] chosen) except -1:
    cdef Py_ssize_t i
    for i in range(chosen.shape[0]):
        if not 0 <= chosen[i] < rows.n_rows:
            raise IndexError(f"Row {chosen[i]} lies outside the table.")
    return 0


cdef void put_rows(Summary out, Rows rows, const Py_ssize_t* chosen,
                   Typical typical) noexcept nogil:
    """Put a cluster on each of the chosen dense rows. The masses must be 0 beforehand."""
    cdef Py_ssize_t k, j, i, row, cell, first
    cdef double commitment
    cdef bint fill = typical is not None
    for k in range(out.centres.shape[0]):
        row = chosen[k]
        for j in range(rows.layout.n_numeric):
            out.centres[k, j] = rows.number(row, j)
            if fill and isnan(out.centres[k, j]):
                out.centres[k, j] = typical.centres[0, j]
        for j in range(rows.layout.n_modes):
            out.modes[k, j] = rows.code(row, j)
            if fill and out.modes[k, j] == 0:
                out.modes[k, j] = typical.modes[0, j]
        for j in range(rows.layout.n_modes, rows.layout.n_coded):
            cell, first = rows.cell(row, j), rows.layout.first_mass(j)
            commitment = rows.cells.commitment[cell]
            for i in range(rows.cells.start[cell], rows.cells.start[cell + 1]):
                out.masses[k, rows.cells.slot[i]] = rows.cells.mass[i] * (1 if fill else commitment)
            if fill and commitment == 0:
                for i in range(first, first + rows.layout.n_slots(j)):
                    out.masses[k, i] = typical.masses[0, i]


@cython.final
cdef class GreedyDraws:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007), for several starts side by side."""

    cdef Rows rows
    cdef Geometry geometry
    cdef Typical typical
    cdef int n_threads
    cdef Summary model  # a cluster on each candidate, start after start
    cdef Sweep sweep
    cdef const double[::1] weights
    cdef const double[:, :, ::1] uniform
    cdef double[:, ::1] closest, cumulative, distances
    cdef Py_ssize_t[:, ::1] chosen
    cdef Py_ssize_t[::1] candidates, drawn
    cdef Py_ssize_t step

    def __init__(self, Rows rows not None, const double[::1] row_weights not None,
                 Geometry geometry not None, typical, int n_threads):
        expect_shape("row weights", row_weights.shape, max(rows.n_rows, 1), -1)
        expect_shape("row weights", row_weights.shape, rows.n_rows, -1)
        self.rows, self.weights, self.geometry = rows, row_weights, geometry
        self.typical = Typical(rows.layout, *typical)
        self.n_threads = n_threads

    def draw(self, column_weights, const Py_ssize_t[::1] first_rows not None,
             const double[:, :, ::1] uniform not None):
        """The rows of each start: starts x clusters.

        A start has its own column weights and first row. `uniform` has a number for each cluster,
        start and candidate.
        """
        cdef Py_ssize_t n_starts = first_rows.shape[0], n_trials = uniform.shape[2]
        cdef int n_threads = self.n_threads if self.rows.n_rows >= FEWEST_THREADED_ROWS else 1
        expect_shape("uniform", &uniform.shape[1], max(n_starts, 1), max(n_trials, 1))
        expect_shape("first rows", first_rows.shape, len(column_weights), -1)
        self.uniform, self.candidates = uniform, np.array(first_rows)
        self.closest = np.empty((n_starts, self.rows.n_rows))
        self.cumulative = np.empty((n_starts, self.rows.n_rows))
        self.chosen = chosen = np.empty((n_starts, uniform.shape[0]), np.intp)
        self.drawn = np.empty(n_starts * n_trials, np.intp)
        self.closest[:, :] = INFINITY
        for self.step in range(uniform.shape[0]):
            if self.step == 1:
                column_weights = column_weights.repeat(n_trials, axis=0)
                self.candidates = np.empty(n_starts * n_trials, np.intp)
            if self.step:
                self.candidates[:] = self.drawn
            self.measure(column_weights)
            parallel_for(<Task>GreedyDraws.task, <void*>self, n_starts, n_threads)
        return chosen

    cdef int measure(self, column_weights) except -1:
        """From each candidate to every row. Only dense, certain rows can move a model in place."""
        if self.step > 1 and self.model is not None and not self.rows.layout.n_masses:
            put_rows(self.model, self.rows, &self.candidates[0], self.typical)
            self.sweep.distances.prepare()
        else:
            arrays, self.model = on_rows(self.rows, self.candidates, self.typical)
            distances = Distances(self.rows, self.geometry, *arrays, column_weights, self.n_threads)
            self.distances = out = np.empty((len(column_weights), self.rows.n_rows))
            self.sweep = Sweep(distances, out.T, ALL)
        return self.sweep.run(self.n_threads)

    cdef void task(self, Py_ssize_t start, int _worker) noexcept nogil:
        """Keep the start's best candidate, and draw its next ones."""
        cdef Py_ssize_t i, candidate, low, high, n = self.weights.shape[0]
        cdef Py_ssize_t count = self.distances.shape[0] // self.closest.shape[0]
        cdef double total, lowest = INFINITY
        cdef double* closest = &self.closest[start, 0]
        cdef double* cumulative = &self.cumulative[start, 0]
        cdef const double* weights = &self.weights[0]
        cdef Py_ssize_t best = start * count, n_trials = self.uniform.shape[2]
        for candidate in range(start * count, (start + 1) * count):
            total = potential(&self.distances[candidate, 0], closest, weights, n)
            if total < lowest * (1 - TIE_TOLERANCE):
                lowest, best = total, candidate
        self.chosen[start, self.step] = self.candidates[best]
        cdef const double* chosen = &self.distances[best, 0]
        total = 0
        for i in range(n):
            closest[i] = min(closest[i], chosen[i])
            total += weights[i] * closest[i]
            cumulative[i] = total
        for candidate in range(n_trials):
            # Bisect for the first row whose cumulative cost exceeds the drawn share of the total.
            low, high = 0, n - 1
            while low < high:
                i = (low + high) // 2
                if cumulative[i] > self.uniform[self.step, start, candidate] * total:
                    high = i
                else:
                    low = i + 1
            self.drawn[start * n_trials + candidate] = low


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
