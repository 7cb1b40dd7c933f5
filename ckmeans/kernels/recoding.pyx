"""Replace each column's own codes by those of a schema."""

import numpy as np

cimport cython
from libc.stdint cimport UINT8_MAX, int32_t, uint8_t, uint32_t

from .isa cimport CODE8, Matrix
from .pool cimport Task, parallel_for
from .rows cimport Buffer, as_matrix

cdef enum:
    LEAST_THREAD_CELLS = 65536  # fewer do not repay waking a thread

ctypedef fused code_type:
    uint8_t
    uint32_t

ctypedef fused out_type:
    uint8_t
    int32_t

ctypedef struct Column:
    const char* codes
    const int32_t* table
    Py_ssize_t table_size
    bint has_bytes, is_valid


def recode(list columns not None, list tables not None, int n_threads):
    """Columns x rows, with `tables[j][code]` for each code of `columns[j]`: bytes, if they fit."""
    cdef Recoding job = Recoding()
    cdef Py_ssize_t j, first = 0, d = len(columns)
    cdef Matrix codes
    if not d or len(tables) != d:
        raise ValueError("There must be a table for each column.")
    cdef const int32_t[::1] joined = np.concatenate(tables, dtype=np.int32)
    cdef Buffer memory = Buffer(d * sizeof(Column))
    cdef list held = [np.ascontiguousarray(column) for column in columns]
    job.columns, job.n_rows, job.to_bytes = <Column*>memory.data, len(held[0]), True
    for j in range(d):
        codes = as_matrix(held[j][:, None])
        if codes.type < CODE8 or codes.n_rows != job.n_rows or not len(tables[j]):
            raise ValueError(f"Expected {job.n_rows} codes, and a table for them.")
        job.columns[j] = Column(codes.data, &joined[first], len(tables[j]), codes.type == CODE8, 0)
        first += job.columns[j].table_size
    for j in range(joined.shape[0]):
        job.to_bytes &= joined[j] <= UINT8_MAX
    out = np.empty((d, job.n_rows), np.uint8 if job.to_bytes else np.int32)
    job.out = <char*>as_matrix(out).data
    parallel_for(<Task>Recoding.task, <void*>job, d,
                 min(n_threads, 1 + d * job.n_rows // LEAST_THREAD_CELLS))
    for j in range(d):
        if not job.columns[j].is_valid:
            raise ValueError("A code lies outside its column's values.")
    return out


@cython.final
@cython.internal
cdef class Recoding:
    cdef Column* columns
    cdef char* out
    cdef Py_ssize_t n_rows
    cdef bint to_bytes

    cdef void task(self, Py_ssize_t j, int _worker) noexcept nogil:
        cdef Column* column = self.columns + j
        cdef Py_ssize_t n = self.n_rows
        if column.has_bytes and self.to_bytes:
            look_up(column, <const uint8_t*>column.codes, <uint8_t*>self.out + j * n, n)
        elif column.has_bytes:
            look_up(column, <const uint8_t*>column.codes, <int32_t*>self.out + j * n, n)
        elif self.to_bytes:
            look_up(column, <const uint32_t*>column.codes, <uint8_t*>self.out + j * n, n)
        else:
            look_up(column, <const uint32_t*>column.codes, <int32_t*>self.out + j * n, n)


cdef void look_up(Column* column, const code_type* codes, out_type* out,
                  Py_ssize_t n) noexcept nogil:
    """Read as unsigned, a negative code is too large."""
    cdef const int32_t* table = column.table
    cdef code_type largest = 0
    cdef Py_ssize_t i
    for i in range(n):
        largest = max(largest, codes[i])
    column.is_valid = largest < column.table_size
    if column.is_valid:
        for i in range(n):
            out[i] = table[codes[i]]
