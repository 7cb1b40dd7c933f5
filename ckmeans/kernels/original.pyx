"""Statistics and weights that round exactly as the MATLAB original's do."""

import numpy as np

from .formulas import power_weights

cimport cython
from libc.float cimport DBL_EPSILON
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from .formulas cimport power
from .isa cimport ENTRIES, FLOAT64, PADDING, Entries, Matrix, Moments, padded, vector
from .pool cimport Task, parallel_for
from .rows cimport Buffer, Rows, expect_shape


cdef extern from * nogil:
    """
    typedef double Pair __attribute__((vector_size(16), aligned(8), may_alias));
    #define pair(first, second) ((Pair){first, second})
    """
    ctypedef double Pair  # a vector that every processor has; memory is too slow for wider ones
    Pair pair(double, double)

cdef enum:
    FEW_VARIANCES = 128  # the original's literal sum costs the square of this in powers, at most
    STRIP = 4  # columns that are summed together: few, so that the second pass finds them cached
    PAIRS = STRIP // 2
    NARROW_TABLE = 16  # up to this many columns, a row is too short to be worth fetching alone
    WIDE_TABLE = 256  # from this many columns, a thread's part of a row is worth reading alone
    SCATTERED_COST = 8  # of a cell of scattered rows, against that of one in a strip
    LEAST_TASK_CELLS = 16384  # a smaller task does not repay handing it to a thread
    NO_OWNER = -1  # of a cluster that no task need count

ctypedef fused Cell:
    double
    float


cdef inline void add_strip(const Cell** columns, Py_ssize_t down, const int32_t* labels,
                           Py_ssize_t n_rows, const double* means, double* sums) noexcept nogil:
    """Add each row to its cluster's sums: its cells, or their squared deviations from `means`."""
    cdef Py_ssize_t row, j, place
    cdef Pair cells
    cdef const char* top[STRIP]  # a copy, which the compiler knows that no sum overwrites
    for j in range(STRIP):
        top[j] = <const char*>columns[j]
    for row in range(n_rows):
        place = <Py_ssize_t>labels[row] * PAIRS
        for j in range(PAIRS):
            cells = pair((<const Cell*>(top[2 * j] + row * down))[0],
                         (<const Cell*>(top[2 * j + 1] + row * down))[0])
            if means != NULL:
                cells -= (<const Pair*>means + place)[j]
                cells *= cells
            (<Pair*>sums + place)[j] += cells


@cython.final
cdef class RowOrderMoments:
    """Each cluster's size, mean and sample variance: summed in row order, in two passes.

    No sum may be split, so threads take different clusters, or different columns. Where those are
    contiguous or few, they are summed in strips. A cluster that has neither gained nor lost a row
    is left as it was.
    """

    cdef Rows rows
    cdef int32_t[::1] labels
    cdef uint8_t[::1] changed
    cdef Py_ssize_t[::1] sizes, owner
    cdef double[:, ::1] means, variances
    cdef Buffer scratch
    cdef Py_ssize_t n_tasks, stride
    cdef bint suits_strips, by_column
    cdef double[::1] ones

    def __init__(self, Rows rows not None, Py_ssize_t n_clusters, int n_threads):
        cdef Py_ssize_t d = rows.layout.n_numeric
        rows.require_dense()
        self.rows = rows
        self.labels = np.full(rows.n_rows, -1, np.int32)
        self.sizes, self.owner = np.zeros(n_clusters, np.intp), np.empty(n_clusters, np.intp)
        self.means, self.variances = np.zeros((n_clusters, d)), np.zeros((n_clusters, d))
        self.ones = np.ones(padded(d))
        self.suits_strips = (
            abs(rows.numbers.row_stride) < abs(rows.numbers.column_stride) or d <= NARROW_TABLE
        )
        self.by_column = d >= WIDE_TABLE
        cdef Py_ssize_t n_parts = padded(d) // PADDING if self.by_column else max(n_clusters, d)
        self.n_tasks = max(1, min(n_threads, n_parts, rows.n_rows * d // LEAST_TASK_CELLS))
        # For each cluster a task keeps a reference point and three sums, as in `Moments`.
        self.stride = 4 * n_clusters * padded(d) + 2 * PADDING
        self.scratch = Buffer(sizeof(double) * self.stride * self.n_tasks)

    def update(self, const int32_t[::1] labels not None):
        """Return sizes, means and variances for these labels. The next call overwrites them."""
        cdef Py_ssize_t n_strips = (self.means.shape[1] + STRIP - 1) // STRIP
        expect_shape("labels", labels.shape, self.rows.n_rows, -1)
        cdef Py_ssize_t n_changed = self.relabel(labels)
        if self.suits_strips and SCATTERED_COST * n_changed > self.rows.n_rows:
            parallel_for(<Task>RowOrderMoments.sum_strip, <void*>self, n_strips, self.n_tasks)
        elif n_changed:
            self.share_out(n_changed)
            parallel_for(<Task>RowOrderMoments.sum_rows, <void*>self, self.n_tasks, self.n_tasks)
        return self.sizes.base, self.means.base, self.variances.base

    cdef Py_ssize_t relabel(self, const int32_t[::1] labels) except -1:
        """Take the labels, and return the number of rows in the clusters that they change."""
        cdef Py_ssize_t first, row, i, k, n_moved, total = 0, n = self.sizes.shape[0]
        cdef Py_ssize_t moved[ENTRIES]
        cdef int32_t old, new
        self.changed = np.zeros(n, np.uint8)
        for first in range(0, labels.shape[0], ENTRIES):
            n_moved = 0
            for row in range(first, min(first + ENTRIES, labels.shape[0])):
                # Write every row and keep those that moved: a branch would be mispredicted.
                moved[n_moved] = row
                n_moved += (labels[row] != self.labels[row]) | (labels[row] < 0)
            for i in range(n_moved):
                old, new = self.labels[moved[i]], labels[moved[i]]
                if not 0 <= new < n:
                    raise ValueError("A label lies outside the clusters.")
                if old >= 0:
                    self.sizes[old] -= 1
                    self.changed[old] = True
                self.sizes[new] += 1
                self.changed[new], self.labels[moved[i]] = True, new
        for k in range(n):
            total += self.changed[k] * self.sizes[k]
        return total

    cdef void share_out(self, Py_ssize_t total) noexcept:
        """Give each changed cluster to a task, so that the tasks have about as many rows each."""
        cdef Py_ssize_t k, rows_before = 0
        for k in range(self.changed.shape[0]):
            if not self.changed[k] or self.sizes[k] == 0:
                self.owner[k] = NO_OWNER
            elif self.by_column:
                self.owner[k] = 0  # every task acts as this owner, on its own columns
            else:
                self.owner[k] = (rows_before + self.sizes[k] // 2) * self.n_tasks // total
                rows_before += self.sizes[k]

    cdef void sum_rows(self, Py_ssize_t task, int _worker) noexcept nogil:
        cdef Py_ssize_t k, j, n = self.sizes.shape[0], d = self.ones.shape[0]
        cdef Py_ssize_t first = 0, last = self.means.shape[1], owner = task
        cdef double* reference = <double*>self.scratch.data + task * self.stride
        cdef Moments moments = Moments(reference, &self.ones[0], reference + n * d, d, 3 * d, False)
        cdef const double* deviations = moments.sums + d
        cdef const double* squares = moments.sums + 2 * d
        if self.by_column:
            first, owner = padded(task * d // self.n_tasks), 0
            last = min(padded((task + 1) * d // self.n_tasks), last)
        # The first pass takes deviations from 0, and the second from the means that those give.
        memset(reference, 0, sizeof(double) * 4 * n * d)
        self.add_rows(owner, first, last, &moments)
        for k in range(n):
            if self.owner[k] == owner:
                for j in range(first, last):
                    reference[k * d + j] = deviations[k * moments.stride + j] / self.sizes[k]
        memset(moments.sums, 0, sizeof(double) * 3 * n * d)
        self.add_rows(owner, first, last, &moments)
        for k in range(n):
            if self.owner[k] == owner:
                for j in range(first, last):
                    self.means[k, j] = reference[k * d + j]
                    self.variances[k, j] = (
                        squares[k * moments.stride + j] / max(self.sizes[k] - 1, 1)
                    )

    cdef void add_rows(self, Py_ssize_t owner, Py_ssize_t first, Py_ssize_t last,
                       const Moments* moments) noexcept nogil:
        cdef Entries entries
        cdef Py_ssize_t row, count = 0
        for row in range(ENTRIES):
            entries.weight[row] = 1
        for row in range(self.rows.n_rows):
            # Write every row and keep only the owner's: a branch on labels would be mispredicted.
            entries.row[count], entries.cluster[count] = row, self.labels[row]
            count += self.owner[self.labels[row]] == owner
            if count == ENTRIES or row == self.rows.n_rows - 1:
                entries.count = count
                count = 0
                vector().add_moments(&self.rows.numbers, &entries, first, last, moments)

    cdef void sum_strip(self, Py_ssize_t strip, int worker) noexcept nogil:
        cdef Py_ssize_t k, j, n = self.sizes.shape[0], first = strip * STRIP
        cdef Py_ssize_t width = min(self.means.shape[1] - first, STRIP)
        cdef double* means = <double*>self.scratch.data + worker * self.stride
        cdef double* squares = means + n * STRIP
        memset(means, 0, sizeof(double) * 2 * n * STRIP)
        self.add_columns(first, width, NULL, means)
        for k in range(n):
            for j in range(STRIP):
                means[k * STRIP + j] /= max(self.sizes[k], 1)
        self.add_columns(first, width, means, squares)
        for k in range(n):
            if self.sizes[k] == 0:
                continue
            for j in range(width):
                self.means[k, first + j] = means[k * STRIP + j]
                self.variances[k, first + j] = squares[k * STRIP + j] / max(self.sizes[k] - 1, 1)

    cdef inline void add_columns(self, Py_ssize_t first, Py_ssize_t width, const double* means,
                                 double* sums) noexcept nogil:
        cdef const Matrix* X = &self.rows.numbers
        cdef const char* columns[STRIP]
        cdef Py_ssize_t j
        for j in range(STRIP):  # A narrow last strip repeats its last column.
            columns[j] = X.data + (first + min(j, width - 1)) * X.column_stride
        if X.type == FLOAT64:
            add_strip(<const double**>columns, X.row_stride, &self.labels[0], self.rows.n_rows,
                      means, sums)
        else:
            add_strip(<const float**>columns, X.row_stride, &self.labels[0], self.rows.n_rows,
                      means, sums)


def original_weights(const double[:, ::1] variances not None, double beta):
    """1 / sum((v[j] / v) ** (1 / (beta - 1))), with variances floored at eps.

    Tied distances are settled by the weights' last bits, and they come with narrow tables or
    repeated variances. There this takes the original's literal sum, once per distinct variance.
    Elsewhere that would cost d * d powers, and the general rule gives the same weights in d.
    """
    cdef Py_ssize_t k, i, j, count, d = variances.shape[1]
    cdef double distinct[FEW_VARIANCES + 1]
    cdef double ratio[FEW_VARIANCES]
    cdef double value, total
    floored = np.maximum(variances.base, DBL_EPSILON)
    cdef double[:, ::1] weights = floored
    cdef Py_ssize_t[::1] which = np.empty(d, np.intp)
    for k in range(variances.shape[0]):
        count = 0
        for j in range(d):
            distinct[count] = value = weights[k, j]
            i = 0
            while i < count and distinct[i] != value:
                i += 1
            which[j] = i
            if i == count:
                count += 1
            if count > FEW_VARIANCES:
                break
        if count > FEW_VARIANCES:
            floored[k] = power_weights(floored[k:k + 1], np.ones(d), beta)[0]
            continue
        for i in range(count):
            for j in range(count):
                ratio[j] = power(distinct[i] / distinct[j], 1 / (beta - 1))
            total = 0
            for j in range(d):
                total += ratio[which[j]]
            for j in range(d):
                if which[j] == i:
                    weights[k, j] = 1 / total
    return floored


def original_criterion(const double[:, ::1] weights not None,
                       const double[:, ::1] variances not None,
                       const Py_ssize_t[::1] sizes not None, double beta):
    """The sum over the clusters that have rows of sum(weights ** beta * variances)."""
    cdef Py_ssize_t k, j
    cdef double total = 0, part
    expect_shape("weights", weights.shape, sizes.shape[0], variances.shape[1])
    expect_shape("variances", variances.shape, sizes.shape[0], variances.shape[1])
    for k in range(sizes.shape[0]):
        if sizes[k] <= 0:
            continue
        part = 0
        for j in range(weights.shape[1]):
            part += power(weights[k, j], beta) * variances[k, j]
        total += part
    return total
