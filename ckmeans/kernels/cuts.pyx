"""The best way to cut each cluster in two: across one column, or across its main axis."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, log, sqrt
from libc.stdint cimport int32_t, uint8_t

from .pool cimport Task, parallel_for
from .rows cimport Buffer, expect_shape

cdef enum:
    BINS = 48  # places to cut along a line
    FEWEST_ROWS = 3  # on each side
    POWER_STEPS = 6  # towards the main axis, from the farthest row; a clear axis needs no more
    THREADED_CELLS = 20_000  # fewer are done before a thread has woken
    LANES = 8  # sums side by side, which the compiler turns into vectors

cdef double LEAST_STD = 0.05  # added to each column's, so a nearly constant one is not blown up
cdef double AXIS_FLOOR = 0.01  # the variance below which a side counts as no tighter


def best_cuts(const float[:, ::1] points not None, const double[::1] weights not None,
              const int32_t[::1] labels not None, Py_ssize_t n_clusters,
              const double[::1] floors not None, int n_threads):
    """For each cluster, the log-likelihood that its best cut gains; for each row, its side.

    The first columns, one for each of `floors`, may be cut alone. A floor is the variance below
    which that column's sides count as no tighter. A cluster that cannot be cut gains -inf.
    """
    cdef Cuts job = Cuts()
    cdef Py_ssize_t n = points.shape[0], d = points.shape[1], k = n_clusters
    expect_shape("weights", weights.shape, n, -1)
    expect_shape("labels", labels.shape, n, -1)
    expect_shape("floors", floors.shape, min(floors.shape[0], d), -1)
    sizes = np.bincount(labels, minlength=k)
    if len(sizes) != k:
        raise ValueError("A label lies outside the clusters.")
    job.points, job.weights, job.floors = points, weights, floors
    job.members = np.argsort(labels, kind="stable")
    job.first = np.concatenate([[0], sizes.cumsum()]).astype(np.intp)
    job.gains = gains = np.full(k, -INFINITY)
    job.sides = sides = np.zeros(n, np.uint8)
    job.line = np.empty(n, np.float32)
    n_threads = max(1, min(n_threads, k, n * d // THREADED_CELLS))
    job.scratch = Buffer(n_threads * sizeof(float) * 5 * d)
    if d:
        parallel_for(<Task>Cuts.task, <void*>job, k, n_threads)
    return gains, sides.view(bool)


ctypedef struct Members:
    const Py_ssize_t* rows
    Py_ssize_t count
    float* line  # each one's place along the line being tried


@cython.final
@cython.internal
cdef class Cuts:
    cdef const float[:, ::1] points
    cdef const double[::1] weights, floors
    cdef const Py_ssize_t[::1] members, first
    cdef double[::1] gains
    cdef uint8_t[::1] sides
    cdef float[::1] line
    cdef Buffer scratch

    cdef void task(self, Py_ssize_t k, int worker) noexcept nogil:
        cdef Py_ssize_t i, j, count = self.first[k + 1] - self.first[k]
        if count < 2 * FEWEST_ROWS:
            return
        cdef Members members = Members(&self.members[self.first[k]], count,
                                       &self.line[self.first[k]])
        self.project(&members, <float*>self.scratch.data + worker * 5 * self.points.shape[1])
        self.try_line(k, &members, AXIS_FLOOR)
        for j in range(self.floors.shape[0]):
            for i in range(count):
                members.line[i] = self.points[members.rows[i], j]
            self.try_line(k, &members, self.floors[j])

    cdef void project(self, Members* members, float* memory) noexcept nogil:
        """Place the members along the main axis of their standardised columns."""
        cdef Py_ssize_t i, j, farthest = 0, d = self.points.shape[1]
        cdef float* mean = memory
        cdef float* scale = memory + d
        cdef float* axis = memory + 2 * d
        cdef float* following = memory + 3 * d
        cdef float* deviations = memory + 4 * d
        cdef const float* row
        cdef float share, length, longest = -1
        cdef double total = 0
        for i in range(members.count):
            total += self.weights[members.rows[i]]
        for j in range(d):
            mean[j] = scale[j] = 0
        for i in range(members.count):
            row, share = &self.points[members.rows[i], 0], self.weights[members.rows[i]] / total
            for j in range(d):
                mean[j] += share * row[j]
        for i in range(members.count):
            row, share = &self.points[members.rows[i], 0], self.weights[members.rows[i]] / total
            for j in range(d):
                scale[j] += share * (row[j] - mean[j]) * (row[j] - mean[j])
        for j in range(d):
            scale[j] = 1 / (sqrt(scale[j]) + LEAST_STD)
        for i in range(members.count):
            standardise(&self.points[members.rows[i], 0], mean, scale, deviations, d)
            length = dot(deviations, deviations, d)
            if length > longest:
                longest, farthest = length, i
        standardise(&self.points[members.rows[farthest], 0], mean, scale, following, d)
        for _ in range(POWER_STEPS + 1):
            length = sqrt(dot(following, following, d))
            for j in range(d):
                axis[j], following[j] = following[j] / length if length > 0 else 0, 0
            for i in range(members.count):
                standardise(&self.points[members.rows[i], 0], mean, scale, deviations, d)
                members.line[i] = dot(deviations, axis, d)
                share = members.line[i] * self.weights[members.rows[i]] / total
                for j in range(d):
                    following[j] += share * deviations[j]

    cdef void try_line(self, Py_ssize_t k, Members* members, double floor) noexcept nogil:
        """Keep the best cut of this line, if it beats the cluster's best so far.

        Two bells of one variance gain half the log of the variance's fall a row, less the entropy
        of the sides.
        """
        cdef Py_ssize_t i, place, best_place = -1, n_left = 0
        cdef float low = INFINITY, high = -INFINITY
        cdef double weight[BINS]
        cdef double moment[BINS]
        cdef Py_ssize_t count[BINS]
        cdef double x, w, size = 0, total = 0, squares = 0, left = 0, left_total = 0, within, gain
        for i in range(members.count):
            low, high = min(low, members.line[i]), max(high, members.line[i])
        if not high > low:
            return
        cdef double per_bin = BINS / (<double>high - low)
        for place in range(BINS):
            weight[place] = moment[place] = count[place] = 0
        for i in range(members.count):
            x, w = <double>members.line[i] - low, self.weights[members.rows[i]]
            place = min(<Py_ssize_t>(x * per_bin), BINS - 1)
            weight[place] += w
            moment[place] += w * x
            count[place] += 1
            size += w
            total += w * x
            squares += w * x * x
        cdef double mean = total / size, variance = max(squares / size - mean * mean, 0.0)
        for place in range(BINS - 1):
            left += weight[place]
            left_total += moment[place]
            n_left += count[place]
            if count[place] == 0 or min(n_left, members.count - n_left) < FEWEST_ROWS:
                continue
            x, w = left_total - left * mean, left / size
            if not 0 < w < 1:
                continue
            within = max(variance - x * x / (left * (size - left)), 0.0)
            gain = size * (
                log(variance / (within + floor)) / 2 + w * log(w) + (1 - w) * log(1 - w)
            )
            if gain > self.gains[k]:
                self.gains[k], best_place = gain, place
        if best_place >= 0:
            for i in range(members.count):
                x = <double>members.line[i] - low
                self.sides[members.rows[i]] = <Py_ssize_t>(x * per_bin) > best_place


cdef inline void standardise(const float* row, const float* mean, const float* scale, float* out,
                             Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(n):
        out[j] = (row[j] - mean[j]) * scale[j]


cdef inline float dot(const float* a, const float* b, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, lane
    cdef float part[LANES]
    cdef float total = 0
    for lane in range(LANES):
        part[lane] = 0
    for i in range(n // LANES):
        for lane in range(LANES):
            part[lane] += a[LANES * i + lane] * b[LANES * i + lane]
    for i in range(n // LANES * LANES, n):
        total += a[i] * b[i]
    for lane in range(LANES):
        total += part[lane]
    return total
