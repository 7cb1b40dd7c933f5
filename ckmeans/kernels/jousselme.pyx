"""Jousselme's distance from uncertain cells to modes.

Jousselme, Grenier and Bosse (2001): d = sqrt((m - q)' J (m - q) / 2), with J(A, B) the size of
the intersection of A and B over that of their union.
"""

import numpy as np

cimport cython
from libc.math cimport fabs, sqrt

from .rows cimport expect_shape

# Masses that sum to within this of 1 are a fully committed mode, off only by rounding.
cdef double TOTAL_TOLERANCE = 1e-12
# Below this the expanded square has cancelled, and its root would magnify the error.
cdef double CANCELLED_SQUARE = 1e-7


@cython.final
cdef class MassModes:
    """Modes with J q worked out once, so that a distance costs only the cell's own focal sets.

    A mode whose masses sum to less than 1 is a row of that commitment, which scales its distances.
    """

    def __init__(self, Cells cells not None, const double[:, ::1] masses not None):
        cdef Layout layout = cells.layout
        cdef Py_ssize_t k, column, slot, link, other, first, n = masses.shape[0]
        cdef double total, norm
        expect_shape("masses", masses.shape, n, layout.n_masses)
        self.layout, self.cells, self.masses = layout, cells, masses
        self.linked = np.array(masses)
        self.norm, self.total = np.empty((2, n, layout.n_coded))
        for k in range(n):
            for column in range(layout.n_modes, layout.n_coded):
                first = layout.first_mass(column)
                total = norm = 0
                for slot in range(first, first + layout.n_slots(column)):
                    total += masses[k, slot]
                    for link in range(layout.link_start[slot], layout.link_start[slot + 1]):
                        other = layout.link_slot[link]
                        self.linked[k, slot] += layout.link_share[link] * masses[k, other]
                        self.linked[k, other] += layout.link_share[link] * masses[k, slot]
                if fabs(total - 1) < TOTAL_TOLERANCE:
                    total = 1
                if total > 0:
                    for slot in range(first, first + layout.n_slots(column)):
                        self.linked[k, slot] /= total
                        norm += self.linked[k, slot] * masses[k, slot] / total
                self.norm[k, column], self.total[k, column] = norm, total

    cdef double distance(self, Py_ssize_t k, Py_ssize_t column, Py_ssize_t cell) noexcept nogil:
        """The distance times both commitments."""
        cdef Py_ssize_t i, slot, first = self.layout.first_mass(column)
        cdef double deviation, product = 0, total = self.total[k, column]
        cdef double weight = total * self.cells.commitment[cell]
        if weight == 0:
            return 0
        for i in range(self.cells.start[cell], self.cells.start[cell + 1]):
            product += self.cells.mass[i] * self.linked[k, self.cells.slot[i]]
        cdef double square = self.cells.norm[cell] + self.norm[k, column] - 2 * product
        if square < CANCELLED_SQUARE:
            square = 0
            for slot in range(first, first + self.layout.n_slots(column)):
                deviation = self.deviation_at(k, slot, cell, total)
                if deviation != 0:
                    square += deviation * deviation
                    for i in range(self.layout.link_start[slot], self.layout.link_start[slot + 1]):
                        square += (2 * deviation * self.layout.link_share[i]
                                   * self.deviation_at(k, self.layout.link_slot[i], cell, total))
        return weight * sqrt(0.5 * max(square, 0.0))

    cdef double deviation_at(self, Py_ssize_t k, Py_ssize_t slot, Py_ssize_t cell,
                             double total) noexcept nogil:
        """The mode's mass on one focal set, less the cell's."""
        cdef Py_ssize_t i
        for i in range(self.cells.start[cell], self.cells.start[cell + 1]):
            if self.cells.slot[i] == slot:
                return self.masses[k, slot] / total - self.cells.mass[i]
        return self.masses[k, slot] / total
