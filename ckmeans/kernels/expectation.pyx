"""The E step: share each row out among the components, and sum what the M step needs.

Both happen while a tile is in the cache, so no rows x clusters array is ever made. The rows are cut
into chunks by the amount of work alone, and the chunks added in order, so the bits do not depend on
the threads.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset

from .bundles cimport most_patterns
from .isa cimport PADDING, TILE, Product, lowest_bit, spanned, vector
from .joint cimport factorise_holes, find_holes, prepare_precision, whiten_holes
from .mixture cimport MISSING, N_FEATURES, SCORES, SQUARES, carve, fill
from .pool cimport Task, parallel_for
from .rows cimport Buffer
from .triangles cimport invert

cdef enum:
    DENSITY_EFFORT = 16  # a logarithm and an exponential, counted as this many more columns
    LEAST_CHUNK_EFFORT = 20_000  # rows x clusters x columns; less does not repay a thread
    ROWS_PER_CHUNK = 128  # at least, or clearing and adding a chunk's sums would outweigh them
    CHUNK_ROWS_PER_PATTERN = 10  # likewise; a small table still has two chunks
    MOST_CHUNKS = 64  # enough to keep many threads evenly loaded
    # Clearing and adding large sums takes time, so those get fewer chunks: what 4 MB hold, but at
    # least eight unless they would take over 128 MB.
    USUAL_DOUBLES = 1 << 19
    FEW_CHUNKS = 8
    MOST_DOUBLES = 1 << 24
    # A wider scatter matrix repays turning the tile, and listing the rows that have a share in it.
    NARROW_JOINT = 32

cdef double ONE = 1


def expect(Densities model not None, int n_threads):
    """Put the rows' sums in the model's mixture, and return them.

    In a joint column, a missing cell counts as its expectation.
    """
    cdef Expectation expectation = Expectation(model)
    cdef Buffer memory = Buffer(sizeof(double) * expectation.plan(n_threads))
    expectation.settle(<double*>memory.data)
    expectation.run()
    return model.mixture.sums()


@cython.final
cdef class Expectation:
    def __cinit__(self, Densities model not None):
        cdef Py_ssize_t n = model.n_clusters, down = model.joint_padded, n_rows = model.rows.n_rows
        cdef Py_ssize_t effort = n * (model.layout.n_columns + DENSITY_EFFORT)
        cdef Py_ssize_t n_lines = model.n_slots + model.bundles.n_patterns
        cdef Py_ssize_t least_rows = ROWS_PER_CHUNK
        if model.layout.n_nominal:
            least_rows = max(least_rows, CHUNK_ROWS_PER_PATTERN * most_patterns(model.rows))
        effort += model.n_matrices * down * down // 2
        self.effort = n_rows * effort
        self.model, self.n_tiles = model, (n_rows + TILE - 1) // TILE
        self.chunk_doubles = (
            2 * model.clusters_padded + N_FEATURES * n * model.n_padded
            + model.n_matrices * down * down + n_lines * model.clusters_padded + PADDING
        )
        cdef Py_ssize_t affordable = max(USUAL_DOUBLES // self.chunk_doubles,
                                         min(MOST_DOUBLES // self.chunk_doubles, FEW_CHUNKS), 2)
        self.n_chunks = min(self.effort // LEAST_CHUNK_EFFORT, n_rows // least_rows,
                            affordable, MOST_CHUNKS)
        self.n_chunks = max(1, self.n_chunks // 2 * 2)
        # One more line keeps the rows of a wide tile from falling into the same cache sets.
        self.turned_down = down + PADDING
        self.worker_doubles = model.tile_doubles + TILE * (self.turned_down + down + 1)
        self.worker_doubles += down * down

    cdef Py_ssize_t plan(self, int n_threads) noexcept nogil:
        """The doubles that so many threads need. One alone adds each chunk as soon as it ends."""
        self.n_threads = max(1, min(n_threads, self.n_chunks))
        cdef Py_ssize_t n_held = self.n_chunks if self.n_threads > 1 else min(self.n_chunks, 2)
        return self.n_threads * self.worker_doubles + n_held * self.chunk_doubles

    cdef void settle(self, double* memory) noexcept nogil:
        """Nothing in that memory is kept from one run to the next."""
        self.scratch, self.totals = memory, memory + self.n_threads * self.worker_doubles

    cdef int run(self) except -1:
        if self.n_threads > 1 and not self.is_complete:
            prepare_precision(&self.model.joint)
        parallel_for(<Task>Expectation.task, <void*>self, self.n_chunks, self.n_threads)
        self.is_complete = not self.model.saw_missing
        if self.n_threads > 1:
            self.add_chunks(self.n_chunks - 1)
        self.conclude()
        return 0

    cdef void run_alone(self) noexcept nogil:
        cdef Py_ssize_t chunk
        for chunk in range(self.n_chunks):
            self.task(chunk, 0)
        self.conclude()

    cdef Sums sums_of(self, Py_ssize_t place) noexcept nogil:
        cdef double* memory = self.totals + place * self.chunk_doubles
        cdef Py_ssize_t n = self.model.n_clusters, down = self.model.joint_padded
        cdef Sums sums
        sums.log_likelihood = carve(&memory, 1)
        sums.sizes = carve(&memory, n)
        sums.pulls = carve(&memory, n)
        sums.moments = carve(&memory, N_FEATURES * n * self.model.n_padded)
        sums.scatter = carve(&memory, self.model.n_matrices * down * down)
        sums.histogram = carve(&memory, self.model.n_slots * self.model.clusters_padded)
        sums.patterns = memory
        return sums

    cdef void add_chunks(self, Py_ssize_t count) noexcept nogil:
        """Add so many of the sums that follow the first to it, in order."""
        cdef Product product = Product(
            left=&ONE, right=self.totals + self.chunk_doubles, total=self.totals, n_rows=1,
            n_inner=count, width=PADDING if self.only_likelihood else self.chunk_doubles,
            left_down=0, left_across=0, right_down=self.chunk_doubles, total_down=0,
            lower_only=False,
        )
        vector().add_product(&product)

    cdef void conclude(self) noexcept nogil:
        """Hand the total to the mixture."""
        cdef Py_ssize_t k, i, j, n = self.model.n_clusters, d = self.model.n_scores
        cdef Py_ssize_t m = self.model.n_joint, down = self.model.joint_padded
        cdef Py_ssize_t n_slots = self.model.n_slots, width = self.model.clusters_padded
        cdef const Py_ssize_t* place = self.model.place
        cdef double* moments = self.model.mixture.moments
        cdef double* scatter = self.model.mixture.scatter
        cdef double* histogram = self.model.mixture.histogram
        cdef double* part
        cdef Sums sums = self.sums_of(0)
        self.model.mixture.log_likelihood = sums.log_likelihood[0]
        self.model.mixture.lacks_sums = self.only_likelihood
        if self.only_likelihood:
            return
        vector().collect_slots(&self.model.bundles, sums.patterns, sums.histogram)
        for k in range(n):
            self.model.mixture.sizes[k], self.model.mixture.pulls[k] = sums.sizes[k], sums.pulls[k]
            for i in range(N_FEATURES):
                part = sums.moments + (k * N_FEATURES + i) * self.model.n_padded
                for j in range(d):
                    moments[(i * n + k) * d + j] = part[place[j]]
            for j in range(m):
                moments[(MISSING * n + k) * d + self.model.mixture.joint[j]] = 0
            for i in range(n_slots):
                histogram[k * n_slots + i] = sums.histogram[i * width + k]
        for k in range(self.model.n_matrices):
            for i in range(m):
                for j in range(i + 1):
                    scatter[(k * m + i) * m + j] = scatter[(k * m + j) * m + i] = (
                        sums.scatter[(k * down + i) * down + j]
                    )

    cdef void task(self, Py_ssize_t chunk, int worker) noexcept nogil:
        cdef double* memory = self.scratch + worker * self.worker_doubles
        cdef Tile tile = self.model.tile_at(carve(&memory, self.model.tile_doubles))
        cdef Py_ssize_t k, part, number, down = self.model.joint_padded
        cdef Room room = Room(
            turned=carve(&memory, TILE * self.turned_down),
            queue=carve(&memory, TILE * down),
            pulls=carve(&memory, TILE),
            hole_whitening=carve(&memory, down * down),
        )
        cdef Sums sums = self.sums_of(chunk if self.n_threads > 1 else min(chunk, 1))
        memset(sums.log_likelihood, 0, sizeof(double) * (
            sums.moments - sums.log_likelihood if self.only_likelihood else self.chunk_doubles
        ))
        for number in range(chunk * self.n_tiles // self.n_chunks,
                            (chunk + 1) * self.n_tiles // self.n_chunks):
            self.model.measure(&tile, number * TILE)
            vector().memberships(&tile.memberships, self.only_likelihood)
            if not self.only_likelihood:
                self.add_tile(&tile, &room, &sums)
        for part in range(PADDING):
            sums.log_likelihood[0] += tile.memberships.likelihood_sum[part]
            for k in range(self.model.n_clusters):
                sums.sizes[k] += tile.memberships.share_sums[k * PADDING + part]
                sums.pulls[k] += tile.memberships.pull_sums[k * PADDING + part]
        if chunk and self.n_threads == 1:
            self.add_chunks(1)

    cdef void add_tile(self, Tile* tile, Room* room, Sums* sums) noexcept nogil:
        cdef Py_ssize_t column, width = self.model.clusters_padded
        if self.model.n_scores:
            self.add_moments(tile, sums)
        if self.model.n_joint:
            self.add_scatter(tile, room, sums)
        if self.model.layout.n_nominal or self.model.layout.n_masses:
            vector().transpose_matrix(tile.memberships.shares, TILE, width,
                                      spanned(tile.memberships.count), tile.by_row, width)
            vector().add_pattern_shares(&self.model.bundles, tile.patterns, tile.memberships.count,
                                        tile.by_row, sums.patterns)
        for column in range(self.model.layout.n_modes, self.model.layout.n_coded):
            self.add_focal_sets(tile, column, sums)

    cdef void add_moments(self, Tile* tile, Sums* sums) noexcept nogil:
        """Go from the last panel, which the tile still holds, to the first."""
        cdef Py_ssize_t k, panel = self.model.panel, width = self.model.n_padded
        cdef Py_ssize_t start = (width - 1) // panel * panel if panel < width else 0
        cdef Py_ssize_t n_columns = self.model.n_scores - start
        cdef double* moments
        while True:
            moments = sums.moments + start
            vector().add_pulled_moments(&tile.memberships, tile.scores, n_columns,
                                        moments + SCORES * width, moments + SQUARES * width,
                                        N_FEATURES * width)
            if tile.incomplete:
                for k in range(self.model.n_clusters):
                    vector().add_dots(tile.memberships.distances + k * TILE, tile.missing, TILE,
                                      n_columns, spanned(tile.memberships.count),
                                      moments + (k * N_FEATURES + MISSING) * width)
            if start == 0:
                return
            start, n_columns = start - panel, panel
            self.model.read_panel(tile, start)

    cdef void add_scatter(self, Tile* tile, Room* room, Sums* sums) noexcept nogil:
        """Add pull x z z' to each matrix."""
        cdef Py_ssize_t matrix, n = self.model.n_joint, down = self.model.joint_padded
        cdef int r, n_queued, count = tile.memberships.count
        cdef uint64_t rest = tile.incomplete, with_holes = 0
        cdef const double* pulls
        cdef double* scatter
        while rest:
            r = lowest_bit(rest)
            rest &= rest - 1
            if self.add_row_with_holes(tile, r, room, sums):
                with_holes |= <uint64_t>1 << r
        if n > NARROW_JOINT:
            vector().transpose_matrix(tile.scores, TILE, down, spanned(count), room.turned,
                                      self.turned_down)
        for matrix in range(self.model.n_matrices):
            pulls = self.scatter_pulls(tile, matrix, with_holes, room.pulls)
            scatter = sums.scatter + matrix * down * down
            if n > NARROW_JOINT:
                n_queued = vector().scale_pulled_rows(room.turned, self.turned_down, pulls, count,
                                                      down, room.queue)
                self.add_queue(room, n_queued, scatter)
            else:
                vector().add_scatter(pulls, tile.scores, count, n, scatter, down)

    cdef const double* scatter_pulls(self, Tile* tile, Py_ssize_t matrix, uint64_t left_out,
                                     double* pulls) noexcept nogil:
        """Each row's pull on the clusters that a matrix serves, found in `pulls` if need be."""
        cdef Product product = Product(
            left=&ONE, right=tile.memberships.distances + matrix * TILE, total=pulls, n_rows=1,
            n_inner=self.model.n_clusters if self.model.n_matrices == 1 else 1,
            width=spanned(tile.memberships.count), left_down=0, left_across=0, right_down=TILE,
            total_down=0, lower_only=False,
        )
        if product.n_inner == 1 and not left_out:
            return product.right
        fill(pulls, 0, TILE)
        vector().add_product(&product)
        while left_out:
            pulls[lowest_bit(left_out)] = 0
            left_out &= left_out - 1
        return pulls

    cdef void add_queue(self, Room* room, int count, double* scatter) noexcept nogil:
        cdef Py_ssize_t down = self.model.joint_padded
        cdef Product product = Product(
            left=room.queue, right=room.queue, total=scatter, n_rows=self.model.n_joint,
            n_inner=count, width=down, left_down=1, left_across=down, right_down=down,
            total_down=down, lower_only=True,
        )
        if count:
            vector().add_product(&product)

    cdef bint add_row_with_holes(self, Tile* tile, int r, Room* room, Sums* sums) noexcept nogil:
        """Add the row, if it has holes, as each cluster expects it, with the holes' covariance.

        Given the rest of the row, the holes have mean -P[H, H]^-1 g and covariance P[H, H]^-1.
        """
        cdef Py_ssize_t k, i, j, inner, hole, n_holes = find_holes(&self.model.joint, tile, r)
        cdef Py_ssize_t down = self.model.joint_padded, width = self.model.n_padded
        cdef double* whitening = room.hole_whitening
        cdef double* scatter
        cdef double* moments
        cdef const double* line
        cdef double pull, share, root, expected, covariance
        cdef bint factorised = False
        if n_holes == 0:
            return False
        for k in range(self.model.n_clusters):
            share = tile.memberships.shares[k * TILE + r]
            if share == 0:
                continue
            if self.model.n_matrices > 1 or not factorised:
                factorise_holes(&self.model.joint, tile, n_holes, k)
                invert(tile.hole_factor, whitening, n_holes, n_holes)
                factorised = True
            whiten_holes(&self.model.joint, tile, n_holes, k)
            pull = tile.memberships.distances[k * TILE + r]
            root = sqrt(pull)
            scatter = sums.scatter + min(k, self.model.n_matrices - 1) * down * down
            moments = sums.moments + k * N_FEATURES * width
            for i in range(down):
                room.queue[i] = root * tile.cells[i] if i < self.model.n_joint else 0
            for i in range(n_holes):
                hole, expected = tile.holes[i], 0
                for inner in range(i, n_holes):
                    expected -= whitening[inner * n_holes + i] * tile.hole_values[inner]
                for j in range(i + 1):
                    covariance = 0
                    for inner in range(i, n_holes):
                        line = whitening + inner * n_holes
                        covariance += line[i] * line[j]
                    scatter[hole * down + tile.holes[j]] += share * covariance
                room.queue[hole] = root * expected
                moments[SCORES * width + hole] += pull * expected
                moments[SQUARES * width + hole] += pull * expected * expected + share * covariance
            self.add_queue(room, 1, scatter)
        return True

    cdef void add_focal_sets(self, Tile* tile, Py_ssize_t column, Sums* sums) noexcept nogil:
        """Share each cell out among its focal sets, by their parts in its likelihood."""
        cdef Py_ssize_t r, k, at, cell, slot, width = self.model.clusters_padded
        cdef int32_t first_slot = self.model.layout.first_slot[self.model.layout.n_modes]
        cdef const double* probabilities = self.model.table
        cdef double* ratios
        cdef double mass
        self.model.cell_likelihoods(tile, column)
        for r in range(tile.memberships.count):
            cell = self.model.rows.cell(tile.first + r, column)
            ratios = tile.likelihoods + r * width
            for k in range(width):
                ratios[k] = tile.by_row[r * width + k] / ratios[k]
            for at in range(self.model.rows.cells.start[cell],
                            self.model.rows.cells.start[cell + 1]):
                slot = (first_slot + self.model.rows.cells.slot[at]) * width
                mass = self.model.rows.cells.commitment[cell] * self.model.rows.cells.mass[at]
                for k in range(width):
                    sums.histogram[slot + k] += mass * probabilities[slot + k] * ratios[k]
