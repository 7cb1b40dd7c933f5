"""Find the few cells that lie beyond a wide empty stretch: typos, wrong units, codes for a gap.

Column j has two ends. End 2 j + 1 is its top, and end 2 j is the top of its negated cells. The
cells past the bulk go into bins that each reach twice as far as the one before. A stretch is wider
than that, so it never hides inside a bin.
"""

import numpy as np

from libc.math cimport INFINITY, frexp

from .rows cimport Rows, expect_shape
from .sorted_cells cimport SortedCells, with_rounding

FAR_SHARE = 0.02  # of a column's cells, at each end; more are a group, however far they lie
# Times the width of all that lies before it. No bell, flat or log scale leaves such a stretch.
cdef double STRETCH = 1.5

cdef enum:
    FEWEST_CELLS = 20  # in a shorter column, no stretch is surprising

# Cells that are this many and this varied, and spread no wider than the rest, are a small cluster.
cdef enum:
    GROUP_CELLS = 8
    GROUP_VALUES = 5
    GROUP_WIDTH = 2

# An end's bulk runs from BASE to TOP, and at most FEW of its cells may be far.
cdef enum:
    BASE, TOP, FEW, END_FIELDS

# A bin's fields. N_VALUES stops at GROUP_VALUES, and is the most that one block has.
cdef enum:
    LOWEST, HIGHEST, WEIGHT, N_VALUES, BIN_FIELDS


cdef inline int octave(double cell, double base) noexcept nogil:
    cdef int exponent
    frexp(cell / 2 - base / 2, &exponent)  # halves cannot overflow
    return exponent


def suspect_ends(SortedCells cells not None, const double[::1] low not None,
                 const double[::1] high not None, const double[::1] n_cells not None,
                 const Py_ssize_t[::1] columns not None):
    """The ends, and where the bins of each start. Only one with room for a stretch has any."""
    cdef Py_ssize_t i, j, end, d = cells.values.shape[0]
    cdef double bottom, top, last, few, far_share = FAR_SHARE
    expect_shape("low", low.shape, d, -1)
    expect_shape("high", high.shape, d, -1)
    expect_shape("n_cells", n_cells.shape, d, -1)
    cdef double[:, ::1] ends = np.zeros((2 * d, END_FIELDS))
    cdef Py_ssize_t[::1] first_bin = np.zeros(2 * d + 1, np.intp)
    for i in range(columns.shape[0]):
        j = columns[i]
        if not 0 <= j < d:
            raise ValueError("An index lies outside its table.")
        if n_cells[j] < FEWEST_CELLS:
            continue
        few = max(far_share * n_cells[j], 1.0)
        bottom, top = cells.trimmed(j, few / n_cells[j])
        for end in range(2 * j, 2 * j + 2):
            bottom, top, last = -top, -bottom, high[j] if end % 2 else -low[j]
            ends[end, BASE], ends[end, TOP], ends[end, FEW] = bottom, top, few
            if top > bottom and last - top > STRETCH * (top - bottom):
                first_bin[end + 1] = 1 + max(octave(last, bottom) - octave(top, bottom), 0)
    for end in range(2 * d):
        first_bin[end + 1] += first_bin[end]
    return ends.base, first_bin.base


cdef Py_ssize_t count_bins(const double[:, ::1] ends, const Py_ssize_t[::1] first_bin) except -1:
    cdef Py_ssize_t end, n_ends = ends.shape[0]
    expect_shape("ends", ends.shape, n_ends - n_ends % 2, END_FIELDS)
    expect_shape("first_bin", first_bin.shape, n_ends + 1, -1)
    for end in range(n_ends + 1):
        if first_bin[end] < (first_bin[end - 1] if end else 0):
            raise ValueError("Offsets must rise from 0 to the length of what they index.")
    return first_bin[n_ends]


def binned_tails(Rows rows not None, const double[:, ::1] ends not None,
                 const Py_ssize_t[::1] first_bin not None):
    """Put a block's cells past each suspect end into its bins. Returns fields x bins."""
    cdef Py_ssize_t row, i, end, at, n_suspects = 0, n_bins = count_bins(ends, first_bin)
    cdef double x
    rows.require_dense()
    expect_shape("ends", ends.shape, 2 * rows.layout.n_numeric, END_FIELDS)
    cdef Py_ssize_t[::1] suspects = np.empty(ends.shape[0], np.intp)
    # Below its fields, each bin lists the first values that it has met.
    cdef double[:, ::1] bins = np.zeros((BIN_FIELDS + GROUP_VALUES, n_bins))
    for at in range(n_bins):
        bins[LOWEST, at], bins[HIGHEST, at] = INFINITY, -INFINITY
    for end in range(ends.shape[0]):
        suspects[n_suspects] = end
        n_suspects += first_bin[end + 1] > first_bin[end]
    with nogil:
        for row in range(rows.n_rows):
            for i in range(n_suspects):
                end = suspects[i]
                x = rows.number(row, end >> 1) * (1 if end & 1 else -1)
                if x > ends[end, TOP]:
                    at = octave(x, ends[end, BASE]) - octave(ends[end, TOP], ends[end, BASE])
                    at = min(first_bin[end] + max(at, 0), first_bin[end + 1] - 1)
                    add_cell(bins, at, x, rows.weights[row] if rows.weights else 1)
    return bins.base[:BIN_FIELDS]


cdef inline void add_cell(double[:, ::1] bins, Py_ssize_t at, double x,
                          double weight) noexcept nogil:
    cdef Py_ssize_t i, n_values = <Py_ssize_t>bins[N_VALUES, at]
    bins[LOWEST, at], bins[HIGHEST, at] = min(bins[LOWEST, at], x), max(bins[HIGHEST, at], x)
    bins[WEIGHT, at] += weight
    if n_values == GROUP_VALUES:
        return
    for i in range(n_values):
        if bins[BIN_FIELDS + i, at] == x:
            return
    bins[BIN_FIELDS + n_values, at] = x
    bins[N_VALUES, at] += 1


def pooled_bins(parts):
    """The bins of several blocks together."""
    stacked = np.array(parts)
    bins = stacked.max(axis=0)
    bins[LOWEST], bins[WEIGHT] = stacked[:, LOWEST].min(axis=0), stacked[:, WEIGHT].sum(axis=0)
    return bins


def limits(const double[:, ::1] ends not None, const Py_ssize_t[::1] first_bin not None,
           const double[:, ::1] bins not None, double cell_weight):
    """The lowest and highest cell to keep in each column; infinite where none is far."""
    cdef Py_ssize_t end
    cdef double limit
    expect_shape("bins", bins.shape, BIN_FIELDS, count_bins(ends, first_bin))
    cdef double[:, ::1] found = np.empty((2, ends.shape[0] // 2))
    for end in range(ends.shape[0]):
        limit = last_kept(&ends[end, 0], bins, first_bin[end], first_bin[end + 1], cell_weight)
        found[end % 2, end // 2] = limit if end % 2 else -limit
    return found.base[0], found.base[1]


cdef double last_kept(const double* end, const double[:, ::1] bins, Py_ssize_t first,
                      Py_ssize_t stop, double cell_weight) noexcept:
    """Cut at each stretch, from the outside in, until the cells would be too many, or a group."""
    cdef Py_ssize_t at, inner
    cdef double limit = INFINITY, before, n_far = 0
    cdef double n_cells = 0, n_values = 0, highest = -INFINITY  # since the last stretch
    for at in range(stop - 1, first - 1, -1):
        if not bins[N_VALUES, at]:
            continue
        n_cells += bins[WEIGHT, at] / cell_weight
        n_values += bins[N_VALUES, at]
        highest = max(highest, bins[HIGHEST, at])
        inner = at - 1
        while inner >= first and not bins[N_VALUES, inner]:
            inner -= 1
        before = bins[HIGHEST, inner] if inner >= first else end[TOP]
        if not bins[LOWEST, at] - before > STRETCH * (before - end[BASE]):
            continue
        n_far += n_cells
        if n_far > with_rounding(end[FEW]) or (
            with_rounding(n_cells) >= GROUP_CELLS
            and n_values >= GROUP_VALUES
            and highest - bins[LOWEST, at] <= GROUP_WIDTH * (end[TOP] - end[BASE])
        ):
            break
        limit, n_cells, n_values, highest = before, 0, 0, -INFINITY
    return limit
