"""Per-cluster statistics: moments of the numeric columns and histograms of the coded ones."""

cimport cython
from libc.math cimport copysign
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from .isa cimport CODE8, ENTRIES, PADDING, TILE, lowest_bit, padded, vector
from .pool cimport Task, share_out
from .rows cimport MEMBERS, MOMENTS, WEIGHT, expect_shape

# A sum that has shrunk to this share of its peak has lost too many digits to go on with.
cdef double CANCELLED = 1e-4
# Below this share of a cluster's weight, a column's cells are only rounding, and all are missing.
cdef double NEGLIGIBLE_PRESENCE = 1e-10

# A chunk's effort is the number of cells that it adds up.
cdef enum:
    ROW_OVERHEAD = 8  # finding a row and its cluster, counted as this many more cells
    LEAST_CHUNK_EFFORT = 8192  # a smaller chunk does not repay handing it to a thread
    EFFORT_PER_SUM = 16  # and it needs this much more for each sum, to repay clearing and merging
    MOST_CHUNKS = 64  # enough to load many threads, while the merge, on one thread, stays short


cdef Py_ssize_t count_chunks(Rows rows, Py_ssize_t n_entries, Py_ssize_t n_sums) noexcept nogil:
    """How many chunks should share `n_entries` rows, if each chunk keeps `n_sums` of its own."""
    cdef Py_ssize_t effort = (rows.layout.n_columns + ROW_OVERHEAD) * n_entries
    cdef Py_ssize_t worthwhile = effort // (LEAST_CHUNK_EFFORT + EFFORT_PER_SUM * n_sums)
    # Beyond two chunks, their sums may take no more memory than one column of the table.
    cdef Py_ssize_t affordable = 2 + rows.n_rows // n_sums
    cdef Py_ssize_t n_chunks = min(worthwhile, affordable, MOST_CHUNKS)
    return max(1, n_chunks - n_chunks % 2)  # an even number keeps two threads equally busy


@cython.final
cdef class Tally:
    """Adds rows to their clusters' sums. Without labels, all rows form one cluster.

    A deviation is (x - reference) * unit. The rows are cut into chunks by the amount of work alone,
    and the chunks added in order, so the bits do not depend on the threads.
    """

    def __cinit__(self, Rows rows not None, Labels labels, const double[::1] unit not None):
        cdef Layout layout = rows.layout
        cdef Py_ssize_t j, n = 1 if labels is None else labels.n_clusters
        rows.require_dense()
        if labels is not None and not (labels.rows is rows and labels.tracked):
            raise ValueError("The labels are not those of these rows.")
        expect_shape("unit", unit.shape, layout.n_numeric, -1)
        self.rows, self.layout, self.labels, self.n_clusters = rows, layout, labels, n
        # Chunks keep their sums padded, which lets the vector step work on whole, aligned lines.
        cdef Py_ssize_t width = padded(layout.n_numeric)
        cdef Py_ssize_t stride = padded(3 * width + MOMENTS + layout.width - layout.histogram)
        self.chunk_size = n * stride + 2 * PADDING  # so that no two threads write to one cache line
        cdef Py_ssize_t chunks = self.chunk_size * count_chunks(rows, rows.n_rows, self.chunk_size)
        self.memory = Buffer(sizeof(double) * (chunks + (n + 1) * width))
        cdef double* sums = <double*>self.memory.data
        self.reference = sums + chunks
        cdef double* padded_unit = self.reference + n * width
        memset(self.reference, 0, sizeof(double) * (n + 1) * width)
        for j in range(layout.n_numeric):
            padded_unit[j] = unit[j]
        self.moments = Moments(self.reference, padded_unit, sums, width, stride, False)

    cdef int add(self, const double[:, ::1] reference, double[:, ::1] sums, bint moved_only,
                 bint skip_nan, int n_threads) except -1 nogil:
        """Add every row, or only carry over those that have just moved."""
        cdef Py_ssize_t i, k, j, chunk, n_entries = self.rows.n_rows, d = self.layout.n_numeric
        cdef Py_ssize_t width = self.moments.width, histogram = self.layout.histogram
        cdef const double* partial
        cdef double* out
        self.moved_only, self.moments.skip_nan = moved_only, skip_nan
        if moved_only:  # such a row is entered twice: out of one cluster, and into another
            n_entries = min(2 * self.labels.n_moved, n_entries)
        self.n_chunks = count_chunks(self.rows, n_entries, self.chunk_size)
        for k in range(self.n_clusters):
            for j in range(d):
                self.reference[k * width + j] = reference[k, j]
        share_out(<Task>Tally.task, <void*>self, self.n_chunks, n_threads)
        for chunk in range(self.n_chunks):
            for k in range(self.n_clusters):
                partial = self.moments.sums + chunk * self.chunk_size + k * self.moments.stride
                out = &sums[k, 0]
                for i in range(MOMENTS):
                    out[i] += partial[3 * width + i]
                for i in range(3):
                    for j in range(d):
                        out[MOMENTS + i * d + j] += partial[i * width + j]
                for i in range(self.layout.width - histogram):
                    out[histogram + i] += partial[3 * width + MOMENTS + i]
        return 0

    cdef void task(self, Py_ssize_t chunk, int _worker) noexcept nogil:
        cdef Py_ssize_t tile, row, i, count, n_tiles = (self.rows.n_rows + TILE - 1) // TILE
        cdef double* sums = self.moments.sums + chunk * self.chunk_size
        cdef double weight
        cdef uint64_t moved
        cdef Entries entries
        entries.count = 0
        memset(sums, 0, sizeof(double) * self.chunk_size)
        for tile in range(chunk * n_tiles // self.n_chunks, (chunk + 1) * n_tiles // self.n_chunks):
            if self.moved_only:
                moved = self.labels.moved[tile]
                while moved:
                    row = tile * TILE + lowest_bit(moved)
                    moved &= moved - 1
                    weight = self.rows.weights[row] if self.rows.weights else 1
                    add_entry(&entries, row, self.labels.before[row], -weight)
                    add_entry(&entries, row, self.labels.current[row], weight)
            else:
                row, count = tile * TILE, min(TILE, self.rows.n_rows - tile * TILE)
                for i in range(count):
                    entries.row[entries.count + i] = row + i
                    entries.cluster[entries.count + i], entries.weight[entries.count + i] = 0, 1
                if self.labels is not None:
                    memcpy(&entries.cluster[entries.count], &self.labels.current[row],
                           sizeof(int32_t) * count)
                if self.rows.weights:
                    memcpy(&entries.weight[entries.count], self.rows.weights + row,
                           sizeof(double) * count)
                entries.count += count
            if entries.count > ENTRIES - 2 * TILE:  # the next tile might not fit
                self.flush(&entries, sums)
        self.flush(&entries, sums)

    cdef void flush(self, Entries* entries, double* sums) noexcept nogil:
        cdef Py_ssize_t i, column, stride = self.moments.stride
        cdef Moments moments = self.moments
        cdef double* histogram
        cdef const char* codes
        cdef double* sizes = sums + 3 * moments.width
        cdef double weight = 0
        moments.sums = sums
        vector().add_moments(&self.rows.numbers, entries, 0, self.layout.n_numeric, &moments)
        if self.labels is None:
            for i in range(entries.count):
                weight += entries.weight[i]
            sizes[MEMBERS] += entries.count
            sizes[WEIGHT] += weight
        else:
            for i in range(entries.count):
                sizes[entries.cluster[i] * stride + MEMBERS] += copysign(1, entries.weight[i])
                sizes[entries.cluster[i] * stride + WEIGHT] += entries.weight[i]
        for column in range(self.layout.n_coded):
            histogram = sizes + MOMENTS + self.layout.first_slot[column]
            codes = self.rows.codes.data + column * self.rows.codes.column_stride
            if column >= self.layout.n_modes:
                self.add_masses(entries, column, histogram)
            elif self.rows.codes.type == CODE8:
                add_codes(entries, <const uint8_t*>codes, histogram, stride)
            else:
                add_codes(entries, <const int32_t*>codes, histogram, stride)
        entries.count = 0

    cdef void add_masses(self, const Entries* entries, Py_ssize_t column,
                         double* histogram) noexcept nogil:
        cdef Py_ssize_t i, at, cell, first = self.layout.first_mass(column)
        cdef double* counts
        cdef double weight
        for i in range(entries.count):
            cell = self.rows.cell(entries.row[i], column)
            counts = histogram + entries.cluster[i] * self.moments.stride
            weight = entries.weight[i] * self.rows.cells.commitment[cell]
            for at in range(self.rows.cells.start[cell], self.rows.cells.start[cell + 1]):
                counts[self.rows.cells.slot[at] - first] += weight * self.rows.cells.mass[at]


ctypedef fused code_type:
    uint8_t
    int32_t


cdef inline void add_codes(const Entries* entries, const code_type* codes, double* histogram,
                           Py_ssize_t stride) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(entries.count):
        histogram[entries.cluster[i] * stride + codes[entries.row[i]]] += entries.weight[i]


cdef inline void add_entry(Entries* entries, Py_ssize_t row, int32_t cluster,
                           double weight) noexcept nogil:
    entries.row[entries.count], entries.cluster[entries.count] = row, cluster
    entries.weight[entries.count] = weight
    entries.count += 1


def recentre(double[:, ::1] sums not None, double[:, ::1] reference not None,
             const double[::1] unit not None, const double[::1] floor not None,
             double[:, ::1] peaks not None):
    """Move the moments, in place, to the clusters' means."""
    cdef Py_ssize_t d = unit.shape[0], n = sums.shape[0]
    expect_shape("sums", sums.shape, n, max(sums.shape[1], MOMENTS + 3 * d))
    expect_shape("reference", reference.shape, n, d)
    expect_shape("floor", floor.shape, max(floor.shape[0], d), -1)
    expect_shape("peaks", peaks.shape, n, d + 1)
    return move_to_means(sums, reference, unit, floor, peaks)


cdef bint move_to_means(double[:, ::1] sums, double[:, ::1] reference, const double[::1] unit,
                        const double[::1] floor, double[:, ::1] peaks) noexcept nogil:
    """The same, and return whether they are still accurate.

    `peaks` remembers each cluster's largest sums of squares, and last its largest weight.
    """
    cdef Py_ssize_t k, j, d = unit.shape[0], n = sums.shape[0]
    cdef double present, mean, shift
    cdef double* deviations
    cdef double* squares
    cdef bint accurate = True
    for k in range(n):
        if sums[k, MEMBERS] == 0:
            sums[k, :] = 0
            peaks[k, :] = 0
            continue
        peaks[k, d] = max(peaks[k, d], sums[k, WEIGHT])
        accurate &= sums[k, WEIGHT] >= CANCELLED * peaks[k, d]
        deviations = &sums[k, 0] + MOMENTS + d
        squares = deviations + d
        for j in range(d):
            present = sums[k, WEIGHT] - sums[k, MOMENTS + j]
            if present <= NEGLIGIBLE_PRESENCE * sums[k, WEIGHT]:
                sums[k, MOMENTS + j] = sums[k, WEIGHT]
                deviations[j] = squares[j] = peaks[k, j] = 0
                continue
            peaks[k, j] = max(peaks[k, j], squares[j])
            mean = reference[k, j] + deviations[j] / present / unit[j]
            shift = (mean - reference[k, j]) * unit[j]
            squares[j] = max(squares[j] - shift * (2 * deviations[j] - present * shift), 0.0)
            deviations[j] -= present * shift
            reference[k, j] = mean
            accurate &= squares[j] + present * floor[j] >= CANCELLED * peaks[k, j]
    return accurate
