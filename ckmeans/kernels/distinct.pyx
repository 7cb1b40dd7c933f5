"""Find the distinct values of each column, by hashing."""

import numpy as np

cimport cython
from cpython.buffer cimport PyBUF_STRIDED_RO, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY, isnan
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from .isa cimport FLOAT64, Matrix
from .pool cimport Task, parallel_for
from .rows cimport Buffer, as_matrix

cdef enum:
    FEW = 255  # the codes that fit a byte, beside 0 for a missing cell
    # A task takes this many columns, a block of rows at a time, so that it reads each line once.
    TASK_COLUMNS = 8
    BLOCK_ROWS = 512
    LEAST_THREAD_CELLS = 16384  # fewer do not repay waking a thread
    SPARE_BITS = 2  # a hash table has at least four slots a value, which keeps probes short
    MOST_ROWS = 1073741824  # 2^30: with a code for every row, codes still fit an int32
    # So many distinct numbers nearly always mark more than FEW of 2 ** MARK_BITS places.
    GLANCE_ROWS = 296
    MARK_BITS = 11
    MARK_WORDS = 1 << (MARK_BITS - 6)
    GLANCE_COLUMNS = 64  # at a time: their marks fit the nearest cache
    LEAD_ROWS = 6  # fetched ahead, since the rows of a wide table lie too far apart to be foreseen
    KEY_BYTES = 8  # a cell up to this size is its own key; a longer one is hashed

FEW_VALUES = FEW

cdef extern from * nogil:
    int count_bits "__builtin_popcountll"(uint64_t)
    void prefetch "__builtin_prefetch"(const void*)

ctypedef fused code_type:
    uint8_t
    int32_t

# An open-addressed table of codes, from 1. `key` and `first_row` are indexed by code.
ctypedef struct CodeTable:
    int32_t* slots
    uint64_t* key
    Py_ssize_t* first_row
    Py_ssize_t count, capacity
    int bits


cdef inline uint64_t hashed(uint64_t key, int bits) noexcept nogil:
    """Fibonacci hashing: the top bits of a product with 2^64 over the golden ratio."""
    return ((key ^ (key >> 32)) * 0x9E3779B97F4A7C15ULL) >> (64 - bits)


cdef inline int32_t code_of(CodeTable* seen, uint64_t key, Py_ssize_t row, const char* column_start,
                            Py_ssize_t stride, Py_ssize_t size) noexcept nogil:
    """The cell's code, or 0 if the table is full. Cells longer than a key are compared in full."""
    cdef uint64_t slot = key if size == 1 else hashed(key, seen.bits)
    cdef int32_t code
    while True:
        code = seen.slots[slot]
        if code == 0:
            break
        if size == 1 or seen.key[code] == key and (
            size <= KEY_BYTES
            or memcmp(column_start + seen.first_row[code] * stride, column_start + row * stride,
                      size) == 0
        ):
            return code
        slot = (slot + 1) & ((<uint64_t>1 << seen.bits) - 1)
    seen.count += 1
    if seen.count > seen.capacity:
        return 0
    seen.slots[slot], seen.key[seen.count], seen.first_row[seen.count] = seen.count, key, row
    return seen.count


cdef inline uint64_t key_of(const char* cell, Py_ssize_t size) noexcept nogil:
    """A cell's bytes as one number. For long cells, the odd multipliers only mix the bits."""
    cdef uint64_t key = 0, word = 0
    cdef uint32_t four
    cdef uint16_t two
    if size == 4:
        memcpy(&four, cell, 4)
        return four
    if size == 2:
        memcpy(&two, cell, 2)
        return two
    if size == 1:
        return <uint8_t>cell[0]
    while size >= 8:
        memcpy(&word, cell, 8)
        key = (key ^ (key >> 29)) * 0xD6E8FEB86659FD93ULL + word
        cell, size = cell + 8, size - 8
    while size:
        size -= 1
        key = key * 257 + <uint8_t>cell[size]
    return key


cdef inline void code_block(CodeTable* table, const char* column_start, Py_ssize_t stride,
                            Py_ssize_t size, Py_ssize_t first, Py_ssize_t last,
                            code_type* codes) noexcept nogil:
    cdef Py_ssize_t row
    cdef uint64_t key
    cdef CodeTable seen = table[0]  # a local copy, which writing the codes cannot alias
    for row in range(first, last):
        key = key_of(column_start + row * stride, size)
        codes[row] = code_of(&seen, key, row, column_start, stride, size)
    table.count = seen.count


@cython.final
@cython.internal
cdef class Finder:
    """Hash each column until it is done or has more than `capacity` values."""

    cdef Matrix matrix
    cdef Py_ssize_t size, capacity, table_bytes, group
    cdef int bits
    cdef Buffer scratch
    cdef Py_ssize_t[::1] counts
    cdef Py_ssize_t[:, ::1] first_rows
    cdef double[:, ::1] bounds
    cdef char* codes

    cdef int run(self, int n_threads) except -1:
        cdef Py_ssize_t d = self.matrix.n_columns
        self.group = 1 if self.capacity > FEW else max(1, min(TASK_COLUMNS, d // n_threads))
        cdef Py_ssize_t n_tasks = (d + self.group - 1) // self.group
        n_threads = max(1, min(n_threads, n_tasks, self.matrix.n_rows * d // LEAST_THREAD_CELLS))
        self.bits = (<object>min(self.capacity, self.matrix.n_rows)).bit_length() + SPARE_BITS
        self.bits = max(self.bits, 8)  # a single byte is its own slot
        self.table_bytes = (
            (sizeof(int32_t) << self.bits)
            + (sizeof(uint64_t) + sizeof(Py_ssize_t)) * (self.capacity + 1)
        )
        self.scratch = Buffer(n_threads * self.group * self.table_bytes)
        self.counts = np.zeros(d, np.intp)
        if self.codes == NULL and self.matrix.n_rows >= GLANCE_ROWS:
            parallel_for(<Task>Finder.glance, <void*>self,
                         (d + GLANCE_COLUMNS - 1) // GLANCE_COLUMNS, n_threads)
        return parallel_for(<Task>Finder.task, <void*>self, n_tasks, n_threads)

    cdef void task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef CodeTable seen[TASK_COLUMNS]
        cdef Py_ssize_t i, last, first = 0, column = task * self.group
        cdef Py_ssize_t n = min(self.group, self.matrix.n_columns - column), n_open = n
        cdef char* memory = self.scratch.data + worker * self.group * self.table_bytes
        for i in range(n):
            seen[i].count, seen[i].capacity, seen[i].bits = 0, self.capacity, self.bits
            seen[i].key = <uint64_t*>(memory + i * self.table_bytes)
            seen[i].first_row = <Py_ssize_t*>(seen[i].key + self.capacity + 1)
            seen[i].slots = <int32_t*>(seen[i].first_row + self.capacity + 1)
            if self.counts[column + i]:
                seen[i].count, n_open = self.capacity + 1, n_open - 1
            else:
                memset(seen[i].slots, 0, sizeof(int32_t) << self.bits)
        while first < self.matrix.n_rows and n_open:
            last = min(first + BLOCK_ROWS, self.matrix.n_rows)
            for i in range(n):
                if seen[i].count <= self.capacity:
                    self.visit(&seen[i], column + i, first, last)
                    if seen[i].count > self.capacity:
                        n_open -= 1
            first += BLOCK_ROWS
        for i in range(n):
            self.counts[column + i] = min(seen[i].count, self.capacity + 1)
            if self.codes != NULL:
                memcpy(&self.first_rows[column + i, 0], seen[i].first_row + 1,
                       sizeof(Py_ssize_t) * min(seen[i].count, self.capacity))

    cdef inline double number(self, const char* cell) noexcept nogil:
        """Adding 0 makes one value of -0 and 0."""
        if self.matrix.type == FLOAT64:
            return (<const double*>cell)[0] + 0.0
        return (<const float*>cell)[0] + 0.0

    cdef void glance(self, Py_ssize_t task, int _worker) noexcept nogil:
        """Settle the columns whose first rows plainly have many numbers.

        Numbers whose hashes differ are distinct, and marking hashes takes no branch.
        """
        cdef Py_ssize_t row, i, word, n_marked, first = task * GLANCE_COLUMNS
        cdef Py_ssize_t n = min(GLANCE_COLUMNS, self.matrix.n_columns - first)
        cdef Py_ssize_t down = self.matrix.row_stride, across = self.matrix.column_stride
        cdef uint64_t marks[MARK_WORDS][GLANCE_COLUMNS]
        cdef double[GLANCE_COLUMNS] low, high
        cdef const char* cell
        cdef uint64_t place
        cdef double x
        memset(marks, 0, sizeof(marks))
        for i in range(n):
            low[i], high[i] = INFINITY, -INFINITY
        for row in range(GLANCE_ROWS):
            cell = self.matrix.data + row * down + first * across
            for i in range(n):
                prefetch(<const void*>(<size_t>cell + LEAD_ROWS * down))
                x = self.number(cell)
                low[i], high[i] = min(low[i], x), max(high[i], x)
                place = hashed(key_of(<const char*>&x, sizeof(double)), MARK_BITS)
                marks[place >> 6][i] |= <uint64_t>(not isnan(x)) << (place & 63)
                cell += across
        for i in range(n):
            n_marked = 0
            for word in range(MARK_WORDS):
                n_marked += count_bits(marks[word][i])
            if n_marked > FEW:
                self.counts[first + i] = FEW + 1
                self.bounds[0, first + i], self.bounds[1, first + i] = low[i], high[i]

    cdef void visit(self, CodeTable* seen, Py_ssize_t column, Py_ssize_t first,
                    Py_ssize_t last) noexcept nogil:
        cdef const char* column_start = self.matrix.data + column * self.matrix.column_stride
        cdef Py_ssize_t row, stride = self.matrix.row_stride, at = column * self.matrix.n_rows
        cdef uint64_t key
        cdef double x, low = INFINITY, high = -INFINITY
        if self.codes == NULL:
            for row in range(first, last):
                x = self.number(column_start + row * stride)
                if not isnan(x):
                    low, high = min(low, x), max(high, x)
                    key = key_of(<const char*>&x, sizeof(double))
                    if code_of(seen, key, row, column_start, stride, sizeof(double)) == 0:
                        break
            self.bounds[0, column] = min(self.bounds[0, column], low)
            self.bounds[1, column] = max(self.bounds[1, column], high)
        elif self.capacity > FEW:
            code_block(seen, column_start, stride, self.size, first, last,
                       <int32_t*>self.codes + at)
        elif self.size == 1:  # the commonest sizes, as constants that the compiler can use
            code_block(seen, column_start, stride, 1, first, last, <uint8_t*>self.codes + at)
        elif self.size == 8:
            code_block(seen, column_start, stride, 8, first, last, <uint8_t*>self.codes + at)
        else:
            code_block(seen, column_start, stride, self.size, first, last,
                       <uint8_t*>self.codes + at)


def count_values(numbers, int n_threads):
    """Per column: how many distinct numbers it has, and the lowest and highest of them.

    Counting stops at FEW_VALUES + 1, and the bounds are then those of the rows seen so far.
    """
    cdef Finder finder = Finder()
    if numbers.dtype.kind != "f":
        raise ValueError("Expected floats.")
    finder.matrix, finder.capacity = as_matrix(numbers), FEW
    finder.bounds = bounds = np.empty((2, finder.matrix.n_columns))
    bounds[0], bounds[1] = INFINITY, -INFINITY
    finder.run(n_threads)
    return finder.counts.base, bounds[0], bounds[1]


def code_cells(array, bint few, int n_threads):
    """Number the distinct byte patterns of each column of a 2-D array, from 1.

    Returns codes (columns x rows), the count per column, and the row where each code first stands.
    With `few`, codes are bytes, and a column whose count exceeds FEW_VALUES is left unfinished.
    """
    cdef Finder finder = Finder()
    cdef Py_buffer view
    cdef uint8_t[::1] code_bytes
    n, d = array.shape
    if n >= MOST_ROWS and not few:
        raise ValueError(f"A column of {n:,} rows may have at most {FEW} categories.")
    finder.capacity = FEW if few else max(n, FEW + 1)
    codes = np.empty((d, n), np.uint8 if few else np.int32)
    finder.first_rows = np.empty((d, finder.capacity), np.intp)
    if not codes.size:
        return codes, np.zeros(d, np.intp), finder.first_rows.base
    code_bytes = codes.reshape(-1).view(np.uint8)
    finder.codes = <char*>&code_bytes[0]
    PyObject_GetBuffer(array, &view, PyBUF_STRIDED_RO)
    finder.matrix = Matrix(<const char*>view.buf, n, d, view.strides[0], view.strides[1], FLOAT64)
    finder.size = view.itemsize
    PyBuffer_Release(&view)
    finder.run(n_threads)
    return codes, finder.counts.base, finder.first_rows.base


def code_objects(cells, freeze):
    """Number equal objects alike, from 1. `freeze(cell, row)` gives an unhashable cell its key.

    Returns the codes, and the row where each first stands.
    """
    cdef int32_t[::1] codes = np.empty(len(cells), np.int32)
    cdef dict seen = {}
    cdef list first_rows = []
    cdef Py_ssize_t row = 0
    for key in cells.tolist():
        if isinstance(key, float) and key != key:
            key = None
        try:
            code = seen.get(key)
        except TypeError:
            key = freeze(key, row)
            code = seen.get(key)
        if code is None:
            first_rows.append(row)
            code = seen[key] = len(first_rows)
        codes[row] = code
        row += 1
    return codes.base, first_rows
