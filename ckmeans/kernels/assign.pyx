"""Give each row its nearest cluster: screen in float32, and measure exactly when in doubt."""

import numpy as np

cimport cython
from libc.string cimport memcpy

from .coarse cimport prepare_coarse
from .distance cimport Batch, Distances, Geometry
from .isa cimport TILE, Coarse, Screen, lowest_bit, vector
from .pool cimport Task, parallel_for
from .rows cimport Buffer
from .screen cimport prepare_screen


@cython.final
cdef class Tiles:
    """The screen's float32 copy of a table, kept from one scan to the next."""

    cdef Rows rows
    cdef Buffer memory
    cdef Geometry packed_for

    def __init__(self, Rows rows not None):
        self.rows = rows

    cdef bint holds(self, Geometry geometry) except -1:
        if self.memory is None:
            self.memory = Buffer(4 * (self.rows.n_rows + TILE) * self.rows.layout.n_numeric)
        return self.packed_for is geometry


@cython.final
cdef class Labels:
    """A label per row. If `tracked`, each assignment also notes which rows moved, and from where.

    `fingerprint` is a hash of the whole labelling, by which the loop knows one that it has seen.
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

    def assign(self, Distances model not None, Tiles tiles, int n_threads):
        if model.rows is not self.rows or model.n_clusters != self.n_clusters or (
            tiles is not None and tiles.rows is not self.rows
        ):
            raise ValueError("The model was made ready for another table.")
        Assignment(self, model).run(tiles, n_threads)


ctypedef struct Outcome:
    Py_ssize_t n_moved
    uint64_t fingerprint
    double surcharge


cdef inline uint64_t scramble(uint64_t x) noexcept nogil:
    x = (x + 1) * 0x9E3779B97F4A7C15ULL
    x = (x ^ x >> 32) * 0xD6E8FEB86659FD93ULL
    return x ^ x >> 29


@cython.final
@cython.internal
cdef class Assignment:
    cdef Labels labels
    cdef Distances model
    cdef Rows rows
    cdef Screen screen
    cdef Coarse coarse
    cdef Buffer screen_memory, coarse_memory, scratch
    cdef Outcome* outcomes
    cdef float* kept
    cdef bint packed, first_time
    cdef Py_ssize_t doubts_to_spare
    cdef Py_ssize_t n_tiles, task_tiles, worker_bytes

    def __cinit__(self, Labels labels, Distances model):
        self.labels, self.model, self.rows = labels, model, model.rows

    cdef int run(self, Tiles tiles, int n_threads) except -1:
        cdef Py_ssize_t i, width = self.rows.layout.n_columns
        cdef double factor = 0
        # Tasks depend on the shape alone, so that their sums do not depend on the threads. A tile
        # takes about `effort` nanoseconds, and a task between 4 and 250 microseconds.
        cdef Py_ssize_t effort = (self.model.n_clusters + 2) * (width + 2)
        self.n_tiles = (self.rows.n_rows + TILE - 1) // TILE
        self.task_tiles = 1 + max(4000 // effort, min(self.n_tiles // 32, 3 + 250000 // effort))
        cdef Py_ssize_t n_tasks = (self.n_tiles + self.task_tiles - 1) // self.task_tiles
        n_threads = max(1, min(n_threads, n_tasks))
        # With enough columns, counting bytes is quicker than screening.
        if self.rows.n_rows >= TILE and not (self.model.counting and width >= 24):
            self.screen_memory = prepare_screen(self.model, &self.screen, &factor)
        if factor and self.rows.n_rows >= 16 * TILE:
            self.coarse_memory = prepare_coarse(self.model, factor, &self.coarse)
        self.worker_bytes = self.model.batch_bytes()
        if self.screen_memory is not None:
            if tiles is not None:
                self.packed = tiles.holds(self.model.geometry)
                self.kept, tiles.packed_for = <float*>tiles.memory.data, None
                width = self.rows.layout.n_coded
            if self.coarse_memory is not None:
                width += self.rows.layout.n_numeric
            self.worker_bytes += 4 * TILE * width
        self.scratch = Buffer(n_threads * self.worker_bytes + n_tasks * sizeof(Outcome))
        self.outcomes = <Outcome*>(self.scratch.data + n_threads * self.worker_bytes)
        self.doubts_to_spare = TILE
        self.first_time, self.labels.complete = not self.labels.complete, False
        parallel_for(<Task>Assignment.task, <void*>self, n_tasks, n_threads)
        if self.kept != NULL:
            tiles.packed_for = self.model.geometry
        self.labels.complete, self.labels.n_moved, self.labels.surcharge = True, 0, 0
        if self.first_time:
            self.labels.fingerprint = 0
        for i in range(n_tasks):
            self.labels.n_moved += self.outcomes[i].n_moved
            self.labels.fingerprint += self.outcomes[i].fingerprint
            self.labels.surcharge += self.outcomes[i].surcharge
        return 0

    cdef void task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef char* memory = self.scratch.data + worker * self.worker_bytes
        cdef Batch* doubtful = self.model.batch_at(memory)
        cdef Outcome outcome = Outcome(0, 0, 0)
        cdef int32_t found[TILE]
        cdef Py_ssize_t tile, first, r, count, n_doubts = 0
        cdef bint coarsely = self.coarse_memory is not None and self.doubts_to_spare >= 0
        cdef uint64_t flagged
        for tile in range(task * self.task_tiles, min((task + 1) * self.task_tiles, self.n_tiles)):
            first = tile * TILE
            count = min(TILE, self.rows.n_rows - first)
            if self.labels.tracked:
                self.labels.moved[tile] = 0
            if self.screen_memory is None:
                doubtful.count = count
                self.decide(doubtful, first, &outcome)
                continue
            flagged = self.screen_tile(first, count, memory + self.model.batch_bytes(), coarsely,
                                       found)
            if not self.labels.tracked:
                memcpy(&self.labels.current[first], found, sizeof(found))
            elif self.first_time:
                flagged = <uint64_t>-1
            flagged &= <uint64_t>-1 >> (TILE - count)
            while flagged:
                r = lowest_bit(flagged)
                flagged &= flagged - 1
                if found[r] >= 0:
                    self.move(first + r, found[r], &outcome)
                    continue
                n_doubts += 1
                doubtful.row[doubtful.count] = first + r
                doubtful.count += 1
                if doubtful.count == TILE:
                    self.decide(doubtful, -1, &outcome)
        if doubtful.count:
            self.decide(doubtful, -1, &outcome)
        self.outcomes[task] = outcome
        if coarsely:
            # Past one doubt in 16 rows, float32 is quicker. Threads race here, which changes no
            # label.
            self.doubts_to_spare += self.task_tiles * TILE // 16 - n_doubts

    cdef inline uint64_t screen_tile(self, Py_ssize_t first, int count, char* memory,
                                     bint coarsely, int32_t* found) noexcept nogil:
        cdef Py_ssize_t d = self.rows.layout.n_numeric
        cdef int32_t* codes = <int32_t*>memory
        cdef float* numbers = <float*>(
            codes + TILE * (self.rows.layout.n_coded if self.coarse_memory is None else d)
        )
        cdef const int32_t* before = NULL
        cdef uint64_t flagged, gaps
        if self.kept != NULL:
            numbers = self.kept + first * d
        if d and not self.packed:
            vector().pack_numbers(&self.rows.numbers, first, count, &self.model.geometry.origin[0],
                                  &self.model.geometry.scale[0], numbers)
        if self.rows.layout.n_coded:
            vector().pack_codes(&self.rows.codes, first, count, codes)
        if self.labels.tracked and not self.first_time:
            before = &self.labels.current[first]
        cdef const float* following = numbers + TILE * d
        if not self.packed:
            # Packing has asked for the next tile's rows already, so ask for those after.
            following = <const float*>(
                <size_t>self.rows.numbers.data + (first + 2 * TILE) * self.rows.numbers.row_stride
            )
        if coarsely:
            return vector().coarse_screen(&self.coarse, numbers, following, codes, before, found)
        flagged = vector().screen(&self.screen, numbers, following, codes, before, found)
        if self.rows.has_gaps and self.model.geometry.exponent:
            gaps = self.model.rows_with_gaps(NULL, first, count)
            flagged |= gaps
            while gaps:
                found[lowest_bit(gaps)] = -1
                gaps &= gaps - 1
        return flagged

    cdef void decide(self, Batch* batch, Py_ssize_t first, Outcome* outcome) noexcept nogil:
        cdef int r
        self.model.measure(batch, first)
        vector().first_minimum(batch.totals, batch.count, self.model.n_clusters, batch.label,
                               batch.smallest)
        for r in range(batch.count):
            self.move(batch.row[r], batch.label[r], outcome)
            if batch.incomplete:
                outcome.surcharge += self.model.gap_surcharge(batch, r, batch.label[r]) * (
                    self.rows.weights[batch.row[r]] if self.rows.weights else 1
                )
        batch.count = 0

    cdef inline void move(self, Py_ssize_t row, int32_t label, Outcome* outcome) noexcept nogil:
        cdef int32_t before = -1 if self.first_time else self.labels.current[row]
        self.labels.current[row] = label
        if self.labels.tracked and label != before:
            if before >= 0:
                self.labels.before[row] = before
            self.labels.moved[<size_t>row // TILE] |= <uint64_t>1 << <size_t>row % TILE
            outcome.n_moved += 1
            outcome.fingerprint += scramble(row) * <uint64_t>(label - before)
