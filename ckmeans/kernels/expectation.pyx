"""The E step: share each row out among the components, and sum what the M step needs.

Both happen while a tile is in the cache, so no rows x clusters array is ever made. The rows are cut
into chunks by the amount of work alone, and the chunks added in order, so the bits do not depend on
the threads.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset

from .isa cimport PADDING, TILE, Product, lowest_bit, vector
from .mixture cimport MISSING, N_FEATURES, SCORES, SQUARES, carve, fill
from .pool cimport Task, parallel_for
from .triangles cimport invert

cdef enum:
    DENSITY_EFFORT = 16  # a logarithm and an exponential, counted as this many more columns
    LEAST_CHUNK_EFFORT = 40_000  # rows x clusters x columns; less does not repay a thread
    ROWS_PER_CHUNK = 128  # at least, or clearing and adding a chunk's sums would outweigh them
    MOST_CHUNKS = 64  # enough to keep many threads evenly loaded
    # Clearing and adding large sums takes time, so those get fewer chunks: what 4 MB hold, but at
    # least eight unless they would take over 128 MB.
    USUAL_DOUBLES = 1 << 19
    FEW_CHUNKS = 8
    MOST_DOUBLES = 1 << 24


def expect(Densities model not None, int n_threads):
    """Put the rows' sums in the model's mixture, and return them.

    In a joint column, a missing cell counts as its expectation.
    """
    cdef Expectation expectation = Expectation(model)
    expectation.allocate(n_threads)
    expectation.run()
    return model.mixture.sums()


@cython.final
cdef class Expectation:
    def __cinit__(self, Densities model not None):
        cdef Py_ssize_t n = model.n_clusters, down = model.joint_padded, n_rows = model.rows.n_rows
        cdef Py_ssize_t effort = n * (model.layout.n_columns + DENSITY_EFFORT)
        effort += model.n_matrices * down * down // 2
        self.effort = n_rows * effort
        self.model, self.n_tiles = model, (n_rows + TILE - 1) // TILE
        self.chunk_doubles = (
            2 * model.clusters_padded + N_FEATURES * n * model.n_padded
            + model.n_matrices * down * down + model.n_slots * model.clusters_padded + PADDING
        )
        cdef Py_ssize_t affordable = max(USUAL_DOUBLES // self.chunk_doubles,
                                         min(MOST_DOUBLES // self.chunk_doubles, FEW_CHUNKS), 2)
        self.n_chunks = min(self.effort // LEAST_CHUNK_EFFORT, n_rows // ROWS_PER_CHUNK,
                            affordable, MOST_CHUNKS)
        self.n_chunks = max(1, self.n_chunks // 2 * 2)
        # One more line keeps the rows of a wide tile from falling into the same cache sets.
        self.turned_down = N_FEATURES * model.panel + PADDING
        self.worker_doubles = model.tile_doubles() + TILE * (self.turned_down + down + 1)
        self.worker_doubles += down * down

    cdef int allocate(self, int n_threads) except -1:
        self.n_threads = max(1, min(n_threads, self.n_chunks))
        self.totals = Buffer(sizeof(double) * self.n_chunks * self.chunk_doubles)
        self.scratch = Buffer(sizeof(double) * self.n_threads * self.worker_doubles)
        return 0

    cdef int run(self) except -1:
        parallel_for(<Task>Expectation.task, <void*>self, self.n_chunks, self.n_threads)
        self.conclude()
        return 0

    cdef void run_alone(self) noexcept nogil:
        cdef Py_ssize_t chunk
        for chunk in range(self.n_chunks):
            self.task(chunk, 0)
        self.conclude()

    cdef Sums sums_of(self, Py_ssize_t chunk) noexcept nogil:
        cdef double* memory = <double*>self.totals.data + chunk * self.chunk_doubles
        cdef Py_ssize_t n = self.model.n_clusters, down = self.model.joint_padded
        return Sums(
            sizes=carve(&memory, n),
            pulls=carve(&memory, n),
            moments=carve(&memory, N_FEATURES * n * self.model.n_padded),
            scatter=carve(&memory, self.model.n_matrices * down * down),
            histogram=carve(&memory, self.model.n_slots * self.model.clusters_padded),
            log_likelihood=carve(&memory, 1),
        )

    cdef void conclude(self) noexcept nogil:
        """Add the chunks in order, and hand their total to the mixture."""
        cdef Py_ssize_t k, i, j, chunk, n = self.model.n_clusters, d = self.model.n_scores
        cdef Py_ssize_t m = self.model.n_joint, down = self.model.joint_padded
        cdef double* totals = <double*>self.totals.data
        cdef double* moments = self.model.mixture.moments
        cdef double* scatter = self.model.mixture.scatter
        cdef double* part
        for chunk in range(1, self.n_chunks):
            part = totals + chunk * self.chunk_doubles
            for i in range(self.chunk_doubles):
                totals[i] += part[i]
        cdef Sums sums = self.sums_of(0)
        for k in range(n):
            self.model.mixture.sizes[k], self.model.mixture.pulls[k] = sums.sizes[k], sums.pulls[k]
            for i in range(N_FEATURES):
                part = sums.moments + (k * N_FEATURES + i) * self.model.n_padded
                for j in range(d):
                    moments[(i * n + k) * d + j] = part[self.model.place[j]]
            for j in range(m):
                moments[(MISSING * n + k) * d + self.model.mixture.joint[j]] = 0
            for i in range(self.model.n_slots):
                self.model.mixture.histogram[k * self.model.n_slots + i] = (
                    sums.histogram[i * self.model.clusters_padded + k]
                )
        for k in range(self.model.n_matrices):
            for i in range(m):
                for j in range(i + 1):
                    scatter[(k * m + i) * m + j] = scatter[(k * m + j) * m + i] = (
                        sums.scatter[(k * down + i) * down + j]
                    )
        self.model.mixture.log_likelihood = sums.log_likelihood[0]
        self.model.mixture.lacks_sums = self.only_likelihood

    cdef void task(self, Py_ssize_t chunk, int worker) noexcept nogil:
        cdef double* memory = <double*>self.scratch.data + worker * self.worker_doubles
        cdef Tile tile = self.model.tile_at(carve(&memory, self.model.tile_doubles()))
        cdef Py_ssize_t k, r, number, down = self.model.joint_padded
        cdef Room room = Room(
            turned=carve(&memory, TILE * self.turned_down),
            queue=carve(&memory, TILE * down),
            pulls=carve(&memory, TILE),
            hole_whitening=carve(&memory, down * down),
        )
        cdef Sums sums = self.sums_of(chunk)
        cdef double log_likelihoods[TILE]
        memset(sums.sizes, 0, sizeof(double) * self.chunk_doubles)
        fill(log_likelihoods, 0, TILE)
        for number in range(chunk * self.n_tiles // self.n_chunks,
                            (chunk + 1) * self.n_tiles // self.n_chunks):
            self.model.measure(&tile, number * TILE)
            vector().memberships(&tile.memberships)
            for r in range(TILE):
                log_likelihoods[r] += tile.memberships.weights[r] * (
                    tile.memberships.log_likelihoods[r]
                )
            if self.only_likelihood:
                continue
            if self.model.n_scores:
                self.add_moments(&tile, &room, &sums)
            if self.model.n_joint:
                self.add_scatter(&tile, &room, &sums)
            if self.model.layout.n_coded:
                self.add_histograms(&tile, &sums)
        for r in range(TILE):
            sums.log_likelihood[0] += log_likelihoods[r]
            for k in range(self.model.n_clusters):
                sums.sizes[k] += tile.memberships.share_sums[k * TILE + r]
                sums.pulls[k] += tile.memberships.pull_sums[k * TILE + r]

    cdef void add_moments(self, Tile* tile, Room* room, Sums* sums) noexcept nogil:
        """Add pulls x features, from the last panel, which the tile still holds, to the first."""
        cdef Py_ssize_t feature, panel = self.model.panel, n_padded = self.model.n_padded
        cdef Py_ssize_t start = (n_padded - 1) // panel * panel, width = n_padded - start
        cdef Py_ssize_t n_features
        cdef Product product = Product(
            left=tile.memberships.distances, right=NULL, total=NULL, n_rows=self.model.n_clusters,
            n_inner=tile.count, width=0, left_down=TILE, left_across=1,
            right_down=self.turned_down, total_down=N_FEATURES * n_padded, lower_only=False,
        )
        while True:
            n_features = N_FEATURES if tile.incomplete else MISSING
            vector().transpose_matrix(tile.features, TILE, n_features * panel, TILE, room.turned,
                                      self.turned_down)
            # A single panel's features lie together in the sums too, so one product serves.
            product.width = width * n_features if panel == n_padded else width
            for feature in range(1 if panel == n_padded else n_features):
                product.right = room.turned + feature * panel
                product.total = sums.moments + feature * n_padded + start
                vector().add_product(&product)
            if start == 0:
                return
            start, width = start - panel, panel
            self.model.read_panel(tile, start)

    cdef void add_scatter(self, Tile* tile, Room* room, Sums* sums) noexcept nogil:
        """Add pull x z z' to each matrix, for the rows that have a share in it."""
        cdef Py_ssize_t k, matrix, down = self.model.joint_padded
        cdef int r, count
        cdef uint64_t rest = tile.incomplete, with_holes = 0
        cdef const double* pulls = room.pulls
        while rest:
            r = lowest_bit(rest)
            rest &= rest - 1
            if self.add_row_with_holes(tile, r, room, sums):
                with_holes |= <uint64_t>1 << r
        for matrix in range(self.model.n_matrices):
            if self.model.n_matrices > 1:
                pulls = tile.memberships.distances + matrix * TILE
            else:
                fill(room.pulls, 0, TILE)
                for k in range(self.model.n_clusters):
                    for r in range(TILE):
                        room.pulls[r] += tile.memberships.distances[k * TILE + r]
            count = 0
            for r in range(tile.count):
                tile.slots[count] = r
                count += (pulls[r] > 0) & (~with_holes >> r & 1)
            vector().scale_listed_rows(room.turned, self.turned_down, tile.slots, pulls, count,
                                       down, room.queue)
            self.add_queue(room, count, sums.scatter + matrix * down * down)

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
        cdef Py_ssize_t k, i, j, inner, hole, n_holes = self.model.find_holes(tile, r)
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
                self.model.factorise_holes(tile, n_holes, k)
                invert(tile.hole_factor, whitening, n_holes, n_holes)
                factorised = True
            self.model.whiten_holes(tile, n_holes, k)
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

    cdef void add_histograms(self, Tile* tile, Sums* sums) noexcept nogil:
        cdef Py_ssize_t column, width = self.model.clusters_padded
        vector().transpose_matrix(tile.memberships.shares, TILE, width, TILE, tile.by_row, width)
        for column in range(self.model.layout.n_nominal):
            self.model.list_slots(tile, column)
            vector().add_listed_rows(sums.histogram, tile.slots, tile.by_row, tile.rising,
                                     tile.count, width)
        for column in range(self.model.layout.n_modes, self.model.layout.n_coded):
            self.add_focal_sets(tile, column, sums)

    cdef void add_focal_sets(self, Tile* tile, Py_ssize_t column, Sums* sums) noexcept nogil:
        """Share each cell out among its focal sets, by their parts in its likelihood."""
        cdef Py_ssize_t r, k, at, cell, slot, width = self.model.clusters_padded
        cdef int32_t first_slot = self.model.layout.first_slot[self.model.layout.n_modes]
        cdef const double* probabilities = self.model.probabilities
        cdef double* ratios
        cdef double mass
        self.model.cell_likelihoods(tile, column)
        for r in range(tile.count):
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
