"""From a cluster's statistics to its centre, modes and dispersions."""

import numpy as np

from libc.stdint cimport int32_t

from .rows cimport MOMENTS, WEIGHT, Layout, expect_shape


def summarise(Layout layout not None, const double[:, ::1] sums not None,
              const double[:, ::1] about not None, typical, bint cautious):
    """Each cluster's centres, modes, masses and dispersions, from recentred statistics.

    `typical` has the same four for the whole table, and stands in where a cluster has only gaps.
    If `cautious`, the share of gaps also counts as that much of a typical row, so that gaps make no
    column look tight.
    """
    cdef Py_ssize_t k, j, column, n = sums.shape[0], d = layout.n_numeric
    expect_shape("sums", sums.shape, n, layout.width)
    expect_shape("about", about.shape, n, d)
    cdef const double[:, ::1] usual_centre = typical[0], usual_spread = typical[3], usual_masses
    cdef const int32_t[:, ::1] usual_mode
    expect_shape("typical centres", usual_centre.shape, 1, d)
    expect_shape("typical dispersions", usual_spread.shape, 1, layout.n_columns)
    result = (np.empty((n, d)), np.empty((n, layout.n_modes), np.int32),
              np.empty((n, layout.n_masses)), np.empty((n, layout.n_columns)))
    cdef double[:, ::1] centres = result[0], spread = result[3], masses
    cdef int32_t[:, ::1] modes
    if layout.n_coded:
        modes, masses, usual_mode, usual_masses = result[1], result[2], typical[1], typical[2]
        expect_shape("typical modes", usual_mode.shape, 1, layout.n_modes)
        expect_shape("typical masses", usual_masses.shape, 1, layout.n_masses)
    cdef double weight, present, absent, spent = 0
    cdef const double* counts
    for k in range(n):
        weight = sums[k, WEIGHT]
        for j in range(layout.n_columns):
            column = j - d
            if j < d:
                present, spent = weight - sums[k, MOMENTS + j], sums[k, MOMENTS + 2 * d + j]
                centres[k, j] = about[k, j] if present > 0 else usual_centre[0, j]
            else:
                counts = &sums[k, layout.histogram + layout.first_slot[column]]
                if column < layout.n_modes:
                    modes[k, column] = usual_mode[0, column]
                    present = best_mode(layout, column, counts, weight, &modes[k, column], &spent)
                else:
                    present = mean_masses(layout, column, counts, weight, &usual_masses[0, 0],
                                          &masses[k, 0], &spent)
            if present <= 0:
                spread[k, j] = usual_spread[0, j]
            else:
                absent = 1 - present / weight if cautious and present < weight else 0
                spread[k, j] = (spent + absent * usual_spread[0, j]) / (present + absent)
    return result


cdef double best_mode(Layout layout, Py_ssize_t column, const double* counts, double weight,
                      int32_t* mode, double* spent) noexcept:
    """Find the cheapest value, the first of any that tie. Return the weight of the cells seen."""
    cdef Py_ssize_t code, other, n = layout.n_slots(column)
    cdef double cost, present = weight - counts[0]
    if present <= 1e-10 * weight:
        return 0
    for code in range(1, n):
        cost = present - counts[code]
        if column >= layout.n_nominal:
            cost = 0
            for other in range(1, n):
                cost += counts[other] * layout.costs_from(column, code)[other]
        # Fractional sample weights leave rounding in the counts, which must not break a tie.
        if code == 1 or cost < spent[0] - 1e-11 * spent[0]:
            mode[0], spent[0] = code, max(cost, 0.0)
    return present


cdef double mean_masses(Layout layout, Py_ssize_t column, const double* counts, double weight,
                        const double* usual, double* masses, double* spent) noexcept:
    """Average the committed masses. Return their weight; `spent` is that times 1 - q' J q."""
    cdef Py_ssize_t slot, first = layout.first_mass(column), n = layout.n_slots(column)
    cdef double present = 0, norm = 0
    for slot in range(n):
        # What a departed row leaves behind is rounding, not mass.
        masses[first + slot] = counts[slot] if counts[slot] > 1e-13 * weight else 0
        present += masses[first + slot]
    for slot in range(first, first + n):
        masses[slot] = masses[slot] / present if present > 0 else usual[slot]
        norm += layout.overlap(slot, masses)
    spent[0] = present * max(1 - norm, 0.0)
    return present
