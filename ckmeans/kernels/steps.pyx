"""A scan of Lloyd's algorithm, and whole runs of it with no Python between the steps."""

import numpy as np

cimport cython
from libc.math cimport NAN, fabs
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from .assign cimport Assignment, Labels, Tiles
from .counter cimport Counter
from .distance cimport Distances, Geometry
from .formulas cimport power, to_power_weights
from .pool cimport ALONE, Task, each, parallel_for
from .rows cimport MEMBERS, Buffer, Layout, Rows, expect_shape
from .seeding cimport check_rows, put_rows
from .summary cimport Summary, Typical, write_summary

cdef enum:
    LEARN, HOLD, CAUTIOUS  # what an update does with the weights

cdef enum:
    MOST_ITERATIONS = 512  # for which a run has room; hardly any on a small table takes a tenth
    # Rows x clusters x columns up to which runs get a thread each. Ctrl-C is heard between them.
    MOST_SEPARATE_EFFORT = 4_000_000

cdef double CLEAR = 10  # a chi-squared of two degrees exceeds this once in 150
# Added to a ratio of dispersions, so that a cluster with none is not infinitely surprising.
cdef double RATIO_OFFSET = 0.4


@cython.final
cdef class Scan:
    """Scans of one table. After the first, only the rows that moved touch the statistics."""

    cdef readonly Labels labels
    cdef readonly Counter counter
    cdef Tiles tiles
    cdef Assignment assignment
    cdef bint count_afresh
    cdef double cost

    def __init__(self, Rows rows not None, Geometry geometry not None, Py_ssize_t n_clusters,
                 Tiles tiles, int n_threads):
        self.labels, self.tiles, self.count_afresh = Labels(rows, n_clusters), tiles, True
        self.counter = Counter(rows, n_clusters, geometry.unit_array, geometry.floor_array,
                               n_threads)
        self.counter.follow(self.labels)

    def run(self, Distances model not None):
        """Label and count the rows. Return their cost, in all but the uncertain columns."""
        self.aim_at(model, self.counter.n_threads)
        self.repeat()
        self.assignment = None
        return self.cost

    cdef int aim_at(self, Distances model, int n_threads) except -1:
        self.assignment = Assignment(self.labels, model, self.tiles, n_threads)
        self.counter.n_threads = n_threads
        return 0

    cdef int repeat(self) except -1 nogil:
        self.assignment.run()
        self.counter.skip_nan = self.assignment.model.saw_missing
        # A row that moves is counted twice, out and in.
        if self.count_afresh or self.labels.n_moved > self.labels.rows.n_rows // 2:
            self.counter.count_afresh(self.assignment.model.centres)
        elif self.labels.n_moved:
            self.counter.count_moved()
        self.count_afresh = self.counter.has_empty()  # it has no mean to keep moments around
        self.cost = self.assignment.model.cost(self.counter.sum_view, self.counter.reference_view)
        self.cost += self.labels.surcharge
        return 0


@cython.final
cdef class Rule:
    """What an update needs of a metric whose weights are fixed, or follow the power rule."""

    cdef Geometry geometry
    cdef Typical typical
    cdef const double[::1] multiplicity, term_sizes

    def __init__(self, Layout layout not None, Geometry geometry not None, typical, multiplicity,
                 term_sizes):
        self.geometry, self.typical = geometry, Typical(layout, *typical)
        self.multiplicity, self.term_sizes = multiplicity, term_sizes
        expect_shape("column weights", self.multiplicity.shape, layout.n_columns, -1)
        expect_shape("sizes of the terms", self.term_sizes.shape, layout.n_columns, -1)


@cython.final
cdef class Steps:
    """A run that changes its model's arrays in place, on dense rows with no uncertain cells.

    It makes up to `n_held` updates with the weights held, up to `n_cautious` cautious ones, and
    then converges. It knows only the usual course, and gives up at an empty cluster or a cycle.
    """

    cdef Scan scan
    cdef Rule rule
    cdef Distances distances
    cdef Summary summary
    cdef double[:, ::1] weights
    cdef Buffer memory
    cdef double* history
    cdef uint64_t* fingerprints
    cdef Py_ssize_t n_held, n_cautious, max_iter, n_iter
    cdef double tol
    cdef readonly bint finished, converged, confirmed

    def __init__(self, Scan scan not None, Rule rule not None, model, Py_ssize_t n_held,
                 Py_ssize_t n_cautious, Py_ssize_t max_iter, double tol):
        cdef Rows rows = scan.counter.rows
        rows.require_dense()
        if rows.layout.n_masses or rule.typical.layout.arguments[:3] != rows.layout.arguments[:3]:
            raise ValueError("These steps cannot take this table's columns.")
        centres, modes, masses, weights = model
        self.scan, self.rule, self.weights = scan, rule, weights
        self.n_held, self.n_cautious, self.max_iter, self.tol = n_held, n_cautious, max_iter, tol
        self.distances = Distances(rows, rule.geometry, centres, modes, masses, weights)
        self.summary = Summary(rows.layout, centres, modes, masses, weights.copy())
        self.memory = Buffer((sizeof(double) + sizeof(uint64_t)) * (MOST_ITERATIONS + 1))
        self.history = <double*>self.memory.data
        self.fingerprints = <uint64_t*>(self.history + MOST_ITERATIONS + 1)

    @property
    def costs(self):
        """The cost of the start, and after each iteration."""
        return [self.history[i] for i in range(self.n_iter + 1)]

    cdef bint is_light(self) noexcept:
        return MOST_SEPARATE_EFFORT >= (
            self.distances.rows.n_rows * self.weights.shape[0] * self.weights.shape[1]
        )

    cdef int take_threads(self, int n_threads) except -1:
        """Before a run. Runs that are ALONE go side by side, so they may only read the tiles."""
        self.scan.aim_at(self.distances, n_threads)
        if n_threads == ALONE and self.scan.tiles is not None:
            self.scan.tiles.fill(self.rule.geometry)
        return 0

    cdef void start_again(self, const Py_ssize_t* rows, const double[::1] weights) noexcept nogil:
        cdef Py_ssize_t k
        put_rows(self.summary, self.distances.rows, rows, self.rule.typical)
        for k in range(self.weights.shape[0]):
            self.weights[k, :] = weights
        self.distances.prepare()
        self.distances.saw_missing = self.scan.labels.complete = False
        self.scan.count_afresh, self.n_iter, self.converged = True, 0, False

    cdef int run(self, double* held) except -1 nogil:
        """`held`, unless NULL, gets the statistics at the last of the held updates."""
        self.finished = self.warm_up(self.n_held, HOLD)
        if held and self.n_held:
            self.copy_statistics(held)
        if self.finished:
            self.finished = self.warm_up(self.n_cautious, CAUTIOUS) and self.converge()
        return 0

    cdef void copy_statistics(self, double* out) noexcept nogil:
        """The sums, and then their reference."""
        cdef Py_ssize_t n = self.weights.shape[0]
        cdef Py_ssize_t n_sums = n * self.distances.layout.width
        memcpy(out, &self.scan.counter.sum_view[0, 0], sizeof(double) * n_sums)
        if self.distances.layout.n_numeric:
            memcpy(out + n_sums, &self.scan.counter.reference_view[0, 0],
                   sizeof(double) * n * self.distances.layout.n_numeric)

    cdef bint warm_up(self, Py_ssize_t n_steps, int manner) except -1 nogil:
        cdef Py_ssize_t step
        for step in range(n_steps):
            self.scan.repeat()
            if step and not self.scan.labels.n_moved:
                break
            if not self.update(manner):
                return False
        return True

    cdef bint converge(self) except -1 nogil:
        cdef Py_ssize_t i
        cdef double before
        self.scan.repeat()
        self.history[0], self.fingerprints[0] = self.scan.cost, self.scan.labels.fingerprint
        while not self.converged and self.n_iter < self.max_iter:
            if self.n_iter == MOST_ITERATIONS or not self.update(LEARN):
                return False
            before = self.scan.cost
            self.scan.repeat()
            self.n_iter += 1
            self.confirmed = not self.scan.labels.n_moved
            for i in range(0 if self.confirmed else self.n_iter):
                if self.fingerprints[i] == self.scan.labels.fingerprint:
                    return False
            self.history[self.n_iter] = self.scan.cost
            self.fingerprints[self.n_iter] = self.scan.labels.fingerprint
            self.converged = self.confirmed or (
                fabs(before - self.scan.cost) < self.tol * before and not self.scan.count_afresh
            )
        return True

    cdef bint update(self, int manner) noexcept nogil:
        cdef Py_ssize_t k, j
        cdef double beta = self.rule.geometry.exponent
        cdef bint learning = beta != 0 and manner != HOLD
        if self.scan.count_afresh or self.distances.saw_infinity:
            return False
        write_summary(self.summary, self.scan.counter.sum_view, self.scan.counter.reference_view,
                      self.rule.typical, True, learning or manner == CAUTIOUS)
        if manner == CAUTIOUS:
            shrink(self.summary, self.scan.counter.sum_view, self.rule.typical, self.rule.geometry)
        if learning:
            for k in range(self.weights.shape[0]):
                for j in range(self.weights.shape[1]):
                    self.weights[k, j] = self.summary.dispersion[k, j] + self.rule.geometry.floor[j]
                    self.weights[k, j] *= self.rule.term_sizes[j]
            to_power_weights(self.weights, self.rule.multiplicity, beta)
        self.distances.prepare()
        return True


def run_all(list runs not None, int n_threads):
    """Take each `Steps` to its end. Several light ones get a thread each."""
    cdef Steps steps
    cdef list light = []
    for steps in runs:
        if len(runs) > 1 and steps.is_light():
            steps.take_threads(ALONE)
            light.append(steps)
        else:
            steps.take_threads(max(n_threads, 1))
            steps.run(NULL)
    each(run_alone, light, n_threads)
    for steps in runs:
        steps.scan.assignment, steps.scan.counter.n_threads = None, max(n_threads, 1)


cdef void run_alone(void* steps) noexcept nogil:
    (<Steps>steps).run(NULL)


@cython.final
cdef class Relay:
    """Many starts, which take turns in a few `Steps`: making one costs more than a small run.

    `make_steps` gives a new one on the same table, with the same rule and number of clusters.
    """

    cdef object make_steps
    cdef list runners
    cdef Buffer pointers
    cdef int n_threads
    cdef const Py_ssize_t[:, ::1] rows, warm_ups
    cdef const double[:, ::1] weights
    cdef double[:, :, ::1] statistics
    cdef double[::1] costs
    cdef int32_t[:, ::1] labels

    def __init__(self, make_steps, int n_threads):
        self.make_steps, self.n_threads = make_steps, max(n_threads, 1)
        self.runners = []
        self.pointers = Buffer(sizeof(void*) * self.n_threads)

    def run(self, rows, weights, warm_ups):
        """Each start has its rows, its column weights, and its counts of held and cautious steps.

        Returns each one's cost (NaN if it gave up), labels, and final and held statistics.
        """
        cdef Py_ssize_t i, n = len(rows)
        cdef Steps first = self.runner(0)
        cdef Layout layout = first.distances.layout
        cdef Py_ssize_t k = first.weights.shape[0]
        self.rows, self.weights, self.warm_ups = rows, weights, warm_ups
        expect_shape("start rows", self.rows.shape, n, k)
        expect_shape("start weights", self.weights.shape, n, layout.n_columns)
        expect_shape("warm-ups", self.warm_ups.shape, n, 2)
        for i in range(n):
            check_rows(first.distances.rows, self.rows[i])
        self.costs = costs = np.empty(n)
        self.labels = labels = np.empty((n, first.distances.rows.n_rows), np.int32)
        self.statistics = statistics = np.empty((n, 2, k * (layout.width + layout.n_numeric)))
        if first.is_light():
            for i in range(min(n, self.n_threads)):
                self.runner(i).take_threads(ALONE)
            parallel_for(<Task>Relay.task, <void*>self, n, self.n_threads)
        else:
            first.take_threads(self.n_threads)
            for i in range(n):
                self.run_in(first, i)
        return costs, labels, statistics

    cdef Steps runner(self, Py_ssize_t number):
        cdef Steps steps
        if number == len(self.runners):
            steps = self.make_steps()
            self.runners.append(steps)
            (<void**>self.pointers.data)[number] = <void*>steps
        return self.runners[number]

    cdef void task(self, Py_ssize_t start, int worker) noexcept nogil:
        self.run_in(<Steps>(<void**>self.pointers.data)[worker], start)

    cdef int run_in(self, Steps steps, Py_ssize_t start) except -1 nogil:
        steps.start_again(&self.rows[start, 0], self.weights[start])
        steps.n_held, steps.n_cautious = self.warm_ups[start, 0], self.warm_ups[start, 1]
        steps.run(&self.statistics[start, 1, 0])
        steps.copy_statistics(&self.statistics[start, 0, 0])
        memcpy(&self.labels[start, 0], &steps.scan.labels.current[0],
               sizeof(int32_t) * self.labels.shape[1])
        self.costs[start] = steps.scan.cost if steps.finished else NAN
        return 0


def shrunk_to_overall(Layout layout not None, summary, const double[:, ::1] sums not None, typical,
                      Geometry geometry not None):
    """Move a summary, in place, to the table's where chance explains the difference."""
    cdef Summary own = Summary(layout, *summary)
    cdef Typical whole = Typical(layout, *typical)
    expect_shape("sums", sums.shape, own.centres.shape[0], layout.width)
    expect_shape("typical centres", whole.centres.shape, 1, geometry.scale.shape[0])
    shrink(own, sums, whole, geometry)


cdef void shrink(Summary summary, const double[:, ::1] sums, Typical typical,
                 Geometry geometry) noexcept nogil:
    """A centre and its dispersion move halfway at a surprise of CLEAR."""
    cdef Py_ssize_t k, j
    cdef double shift, ratio, surprise, kept_share, mean, variance
    for k in range(summary.centres.shape[0]):
        for j in range(summary.centres.shape[1]):
            mean, variance = typical.centres[0, j], typical.dispersion[0, j]
            shift = summary.centres[k, j] - mean
            ratio = summary.dispersion[k, j] / variance if variance > 0 else 1
            # About twice the log-likelihood ratio of the cluster's bell to the table's.
            surprise = sums[k, MEMBERS] * (
                power(shift * geometry.scale[j], 2) + power(1 - ratio, 2) / (ratio + RATIO_OFFSET)
            )
            kept_share = 1 - 1 / (1 + power(surprise / CLEAR, 2))
            summary.centres[k, j] = mean + kept_share * shift
            summary.dispersion[k, j] = (1 + kept_share * (ratio - 1)) * variance
