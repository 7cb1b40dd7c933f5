"""Running statistics, counted afresh whenever cancellation has cost them too many digits."""

import numpy as np

from .sparse_tally import SparseTally

cimport cython
from libc.math cimport isfinite

from .rows cimport MEMBERS, expect_shape
from .tally cimport move_to_means

cdef enum:
    MOST_COUNTS = 3  # the first finds the means, the second makes them exact, the third the squares


@cython.final
cdef class Counter:
    def __init__(self, Rows rows not None, Py_ssize_t n_clusters, unit, floor, int n_threads):
        cdef Py_ssize_t d = rows.layout.n_numeric
        self.rows, self.unit, self.floor, self.n_threads = rows, unit, floor, max(n_threads, 1)
        expect_shape("floor", self.floor.shape, max(self.floor.shape[0], d), -1)
        self.sum_view = self.sums = np.zeros((n_clusters, rows.layout.width))
        self.reference_view = self.reference = np.zeros((n_clusters, d))
        if rows.sparse is None:
            self.peaks = np.zeros((n_clusters, d + 1))
        else:
            self.sparse = SparseTally(rows, unit, self.sums, self.reference)

    def count_all(self, Labels labels, const double[:, ::1] near):
        """Without labels, all rows form one cluster. `near` is a guess at the means."""
        cdef Py_ssize_t n = self.reference_view.shape[0], d = self.reference_view.shape[1]
        if labels is not None and not labels.complete:
            raise ValueError("The labels are not those of these rows.")
        if self.sparse is None:
            expect_shape("The guess at the means", near.shape, n, d)
        self.follow(labels)
        self.count_afresh(near)

    cdef int follow(self, Labels labels) except -1:
        """Count by these labels from now on."""
        expect_shape("sums", self.sum_view.shape, 1 if labels is None else labels.n_clusters, -1)
        self.labels = labels
        if self.sparse is None:
            self.tally = Tally(self.rows, labels, self.unit)
        return 0

    cdef int count_afresh(self, const double[:, ::1] near) except -1 nogil:
        cdef Py_ssize_t k, j
        if self.tally is None:
            self.add(False)
            return 0
        for k in range(self.reference_view.shape[0]):
            for j in range(self.reference_view.shape[1]):
                self.reference_view[k, j] = near[k, j]
        for _ in range(MOST_COUNTS):
            self.sum_view[:, :] = 0
            self.peaks[:, :] = 0
            if self.add(False) or not self.is_finite():
                break
        return 0

    cdef int count_moved(self) except -1 nogil:
        return 0 if self.add(True) else self.count_afresh(self.reference_view)

    cdef bint add(self, bint moved_only) except -1 nogil:
        """Return whether the sums are still accurate."""
        if self.tally is None:
            with gil:
                return self.sparse.add(self.labels, moved_only, self.n_threads)
        self.tally.add(self.reference_view, self.sum_view, moved_only, self.skip_nan,
                       self.n_threads)
        return move_to_means(self.sum_view, self.reference_view, self.unit, self.floor, self.peaks)

    cdef bint is_finite(self) noexcept nogil:
        cdef Py_ssize_t k, i
        for k in range(self.sum_view.shape[0]):
            for i in range(self.sum_view.shape[1]):
                if not isfinite(self.sum_view[k, i]):
                    return False
        return True

    cdef bint has_empty(self) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.sum_view.shape[0]):
            if self.sum_view[k, MEMBERS] == 0:
                return True
        return False
