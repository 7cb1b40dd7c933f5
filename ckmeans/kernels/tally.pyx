"""Per-cluster statistics: moments of the numeric columns and histograms of the coded ones."""

cimport cython
from libc.math cimport copysign
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from .assign cimport Labels
from .isa cimport CODE8, ENTRIES, PADDING, TILE, Entries, Moments, lowest_bit, padded, vector
from .pool cimport Task, parallel_for
from .rows cimport MEMBERS, MOMENTS, WEIGHT, Buffer, Layout, Rows, expect_shape

# A sum that has shrunk to this share of its peak has lost too many digits to go on with.
cdef double CANCELLED = 1e-4


def tally(Rows rows not None, Labels labels, const double[:, ::1] about not None,
          const double[::1] unit not None, double[:, ::1] sums not None, bint moved_only,
          bint skip_nan, int n_threads):
    """Add every row to its cluster's `sums`, or only carry over those that have just moved.

    Without labels, all rows form one cluster. The rows are cut into chunks by the amount of work
    alone, and the chunks added in order, so the bits do not depend on the threads.
    """
    cdef Layout layout = rows.layout
    cdef Py_ssize_t i, chunk, n = 1 if labels is None else labels.n_clusters
    if labels is not None and not (labels.rows is rows and labels.complete and labels.tracked):
        raise ValueError("The labels are not those of these rows.")
    expect_shape("about", about.shape, n, layout.n_numeric)
    expect_shape("unit", unit.shape, layout.n_numeric, -1)
    expect_shape("sums", sums.shape, n, layout.width)
    cdef Tally job = Tally()
    job.rows, job.layout, job.labels = rows, layout, labels
    job.moved_only = moved_only and labels is not None
    cdef Py_ssize_t cells = (layout.n_columns + 8) * (
        2 * labels.n_moved if job.moved_only else rows.n_rows
    )
    cdef Py_ssize_t k, j, d = layout.n_numeric, width = padded(d)
    # Chunks keep their sums padded, which lets the vector step work on whole, aligned lines.
    cdef Py_ssize_t histogram = 3 * width + MOMENTS, n_slots = layout.width - layout.histogram
    cdef Py_ssize_t stride = padded(histogram + n_slots)
    job.size = n * stride + 2 * PADDING
    job.n_chunks = min(cells // (8192 + 16 * job.size), 2 + rows.n_rows // job.size, 64)
    job.n_chunks = max(1, job.n_chunks // 2 * 2)
    cdef Buffer memory = Buffer(8 * (job.size * job.n_chunks + (n + 1) * width))
    cdef double* partial = <double*>memory.data
    cdef double* points = partial + job.size * job.n_chunks
    memset(points, 0, 8 * (n + 1) * width)
    for k in range(n + 1):
        for j in range(d):
            points[k * width + j] = about[k, j] if k < n else unit[j]
    job.moments = Moments(points, points + n * width, partial, width, stride, skip_nan)
    parallel_for(<Task>Tally.task, <void*>job, job.n_chunks, n_threads)
    cdef double* out
    for chunk in range(job.n_chunks):
        for k in range(n):
            partial, out = job.moments.sums + chunk * job.size + k * stride, &sums[k, 0]
            for i in range(MOMENTS):
                out[i] += partial[3 * width + i]
            for i in range(3):
                for j in range(d):
                    out[MOMENTS + i * d + j] += partial[i * width + j]
            for i in range(n_slots):
                out[layout.histogram + i] += partial[histogram + i]


@cython.final
@cython.internal
cdef class Tally:
    cdef Rows rows
    cdef Layout layout
    cdef Labels labels
    cdef Moments moments
    cdef Py_ssize_t n_chunks, size
    cdef bint moved_only

    cdef void task(self, Py_ssize_t chunk, int _worker) noexcept nogil:
        cdef Py_ssize_t tile, row, i, count, n_tiles = (self.rows.n_rows + TILE - 1) // TILE
        cdef double* sums = self.moments.sums + chunk * self.size
        cdef double weight
        cdef uint64_t moved
        cdef Entries entries
        entries.count = 0
        memset(sums, 0, 8 * self.size)
        for tile in range(chunk * n_tiles // self.n_chunks, (chunk + 1) * n_tiles // self.n_chunks):
            if self.moved_only:
                moved = self.labels.moved[tile]
                while moved:
                    row = tile * TILE + lowest_bit(moved)
                    moved &= moved - 1
                    weight = self.rows.weights[row] if self.rows.weights else 1
                    enter(&entries, row, self.labels.before[row], -weight)
                    enter(&entries, row, self.labels.current[row], weight)
            else:
                row, count = tile * TILE, min(TILE, self.rows.n_rows - tile * TILE)
                for i in range(count):
                    entries.row[entries.count + i] = row + i
                    entries.cluster[entries.count + i], entries.weight[entries.count + i] = 0, 1
                if self.labels is not None:
                    memcpy(&entries.cluster[entries.count], &self.labels.current[row], 4 * count)
                if self.rows.weights:
                    memcpy(&entries.weight[entries.count], self.rows.weights + row, 8 * count)
                entries.count += count
            if entries.count > ENTRIES - 2 * TILE:
                self.flush(&entries, sums)
        self.flush(&entries, sums)

    cdef void flush(self, Entries* entries, double* sums) noexcept nogil:
        cdef Py_ssize_t i, column, width = self.moments.stride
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
                sizes[entries.cluster[i] * width + MEMBERS] += copysign(1, entries.weight[i])
                sizes[entries.cluster[i] * width + WEIGHT] += entries.weight[i]
        for column in range(self.layout.n_coded):
            histogram = sizes + MOMENTS + self.layout.first_slot[column]
            codes = self.rows.codes.data + column * self.rows.codes.column_stride
            if column >= self.layout.n_modes:
                self.add_masses(entries, column, histogram)
            elif self.rows.codes.type == CODE8:
                add_codes(entries, <const uint8_t*>codes, histogram, width)
            else:
                add_codes(entries, <const int32_t*>codes, histogram, width)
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
                           Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(entries.count):
        histogram[entries.cluster[i] * width + codes[entries.row[i]]] += entries.weight[i]


cdef inline void enter(Entries* entries, Py_ssize_t row, int32_t cluster,
                       double weight) noexcept nogil:
    entries.row[entries.count], entries.cluster[entries.count] = row, cluster
    entries.weight[entries.count] = weight
    entries.count += 1


def recentre(double[:, ::1] sums not None, double[:, ::1] about not None,
             const double[::1] unit not None, const double[::1] floor not None,
             double[:, ::1] peaks not None):
    """Move the moments, in place, to the clusters' means. Return whether they are still accurate.

    `peaks` remembers each cluster's largest sums of squares, and last its largest weight.
    """
    cdef Py_ssize_t k, j, d = unit.shape[0], n = sums.shape[0]
    cdef double present, mean, shift
    cdef double* gaps
    cdef double* squares
    cdef bint accurate = True
    expect_shape("sums", sums.shape, n, max(sums.shape[1], MOMENTS + 3 * d))
    expect_shape("about", about.shape, n, d)
    expect_shape("floor", floor.shape, max(floor.shape[0], d), -1)
    expect_shape("peaks", peaks.shape, n, d + 1)
    for k in range(n):
        if sums[k, MEMBERS] == 0:
            sums[k, :] = 0
            peaks[k, :] = 0
            continue
        peaks[k, d] = max(peaks[k, d], sums[k, WEIGHT])
        accurate &= sums[k, WEIGHT] >= CANCELLED * peaks[k, d]
        gaps = &sums[k, 0] + MOMENTS + d
        squares = gaps + d
        for j in range(d):
            present = sums[k, WEIGHT] - sums[k, MOMENTS + j]
            if present <= 1e-10 * sums[k, WEIGHT]:
                sums[k, MOMENTS + j], gaps[j], squares[j], peaks[k, j] = sums[k, WEIGHT], 0, 0, 0
                continue
            peaks[k, j] = max(peaks[k, j], squares[j])
            mean = about[k, j] + gaps[j] / present / unit[j]
            shift = (mean - about[k, j]) * unit[j]
            squares[j] = max(squares[j] - shift * (2 * gaps[j] - present * shift), 0.0)
            gaps[j] -= present * shift
            about[k, j] = mean
            accurate &= squares[j] + present * floor[j] >= CANCELLED * peaks[k, j]
    return accurate
