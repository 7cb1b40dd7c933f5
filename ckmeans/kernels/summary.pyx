"""From a cluster's statistics to its centre, modes and dispersions."""

import numpy as np

cimport cython

from .rows cimport MOMENTS, WEIGHT, expect_shape

# Below this share of a cluster's weight, a column's cells are only rounding, and all are missing.
cdef double NEGLIGIBLE_PRESENCE = 1e-10
# Below this share, a mass is only the rounding that departed rows have left behind.
cdef double NEGLIGIBLE_MASS = 1e-13
# Fractional sample weights leave rounding in the counts, which must not break a tie of modes.
cdef double TIE_TOLERANCE = 1e-11


@cython.final
cdef class Summary:
    """Centres, modes, masses and dispersions, with a row for each cluster."""

    def __init__(self, Layout layout not None, centres, modes, masses, dispersion):
        self.layout, self.centres, self.dispersion = layout, centres, dispersion
        cdef Py_ssize_t n = self.centres.shape[0]
        expect_shape("centres", self.centres.shape, n, layout.n_numeric)
        expect_shape("dispersions", self.dispersion.shape, n, layout.n_columns)
        if layout.n_coded:
            self.modes, self.masses = modes, masses
            expect_shape("modes", self.modes.shape, n, layout.n_modes)
            expect_shape("masses", self.masses.shape, n, layout.n_masses)


@cython.final
cdef class Typical:
    """The summary of a whole table, which is only read."""

    def __init__(self, Layout layout not None, centres, modes, masses, dispersion):
        self.layout, self.centres, self.dispersion = layout, centres, dispersion
        expect_shape("typical centres", self.centres.shape, 1, layout.n_numeric)
        expect_shape("typical dispersions", self.dispersion.shape, 1, layout.n_columns)
        if layout.n_coded:
            self.modes, self.masses = modes, masses
            expect_shape("typical modes", self.modes.shape, 1, layout.n_modes)
            expect_shape("typical masses", self.masses.shape, 1, layout.n_masses)


def summarise(Layout layout not None, const double[:, ::1] sums not None,
              const double[:, ::1] reference not None, typical, bint cautious,
              bint with_dispersion=True):
    """Each cluster's centres, modes, masses and dispersions, from recentred statistics.

    `typical` has the same four for the whole table, and stands in where all of a cluster's cells
    are missing. If `cautious`, the share of missing cells also counts as that much of a typical
    row, so that they make no column look tight. Without `with_dispersion`, those of numbers are
    left undefined.
    """
    cdef Py_ssize_t n = sums.shape[0]
    expect_shape("sums", sums.shape, n, layout.width)
    expect_shape("reference", reference.shape, n, layout.n_numeric)
    result = (np.empty((n, layout.n_numeric)), np.empty((n, layout.n_modes), np.int32),
              np.empty((n, layout.n_masses)), np.empty((n, layout.n_columns)))
    write_summary(Summary(layout, *result), sums, reference, Typical(layout, *typical), cautious,
                  with_dispersion)
    return result


cdef void write_summary(Summary out, const double[:, ::1] sums, const double[:, ::1] reference,
                        Typical typical, bint cautious, bint with_dispersion) noexcept nogil:
    cdef Py_ssize_t k, j, column, n = out.centres.shape[0], d = out.layout.n_numeric
    cdef double weight, present, missing, cost = 0
    cdef const double* counts
    for k in range(n):
        weight = sums[k, WEIGHT]
        if not with_dispersion:
            for j in range(d):
                present = weight - sums[k, MOMENTS + j]
                out.centres[k, j] = reference[k, j] if present > 0 else typical.centres[0, j]
        for j in range(0 if with_dispersion else d, out.layout.n_columns):
            column = j - d
            if j < d:
                present, cost = weight - sums[k, MOMENTS + j], sums[k, MOMENTS + 2 * d + j]
                out.centres[k, j] = reference[k, j] if present > 0 else typical.centres[0, j]
            else:
                counts = &sums[k, out.layout.histogram + out.layout.first_slot[column]]
                if column < out.layout.n_modes:
                    out.modes[k, column] = typical.modes[0, column]
                    present = best_mode(out.layout, column, counts, weight, &out.modes[k, column],
                                        &cost)
                else:
                    present = mean_masses(out.layout, column, counts, weight,
                                          &typical.masses[0, 0], &out.masses[k, 0], &cost)
            if present <= 0:
                out.dispersion[k, j] = typical.dispersion[0, j]
            else:
                missing = 1 - present / weight if cautious and present < weight else 0
                out.dispersion[k, j] = (
                    (cost + missing * typical.dispersion[0, j]) / (present + missing)
                )


cdef double best_mode(Layout layout, Py_ssize_t column, const double* counts, double weight,
                      int32_t* mode, double* cost) noexcept nogil:
    """Find the cheapest value, the first of any that tie. Return the weight of the cells seen."""
    cdef Py_ssize_t code, other, n = layout.n_slots(column)
    cdef double candidate_cost, present = weight - counts[0]
    if present <= NEGLIGIBLE_PRESENCE * weight:
        return 0
    for code in range(1, n):
        if column < layout.n_nominal:
            candidate_cost = present - counts[code]
        else:
            candidate_cost = 0
            for other in range(1, n):
                candidate_cost += counts[other] * layout.costs_from(column, code)[other]
        if code == 1 or candidate_cost < cost[0] - TIE_TOLERANCE * cost[0]:
            mode[0], cost[0] = code, max(candidate_cost, 0.0)
    return present


cdef double mean_masses(Layout layout, Py_ssize_t column, const double* counts, double weight,
                        const double* typical, double* masses, double* cost) noexcept nogil:
    """Average the committed masses. Return their weight; `cost` is that times 1 - q' J q."""
    cdef Py_ssize_t slot, first = layout.first_mass(column), n = layout.n_slots(column)
    cdef double present = 0, norm = 0
    for slot in range(n):
        masses[first + slot] = counts[slot] if counts[slot] > NEGLIGIBLE_MASS * weight else 0
        present += masses[first + slot]
    for slot in range(first, first + n):
        masses[slot] = masses[slot] / present if present > 0 else typical[slot]
        norm += layout.overlap(slot, masses)
    cost[0] = present * max(1 - norm, 0.0)
    return present
