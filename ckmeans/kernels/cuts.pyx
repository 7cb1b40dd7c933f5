"""The best way to cut each cluster in two: across one column, or across its main axis."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, isfinite, sqrt
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from .isa cimport Points, padded, vector
from .mixture cimport carve, fill
from .pool cimport Task, parallel_for
from .rows cimport Buffer, expect_shape
from .triangles cimport dot

cdef enum:
    BINS = 48  # places to cut along a line
    FEWEST_ROWS = 3  # on each side
    POWER_STEPS = 6  # towards the main axis, from the farthest row; a clear axis needs no more
    THREADED_CELLS = 20_000  # fewer are done before a thread has woken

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
    job.points, job.weights, job.floors = points, weights, floors
    job.gains = gains = np.empty(k)
    job.sides = sides = np.zeros(n, np.uint8)
    job.gains[:] = -INFINITY
    job.worker_doubles = 3 * padded(job.list_members(labels, k)) + 4 * padded(d)
    n_threads = max(1, min(n_threads, k, n * d // THREADED_CELLS))
    job.scratch = Buffer(sizeof(double) * n_threads * job.worker_doubles)
    if d:
        parallel_for(<Task>Cuts.task, <void*>job, k, n_threads)
    return gains, sides.view(bool)


ctypedef struct Members:
    const Py_ssize_t* rows
    Py_ssize_t count
    double size  # their weight
    double* shares  # of that
    double* line  # each one's place along the line being tried


@cython.final
@cython.internal
cdef class Cuts:
    cdef const float[:, ::1] points
    cdef const double[::1] weights, floors
    cdef double[::1] gains
    cdef uint8_t[::1] sides
    cdef Buffer lists, scratch
    cdef Py_ssize_t* members  # the rows, cluster by cluster
    cdef Py_ssize_t* first  # of each cluster among them
    cdef Py_ssize_t worker_doubles

    cdef Py_ssize_t list_members(self, const int32_t[::1] labels, Py_ssize_t n_clusters) except -1:
        """Return the most that a cluster has."""
        cdef Py_ssize_t i, k, most = 0, n = labels.shape[0]
        self.lists = Buffer(sizeof(Py_ssize_t) * (n + n_clusters + 1))
        self.members = <Py_ssize_t*>self.lists.data
        self.first = self.members + n
        for k in range(n_clusters + 1):
            self.first[k] = 0
        for i in range(n):
            if not 0 <= labels[i] < n_clusters:
                raise ValueError("A label lies outside the clusters.")
            self.first[labels[i]] += 1
        for k in range(n_clusters):
            most = max(most, self.first[k] - (self.first[k - 1] if k else 0))
            self.first[k + 1] += self.first[k]
        for i in reversed(range(n)):
            self.first[labels[i]] -= 1
            self.members[self.first[labels[i]]] = i
        return most

    cdef void task(self, Py_ssize_t k, int worker) noexcept nogil:
        cdef Py_ssize_t i, j, count = self.first[k + 1] - self.first[k]
        if count < 2 * FEWEST_ROWS:
            return
        cdef double* memory = <double*>self.scratch.data + worker * self.worker_doubles
        cdef Members members = Members(rows=self.members + self.first[k], count=count, size=0,
                                       shares=carve(&memory, count), line=carve(&memory, count))
        for i in range(count):
            members.size += self.weights[members.rows[i]]
        if not members.size > 0:
            return
        for i in range(count):
            members.shares[i] = self.weights[members.rows[i]] / members.size
        self.project(&members, memory)
        self.try_line(k, &members, AXIS_FLOOR)
        for j in range(self.floors.shape[0]):
            for i in range(count):
                members.line[i] = self.points[members.rows[i], j]
            self.try_line(k, &members, self.floors[j])

    cdef void project(self, Members* members, double* memory) noexcept nogil:
        """Place the members along the main axis of their standardised columns."""
        cdef Py_ssize_t i, j, step, farthest = 0, d = self.points.shape[1]
        fill(memory, 0, 4 * padded(d))
        cdef double* mean = carve(&memory, d)
        cdef double* precision = carve(&memory, d)  # the square of what standardises a column
        cdef double* towards = carve(&memory, d)  # the axis, as a deviation from the mean
        cdef double* factors = carve(&memory, d)
        cdef double* pulls = memory
        cdef double length
        cdef Points points = Points(cells=&self.points[0, 0], rows=members.rows,
                                    count=members.count, n_columns=d, centre=towards)
        vector().weigh_rows(&points, False, members.shares, mean)
        points.centre = mean
        vector().weigh_rows(&points, True, members.shares, precision)
        for j in range(d):
            length = sqrt(precision[j]) + LEAST_STD
            precision[j] = 1 / (length * length)
        vector().weigh_columns(&points, True, precision, members.line)
        for i in range(members.count):
            if members.line[i] > members.line[farthest]:
                farthest = i
        for j in range(d):
            towards[j] = self.points[members.rows[farthest], j] - mean[j]
        for step in range(POWER_STEPS + 1):
            if step:
                for i in range(members.count):
                    pulls[i] = members.shares[i] * members.line[i]
                vector().weigh_rows(&points, False, pulls, towards)
            for j in range(d):
                factors[j] = towards[j] * precision[j]
            length = sqrt(dot(factors, towards, d))
            for j in range(d):
                factors[j] *= 1 / length if length > 0 else 0
            vector().weigh_columns(&points, False, factors, members.line)

    cdef void try_line(self, Py_ssize_t k, Members* members, double floor) noexcept nogil:
        """Keep the best cut of this line, if it beats the cluster's best so far.

        Two bells of one variance gain half the log of the variance's fall a row, less the entropy
        of the sides.
        """
        cdef Py_ssize_t i, best_place = -1
        cdef Bins bins
        cdef Candidates cuts
        cdef double gain, left
        if not fill_bins(members, &bins):
            return
        list_cuts(&bins, members.count, floor, &cuts)
        for i in range(cuts.count):
            left = cuts.left[i]
            gain = members.size * (
                cuts.logs[3 * i] / 2 + left * cuts.logs[3 * i + 1]
                + (1 - left) * cuts.logs[3 * i + 2]
            )
            if gain > self.gains[k]:
                self.gains[k], best_place = gain, cuts.place[i]
        if best_place >= 0:
            for i in range(members.count):
                self.sides[members.rows[i]] = bin_of(&bins, members.line[i]) > best_place


# A line's members, with places measured from the lowest.
ctypedef struct Bins:
    double low, per_unit, mean, variance
    double share[BINS]
    double moment[BINS]
    int count[BINS]


ctypedef struct Candidates:
    Py_ssize_t count
    Py_ssize_t place[BINS]  # the last bin on the left
    double left[BINS]  # the share there
    double logs[3 * BINS]  # of the variance's fall, and of the two sides' shares


cdef inline int bin_of(const Bins* bins, double x) noexcept nogil:
    return min(<int>((x - bins.low) * bins.per_unit), BINS - 1)


cdef bint fill_bins(const Members* members, Bins* bins) noexcept nogil:
    """Fail unless the places are finite, and differ."""
    cdef Py_ssize_t i, place
    cdef double x, low = INFINITY, high = -INFINITY, total = 0, squares = 0
    for i in range(members.count):
        low, high = min(low, members.line[i]), max(high, members.line[i])
        total += members.line[i]
    if not (high > low and isfinite(total) and isfinite(BINS / (high - low))):
        return False
    memset(bins, 0, sizeof(Bins))
    bins.low, bins.per_unit, total = low, BINS / (high - low), 0
    for i in range(members.count):
        x, place = members.line[i] - low, bin_of(bins, members.line[i])
        bins.share[place] += members.shares[i]
        bins.moment[place] += members.shares[i] * x
        bins.count[place] += 1
        total += members.shares[i] * x
        squares += members.shares[i] * x * x
    bins.mean, bins.variance = total, max(squares - total * total, 0.0)
    return True


cdef void list_cuts(const Bins* bins, Py_ssize_t n_members, double floor,
                    Candidates* cuts) noexcept nogil:
    cdef Py_ssize_t place, n_left = 0, n = 0
    cdef double left = 0, moment = 0, excess, fall
    for place in range(BINS - 1):
        left += bins.share[place]
        moment += bins.moment[place]
        n_left += bins.count[place]
        excess = moment - left * bins.mean
        fall = bins.variance / (
            max(bins.variance - excess * excess / (left * (1 - left)), 0.0) + floor
        )
        cuts.place[n], cuts.left[n] = place, left
        cuts.logs[3 * n], cuts.logs[3 * n + 1], cuts.logs[3 * n + 2] = fall, left, 1 - left
        # Which bins are empty is too irregular to branch on.
        n += ((bins.count[place] > 0) & (min(n_left, n_members - n_left) >= FEWEST_ROWS)
              & (left > 0) & (left < 1) & (fall > 0))
    cuts.count = n
    fill(cuts.logs + 3 * n, 1, padded(3 * n) - 3 * n)
    vector().logarithms(cuts.logs, padded(3 * n))
