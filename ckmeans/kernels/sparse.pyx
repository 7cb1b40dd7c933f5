"""Rows that list only their cells that are not 0, and what can be read off them in one pass."""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memcmp, memcpy

from .isa cimport FLOAT32
from .pool cimport Task, parallel_for

cdef enum:
    TASK_ROWS = 256  # enough to repay handing them to a thread
    ENTRIES_PER_SPAN = 4  # a task needs so many for each column, to repay its own table of spans


@cython.final
cdef class SparseMatrix:
    """Compressed rows, checked so that no kernel can leave them. A row lists a column only once.

    It has as much of an array's face as a table needs: a length, a shape, and rows by index.
    Its arrays must not change, since it remembers what it has worked out from them.
    """

    def __init__(self, starts, columns, values, Py_ssize_t n_columns):
        cdef const Py_ssize_t[::1] start_view = starts
        cdef const int32_t[::1] column_view = columns
        cdef const unsigned char[::1] value_view = values.view(np.uint8)
        cdef Py_ssize_t n_entries = len(columns)
        if values.dtype not in (np.float64, np.float32) or not values.flags.aligned:
            raise ValueError(f"A kernel cannot read sparse values of {values.dtype}.")
        if len(values) != n_entries or not len(starts) or (
            starts[0] != 0 or starts[len(starts) - 1] != n_entries or (np.diff(starts) < 0).any()
        ):
            raise ValueError("Offsets must rise from 0 to the length of what they index.")
        # Read as unsigned, a negative column is too large.
        if n_entries and columns.view(np.uint32).max() >= n_columns:
            raise ValueError("An index lies outside its table.")
        self.starts, self.columns, self.values = starts, columns, values
        self.n_rows, self.n_columns = len(starts) - 1, n_columns
        self.raw.starts, self.raw.n_entries = &start_view[0], n_entries
        self.raw.type = FLOAT64 if values.dtype == np.float64 else FLOAT32
        if n_entries:
            self.raw.columns, self.raw.values = &column_view[0], &value_view[0]

    def __reduce__(self):
        return SparseMatrix, (self.starts, self.columns, self.values, self.n_columns)

    def __len__(self):
        return self.n_rows

    @property
    def shape(self):
        return self.n_rows, self.n_columns

    def __getitem__(self, rows):
        rows = np.arange(*rows.indices(self.n_rows)) if isinstance(rows, slice) else rows
        starts = np.zeros(len(rows) + 1, np.intp)
        firsts = self.starts[:self.n_rows][rows]
        np.cumsum(self.starts[1:][rows] - firsts, out=starts[1:])
        columns = np.empty(starts[len(rows)], np.int32)
        values = np.empty(len(columns), self.values.dtype)
        cdef const Py_ssize_t[::1] source = firsts, target = starts
        cdef int32_t[::1] column_view = columns
        cdef unsigned char[::1] value_view = values.view(np.uint8)
        cdef Py_ssize_t row, count, size = values.itemsize
        for row in range(source.shape[0]):
            count = target[row + 1] - target[row]
            if count:
                memcpy(&column_view[target[row]], self.raw.columns + source[row],
                       count * sizeof(int32_t))
                memcpy(&value_view[target[row] * size],
                       <const char*>self.raw.values + source[row] * size, count * size)
        return SparseMatrix(starts, columns, values, self.n_columns)

    def dense(self):
        cdef double[:, ::1] cells = np.zeros(self.shape)
        cdef Py_ssize_t row, i
        for row in range(self.n_rows):
            for i in range(self.raw.starts[row], self.raw.starts[row + 1]):
                cells[row, self.raw.columns[i]] = self.value(i)
        return cells.base

    def squared_lengths(self, factors, int n_threads=1):
        """The sum of each row's squares, each times its column's factor. It is read-only."""
        kept = self.kept_lengths
        if kept is None or not are_same(kept[0], factors):
            lengths = Lengths(self, factors).run(n_threads)
            lengths.flags.writeable = False
            kept = self.kept_lengths = factors.copy(), lengths
        return kept[1]

    def spans(self, int n_threads=1):
        """Each column's number of entries, and its lowest and highest cell, zeros included."""
        if self.kept_spans is None:
            self.kept_spans = Spans(self).run(n_threads)
        return self.kept_spans

    def is_canonical(self):
        """Whether the columns of each row rise, and no entry is 0."""
        cdef const int32_t* columns = self.raw.columns
        cdef Py_ssize_t i, row, first, n_falls = 0
        for i in range(1, self.raw.n_entries):
            n_falls += columns[i] <= columns[i - 1]
        for row in range(self.n_rows):
            first = self.raw.starts[row]
            if 0 < first < self.raw.starts[row + 1]:
                n_falls -= columns[first] <= columns[first - 1]
        return n_falls == 0 and not (self.values == 0).any()


cdef bint are_same(const double[::1] a, const double[::1] b) noexcept:
    cdef Py_ssize_t n = a.shape[0]
    return n == b.shape[0] and (n == 0 or memcmp(&a[0], &b[0], n * sizeof(double)) == 0)


ctypedef struct Span:
    double count, low, high


@cython.final
@cython.internal
cdef class Spans:
    """Counts and extremes are exact, so the entries may be shared out by the number of threads."""

    cdef SparseMatrix matrix
    cdef Span* tables
    cdef Py_ssize_t n_tasks

    def __init__(self, SparseMatrix matrix):
        self.matrix = matrix

    cdef run(self, int n_threads):
        cdef Py_ssize_t j, task, d = self.matrix.n_columns
        cdef Span span, other
        self.n_tasks = self.matrix.raw.n_entries // (ENTRIES_PER_SPAN * d + 1)
        self.n_tasks = max(min(self.n_tasks, n_threads), 1)
        cdef unsigned char[::1] memory = np.empty(self.n_tasks * d * sizeof(Span) + 1, np.uint8)
        cdef double[:, ::1] found = np.empty((3, d))
        self.tables = <Span*>&memory[0]
        parallel_for(<Task>Spans.task, <void*>self, self.n_tasks, n_threads)
        for j in range(d):
            span = self.tables[j]
            for task in range(1, self.n_tasks):
                other = self.tables[task * d + j]
                span.count += other.count
                span.low, span.high = min(span.low, other.low), max(span.high, other.high)
            if span.count < self.matrix.n_rows:
                span.low, span.high = min(span.low, 0.0), max(span.high, 0.0)
            found[0, j], found[1, j], found[2, j] = span.count, span.low, span.high
        return tuple(found.base)

    cdef void task(self, Py_ssize_t task, int _worker) noexcept nogil:
        cdef Py_ssize_t i, n = self.matrix.raw.n_entries, d = self.matrix.n_columns
        cdef Span* table = self.tables + task * d
        cdef Span* span
        cdef double x
        for i in range(d):
            table[i] = Span(0, INFINITY, -INFINITY)
        for i in range(task * n // self.n_tasks, (task + 1) * n // self.n_tasks):
            span, x = table + self.matrix.raw.columns[i], self.matrix.value(i)
            span.count += 1
            span.low, span.high = min(span.low, x), max(span.high, x)


@cython.final
@cython.internal
cdef class Lengths:
    cdef SparseMatrix matrix
    cdef const double[::1] factors
    cdef double[::1] out

    def __init__(self, SparseMatrix matrix, factors):
        self.matrix, self.factors, self.out = matrix, factors, np.empty(matrix.n_rows)
        if self.factors.shape[0] != matrix.n_columns:
            raise ValueError("There must be a factor for each column.")

    cdef run(self, int n_threads):
        cdef Py_ssize_t n_tasks = (self.matrix.n_rows + TASK_ROWS - 1) // TASK_ROWS
        parallel_for(<Task>Lengths.task, <void*>self, n_tasks, n_threads)
        return self.out.base

    cdef void task(self, Py_ssize_t task, int _worker) noexcept nogil:
        cdef Py_ssize_t row, i, end
        cdef double even, odd  # apart, so that no addition waits for the one before it
        for row in range(task * TASK_ROWS, min((task + 1) * TASK_ROWS, self.matrix.n_rows)):
            i, end, even, odd = self.matrix.raw.starts[row], self.matrix.raw.starts[row + 1], 0, 0
            while i + 1 < end:
                even += self.square(i)
                odd += self.square(i + 1)
                i += 2
            self.out[row] = even + odd + (self.square(i) if i < end else 0)

    cdef inline double square(self, Py_ssize_t entry) noexcept nogil:
        cdef double x = self.matrix.value(entry)
        return x * x * self.factors[self.matrix.raw.columns[entry]]
