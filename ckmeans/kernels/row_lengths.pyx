"""Count the cells in each row of delimited text."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr

cdef enum:
    QUOTE = 34
    NEWLINE = 10
    RETURN = 13
    MOST_IN_A_BYTE = 240  # of a count, in whole vectors


cdef inline const char* find(const char* start, const char* stop, char letter) noexcept nogil:
    """The first such letter, or `stop`."""
    cdef const char* found = <const char*>memchr(start, letter, stop - start)
    return found if found != NULL else stop


cdef inline Py_ssize_t count(const char* start, const char* stop, char letter) noexcept nogil:
    cdef Py_ssize_t i, length, total = 0
    cdef uint8_t part  # as narrow as a letter, so that the compiler counts a vector at a time
    while start < stop:
        length, part = min(stop - start, MOST_IN_A_BYTE), 0
        for i in range(length):
            part += start[i] == letter
        total += part
        start += length
    return total


cdef inline const char* after_quoted(const char* opening, const char* end) noexcept nogil:
    """The place after the closing quote, or NULL if there is none. A doubled quote is text."""
    cdef const char* at = opening
    while at < end and at[0] == QUOTE:
        at = find(at + 1, end, QUOTE)
        if at == end:
            return NULL
        at += 1
    return at


cdef const char* read_row(const char* row, const char* end, char sep,
                          int64_t* length) noexcept nogil:
    """Set the length of the row that starts here. Return its end, or NULL if that is in doubt."""
    cdef const char* first_end = find(row, end, NEWLINE)
    cdef const char* line_end = first_end
    cdef const char* at = row
    cdef const char* quote
    cdef Py_ssize_t n_separators = 0
    while True:
        quote = find(at, line_end, QUOTE)
        n_separators += count(at, quote, sep)
        if quote == line_end:
            break
        if quote > row and (quote - 1)[0] != sep:
            at = quote + 1  # inside a cell, as in 5" disk, it is a letter like another
            continue
        at = after_quoted(quote, end)
        if at == NULL or (at < end and at[0] not in (sep, RETURN, NEWLINE)):
            return NULL
        if at > line_end:
            line_end = find(at, end, NEWLINE)
    # Quotes that hold as many separators as the rest of their row may have swallowed another.
    if line_end > first_end and count(row, line_end, sep) >= 2 * n_separators:
        return NULL
    length[0] = n_separators + (line_end - row > (row[0] == RETURN))
    return line_end


def row_lengths(bytes text not None, char sep, Py_ssize_t start):
    """The number of cells in each row from `start` on, as Python's `csv` counts them.

    Rows end in a line feed, and a blank one has no cell. None if a quote may have been left open.
    """
    if not 0 <= start <= len(text):
        raise ValueError("The start lies outside the text.")
    cdef const char* at = <const char*>text + start
    cdef const char* end = <const char*>text + len(text)
    cdef int64_t[::1] lengths = np.empty(count(at, end, NEWLINE) + 1, np.int64)
    cdef Py_ssize_t n_rows = 0
    with nogil:
        while at != NULL and at < end:
            at = read_row(at, end, sep, &lengths[n_rows])
            n_rows += 1
            if at != NULL:
                at += 1
    return None if at == NULL else lengths.base[:n_rows]
