"""A scan of Lloyd's algorithm, and whole runs of it with no Python between the steps."""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport uint64_t

from .assign cimport Assignment, Labels, Tiles
from .counter cimport Counter
from .distance cimport Distances, Geometry
from .formulas cimport power, to_power_weights
from .pool cimport ALONE, each
from .rows cimport MEMBERS, Buffer, Layout, Rows, expect_shape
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
    cdef double[:, ::1] weights, held_sums, held_reference
    cdef Buffer memory
    cdef double* history
    cdef uint64_t* fingerprints
    cdef Py_ssize_t n_held, n_cautious, max_iter, n_iter
    cdef double tol
    cdef readonly bint finished, converged, confirmed
    cdef readonly tuple held  # the sums and their reference, at the last of the held updates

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
        if n_held:
            self.held = scan.counter.sums.copy(), scan.counter.reference.copy()
            self.held_sums, self.held_reference = self.held

    @property
    def costs(self):
        """The cost of the start, and after each iteration."""
        return [self.history[i] for i in range(self.n_iter + 1)]

    cdef int run(self) except -1 nogil:
        cdef Py_ssize_t k, i
        if not self.warm_up(self.n_held, HOLD):
            return 0
        for k in range(self.weights.shape[0] if self.n_held else 0):
            for i in range(self.held_sums.shape[1]):
                self.held_sums[k, i] = self.scan.counter.sum_view[k, i]
            for i in range(self.held_reference.shape[1]):
                self.held_reference[k, i] = self.scan.counter.reference_view[k, i]
        self.finished = self.warm_up(self.n_cautious, CAUTIOUS) and self.converge()
        return 0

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
    cdef bint is_light
    for steps in runs:
        is_light = len(runs) > 1 and MOST_SEPARATE_EFFORT >= (
            steps.distances.rows.n_rows * steps.weights.shape[0] * steps.weights.shape[1]
        )
        steps.scan.aim_at(steps.distances, ALONE if is_light else max(n_threads, 1))
        if not is_light:
            steps.run()
            continue
        light.append(steps)
        if steps.scan.tiles is not None:
            steps.scan.tiles.fill(steps.rule.geometry)
    each(run_alone, light, n_threads)
    for steps in runs:
        steps.scan.assignment, steps.scan.counter.n_threads = None, max(n_threads, 1)


cdef void run_alone(void* steps) noexcept nogil:
    (<Steps>steps).run()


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
