"""Give each row its nearest cluster: screen in float32, and measure exactly when in doubt."""

import numpy as np

cimport cython
from libc.stdint cimport UINT64_MAX
from libc.string cimport memcmp, memcpy

from .coarse cimport coarse_bytes, prepare_coarse
from .isa cimport TILE, lowest_bit, vector
from .pool cimport ALONE, Task, share_out
from .rows cimport Layout, expect_shape
from .screen cimport prepare_screen, screen_bytes

# Tasks depend on the shape alone, so that their sums do not depend on the threads. Their sizes are
# in units of effort, which are roughly nanoseconds.
cdef enum:
    LEAST_TASK_EFFORT = 4000  # a smaller task does not repay handing it to a thread
    MOST_TASK_EFFORT = 250000  # a larger one leaves the other threads waiting at the end
    WANTED_TASKS = 32  # between those limits, enough tasks to keep the threads evenly loaded
    EXTRA_TASK_TILES = 3  # however dear a tile, a task may take a few, so that prefetching pays
    TILE_OVERHEAD = 2  # packing and ranking, counted as this many more clusters and columns

cdef enum:
    FEWEST_COUNTED_COLUMNS = 24  # from here, counting mismatched bytes is quicker than screening
    FEWEST_COARSE_ROWS = 1024  # fewer do not repay rounding the model to 16 bits
    ROWS_PER_DOUBT = 16  # past one doubt in this many rows, float32 is quicker than 16 bits
    DOUBTFUL = -1  # a screen's label for a row that it cannot settle
    LISTED = -1  # in place of a batch's first row: its rows are those that it lists


@cython.final
cdef class Tiles:
    """The screen's float32 copy of a table, kept from one scan to the next."""

    def __init__(self, Rows rows not None):
        self.rows = rows

    cdef int allocate(self) except -1:
        cdef Py_ssize_t d = self.rows.layout.n_numeric, n_cells = (self.rows.n_rows + TILE) * d
        if self.memory is None:
            self.memory = Buffer(sizeof(float) * n_cells + sizeof(double) * (2 * d + 1))
            self.cells = <float*>self.memory.data
            self.scaling = <double*>(self.cells + n_cells + n_cells % 2)
        return 0

    cdef bint holds(self, Geometry geometry) noexcept nogil:
        cdef Py_ssize_t d = self.rows.layout.n_numeric
        return self.complete and not (
            memcmp(self.scaling, &geometry.origin[0], sizeof(double) * d)
            or memcmp(self.scaling + d, &geometry.scale[0], sizeof(double) * d)
        )

    cdef void claim(self, Geometry geometry) noexcept nogil:
        """Before packing, which may be interrupted."""
        cdef Py_ssize_t d = self.rows.layout.n_numeric
        self.complete = False
        memcpy(self.scaling, &geometry.origin[0], sizeof(double) * d)
        memcpy(self.scaling + d, &geometry.scale[0], sizeof(double) * d)

    cdef int fill(self, Geometry geometry) except -1:
        """Pack them all now, for scans that run side by side and so may only read them."""
        cdef Py_ssize_t first, d = self.rows.layout.n_numeric
        if self.memory is None or self.holds(geometry):
            return 0
        self.claim(geometry)
        for first in range(0, self.rows.n_rows, <Py_ssize_t>TILE):
            vector().pack_numbers(&self.rows.numbers, first, min(TILE, self.rows.n_rows - first),
                                  self.scaling, self.scaling + d, self.cells + first * d)
        self.complete = True
        return 0


@cython.final
cdef class Labels:
    """A label per row. If `tracked`, each assignment also notes which rows moved, and from where.

    `fingerprint` is a hash of the whole labelling, by which the loop knows one that it has seen.
    `surcharge` is what rescaling the rows with missing cells added to the cost, or all the cost of
    sparse rows.
    `n_coarse_rows` is how many rows the 16-bit screen settled in the last assignment. It is for
    tests: with several threads and many doubtful rows it may vary, though the labels never do.
    """

    def __init__(self, Rows rows not None, Py_ssize_t n_clusters, bint tracked=True):
        cdef Py_ssize_t n_tiles = (rows.n_rows + TILE - 1) // TILE
        self.rows, self.n_clusters, self.tracked = rows, n_clusters, tracked
        self.current = np.empty(n_tiles * TILE, np.int32)
        if tracked:
            self.before = np.empty(n_tiles * TILE, np.int32)
            self.moved = np.empty(n_tiles, np.uint64)

    @property
    def array(self):
        """The labels themselves, which the next assignment overwrites."""
        return self.current.base[:self.rows.n_rows]

    def put(self, const int32_t[::1] labels not None):
        """Take labels that were found in some other way."""
        cdef Py_ssize_t row
        expect_shape("labels", labels.shape, self.rows.n_rows, -1)
        for row in range(self.rows.n_rows):
            if not 0 <= labels[row] < self.n_clusters:
                raise ValueError("A label lies outside the clusters.")
            self.current[row] = labels[row]
        self.complete = True

    def assign(self, Distances model not None, Tiles tiles, int n_threads):
        Assignment(self, model, tiles, max(n_threads, 1)).run()


cdef inline uint64_t scramble(uint64_t x) noexcept nogil:
    """A hash of a row's number. The odd multipliers and the shifts only serve to mix the bits."""
    x = (x + 1) * 0x9E3779B97F4A7C15ULL
    x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93ULL
    return x ^ (x >> 29)


cdef inline uint64_t low_bits(Py_ssize_t count) noexcept nogil:
    """A bit for each of a tile's first `count` rows, of which there is at least one."""
    return UINT64_MAX >> (TILE - count)


@cython.final
cdef class Assignment:
    """Passes over the rows, shared out as tasks of whole tiles. The model may change in between."""

    def __cinit__(self, Labels labels not None, Distances model not None, Tiles tiles,
                  int n_threads):
        cdef Layout layout = model.layout
        if model.rows is not labels.rows or model.n_clusters != labels.n_clusters or (
            tiles is not None and tiles.rows is not labels.rows
        ):
            raise ValueError("The model was made ready for another table.")
        self.labels, self.model, self.rows = labels, model, model.rows
        self.plan_tasks()
        self.n_threads = min(n_threads, max(self.n_tasks, 1))
        self.allocate_screens()
        self.worker_bytes = model.batch_bytes()
        if self.screen_memory is not None:
            # Room for one tile: its codes or 16-bit pairs, then its numbers.
            self.worker_bytes += sizeof(float) * TILE * (layout.n_columns + layout.n_numeric)
            if tiles is not None and layout.n_numeric:
                self.tiles = tiles
                tiles.allocate()
        cdef Py_ssize_t all_workers = max(self.n_threads, 1) * self.worker_bytes
        self.scratch = Buffer(all_workers + self.n_tasks * sizeof(Outcome))
        self.outcomes = <Outcome*>(self.scratch.data + all_workers)

    cdef void plan_tasks(self) noexcept:
        cdef Py_ssize_t tile_effort = (
            (self.model.n_clusters + TILE_OVERHEAD) * (self.rows.row_effort() + TILE_OVERHEAD)
        )
        cdef Py_ssize_t fewest = LEAST_TASK_EFFORT // tile_effort
        cdef Py_ssize_t most = MOST_TASK_EFFORT // tile_effort + EXTRA_TASK_TILES
        self.n_tiles = (self.rows.n_rows + TILE - 1) // TILE
        self.task_tiles = 1 + max(fewest, min(self.n_tiles // WANTED_TASKS, most))
        self.n_tasks = (self.n_tiles + self.task_tiles - 1) // self.task_tiles

    cdef int allocate_screens(self) except -1:
        """The memory of a screen that would not pay stays None."""
        if self.rows.n_rows < TILE or self.rows.sparse is not None or not screen_bytes(self.model):
            return 0
        if self.model.counts_mismatches and self.rows.layout.n_columns >= FEWEST_COUNTED_COLUMNS:
            return 0
        self.screen_memory = Buffer(screen_bytes(self.model))
        if self.rows.n_rows >= FEWEST_COARSE_ROWS and coarse_bytes(self.model):
            self.coarse_memory = Buffer(coarse_bytes(self.model))
        return 0

    cdef int run(self) except -1 nogil:
        cdef double factor = 0
        self.has_screen = self.screen_memory is not None and prepare_screen(
            self.model, self.screen_memory.data, &self.screen, &factor
        )
        self.has_coarse = self.has_screen and self.coarse_memory is not None and factor != 0
        if self.has_coarse:
            prepare_coarse(self.model, self.coarse_memory.data, factor, &self.coarse)
        cdef bint keeps = self.has_screen and self.tiles is not None
        self.packed = keeps and self.tiles.holds(self.model.geometry)
        cdef bint packs = keeps and not self.packed and self.n_threads != ALONE
        self.kept_tiles = self.tiles.cells if self.packed or packs else NULL
        if packs:
            self.tiles.claim(self.model.geometry)
        self.doubts_to_spare = TILE
        self.first_time = not self.labels.complete
        self.labels.complete = False
        share_out(<Task>Assignment.task, <void*>self, self.n_tasks, self.n_threads)
        self.labels.complete = True
        if packs:
            self.tiles.complete = True
        self.merge_outcomes()
        return 0

    cdef void merge_outcomes(self) noexcept nogil:
        cdef Py_ssize_t task
        self.labels.n_moved, self.labels.n_coarse_rows, self.labels.surcharge = 0, 0, 0
        if self.first_time:
            self.labels.fingerprint = 0
        for task in range(self.n_tasks):
            self.labels.n_moved += self.outcomes[task].n_moved
            self.labels.n_coarse_rows += self.outcomes[task].n_coarse_rows
            self.labels.fingerprint += self.outcomes[task].fingerprint
            self.labels.surcharge += self.outcomes[task].surcharge

    cdef void task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef char* memory = self.scratch.data + worker * self.worker_bytes
        cdef Batch* doubtful = self.model.batch_at(memory)
        cdef Outcome outcome = Outcome(0, 0, 0, 0)
        cdef int32_t found[TILE]
        cdef Py_ssize_t tile, first, r, count, n_doubts = 0
        cdef Py_ssize_t first_tile = task * self.task_tiles
        cdef Py_ssize_t last_tile = min(first_tile + self.task_tiles, self.n_tiles)
        cdef Py_ssize_t n_rows = min(last_tile * TILE, self.rows.n_rows) - first_tile * TILE
        cdef bint use_coarse = self.has_coarse and self.doubts_to_spare >= 0
        cdef uint64_t flagged
        for tile in range(first_tile, last_tile):
            first = tile * TILE
            count = min(TILE, self.rows.n_rows - first)
            if self.labels.tracked:
                self.labels.moved[tile] = 0
            if not self.has_screen:
                doubtful.count = count
                self.assign_exactly(doubtful, first, &outcome)
                continue
            flagged = self.screen_tile(first, count, memory + self.model.batch_bytes(), use_coarse,
                                       found)
            if not self.labels.tracked:
                memcpy(&self.labels.current[first], found, sizeof(found))
            elif self.first_time:
                flagged = UINT64_MAX
            flagged &= low_bits(count)
            while flagged:
                r = lowest_bit(flagged)
                flagged &= flagged - 1  # clears that bit
                if found[r] != DOUBTFUL:
                    self.move(first + r, found[r], &outcome)
                    continue
                n_doubts += 1
                doubtful.row[doubtful.count] = first + r
                doubtful.count += 1
                if doubtful.count == TILE:
                    self.assign_exactly(doubtful, LISTED, &outcome)
        if doubtful.count:
            self.assign_exactly(doubtful, LISTED, &outcome)
        if use_coarse:
            outcome.n_coarse_rows = n_rows - n_doubts
            # Threads race here, which may change the screen that a task uses, but no label.
            self.doubts_to_spare += self.task_tiles * TILE // ROWS_PER_DOUBT - n_doubts
        self.outcomes[task] = outcome

    cdef inline uint64_t screen_tile(self, Py_ssize_t first, int count, char* memory,
                                     bint use_coarse, int32_t* found) noexcept nogil:
        """Label a tile in `found`. Return a bit per row that is doubtful or has moved."""
        cdef Py_ssize_t d = self.rows.layout.n_numeric
        cdef int32_t* codes = <int32_t*>memory
        cdef float* numbers = <float*>(codes + TILE * self.rows.layout.n_columns)
        cdef const int32_t* before = NULL
        cdef uint64_t flagged, incomplete
        if self.kept_tiles != NULL:
            numbers = self.kept_tiles + first * d
        if d and not self.packed:
            vector().pack_numbers(&self.rows.numbers, first, count, &self.model.geometry.origin[0],
                                  &self.model.geometry.scale[0], numbers)
        if self.rows.layout.n_coded:
            vector().pack_codes(&self.rows.codes, first, count, codes)
        if self.labels.tracked and not self.first_time:
            before = &self.labels.current[first]
        cdef const float* to_prefetch = numbers + TILE * d
        if not self.packed:
            # Packing has asked for the next tile's rows already, so ask for those after.
            to_prefetch = <const float*>(
                <size_t>self.rows.numbers.data + (first + 2 * TILE) * self.rows.numbers.row_stride
            )
        if use_coarse:
            return vector().coarse_screen(&self.coarse, numbers, to_prefetch, codes, before, found)
        flagged = vector().screen(&self.screen, numbers, to_prefetch, codes, before, found)
        if self.rows.has_missing and self.model.geometry.exponent:
            # The screen cannot rescale weights, so it leaves these rows to float64.
            incomplete = self.model.incomplete_rows(NULL, first, count)
            flagged |= incomplete
            while incomplete:
                found[lowest_bit(incomplete)] = DOUBTFUL
                incomplete &= incomplete - 1
        return flagged

    cdef void assign_exactly(self, Batch* batch, Py_ssize_t first, Outcome* outcome) noexcept nogil:
        """Measure the batch in float64, label its rows, and empty it."""
        cdef int r
        cdef double weight
        self.model.measure(batch, first)
        vector().first_minimum(batch.totals, batch.count, self.model.n_clusters, batch.label,
                               batch.smallest)
        for r in range(batch.count):
            self.move(batch.row[r], batch.label[r], outcome)
            weight = self.rows.weights[batch.row[r]] if self.rows.weights else 1
            if self.rows.sparse is not None:
                outcome.surcharge += batch.smallest[r] * weight
            elif batch.incomplete:
                outcome.surcharge += self.model.surcharge(batch, r, batch.label[r]) * weight
        batch.count = 0

    cdef inline void move(self, Py_ssize_t row, int32_t label, Outcome* outcome) noexcept nogil:
        cdef int32_t before = -1 if self.first_time else self.labels.current[row]
        self.labels.current[row] = label
        if self.labels.tracked and label != before:
            if before >= 0:
                self.labels.before[row] = before
            self.labels.moved[<size_t>row // TILE] |= <uint64_t>1 << (<size_t>row % TILE)
            outcome.n_moved += 1
            # The fingerprint sums hash(row) * (label + 1), so a move adds only its difference.
            outcome.fingerprint += scramble(row) * <uint64_t>(label - before)
