from .isa cimport Bundles, padded
from .rows cimport Rows

# Neighbouring nominal columns of few values are looked up and counted as one, a *bundle*, whose
# values are the *patterns* of their codes.

cdef enum:
    ROWS_PER_PATTERN = 20  # or making and adding up a bundle's table would outweigh its use
    MOST_PATTERNS = 64  # in a bundle of several columns; more would crowd the first-level cache


cdef inline Py_ssize_t most_patterns(Rows rows) noexcept nogil:
    return min(rows.n_rows // ROWS_PER_PATTERN, MOST_PATTERNS)


cdef inline Bundles find_bundles(Rows rows, Py_ssize_t n_clusters,
                                 Py_ssize_t* memory) noexcept nogil:
    """`memory` has room for two lists of one more than the nominal columns."""
    cdef Py_ssize_t column, radix, size = 0, n = 0, n_columns = rows.layout.n_nominal
    cdef Py_ssize_t* first_column = memory
    cdef Py_ssize_t* first_pattern = memory + n_columns + 1
    cdef int lowest_code = not rows.has_missing
    for column in range(n_columns):
        if rows.layout.n_slots(column) == 1:  # it has no code but that of a missing cell
            lowest_code = 0
    first_column[0] = first_pattern[0] = 0
    for column in range(n_columns):
        radix = rows.layout.n_slots(column) - lowest_code
        if n == 0 or size * radix > most_patterns(rows):
            n, size = n + 1, 1
        size *= radix
        first_column[n], first_pattern[n] = column + 1, first_pattern[n - 1] + size
    return Bundles(
        codes=&rows.codes, first_slot=&rows.layout.first_slot[0], first_column=first_column,
        first_pattern=first_pattern, n_bundles=n, n_patterns=first_pattern[n],
        n_clusters=n_clusters, width=padded(n_clusters), lowest_code=lowest_code,
    )
