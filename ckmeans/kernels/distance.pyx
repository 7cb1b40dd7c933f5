"""Exact distances from rows to the clusters of a model, in float64.

The distance to cluster k is the sum over the columns of

    gain[j] * weight[k, j] ** exponent * (term + floor[j])

where the term is a squared deviation, a mismatch, an entry of a cost table or Jousselme's distance.
Missing cells are skipped, and learned weights are then rescaled over the columns that the row has.
"""

import numpy as np

cimport cython
from libc.math cimport NAN, frexp, isinf, isnan, ldexp, sqrt
from libc.stdint cimport UINT8_MAX
from libc.string cimport memset

from .formulas cimport power
from .isa cimport CODE8, vector
from .rows cimport MEMBERS, MOMENTS, WEIGHT, expect_shape

cdef enum:
    CACHE_LINE = 64  # bytes; a batch's totals start on one, so that vector loads are aligned
    MOST_EXTRA_CELLS = 4096  # caps a look-up table, which would otherwise grow with the rows

# Keeps a distance finite when a cluster gives no weight to any of the cells that a row has.
cdef double MOST_RESCALING = 1e100


cdef inline Py_ssize_t batch_header_bytes() noexcept nogil:
    return (sizeof(Batch) // CACHE_LINE + 1) * CACHE_LINE


cdef inline bint is_incomplete(const Batch* batch, Py_ssize_t r) noexcept nogil:
    return (batch.incomplete >> r) & 1


@cython.final
cdef class Geometry:
    """What a distance keeps for a whole fit. An exponent of 0 means fixed weights.

    `share` is the uniform weight of each column. A deviation is multiplied by `unit`, and the
    screen sees (x - origin) * scale.
    """

    def __init__(self, exponent, gain, floor, share, unit, origin, scale):
        cdef Py_ssize_t j
        cdef int bits
        self.arguments = exponent, gain, floor, share, unit, origin, scale
        self.exponent, self.gain, self.floor, self.share = exponent, gain, floor, share
        self.unit, self.origin, self.scale = unit, origin, scale
        self.gain_array, self.floor_array, self.unit_array = gain, floor, unit
        if not (len(gain) == len(floor) == len(share) and len(unit) == len(origin) == len(scale)):
            raise ValueError("The columns' settings differ in length.")
        for j in range(self.floor.shape[0]):
            if self.floor[j] != 0:
                self.has_floor = True
        # Scaling by a power of two is exact, so cells and centres can each be scaled beforehand.
        # `residual_factor` takes a squared deviation from that binary unit to the true one, and
        # `screen_factor` takes it from the screen's unit to the binary one.
        self.binary_unit, self.residual_factor, self.screen_factor = np.empty((3, len(unit)))
        for j in range(self.unit.shape[0]):
            frexp(self.unit[j], &bits)
            self.binary_unit[j] = ldexp(1, bits - 1)
            self.residual_factor[j] = power(self.unit[j] / self.binary_unit[j], 2)
            self.screen_factor[j] = power(self.binary_unit[j] / self.scale[j], 2)

    def __reduce__(self):
        return Geometry, self.arguments


@cython.final
cdef class Distances:
    """A model made ready to measure one table's rows. A NaN centre or a mode of 0 is missing."""

    def __init__(self, Rows rows not None, Geometry geometry not None, centres, modes, masses,
                 weights, int n_threads=1):
        cdef Layout layout = rows.layout
        cdef Py_ssize_t k, j, d = layout.n_numeric, width = layout.n_columns
        self.rows, self.layout, self.geometry = rows, layout, geometry
        self.centres, self.weights = centres, weights
        cdef Py_ssize_t n = self.weights.shape[0]
        self.n_clusters = n
        expect_shape("The columns' settings", geometry.gain.shape, width, -1)
        expect_shape("The columns' units", geometry.unit.shape, d, -1)
        expect_shape("The array of weights", self.weights.shape, max(n, 1), width)
        expect_shape("The array of centres", self.centres.shape, n, d)
        if rows.sparse is not None:
            self.sparse = SparseDistances(rows.sparse, centres, weights, geometry.exponent,
                                          geometry.gain_array, geometry.floor_array,
                                          geometry.unit_array, n_threads)
            return
        if layout.n_modes:
            self.modes = modes
            expect_shape("The array of modes", self.modes.shape, n, layout.n_modes)
        for k in range(n):
            for j in range(layout.n_modes):
                if not 0 <= self.modes[k, j] < layout.n_slots(j):
                    raise ValueError("A mode lies outside its column's values.")
        if layout.n_masses:
            self.mass_modes = MassModes(rows.cells, masses)
            expect_shape("The array of masses", self.mass_modes.masses.shape, n, layout.n_masses)
        self.memory = Buffer(sizeof(double) * (3 * n * width + n + width + 1))
        self.scaled_centres = <double*>self.memory.data
        self.coefficients = self.scaled_centres + n * width
        self.weighted_floors = self.coefficients + n * width
        self.constant = self.weighted_floors + n * width
        self.lookup_start = <Py_ssize_t*>(self.constant + n)
        self.plan_lookups()
        self.prepare()

    cdef void prepare(self) noexcept nogil:
        """Follow the centres, modes and weights, which may have been changed in place."""
        cdef Py_ssize_t k, j, at, n = self.n_clusters
        cdef Py_ssize_t d = self.layout.n_numeric, width = self.layout.n_columns
        cdef double coefficient, constant
        cdef int32_t mode
        self.counts_mismatches = self.layout.n_nominal == width and self.rows.codes.type == CODE8
        for k in range(n):
            constant = 0
            for j in range(width):
                at = k * width + j
                coefficient = self.geometry.gain[j]
                if self.geometry.exponent:
                    coefficient *= power(self.weights[k, j], self.geometry.exponent)
                self.weighted_floors[at] = coefficient * self.geometry.floor[j]
                constant += self.weighted_floors[at]
                if j < d:
                    coefficient *= self.geometry.residual_factor[j]
                    self.scaled_centres[at] = self.centres[k, j] * self.geometry.binary_unit[j]
                elif j < d + self.layout.n_modes:
                    mode = self.modes[k, j - d]
                    self.scaled_centres[at] = mode if mode else NAN
                    if coefficient != 1 or mode > UINT8_MAX:
                        self.counts_mismatches = False
                self.coefficients[at] = coefficient
            self.constant[k] = constant
        self.tabulate()

    cdef int plan_lookups(self) except -1:
        """Make room for the cost of each distinct cell of the ordered and uncertain columns.

        A column with far more cells than slots gets no table, which would be n x K.
        """
        cdef Layout layout = self.layout
        cdef Py_ssize_t i, column, size, first, n = layout.n_coded - layout.n_nominal
        self.tabulated, self.lookup_start[0] = True, 0
        for i in range(n):
            column = layout.n_nominal + i
            size = layout.n_slots(column)
            if column >= layout.n_modes:
                first = self.rows.cells.first_cell[column - layout.n_modes]
                size = self.rows.cells.first_cell[column - layout.n_modes + 1] - first
                if size > 2 * layout.n_slots(column) + min(self.rows.n_rows, MOST_EXTRA_CELLS):
                    size, self.tabulated = 0, False
            self.lookup_start[i + 1] = self.lookup_start[i] + size
        if n:
            self.lookup_memory = Buffer(sizeof(double) * self.n_clusters * self.lookup_start[n])
            self.lookup = <double*>self.lookup_memory.data
        return 0

    cdef void tabulate(self) noexcept nogil:
        cdef Py_ssize_t k, i, code, column, first, n = self.layout.n_coded - self.layout.n_nominal
        cdef const double* coefficients = self.coefficients + self.layout.n_numeric
        cdef double* table = self.lookup
        for k in range(self.n_clusters):
            for i in range(n):
                column = self.layout.n_nominal + i
                for code in range(self.lookup_start[i + 1] - self.lookup_start[i]):
                    if column < self.layout.n_modes:
                        table[0] = self.layout.costs_from(column, self.modes[k, column])[code]
                    else:
                        first = self.rows.cells.first_cell[column - self.layout.n_modes]
                        table[0] = self.mass_modes.distance(k, column, first + code)
                    table[0] *= coefficients[k * self.layout.n_columns + column]
                    table += 1

    cdef Py_ssize_t batch_bytes(self) noexcept nogil:
        return batch_header_bytes() + 3 * sizeof(double) * TILE * self.n_clusters

    cdef Batch* batch_at(self, char* memory) noexcept nogil:
        cdef Batch* batch = <Batch*>memory
        batch.count = 0
        batch.totals = <double*>(memory + batch_header_bytes())
        return batch

    cdef uint64_t incomplete_rows(self, const Py_ssize_t* rows, Py_ssize_t first,
                                  int count) noexcept nogil:
        """A bit per row whose missing cells in coded columns change more than their own terms."""
        cdef uint64_t found = 0
        cdef Py_ssize_t r, row, column
        if self.rows.has_missing and (self.geometry.exponent or self.geometry.has_floor):
            for column in range(self.layout.n_coded):
                for r in range(count):
                    row = rows[r] if rows else first + r
                    found |= <uint64_t>(self.rows.presence(row, column) < 1) << r
        return found

    cdef void measure(self, Batch* batch, Py_ssize_t first) noexcept nogil:
        """Fill the totals of the batch's rows: those from `first`, or if it is -1 those listed."""
        cdef Py_ssize_t j = 0, d = self.layout.n_numeric, width = self.layout.n_columns
        cdef const Py_ssize_t* listed = batch.row if first < 0 else NULL
        cdef int r, n
        if first >= 0:
            for r in range(batch.count):
                batch.row[r] = first + r
        if self.sparse is not None:
            batch.incomplete = 0
            self.sparse.measure(batch.row, batch.count, batch.totals + TILE * self.n_clusters,
                                batch.totals)
            return
        memset(batch.totals, 0, sizeof(double) * TILE * self.n_clusters)
        batch.incomplete = self.incomplete_rows(batch.row, 0, batch.count)
        if self.counts_mismatches and first >= 0 and batch.count == TILE:
            vector().count_mismatches(&self.rows.codes, first, self.rows.has_missing,
                                      &self.modes[0, 0], self.n_clusters, batch.totals)
            j = width  # that was every column
        while j < d + self.layout.n_nominal:
            if j < d:
                n = min(STRIP, d - j)
                batch.incomplete |= vector().gather(&self.rows.numbers, listed, first, batch.count,
                                                    j, n, &self.geometry.binary_unit[j],
                                                    batch.strip)
            else:
                n = min(STRIP, d + self.layout.n_nominal - j)
                vector().gather(&self.rows.codes, listed, first, batch.count, j - d, n, NULL,
                                batch.strip)
            vector().add_squares(batch.strip, batch.count, n, j >= d, self.scaled_centres + j,
                                 self.coefficients + j, width, self.n_clusters, batch.totals)
            j += n
        self.add_lookups(batch)
        self.add_floors(batch)

    cdef void add_lookups(self, Batch* batch) noexcept nogil:
        cdef Py_ssize_t i, k, r, column, n = self.layout.n_coded - self.layout.n_nominal
        cdef int32_t code[TILE]
        cdef const double* table
        cdef double* total
        cdef double coefficient
        for i in range(n):
            column = self.layout.n_nominal + i
            for r in range(batch.count):
                code[r] = self.rows.code(batch.row[r], column)
            for k in range(self.n_clusters):
                total = batch.totals + k * TILE
                if self.lookup_start[i + 1] > self.lookup_start[i]:
                    table = self.lookup + k * self.lookup_start[n] + self.lookup_start[i]
                    for r in range(batch.count):
                        total[r] += table[code[r]]
                    continue
                coefficient = self.coefficients[
                    k * self.layout.n_columns + self.layout.n_numeric + column
                ]
                for r in range(batch.count):
                    total[r] += coefficient * self.mass_modes.distance(
                        k, column, self.rows.cell(batch.row[r], column)
                    )

    cdef void add_floors(self, Batch* batch) noexcept nogil:
        """Add the floors of the cells that each row has, and rescale the rows that lack some."""
        cdef Py_ssize_t i, j = 0, k, r, d = self.layout.n_numeric, width = self.layout.n_columns
        cdef Py_ssize_t size = self.n_clusters * TILE
        # Sums over the cells that a row has: of floors, of learned weights and of uniform ones.
        # The first then becomes the distance before rescaling, which `surcharge` reads.
        cdef double* unscaled = batch.totals + size
        cdef double* learned = unscaled + size
        cdef double uniform[TILE]
        cdef double x, constant, factor
        cdef int n
        if not batch.incomplete:
            if self.geometry.has_floor:
                for k in range(self.n_clusters):
                    constant = self.constant[k]
                    for r in range(batch.count):
                        batch.totals[k * TILE + r] += constant
            return
        memset(unscaled, 0, 2 * sizeof(double) * size)
        memset(uniform, 0, sizeof(uniform))
        while j < width:
            # A sum over the cells present is a sum of squares of the roots of their presence.
            if j < d:
                n = min(STRIP, d - j)
                vector().gather(&self.rows.numbers, batch.row, 0, batch.count, j, n, NULL,
                                batch.strip)
                for i in range(n):
                    for r in range(batch.count):
                        x = batch.strip[i * TILE + r]
                        if isinf(x):
                            self.saw_infinity = True
                        batch.strip[i * TILE + r] = not isnan(x)
            else:
                n = min(STRIP, width - j)
                for i in range(n):
                    for r in range(batch.count):
                        x = self.rows.presence(batch.row[r], j + i - d)
                        batch.strip[i * TILE + r] = sqrt(x)
            vector().add_squares(batch.strip, batch.count, n, False, NULL, self.weighted_floors + j,
                                 width, self.n_clusters, unscaled)
            vector().add_squares(batch.strip, batch.count, n, False, NULL, &self.weights[0, j],
                                 width, self.n_clusters, learned)
            vector().add_squares(batch.strip, batch.count, n, False, NULL, &self.geometry.share[j],
                                 0, 1, uniform)
            j += n
        self.saw_missing = True
        for k in range(self.n_clusters):
            for r in range(batch.count):
                i = k * TILE + r
                if not is_incomplete(batch, r):
                    batch.totals[i] += self.constant[k]
                    continue
                factor = 1
                if self.geometry.exponent and uniform[r] > 0:
                    factor = power(uniform[r] / learned[i], self.geometry.exponent)
                    factor = min(factor, MOST_RESCALING)
                unscaled[i] += batch.totals[i]
                batch.totals[i] = unscaled[i] * factor

    cdef double surcharge(self, const Batch* batch, int r, Py_ssize_t k) noexcept nogil:
        """What rescaling added to a measured row's distance, which statistics cannot tell."""
        cdef const double* unscaled = batch.totals + self.n_clusters * TILE
        if not is_incomplete(batch, r):
            return 0
        return batch.totals[k * TILE + r] - unscaled[k * TILE + r]

    cdef double cost(self, const double[:, ::1] sums,
                     const double[:, ::1] reference) noexcept nogil:
        """The cost of the rows that `sums` counts, in all but the uncertain columns.

        `reference` has the points from which the deviations in `sums` were taken. Sparse rows count
        for nothing here: their assignment adds up their cost, which is quicker.
        """
        cdef Py_ssize_t k, j, at, code, column, mode, d = self.layout.n_numeric
        cdef double total = 0, present, shift, cost
        cdef const double* counts
        if self.sparse is not None:
            return 0.0
        for k in range(self.n_clusters):
            if not sums[k, MEMBERS] > 0:
                continue
            for j in range(d + self.layout.n_modes):
                if j < d:
                    present = sums[k, WEIGHT] - sums[k, MOMENTS + j]
                    shift = (reference[k, j] - self.centres[k, j]) * self.geometry.unit[j]
                    cost = sums[k, MOMENTS + 2 * d + j] + shift * (
                        2 * sums[k, MOMENTS + d + j] + present * shift
                    )
                    cost /= self.geometry.residual_factor[j]
                else:
                    column = j - d
                    mode = self.modes[k, column]
                    counts = &sums[k, self.layout.histogram + self.layout.first_slot[column]]
                    present = sums[k, WEIGHT] - counts[0]
                    if column < self.layout.n_nominal:
                        cost = present - counts[mode]
                    else:
                        cost = 0
                        for code in range(self.layout.n_slots(column)):
                            cost += counts[code] * self.layout.costs_from(column, mode)[code]
                at = k * self.layout.n_columns + j
                if self.coefficients[at] > 0:
                    total += (
                        self.coefficients[at] * max(cost, 0.0) + self.weighted_floors[at] * present
                    )
        return total
