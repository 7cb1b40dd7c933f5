"""Running statistics, counted afresh whenever cancellation has cost them too many digits."""

import numpy as np

from .sparse_tally import SparseTally

cimport cython
from libc.math cimport isfinite

from .rows cimport MEMBERS, expect_shape
from .tally cimport recentre, tally

cdef enum:
    MOST_COUNTS = 3  # the first finds the means, the second makes them exact, the third the squares


@cython.final
cdef class Counter:
    def __init__(self, Rows rows not None, Py_ssize_t n_clusters, unit, floor, int n_threads):
        cdef Py_ssize_t d = rows.layout.n_numeric
        self.rows, self.unit, self.floor, self.n_threads = rows, unit, floor, n_threads
        self.sum_view = self.sums = np.zeros((n_clusters, rows.layout.width))
        self.reference_view = self.reference = np.zeros((n_clusters, d))
        if rows.sparse is None:
            self.peaks = np.zeros((n_clusters, d + 1))
        else:
            self.sparse = SparseTally(rows, unit, self.sums, self.reference)

    cpdef count_all(self, Labels labels, const double[:, ::1] near):
        """Without labels, all rows form one cluster. `near` is a guess at the means."""
        cdef Py_ssize_t k, j, n = self.reference_view.shape[0], d = self.reference_view.shape[1]
        if self.sparse is not None:
            self.add(labels, False)
            return
        expect_shape("The guess at the means", near.shape, n, d)
        for k in range(n):
            for j in range(d):
                self.reference_view[k, j] = near[k, j]
        for _ in range(MOST_COUNTS):
            self.sum_view[:, :] = 0
            self.peaks[:, :] = 0
            if self.add(labels, False) or not self.is_finite():
                break

    cdef count_moved(self, Labels labels):
        if not self.add(labels, True):
            self.count_all(labels, self.reference_view)

    cdef bint add(self, Labels labels, bint moved_only) except -1:
        if self.sparse is not None:
            return self.sparse.add(labels, moved_only, self.n_threads)
        tally(self.rows, labels, self.reference_view, self.unit, self.sum_view, moved_only,
              self.skip_nan, self.n_threads)
        return recentre(self.sum_view, self.reference_view, self.unit, self.floor, self.peaks)

    cdef bint is_finite(self) noexcept:
        cdef Py_ssize_t k, i
        for k in range(self.sum_view.shape[0]):
            for i in range(self.sum_view.shape[1]):
                if not isfinite(self.sum_view[k, i]):
                    return False
        return True

    cdef bint has_empty(self) noexcept:
        cdef Py_ssize_t k
        for k in range(self.sum_view.shape[0]):
            if self.sum_view[k, MEMBERS] == 0:
                return True
        return False
