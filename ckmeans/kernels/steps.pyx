"""A scan of Lloyd's algorithm, and whole runs of it with no Python between the steps."""

import numpy as np

cimport cython
from libc.math cimport fabs

from .assign cimport Labels, Tiles
from .counter cimport Counter
from .distance cimport Distances, Geometry
from .formulas cimport power, to_power_weights
from .rows cimport MEMBERS, Layout, Rows, expect_shape
from .summary cimport Summary, Typical, write_summary

cdef enum:
    LEARN, HOLD, CAUTIOUS  # what an update does with the weights

cdef double CLEAR = 10  # a chi-squared of two degrees exceeds this once in 150
# Added to a ratio of dispersions, so that a cluster with none is not infinitely surprising.
cdef double RATIO_OFFSET = 0.4


@cython.final
cdef class Scan:
    """Scans of one table. After the first, only the rows that moved touch the statistics."""

    cdef readonly Labels labels
    cdef readonly Counter counter
    cdef Tiles tiles
    cdef bint count_afresh

    def __init__(self, Rows rows not None, Geometry geometry not None, Py_ssize_t n_clusters,
                 Tiles tiles, int n_threads):
        self.labels, self.tiles, self.count_afresh = Labels(rows, n_clusters), tiles, True
        self.counter = Counter(rows, n_clusters, geometry.unit_array, geometry.floor_array,
                               n_threads)

    cpdef double run(self, Distances model) except? -1:
        """Label and count the rows. Return their cost, in all but the uncertain columns."""
        self.labels.assign(model, self.tiles, self.counter.n_threads)
        self.counter.skip_nan = model.saw_missing
        # A row that moves is counted twice, out and in.
        if self.count_afresh or self.labels.n_moved > model.rows.n_rows // 2:
            self.counter.count_all(self.labels, model.centres)
        elif self.labels.n_moved:
            self.counter.count_moved(self.labels)
        self.count_afresh = self.counter.has_empty()  # it has no mean to keep moments around
        cdef double cost = model.cost(self.counter.sum_view, self.counter.reference_view)
        return cost + self.labels.surcharge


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

    It knows only the usual course of a run. Its methods give up, and return False or None, at an
    empty cluster or a cycle.
    """

    cdef Scan scan
    cdef Rule rule
    cdef Distances distances
    cdef Summary summary
    cdef double[:, ::1] weights
    cdef readonly bint converged, confirmed

    def __init__(self, Scan scan not None, Rule rule not None, centres, modes, masses, weights):
        cdef Rows rows = scan.counter.rows
        rows.require_dense()
        if rows.layout.n_masses or rule.typical.layout.arguments[:3] != rows.layout.arguments[:3]:
            raise ValueError("These steps cannot take this table's columns.")
        self.scan, self.rule, self.weights = scan, rule, weights
        self.distances = Distances(rows, rule.geometry, centres, modes, masses, weights)
        self.summary = Summary(rows.layout, centres, modes, masses, np.empty_like(weights))

    def warm_up(self, Py_ssize_t n_steps, bint cautiously):
        """So many updates, or fewer if no row moves: with the weights held, or else cautiously."""
        cdef Py_ssize_t step
        for step in range(n_steps):
            self.scan.run(self.distances)
            if step and not self.scan.labels.n_moved:
                break
            if not self.update(CAUTIOUS if cautiously else HOLD):
                return False
        return True

    def converge(self, Py_ssize_t max_iter, double tol):
        """The cost of the start, and after each iteration."""
        cdef double before, cost = self.scan.run(self.distances)
        cdef list costs = [cost]
        cdef set seen = {self.scan.labels.fingerprint}
        while not self.converged and len(costs) <= max_iter:
            if not self.update(LEARN):
                return None
            before, cost = cost, self.scan.run(self.distances)
            costs.append(cost)
            self.confirmed = not self.scan.labels.n_moved
            if not self.confirmed and self.scan.labels.fingerprint in seen:
                return None
            seen.add(self.scan.labels.fingerprint)
            self.converged = self.confirmed or (
                fabs(before - cost) < tol * before and not self.scan.count_afresh
            )
        return costs

    cdef bint update(self, int manner) except -1:
        cdef Py_ssize_t k, j
        cdef Geometry geometry = self.rule.geometry
        cdef bint learning = geometry.exponent != 0 and manner != HOLD
        if self.scan.count_afresh or self.distances.saw_infinity:
            return False
        write_summary(self.summary, self.scan.counter.sum_view, self.scan.counter.reference_view,
                      self.rule.typical, True, learning or manner == CAUTIOUS)
        if manner == CAUTIOUS:
            shrink(self.summary, self.scan.counter.sum_view, self.rule.typical, geometry)
        if learning:
            for k in range(self.weights.shape[0]):
                for j in range(self.weights.shape[1]):
                    self.weights[k, j] = self.summary.dispersion[k, j] + geometry.floor[j]
                    self.weights[k, j] *= self.rule.term_sizes[j]
            to_power_weights(self.weights, self.rule.multiplicity, geometry.exponent)
        self.distances.prepare()
        return True


def shrunk_to_overall(Layout layout not None, summary, const double[:, ::1] sums not None, typical,
                      Geometry geometry not None):
    """Move a summary, in place, to the table's where chance explains the difference."""
    cdef Summary own = Summary(layout, *summary)
    cdef Typical whole = Typical(layout, *typical)
    expect_shape("sums", sums.shape, own.centres.shape[0], layout.width)
    expect_shape("typical centres", whole.centres.shape, 1, geometry.scale.shape[0])
    shrink(own, sums, whole, geometry)


cdef void shrink(Summary summary, const double[:, ::1] sums, Typical typical,
                 Geometry geometry) noexcept:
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
