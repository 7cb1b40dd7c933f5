"""Statistics and weights that round exactly as the MATLAB original's do."""

import numpy as np

from .formulas import power_weights

cimport cython
from libc.float cimport DBL_EPSILON
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from .formulas cimport power
from .isa cimport ENTRIES, PADDING, Entries, Moments, padded, vector
from .pool cimport Task, parallel_for
from .rows cimport Buffer, Rows, expect_shape

cdef enum:
    FEW_VARIANCES = 128  # the original's literal sum costs the square of this in powers, at most
    WIDE_TABLE = 256  # from this many columns, a thread's part of a row is worth reading alone
    LEAST_TASK_CELLS = 16384  # a smaller task does not repay handing it to a thread
    NO_OWNER = -1  # of a cluster that no task need count


@cython.final
cdef class RowOrderMoments:
    """Each cluster's size, mean and sample variance: summed in row order, in two passes.

    No sum may be split, so threads take different clusters, or different columns where those are
    contiguous. A cluster that has neither gained nor lost a row is left as it was.
    """

    cdef Rows rows
    cdef int32_t[::1] labels
    cdef Py_ssize_t[::1] sizes, owner
    cdef double[:, ::1] means, variances
    cdef Buffer scratch
    cdef Py_ssize_t n_tasks, stride
    cdef bint by_column
    cdef double[::1] ones

    def __init__(self, Rows rows not None, Py_ssize_t n_clusters, int n_threads):
        cdef Py_ssize_t d = rows.layout.n_numeric
        rows.require_dense()
        self.rows = rows
        self.labels = np.full(rows.n_rows, -1, np.int32)
        self.sizes, self.owner = np.zeros(n_clusters, np.intp), np.empty(n_clusters, np.intp)
        self.means, self.variances = np.zeros((n_clusters, d)), np.zeros((n_clusters, d))
        self.ones = np.ones(padded(d))
        self.by_column = (
            abs(rows.numbers.row_stride) < abs(rows.numbers.column_stride) or d >= WIDE_TABLE
        )
        cdef Py_ssize_t n_parts = padded(d) // PADDING if self.by_column else n_clusters
        self.n_tasks = max(1, min(n_threads, n_parts, rows.n_rows * d // LEAST_TASK_CELLS))
        # For each cluster a task keeps a reference point and three sums, as in `Moments`.
        self.stride = 4 * n_clusters * padded(d) + 2 * PADDING
        self.scratch = Buffer(sizeof(double) * self.stride * self.n_tasks)

    def update(self, const int32_t[::1] labels not None):
        """Return sizes, means and variances for these labels. The next call overwrites them."""
        cdef Py_ssize_t row, n = self.sizes.shape[0]
        cdef int32_t old, new
        cdef uint8_t[::1] changed = np.zeros(n, np.uint8)
        expect_shape("labels", labels.shape, self.rows.n_rows, -1)
        for row in range(labels.shape[0]):
            old, new = self.labels[row], labels[row]
            if new != old or old < 0:
                if not 0 <= new < n:
                    raise ValueError("A label lies outside the clusters.")
                if old >= 0:
                    self.sizes[old] -= 1
                    changed[old] = True
                self.sizes[new] += 1
                changed[new], self.labels[row] = True, new
        if self.by_column and 2 * self.rows_in(changed) > self.rows.n_rows:
            changed[:] = True  # contiguous columns are read faster with no row skipped
        if self.rows_in(changed) > 0:
            self.share_out(changed)
            parallel_for(<Task>RowOrderMoments.task, <void*>self, self.n_tasks, self.n_tasks)
        return self.sizes.base, self.means.base, self.variances.base

    cdef Py_ssize_t rows_in(self, const uint8_t[::1] changed) noexcept:
        cdef Py_ssize_t k, total = 0
        for k in range(changed.shape[0]):
            if changed[k]:
                total += self.sizes[k]
        return total

    cdef void share_out(self, const uint8_t[::1] changed) noexcept:
        """Give each changed cluster to a task, so that the tasks have about as many rows each."""
        cdef Py_ssize_t k, rows_before = 0, total = self.rows_in(changed)
        for k in range(changed.shape[0]):
            if not changed[k] or self.sizes[k] == 0:
                self.owner[k] = NO_OWNER
            elif self.by_column:
                self.owner[k] = 0  # every task acts as this owner, on its own columns
            else:
                self.owner[k] = (rows_before + self.sizes[k] // 2) * self.n_tasks // total
                rows_before += self.sizes[k]

    cdef void task(self, Py_ssize_t task, int _worker) noexcept nogil:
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
