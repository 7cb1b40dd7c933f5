"""The density of each row under each component of a mixture, a tile of rows at a time.

Numbers and ordered categories are standard scores z, which follow Student's t. A column that stands
alone adds a quadratic in z to the squared distance, and joint.pyx measures the others. A missing
score is marginalised. A category has a probability, and an uncertain cell the sum over its focal
sets of mass times probability (Denoeux 2013, doi:10.1109/TKDE.2011.201).
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_PI, NAN, isinf, lgamma, log
from libc.stdint cimport UINT32_MAX, uint32_t
from libc.string cimport memset

from .bundles cimport find_bundles
from .isa cimport PADDING, STRIP, TILE, Product, Scoring, lowest_bit, padded, spanned, vector
from .joint cimport add_joint_distances, joint_at, joint_doubles, marginalise, prepare_joint
from .mixture cimport MISSING, N_FEATURES, SCORES, SQUARES, carve, fill
from .rows cimport expect_shape
from .triangles cimport factorise

# The probability of a value that the fit never met: the same in every cluster, and plainly small.
cdef double UNSEEN = 1e-9
cdef double NO_SHARE = 1e-300  # of an empty cluster, whose logarithm must stay finite

cdef enum:
    PANEL = 96  # columns whose scores stay in the cache; a covariance needs all at once
    ONE_PANEL = 320  # up to here, a fuller cache costs less than reading the cells twice


@cython.final
cdef class Densities:
    """A mixture made ready to measure one table's rows."""

    def __init__(self, Rows rows not None, Mixture mixture not None):
        self.describe(rows, mixture)
        self.memory = Buffer(sizeof(double) * self.doubles)
        self.settle(<double*>self.memory.data)

    cdef int describe(self, Rows rows, Mixture mixture) except -1:
        """Check that the two fit together, and find the sizes."""
        cdef Py_ssize_t n = mixture.n_clusters
        cdef Layout layout = rows.layout, own = mixture.scores.layout
        rows.require_dense()
        if layout is not own and layout.arguments[:3] != own.arguments[:3]:
            raise ValueError("The mixture has other columns than the table.")
        self.rows, self.mixture, self.layout = rows, mixture, layout
        self.n_clusters, self.tails = n, mixture.scores.tails
        self.n_scores, self.n_slots = mixture.scores.n_scores, mixture.scores.n_slots
        self.n_joint, self.n_matrices = mixture.n_joint, mixture.n_matrices
        self.n_padded, self.joint_padded = padded(self.n_scores), padded(self.n_joint)
        self.clusters_padded = padded(n)
        if self.n_joint > STRIP * TILE:
            raise ValueError(f"A covariance may span at most {STRIP * TILE} columns.")
        if layout.n_nominal:
            self.bundle_lists = Buffer(2 * sizeof(Py_ssize_t) * (layout.n_nominal + 1))
            self.bundles = find_bundles(rows, n, <Py_ssize_t*>self.bundle_lists.data)
        if self.bundles.n_patterns * self.clusters_padded > <Py_ssize_t>UINT32_MAX:
            raise MemoryError(f"{n} clusters of {self.n_slots} categories are too many to hold.")
        self.panel = self.n_padded if self.n_joint or self.n_padded <= ONE_PANEL else PANEL
        self.doubles = (
            ((N_FEATURES + 1) * n + 2) * self.n_padded + padded(self.n_slots)
            + (2 + self.n_slots + self.bundles.n_patterns) * padded(n) + joint_doubles(mixture)
        )
        self.tile_doubles = (
            TILE * (2 * self.panel + STRIP + 5 * padded(n) + 4) + (2 * n + 1) * PADDING
            + self.joint_padded * (self.joint_padded + 2) + self.bundles.n_bundles * TILE // 2
        )
        return 0

    cdef void settle(self, double* memory) noexcept nogil:
        """Move into `doubles` of memory, and prepare."""
        cdef Py_ssize_t j, n = self.n_clusters, n_placed = self.n_joint
        memset(memory, 0, sizeof(double) * (self.doubles - joint_doubles(self.mixture)))
        self.coefficients = carve(&memory, N_FEATURES * n * self.n_padded)
        self.log_variances = carve(&memory, n * self.n_padded)
        self.multiplicity = carve(&memory, self.n_padded)
        self.place = <Py_ssize_t*>carve(&memory, self.n_padded)
        self.constant, self.log_constant = carve(&memory, n), carve(&memory, n)
        self.table = carve(&memory, self.n_slots * self.clusters_padded)
        self.pattern_logs = carve(&memory, self.bundles.n_patterns * self.clusters_padded)
        self.cluster_logs = carve(&memory, self.n_slots)
        self.joint = joint_at(self.mixture, memory)
        for j in range(self.n_scores):
            self.place[j] = -1
        for j in range(self.n_joint):
            self.place[self.mixture.joint[j]] = j
        for j in range(self.n_scores):
            if self.place[j] < 0:
                self.place[j] = n_placed
                n_placed += 1
            self.multiplicity[self.place[j]] = self.mixture.scores.multiplicity[j]
            self.dimensions += self.mixture.scores.multiplicity[j]
        self.prepare()

    cdef void prepare(self) noexcept nogil:
        """Follow the mixture's present components."""
        cdef Py_ssize_t k
        fill(self.log_constant, 1, self.clusters_padded)
        for k in range(self.n_clusters):
            self.constant[k], self.log_constant[k] = 0, max(self.mixture.shares[k], NO_SHARE)
        vector().logarithms(self.log_constant, self.clusters_padded)
        if self.n_scores > self.n_joint:
            self.prepare_columns()
        if self.n_joint:
            prepare_joint(&self.joint, self.mixture, self.constant, self.log_constant)
        if self.n_slots:
            self.prepare_categories()

    cdef void prepare_columns(self) noexcept nogil:
        """The terms of the columns that stand alone. A missing cell takes its own out again."""
        cdef Py_ssize_t k, j, at, width = self.n_padded
        cdef double precision, total
        cdef double* coefficients
        cdef double* halved_logs
        cdef const double* means
        cdef const double* variances
        fill(self.log_variances, 1, self.n_clusters * width)
        for k in range(self.n_clusters):
            means = self.mixture.means + k * self.n_scores
            variances = self.mixture.variances + k * self.n_scores
            coefficients, total = self.coefficients + k * N_FEATURES * width, 0
            for j in range(self.n_scores):
                at = self.place[j]
                if at >= self.n_joint and self.multiplicity[at] > 0:
                    precision = self.multiplicity[at] / variances[j]
                    coefficients[SCORES * width + at] = -2 * precision * means[j]
                    coefficients[SQUARES * width + at] = precision
                    coefficients[MISSING * width + at] = -precision * means[j] * means[j]
                    total += precision * means[j] * means[j]
                    self.log_variances[k * width + at] = variances[j]
            self.constant[k] = total
        vector().logarithms(self.log_variances, self.n_clusters * width)
        for k in range(self.n_clusters):
            halved_logs, total = self.log_variances + k * width, 0
            for at in range(self.n_joint, self.n_scores):
                halved_logs[at] *= self.multiplicity[at] / 2
                total += halved_logs[at]
            self.log_constant[k] -= total

    cdef void prepare_categories(self) noexcept nogil:
        """Slot 0 of a nominal column, a missing cell, keeps its log of 0."""
        cdef Py_ssize_t k, column, slot, width = self.clusters_padded
        cdef const Py_ssize_t* starts = &self.layout.first_slot[0]
        cdef Py_ssize_t n_nominal = starts[self.layout.n_nominal]
        cdef const double* probabilities
        cdef double* logs = self.cluster_logs
        cdef double* table
        cdef double multiplicity
        fill(self.table + starts[self.layout.n_modes] * width, 1, self.layout.n_masses * width)
        for k in range(self.n_clusters):
            probabilities, table = self.mixture.probabilities + k * self.n_slots, self.table + k
            for slot in range(n_nominal):
                logs[slot] = probabilities[slot] if probabilities[slot] != 0 else UNSEEN
            fill(logs + n_nominal, 1, padded(n_nominal) - n_nominal)
            vector().logarithms(logs, padded(n_nominal))
            for column in range(self.layout.n_nominal):
                multiplicity = self.mixture.scores.coded_multiplicity[column]
                for slot in range(starts[column] + 1, starts[column + 1]):
                    table[slot * width] = multiplicity * logs[slot]
            for column in range(self.layout.n_modes, self.layout.n_coded):
                for slot in range(starts[column] + 1, starts[column + 1]):
                    table[slot * width] = probabilities[slot] or UNSEEN
        vector().spread_slots(&self.bundles, self.table, self.pattern_logs)

    cdef Tile tile_at(self, double* memory) noexcept nogil:
        """Lay a tile out in `tile_doubles` of memory."""
        cdef Tile tile
        cdef Py_ssize_t n = self.n_clusters, per_cluster = TILE * self.clusters_padded
        tile.incomplete = 0
        tile.memberships.n_clusters = n
        # With no scores there are no distances, and a row pulls with its whole share.
        tile.memberships.tails = self.tails if self.n_scores else INFINITY
        fill(memory, 0, (2 * n + 1) * PADDING)
        tile.memberships.share_sums = carve(&memory, n * PADDING)
        tile.memberships.pull_sums = carve(&memory, n * PADDING)
        tile.memberships.likelihood_sum = carve(&memory, PADDING)
        tile.memberships.dimensions = carve(&memory, TILE)
        tile.memberships.weights = carve(&memory, TILE)
        tile.memberships.log_likelihoods = carve(&memory, TILE)
        tile.spare = carve(&memory, TILE)
        tile.memberships.distances = carve(&memory, per_cluster)
        tile.memberships.logs = carve(&memory, per_cluster)
        tile.memberships.shares = carve(&memory, per_cluster)
        tile.scores = carve(&memory, self.panel * TILE)
        tile.missing, tile.cells = carve(&memory, self.panel * TILE), carve(&memory, STRIP * TILE)
        tile.by_row, tile.likelihoods = carve(&memory, per_cluster), carve(&memory, per_cluster)
        tile.patterns = <uint32_t*>carve(&memory, self.bundles.n_bundles * TILE // 2)
        tile.hole_factor = carve(&memory, self.joint_padded * self.joint_padded)
        tile.hole_values = carve(&memory, self.joint_padded)
        tile.holes = <Py_ssize_t*>carve(&memory, self.joint_padded)
        # Lines of padding reach no result, but what was left in them could be slow to work with.
        if self.n_slots:
            memset(tile.memberships.logs + n * TILE, 0, sizeof(double) * (per_cluster - n * TILE))
            memset(tile.memberships.shares + n * TILE, 0, sizeof(double) * (per_cluster - n * TILE))
        memset(tile.scores + self.n_joint * TILE, 0,
               sizeof(double) * (self.joint_padded - self.n_joint) * TILE)
        return tile

    cdef void measure(self, Tile* tile, Py_ssize_t first) noexcept nogil:
        """Fill the logs of the tile that starts at row `first`, less `log_normaliser`."""
        cdef Py_ssize_t start = 0, alone
        tile.first, tile.memberships.count = first, min(TILE, self.rows.n_rows - first)
        vector().start_tile(&tile.memberships, self.constant, self.log_constant, self.dimensions,
                            self.rows.weights + first if self.rows.weights else NULL)
        while start < self.n_scores:
            self.read_panel(tile, start)
            if self.n_joint:
                add_joint_distances(&self.joint, tile)
            if self.n_scores > self.n_joint:
                alone = start + self.n_joint
                vector().add_distances(
                    &tile.memberships, self.coefficients + SCORES * self.n_padded + alone,
                    self.coefficients + SQUARES * self.n_padded + alone, N_FEATURES * self.n_padded,
                    tile.scores + self.n_joint * TILE,
                    min(start + self.panel, self.n_scores) - alone,
                )
            if tile.incomplete:
                self.take_out_missing(tile, start)
            start += self.panel
        if self.layout.n_nominal:
            vector().list_patterns(&self.bundles, first, tile.memberships.count, tile.patterns)
            vector().add_pattern_logs(&self.bundles, tile.patterns, tile.memberships.count,
                                      self.pattern_logs, tile.memberships.logs)
        if self.layout.n_masses:
            self.add_uncertain_cells(tile)
        if self.n_scores:
            vector().log_densities(&tile.memberships)

    cdef void read_panel(self, Tile* tile, Py_ssize_t start) noexcept nogil:
        """Fill the scores of the panel whose first is `start`."""
        cdef Py_ssize_t column = start, coded, code, d = self.layout.n_numeric
        cdef Py_ssize_t end = min(start + self.panel, self.n_scores)
        cdef int r, n, count = tile.memberships.count
        cdef uint64_t odd
        cdef const double* positions
        cdef Scoring scoring = Scoring(
            matrix=&self.rows.numbers, first=tile.first, column=start,
            n_columns=min(end, d) - start, count=count, origin=&self.mixture.scores.origin[start],
            scale=&self.mixture.scores.scale[start], place=self.place + start, scores=tile.scores,
        )
        # After one incomplete tile, the next is likely to be so too.
        if start < d and not tile.incomplete and vector().plain_scores(&scoring):
            column = min(end, d)
        tile.incomplete = 0
        while column < min(end, d):
            n = min(STRIP, min(end, d) - column)
            odd = vector().gather(&self.rows.numbers, NULL, tile.first, count, column, n, NULL,
                                  tile.cells)
            self.read_strip(tile, start, column, n, odd)
            column += n
        while column < end:
            coded = self.layout.n_nominal + column - d
            odd, positions = 0, &self.mixture.scores.positions[self.layout.first_slot[coded]]
            for r in range(count):
                code = self.rows.code(tile.first + r, coded)
                tile.cells[r] = positions[code] if code else NAN
                odd |= <uint64_t>(code == 0) << r
            self.read_strip(tile, start, column, 1, odd)
            column += 1

    cdef void read_strip(self, Tile* tile, Py_ssize_t start, Py_ssize_t column, int n,
                         uint64_t odd) noexcept nogil:
        """Score `n` columns of cells, in which the rows `odd` have NaN or Inf."""
        cdef Py_ssize_t j, r, line, count = tile.memberships.count
        cdef uint64_t rest = odd
        if odd and not tile.incomplete:
            memset(tile.missing, 0, sizeof(double) * self.panel * TILE)
            if not self.saw_missing:  # threads would fight over a line that they all wrote
                self.saw_missing = True
        tile.incomplete |= odd
        while rest:
            r = lowest_bit(rest)
            rest &= rest - 1
            for j in range(n):
                if isinf(tile.cells[j * TILE + r]):
                    self.saw_infinity = True
        for j in range(n):
            # The lanes past the last row weigh nothing, but must hold numbers.
            fill(tile.cells + j * TILE + count, 0, TILE - count)
            line = (self.place[column + j] - start) * TILE
            vector().standard_scores(tile.cells + j * TILE, self.mixture.scores.origin[column + j],
                                     self.mixture.scores.scale[column + j], tile.scores + line,
                                     tile.missing + line if odd else NULL)

    cdef void take_out_missing(self, Tile* tile, Py_ssize_t start) noexcept nogil:
        """Leave a row's missing columns out of its distance, determinant and dimensions."""
        cdef double* dimensions = tile.memberships.dimensions
        cdef uint64_t rest = tile.incomplete if self.n_joint else 0
        cdef Py_ssize_t alone = start + self.n_joint, end = min(start + self.panel, self.n_scores)
        cdef int r
        cdef Product product = Product(
            left=self.coefficients + MISSING * self.n_padded + alone,
            right=tile.missing + self.n_joint * TILE, total=tile.memberships.distances,
            n_rows=self.n_clusters, n_inner=end - alone, width=spanned(tile.memberships.count),
            left_down=N_FEATURES * self.n_padded, left_across=1, right_down=TILE, total_down=TILE,
            lower_only=False,
        )
        vector().add_product(&product)
        product.left, product.left_down = self.log_variances + alone, self.n_padded
        product.total = tile.memberships.logs
        vector().add_product(&product)
        fill(tile.spare, 0, TILE)
        product.left, product.right = self.multiplicity + start, tile.missing
        product.total, product.n_rows, product.n_inner = tile.spare, 1, end - start
        vector().add_product(&product)
        for r in range(TILE):
            dimensions[r] = max(dimensions[r] - tile.spare[r], 0.0)
        while rest:
            marginalise(&self.joint, tile, lowest_bit(rest))
            rest &= rest - 1

    cdef void add_uncertain_cells(self, Tile* tile) noexcept nogil:
        """Sum the log-likelihoods with the clusters across the lanes, and turn them after."""
        cdef Py_ssize_t column, at, width = self.clusters_padded, count = tile.memberships.count
        cdef double* turned = tile.likelihoods
        cdef double multiplicity
        fill(tile.by_row, 0, TILE * width)
        for column in range(self.layout.n_modes, self.layout.n_coded):
            self.cell_likelihoods(tile, column)
            vector().logarithms(tile.likelihoods, count * width)
            multiplicity = self.mixture.scores.coded_multiplicity[column]
            for at in range(count * width):
                tile.by_row[at] += multiplicity * tile.likelihoods[at]
        vector().transpose_matrix(tile.by_row, width, TILE, width, turned, TILE)
        for at in range(self.n_clusters * TILE):
            tile.memberships.logs[at] += turned[at]

    cdef void cell_likelihoods(self, Tile* tile, Py_ssize_t column) noexcept nogil:
        """Rows x clusters, for an uncertain column. What a cell leaves open has probability 1."""
        cdef Py_ssize_t r, k, at, cell, width = self.clusters_padded
        cdef const double* table = self.table + self.layout.first_slot[self.layout.n_modes] * width
        cdef const double* of_set
        cdef double* row
        cdef double mass
        for r in range(tile.memberships.count):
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


def cholesky(const double[:, ::1] matrix not None):
    """The lower factor of a positive matrix, with bits that no BLAS has a say in."""
    expect_shape("A covariance", matrix.shape, max(matrix.shape[1], 1), matrix.shape[0])
    cdef double[:, ::1] factor = np.tril(matrix)
    factorise(&factor[0, 0], factor.shape[0], factor.shape[0])
    return factor.base
