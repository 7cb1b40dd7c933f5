"""Code columns of text that lie in Arrow's format, as those of polars and pandas do.

They are read through Arrow's C stream interface, so no Python string is made for a cell.
"""

import numpy as np

from .distinct import FEW_VALUES

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, strcmp

from .pool cimport ItemTask, each
from .rows cimport Buffer

# The interface's three structures, as its specification lays them out.
ctypedef struct ArrowSchema:
    const char* format
    const char* name
    const char* metadata
    int64_t flags, n_children
    void* children
    void* dictionary
    void (*release)(ArrowSchema*) noexcept
    void* private_data

ctypedef struct ArrowArray:
    int64_t length, null_count, offset, n_buffers, n_children
    const char** buffers
    void* children
    void* dictionary
    void (*release)(ArrowArray*) noexcept
    void* private_data

ctypedef struct ArrowStream:
    int (*get_schema)(ArrowStream*, ArrowSchema*) noexcept
    int (*get_next)(ArrowStream*, ArrowArray*) noexcept
    void* get_last_error
    void* release
    void* private_data

# A cell is found by offsets of 32 or 64 bits, or by a view.
cdef enum:
    NOT_TEXT, OFFSETS, LONG_OFFSETS, VIEWS

cdef enum:
    VIEW_WORDS = 4  # of 32 bits: a length, then the text, or else a prefix, a buffer and an offset
    MOST_INLINE = 12  # bytes of text that a view holds itself
    SLOT_BITS = 12  # so many slots for at most 255 values that two seldom meet
    N_SLOTS = 1 << SLOT_BITS
    MISSING = -1  # in place of a length
    LEAST_THREAD_CELLS = 16384  # fewer do not repay waking a thread

cdef Py_ssize_t FEW = FEW_VALUES

# `head` and `tail` hold all of a text of up to 16 bytes.
ctypedef struct Text:
    const char* start
    Py_ssize_t length
    uint64_t head, tail


def code_texts(streams, Py_ssize_t n_rows, int n_threads):
    """For each stream's capsule: codes from 1 and their values, with None for a missing cell.

    A column that is not text, or has more than FEW_VALUES values, gives None instead.
    """
    cdef list columns = [TextColumn(stream, n_rows) for stream in streams]
    each(<ItemTask>TextColumn.code, columns,
         min(n_threads, 1 + len(columns) * n_rows // LEAST_THREAD_CELLS))
    return [(<TextColumn>column).result() for column in columns]


@cython.final
@cython.internal
cdef class Chunk:
    cdef ArrowArray array

    def __dealloc__(self):
        if self.array.release != NULL:
            self.array.release(&self.array)


@cython.final
@cython.internal
cdef class TextColumn:
    cdef int form
    cdef list chunks
    cdef Buffer arrays
    cdef Py_ssize_t n_chunks, n_values
    cdef uint8_t[::1] codes
    cdef uint8_t slots[N_SLOTS]
    cdef Text values[256]  # by code

    def __init__(self, capsule, Py_ssize_t n_rows):
        cdef ArrowStream* stream = <ArrowStream*>PyCapsule_GetPointer(capsule, "arrow_array_stream")
        cdef Chunk chunk
        cdef Py_ssize_t i, n_found = 0
        self.form, self.chunks = form_of(stream), []
        while self.form != NOT_TEXT:
            chunk = Chunk()
            if stream.get_next(stream, &chunk.array):
                raise ValueError("A column's Arrow stream could not be read.")
            if chunk.array.release == NULL:
                break
            self.chunks.append(chunk)
            n_found += chunk.array.length
        if self.form != NOT_TEXT and n_found != n_rows:
            raise ValueError(f"Expected {n_rows} cells, but the column has {n_found}.")
        self.codes, self.n_chunks = np.empty(n_found, np.uint8), len(self.chunks)
        self.arrays = Buffer(self.n_chunks * sizeof(ArrowArray))
        for i, chunk in enumerate(self.chunks):
            (<ArrowArray*>self.arrays.data)[i] = chunk.array

    cdef void code(self) noexcept nogil:
        cdef ArrowArray array
        cdef Py_ssize_t chunk, i
        cdef uint8_t code
        cdef uint8_t* out = &self.codes[0] if self.codes.shape[0] else NULL
        for chunk in range(self.n_chunks):
            array = (<ArrowArray*>self.arrays.data)[chunk]
            for i in range(array.length):
                code = self.code_of(text_at(&array, self.form, array.offset + i))
                if not code:
                    return
                out[i] = code
            out += array.length

    cdef inline uint8_t code_of(self, Text text) noexcept nogil:
        """0 if there are too many values."""
        cdef uint64_t slot = hashed(text)
        cdef uint8_t code = self.slots[slot]
        while code:
            if are_equal(self.values[code], text):
                return code
            slot = (slot + 1) & (N_SLOTS - 1)
            code = self.slots[slot]
        self.n_values += 1
        if self.n_values > FEW:
            return 0
        self.slots[slot], self.values[self.n_values] = self.n_values, text
        return self.n_values

    cdef result(self):
        cdef Text text
        cdef list values = []
        if self.form == NOT_TEXT or self.n_values > FEW:
            return None
        for text in self.values[1:self.n_values + 1]:
            values.append(None if text.length == MISSING else text.start[:text.length].decode())
        return self.codes.base, values


cdef int form_of(ArrowStream* stream) except -1:
    cdef ArrowSchema schema
    cdef int form = NOT_TEXT
    if stream.release == NULL or stream.get_schema(stream, &schema):
        raise ValueError("A column's Arrow stream could not be read.")
    if strcmp(schema.format, "u") == 0:
        form = OFFSETS
    elif strcmp(schema.format, "U") == 0:
        form = LONG_OFFSETS
    elif strcmp(schema.format, "vu") == 0:
        form = VIEWS
    schema.release(&schema)
    return form


cdef inline Text text_at(const ArrowArray* array, int form, Py_ssize_t i) noexcept nogil:
    cdef const uint8_t* is_valid = <const uint8_t*>array.buffers[0]
    cdef const int32_t* words = <const int32_t*>array.buffers[1]
    cdef const int64_t* offsets = <const int64_t*>array.buffers[1]
    if is_valid and not (is_valid[i >> 3] >> (i & 7)) & 1:
        return Text(NULL, MISSING, 0, 0)
    if form == LONG_OFFSETS:
        return as_text(array.buffers[2] + offsets[i], offsets[i + 1] - offsets[i])
    if form == OFFSETS:
        return as_text(array.buffers[2] + words[i], words[i + 1] - words[i])
    words += VIEW_WORDS * i
    if words[0] <= MOST_INLINE:
        return as_text(<const char*>(words + 1), words[0])
    return as_text(array.buffers[2 + words[2]] + words[3], words[0])


cdef inline Text as_text(const char* start, Py_ssize_t length) noexcept nogil:
    """The head and the tail may overlap, so that nothing is read past the end."""
    cdef uint64_t head = 0, tail = 0
    cdef uint32_t first, last
    if length >= 8:
        memcpy(&head, start, 8)
        memcpy(&tail, start + length - 8, 8)
    elif length >= 4:
        memcpy(&first, start, 4)
        memcpy(&last, start + length - 4, 4)
        head, tail = first, last
    elif length > 0:
        head = <uint8_t>start[0] << 8 | <uint8_t>start[length >> 1]
        tail = <uint8_t>start[length - 1]
    return Text(start, length, head, tail)


cdef inline uint64_t hashed(Text text) noexcept nogil:
    """The odd multipliers only mix the bits."""
    cdef uint64_t word, key = text.head + text.length
    cdef Py_ssize_t at = 8
    while at < text.length - 8:
        memcpy(&word, text.start + at, 8)
        key, at = (key ^ (key >> 29)) * 0xD6E8FEB86659FD93ULL + word, at + 8
    key = (key ^ (key >> 29)) * 0xD6E8FEB86659FD93ULL + text.tail
    return ((key ^ (key >> 32)) * 0x9E3779B97F4A7C15ULL) >> (64 - SLOT_BITS)


cdef inline bint are_equal(Text a, Text b) noexcept nogil:
    return a.head == b.head and a.tail == b.tail and a.length == b.length and (
        a.length <= 16 or memcmp(a.start, b.start, a.length) == 0
    )
