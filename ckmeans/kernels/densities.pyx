"""The density of each row under each component of a mixture, a tile of rows at a time.

Numbers and ordered categories are standard scores z, which follow Student's t. Its squared distance
is expanded to z'Pz - 2 z'Pm + m'Pm, so that all but z'Pz over the joint columns is one matrix
product. A missing score is marginalised. A category has a probability, and an uncertain cell the
sum over its focal sets of mass times probability (Denoeux 2013, doi:10.1109/TKDE.2011.201).
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_PI, NAN, isinf, lgamma, log
from libc.string cimport memcpy, memset

from .isa cimport STRIP, TILE, Product, lowest_bit, padded, vector
from .rows cimport expect_shape
from .triangles cimport dot, factorise, invert, solve

# The probability of a value that the fit never met: the same in every cluster, and plainly small.
cdef double UNSEEN = 1e-9
cdef double NO_SHARE = 1e-300  # of an empty cluster, whose logarithm must stay finite

cdef enum:
    PANEL = 96  # columns whose features stay in the cache; a covariance needs all at once
    ONE_PANEL = 320  # up to here, a fuller cache costs less than reading the cells twice


@cython.final
cdef class Densities:
    """A mixture made ready to measure one table's rows.

    `space` and `components` are those of ckmeans.algorithms.mixture.
    """

    def __init__(self, Rows rows not None, space, components):
        cdef Layout layout = rows.layout
        cdef const double[::1] shares = components.shares, multiplicity = space.score_multiplicity
        cdef const double[:, ::1] means = components.means, variances = components.variances
        cdef const double[:, ::1] probabilities = components.probabilities
        cdef const double[:, :, ::1] covariances = components.covariances
        cdef const Py_ssize_t[::1] joint = components.joint
        cdef Py_ssize_t j, n = shares.shape[0]
        rows.require_dense()
        self.rows, self.layout, self.n_clusters, self.tails = rows, layout, n, space.tails
        self.origin, self.scale, self.positions = space.origin, space.scale, space.positions
        self.coded_multiplicity = space.coded_multiplicity
        self.n_scores = layout.n_numeric + layout.n_modes - layout.n_nominal
        self.n_slots, self.n_joint = layout.width - layout.histogram, joint.shape[0]
        self.n_matrices = covariances.shape[0] if self.n_joint else 0
        self.n_padded, self.joint_padded = padded(self.n_scores), padded(self.n_joint)
        self.clusters_padded = padded(n)
        self.panel = self.n_padded if self.n_joint or self.n_padded <= ONE_PANEL else PANEL
        expect_shape("origin", self.origin.shape, self.n_scores, -1)
        expect_shape("scale", self.scale.shape, self.n_scores, -1)
        expect_shape("positions", self.positions.shape, self.n_slots, -1)
        expect_shape("column weights", multiplicity.shape, self.n_scores, -1)
        expect_shape("column weights", self.coded_multiplicity.shape, layout.n_coded, -1)
        expect_shape("means", means.shape, max(n, 1), self.n_scores)
        expect_shape("variances", variances.shape, n, self.n_scores)
        expect_shape("probabilities", probabilities.shape, n, self.n_slots)
        if self.n_joint:
            expect_shape("covariances", covariances.shape, 1 if self.n_matrices == 1 else n, -1)
            expect_shape("covariances", &covariances.shape[1], self.n_joint, self.n_joint)
        self.place = places(joint, self.n_scores)

        cdef Py_ssize_t matrices = self.n_matrices * self.joint_padded * self.joint_padded
        cdef Py_ssize_t table = self.n_slots * self.clusters_padded
        cdef Py_ssize_t size = (
            ((N_FEATURES + 1) * n + 1) * self.n_padded + 2 * (padded(n) + matrices + table)
        )
        self.memory = Buffer(sizeof(double) * size)
        cdef double* memory = <double*>self.memory.data
        memset(memory, 0, sizeof(double) * size)
        self.coefficients = carve(&memory, N_FEATURES * n * self.n_padded)
        self.log_variances = carve(&memory, n * self.n_padded)
        self.multiplicity = carve(&memory, self.n_padded)
        self.constant, self.log_constant = carve(&memory, n), carve(&memory, n)
        self.whitening, self.precision = carve(&memory, matrices), carve(&memory, matrices)
        self.probabilities, self.log_probabilities = carve(&memory, table), carve(&memory, table)
        for j in range(self.n_scores):
            self.multiplicity[self.place[j]] = multiplicity[j]
            self.dimensions += multiplicity[j]
        self.prepare_columns(shares, means, variances)
        self.prepare_matrices(means, joint, covariances)
        self.prepare_categories(probabilities)

    cdef void prepare_columns(self, const double[::1] shares, const double[:, ::1] means,
                              const double[:, ::1] variances) noexcept:
        """The terms of the columns that stand alone. A missing cell takes its own out again."""
        cdef Py_ssize_t k, j, at, width = self.n_padded
        cdef double precision
        cdef double* coefficients
        cdef double* halved_logs
        for k in range(self.n_clusters):
            coefficients = self.coefficients + k * N_FEATURES * width
            halved_logs = self.log_variances + k * width
            fill(halved_logs, 1, width)
            for j in range(self.n_scores):
                at = self.place[j]
                if at >= self.n_joint and self.multiplicity[at] > 0:
                    precision = self.multiplicity[at] / variances[k, j]
                    coefficients[SCORES * width + at] = -2 * precision * means[k, j]
                    coefficients[SQUARES * width + at] = precision
                    coefficients[MISSING * width + at] = -precision * means[k, j] * means[k, j]
                    self.constant[k] -= coefficients[MISSING * width + at]
                    halved_logs[at] = variances[k, j]
            vector().logarithms(halved_logs, width)
            self.log_constant[k] = log(max(shares[k], NO_SHARE))
            for at in range(self.n_scores):
                halved_logs[at] *= self.multiplicity[at] / 2
                self.log_constant[k] -= halved_logs[at]

    cdef int prepare_matrices(self, const double[:, ::1] means, const Py_ssize_t[::1] joint,
                              const double[:, :, ::1] covariances) except -1:
        """With covariance LL', the whitening W is the inverse of L, and the precision is W'W."""
        cdef Py_ssize_t k, i, n = self.n_joint, down = self.joint_padded
        cdef double log_determinant = 0
        cdef double* whitening = self.whitening
        cdef double* precision = self.precision
        cdef Product square
        if n == 0:
            return 0
        cdef Buffer scratch = Buffer(sizeof(double) * (n + 1) * down)
        cdef double* factor = <double*>scratch.data
        cdef double* mean = factor + n * down
        cdef double* linear
        for k in range(self.n_clusters):
            if k < self.n_matrices:
                whitening = self.whitening + k * down * down
                precision = self.precision + k * down * down
                for i in range(n):
                    memcpy(factor + i * down, &covariances[k, i, 0], sizeof(double) * n)
                log_determinant = factorise(factor, n, down)
                invert(factor, whitening, n, down)
                square = Product(
                    left=whitening, right=whitening, total=precision, n_rows=n, n_inner=n,
                    width=down, left_down=1, left_across=down, right_down=down, total_down=down,
                    lower_only=False,
                )
                vector().add_product(&square)
            for i in range(n):
                mean[i] = means[k, joint[i]]
            linear = self.coefficients + k * N_FEATURES * self.n_padded
            for i in range(n):
                linear[i] = -2 * dot(precision + i * down, mean, n)
            self.constant[k] -= dot(linear, mean, n) / 2
            self.log_constant[k] -= log_determinant / 2
        return 0

    cdef void prepare_categories(self, const double[:, ::1] probabilities) noexcept:
        """Tables of slots x clusters. Slot 0, a missing cell, has probability 1."""
        cdef Py_ssize_t k, column, at, slot, first, width = self.clusters_padded
        fill(self.probabilities, 1, self.n_slots * width)
        for column in range(self.layout.n_coded):
            first = self.layout.first_slot[column]
            for slot in range(first + 1, first + self.layout.n_slots(column)):
                for k in range(self.n_clusters):
                    self.probabilities[slot * width + k] = probabilities[k, slot] or UNSEEN
        memcpy(self.log_probabilities, self.probabilities, sizeof(double) * self.n_slots * width)
        vector().logarithms(self.log_probabilities, self.n_slots * width)
        for column in range(self.layout.n_coded):
            first = self.layout.first_slot[column] * width
            for at in range(first, first + self.layout.n_slots(column) * width):
                self.log_probabilities[at] *= self.coded_multiplicity[column]

    cdef Py_ssize_t tile_doubles(self) noexcept nogil:
        cdef Py_ssize_t lines = N_FEATURES * self.panel + STRIP + 7 * self.clusters_padded + 6
        return TILE * lines + self.joint_padded * (self.joint_padded + 2)

    cdef Tile tile_at(self, double* memory) noexcept nogil:
        """Lay a tile out in `tile_doubles` of memory."""
        cdef Tile tile
        cdef Py_ssize_t r, per_cluster = TILE * self.clusters_padded
        memset(memory, 0, sizeof(double) * self.tile_doubles())
        tile.features = carve(&memory, N_FEATURES * self.panel * TILE)
        tile.cells = carve(&memory, STRIP * TILE)
        tile.by_row, tile.likelihoods = carve(&memory, per_cluster), carve(&memory, per_cluster)
        tile.memberships = Memberships(
            n_clusters=self.n_clusters,
            tails=self.tails,
            distances=carve(&memory, per_cluster),
            logs=carve(&memory, per_cluster),
            shares=carve(&memory, per_cluster),
            share_sums=carve(&memory, per_cluster),
            pull_sums=carve(&memory, per_cluster),
            dimensions=carve(&memory, TILE),
            weights=carve(&memory, TILE),
            best=carve(&memory, TILE),
            log_likelihoods=carve(&memory, TILE),
            next=NULL,
            next_bytes=0,
        )
        tile.slots, tile.rising = <int32_t*>carve(&memory, TILE), <int32_t*>carve(&memory, TILE)
        tile.hole_factor = carve(&memory, self.joint_padded * self.joint_padded)
        tile.hole_values = carve(&memory, self.joint_padded)
        tile.holes = <Py_ssize_t*>carve(&memory, self.joint_padded)
        for r in range(TILE):
            tile.rising[r] = r
        tile.incomplete = 0
        return tile

    cdef void measure(self, Tile* tile, Py_ssize_t first) noexcept nogil:
        """Fill the logs of the tile that starts at row `first`, less `log_normaliser`."""
        cdef Memberships* found = &tile.memberships
        cdef Py_ssize_t k, start = 0
        tile.first, tile.count = first, min(TILE, self.rows.n_rows - first)
        fill(found.weights, 1, tile.count)
        if self.rows.weights:
            memcpy(found.weights, self.rows.weights + first, sizeof(double) * tile.count)
        fill(found.weights + tile.count, 0, TILE - tile.count)
        fill(found.dimensions, self.dimensions, TILE)
        for k in range(self.n_clusters):
            fill(found.logs + k * TILE, self.log_constant[k], TILE)
            fill(found.distances + k * TILE, self.constant[k], TILE)
        while start < self.n_scores:
            self.read_panel(tile, start)
            self.add_joint_distances(tile)
            self.add_distances(tile, start)
            if tile.incomplete:
                self.take_out_missing(tile, start)
            start += self.panel
        if self.layout.n_nominal or self.layout.n_masses:
            self.add_categories(tile)
        if 0 < self.rows.numbers.column_stride <= self.rows.numbers.row_stride:
            # Reading has asked for the next tile's rows already, so ask for those after.
            found.next_bytes = TILE * self.rows.numbers.row_stride
            found.next = <const char*>(
                <size_t>self.rows.numbers.data + (first // TILE + 2) * found.next_bytes
            )
        vector().log_densities(found)

    cdef void read_panel(self, Tile* tile, Py_ssize_t start) noexcept nogil:
        """Fill the features of the panel whose first score is `start`."""
        cdef Py_ssize_t column = start, coded, code, d = self.layout.n_numeric
        cdef Py_ssize_t end = min(start + self.panel, self.n_scores)
        cdef int r, n
        cdef uint64_t odd
        cdef const double* positions
        if tile.incomplete:  # the marks of the panel before
            fill(tile.features + MISSING * self.panel * TILE, 0, self.panel * TILE)
        tile.incomplete = 0
        while column < min(end, d):
            n = min(STRIP, min(end, d) - column)
            odd = vector().gather(&self.rows.numbers, NULL, tile.first, tile.count, column, n, NULL,
                                  tile.cells)
            self.read_strip(tile, start, column, n, odd)
            column += n
        while column < end:
            coded = self.layout.n_nominal + column - d
            odd, positions = 0, &self.positions[self.layout.first_slot[coded]]
            for r in range(tile.count):
                code = self.rows.code(tile.first + r, coded)
                tile.cells[r] = positions[code] if code else NAN
                odd |= <uint64_t>(code == 0) << r
            self.read_strip(tile, start, column, 1, odd)
            column += 1

    cdef void read_strip(self, Tile* tile, Py_ssize_t start, Py_ssize_t column, int n,
                         uint64_t odd) noexcept nogil:
        """Score `n` columns of cells, in which the rows `odd` have NaN or Inf."""
        cdef Py_ssize_t j, r, part = self.panel * TILE
        cdef double* scores
        cdef uint64_t rest = odd
        tile.incomplete |= odd
        while rest:
            r = lowest_bit(rest)
            rest &= rest - 1
            self.saw_missing = True
            for j in range(n):
                if isinf(tile.cells[j * TILE + r]):
                    self.saw_infinity = True
        for j in range(n):
            # The lanes past the last row weigh nothing, but must hold numbers.
            fill(tile.cells + j * TILE + tile.count, 0, TILE - tile.count)
            scores = tile.features + (self.place[column + j] - start) * TILE
            vector().standard_scores(tile.cells + j * TILE, self.origin[column + j],
                                     self.scale[column + j], scores, scores + SQUARES * part,
                                     scores + MISSING * part if odd else NULL)

    cdef void add_joint_distances(self, Tile* tile) noexcept nogil:
        """The part z'Pz of the joint columns."""
        cdef double* distances = tile.memberships.distances
        cdef double* shared = tile.memberships.best  # free until the logs are complete
        cdef Py_ssize_t k, r, down = self.joint_padded
        if self.n_matrices != 1:
            for k in range(self.n_matrices):
                vector().add_whitened_squares(self.whitening + k * down * down, self.n_joint, down,
                                              tile.features, distances + k * TILE)
            return
        fill(shared, 0, TILE)
        vector().add_whitened_squares(self.whitening, self.n_joint, down, tile.features, shared)
        for k in range(self.n_clusters):
            for r in range(TILE):
                distances[k * TILE + r] += shared[r]

    cdef void add_distances(self, Tile* tile, Py_ssize_t start) noexcept nogil:
        cdef Py_ssize_t feature, skipped, n_columns = min(self.panel, self.n_scores - start)
        cdef Product product
        for feature in range(N_FEATURES if tile.incomplete else MISSING):
            skipped = 0 if feature == SCORES else self.n_joint
            product = Product(
                left=self.coefficients + feature * self.n_padded + start + skipped,
                right=tile.features + (feature * self.panel + skipped) * TILE,
                total=tile.memberships.distances,
                n_rows=self.n_clusters, n_inner=n_columns - skipped, width=TILE,
                left_down=N_FEATURES * self.n_padded, left_across=1, right_down=TILE,
                total_down=TILE, lower_only=False,
            )
            vector().add_product(&product)

    cdef void take_out_missing(self, Tile* tile, Py_ssize_t start) noexcept nogil:
        """Leave a row's missing columns out of its determinant and its number of dimensions."""
        cdef double* dimensions = tile.memberships.dimensions
        cdef double* lost = tile.memberships.best
        cdef uint64_t rest = tile.incomplete if self.n_joint else 0
        cdef int r
        cdef Product product = Product(
            left=self.log_variances + start,
            right=tile.features + MISSING * self.panel * TILE,
            total=tile.memberships.logs,
            n_rows=self.n_clusters, n_inner=min(self.panel, self.n_scores - start), width=TILE,
            left_down=self.n_padded, left_across=1, right_down=TILE, total_down=TILE,
            lower_only=False,
        )
        vector().add_product(&product)
        fill(lost, 0, TILE)
        product.left, product.total, product.n_rows = self.multiplicity + start, lost, 1
        vector().add_product(&product)
        for r in range(TILE):
            dimensions[r] = max(dimensions[r] - lost[r], 0.0)
        while rest:
            self.marginalise(tile, lowest_bit(rest))
            rest &= rest - 1

    cdef void marginalise(self, Tile* tile, int r) noexcept nogil:
        """Integrate out a row's holes H, its missing joint columns.

        With g = (P (z - m))[H], the distance falls by g' P[H, H]^-1 g whatever z holds in the
        holes, and the covariance's determinant is multiplied by that of P[H, H].
        """
        cdef Py_ssize_t k, n_holes = self.find_holes(tile, r)
        cdef double log_determinant = 0
        if n_holes == 0:
            return
        for k in range(self.n_clusters):
            if k < self.n_matrices:
                log_determinant = self.factorise_holes(tile, n_holes, k)
            self.whiten_holes(tile, n_holes, k)
            tile.memberships.distances[k * TILE + r] -= dot(tile.hole_values, tile.hole_values,
                                                            n_holes)
            tile.memberships.logs[k * TILE + r] -= log_determinant / 2

    cdef Py_ssize_t find_holes(self, Tile* tile, int r) noexcept nogil:
        """List the row's holes, and copy its joint scores to `tile.cells`."""
        cdef Py_ssize_t i, n_holes = 0
        for i in range(self.n_joint):
            tile.cells[i] = tile.features[i * TILE + r]
            if tile.features[(MISSING * self.panel + i) * TILE + r]:
                tile.holes[n_holes] = i
                n_holes += 1
        return n_holes

    cdef double factorise_holes(self, Tile* tile, Py_ssize_t n_holes, Py_ssize_t k) noexcept nogil:
        cdef Py_ssize_t i, j, down = self.joint_padded
        cdef const double* precision = self.precision + min(k, self.n_matrices - 1) * down * down
        for i in range(n_holes):
            for j in range(i + 1):
                tile.hole_factor[i * n_holes + j] = precision[tile.holes[i] * down + tile.holes[j]]
        return factorise(tile.hole_factor, n_holes, n_holes)

    cdef void whiten_holes(self, Tile* tile, Py_ssize_t n_holes, Py_ssize_t k) noexcept nogil:
        """Put F^-1 g in `hole_values`, where FF' is P[H, H]."""
        cdef Py_ssize_t i, down = self.joint_padded
        cdef const double* precision = self.precision + min(k, self.n_matrices - 1) * down * down
        cdef const double* linear = self.coefficients + k * N_FEATURES * self.n_padded
        for i in range(n_holes):
            tile.hole_values[i] = linear[tile.holes[i]] / 2 + dot(
                precision + tile.holes[i] * down, tile.cells, self.n_joint
            )
        solve(tile.hole_factor, tile.hole_values, n_holes, n_holes)

    cdef void add_categories(self, Tile* tile) noexcept nogil:
        """Sum the log-probabilities with the clusters across the lanes, and turn them after."""
        cdef Py_ssize_t column, at, width = self.clusters_padded
        cdef double* turned = tile.likelihoods
        cdef double multiplicity
        fill(tile.by_row, 0, TILE * width)
        for column in range(self.layout.n_nominal):
            self.list_slots(tile, column)
            vector().add_listed_rows(tile.by_row, tile.rising, self.log_probabilities, tile.slots,
                                     tile.count, width)
        for column in range(self.layout.n_modes, self.layout.n_coded):
            self.cell_likelihoods(tile, column)
            vector().logarithms(tile.likelihoods, tile.count * width)
            multiplicity = self.coded_multiplicity[column]
            for at in range(tile.count * width):
                tile.by_row[at] += multiplicity * tile.likelihoods[at]
        vector().transpose_matrix(tile.by_row, width, TILE, width, turned, TILE)
        for at in range(self.n_clusters * TILE):
            tile.memberships.logs[at] += turned[at]

    cdef void list_slots(self, Tile* tile, Py_ssize_t column) noexcept nogil:
        cdef int r
        cdef int32_t first_slot = self.layout.first_slot[column]
        for r in range(tile.count):
            tile.slots[r] = first_slot + self.rows.code(tile.first + r, column)

    cdef void cell_likelihoods(self, Tile* tile, Py_ssize_t column) noexcept nogil:
        """Rows x clusters, for an uncertain column. What a cell leaves open has probability 1."""
        cdef Py_ssize_t r, k, at, cell, width = self.clusters_padded
        cdef const double* table = (
            self.probabilities + self.layout.first_slot[self.layout.n_modes] * width
        )
        cdef const double* of_set
        cdef double* row
        cdef double mass
        for r in range(tile.count):
            cell, row = self.rows.cell(tile.first + r, column), tile.likelihoods + r * width
            fill(row, max(1 - self.rows.cells.commitment[cell], 0.0), width)
            for at in range(self.rows.cells.start[cell], self.rows.cells.start[cell + 1]):
                mass = self.rows.cells.commitment[cell] * self.rows.cells.mass[at]
                of_set = table + self.rows.cells.slot[at] * width
                for k in range(width):
                    row[k] += mass * of_set[k]

    cdef double log_normaliser(self, double dimensions) noexcept nogil:
        """The part of a row's log-density that is the same in every cluster."""
        if self.tails == INFINITY:
            return -dimensions * log(2 * M_PI) / 2
        return (lgamma((self.tails + dimensions) / 2) - lgamma(self.tails / 2)
                - dimensions * log(self.tails * M_PI) / 2)


cdef Py_ssize_t[::1] places(const Py_ssize_t[::1] joint, Py_ssize_t n_scores):
    """Each column's line in a tile: the joint ones come first."""
    cdef Py_ssize_t[::1] place = np.full(n_scores, -1, np.intp)
    cdef Py_ssize_t i, j, n_placed = joint.shape[0]
    if n_placed > STRIP * TILE:
        raise ValueError(f"A covariance may span at most {STRIP * TILE} columns.")
    for i in range(joint.shape[0]):
        if not 0 <= joint[i] < n_scores or place[joint[i]] >= 0:
            raise ValueError("The joint columns must be distinct columns of the table.")
        place[joint[i]] = i
    for j in range(n_scores):
        if place[j] < 0:
            place[j] = n_placed
            n_placed += 1
    return place


def cholesky(const double[:, ::1] matrix not None):
    """The lower factor of a positive matrix, with bits that no BLAS has a say in."""
    expect_shape("A covariance", matrix.shape, max(matrix.shape[1], 1), matrix.shape[0])
    cdef double[:, ::1] factor = np.tril(matrix)
    factorise(&factor[0, 0], factor.shape[0], factor.shape[0])
    return factor.base
