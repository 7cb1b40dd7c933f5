"""The M step: from a mixture's sums to its next components. docs/mixture.md has the formulas."""

cimport cython
from libc.float cimport DBL_MIN
from libc.math cimport log, log1p
from libc.string cimport memcpy

from .frequencies cimport frequency_doubles, learn_probabilities
from .isa cimport padded
from .mixture cimport MISSING, SCORES, SQUARES, carve, fill
from .rows cimport Buffer
from .shrinkage cimport shrink_scores, shrinkage_doubles

# Added to the variance of each score, so that no cluster collapses onto a few rows. Among clusters
# that are all tighter than that, it is a share of their own variance.
FLOOR = 0.01
cdef double MOST_FLOOR = FLOOR, RELATIVE_FLOOR = 0.2, LEAST_FLOOR = 1e-7
# A covariance gets this share of it. With more, the thin directions that part correlated clusters
# drown; with less, near-collinear columns of real tables outvote the rest.
cdef double JOINT_FLOOR_SHARE = 0.5
# A cluster's own covariance leans on the pooled one as on the rows of so many average clusters,
# and on a few more rows than it has columns.
cdef double POOLED_CLUSTERS = 3, POOLED_SPARE_ROWS = 5
cdef double NO_ROWS = 1e-6  # keeps the sums of an empty cluster from dividing by 0


def maximise(Mixture mixture not None, bint after_scan):
    """Unless `after_scan`, it has no probabilities yet, and a set's values count alike."""
    if not after_scan:
        fill(mixture.probabilities, 1, mixture.n_clusters * mixture.scores.n_slots)
    cdef Maximisation step = Maximisation(mixture)
    cdef Buffer memory = Buffer(sizeof(double) * step.doubles)
    step.settle(<double*>memory.data)
    step.run()


@cython.final
cdef class Maximisation:
    def __cinit__(self, Mixture mixture not None):
        cdef Py_ssize_t n = mixture.n_clusters, d = mixture.scores.n_scores, m = mixture.n_joint
        cdef Py_ssize_t scratch = max(shrinkage_doubles(n, d), frequency_doubles(mixture),
                                      m * m + m)
        self.mixture = mixture
        self.doubles = padded(n) + 3 * padded(n * d) + 3 * padded(d) + padded(scratch)

    cdef void settle(self, double* memory) noexcept nogil:
        """Nothing in that memory is kept from one run to the next."""
        cdef Py_ssize_t n = self.mixture.n_clusters, d = self.mixture.scores.n_scores
        self.raw = Raw(
            n_clusters=n, n_scores=d, counts=carve(&memory, n * d), means=carve(&memory, n * d),
            variances=carve(&memory, n * d), pooled=carve(&memory, d), floor=carve(&memory, d),
            multiplicity=NULL,
        )
        if d:
            self.raw.multiplicity = &self.mixture.scores.multiplicity[0]
        self.sizes, self.prices = carve(&memory, n), carve(&memory, d)
        self.scratch = memory

    cdef void run(self) noexcept nogil:
        cdef Py_ssize_t k, j, n = self.mixture.n_clusters, d = self.raw.n_scores
        cdef bint shrinks = self.mixture.scores.shrinks
        self.n_rows = 0
        for k in range(n):
            self.sizes[k] = self.mixture.sizes[k] / self.mixture.scores.row_weight
            self.n_rows += self.sizes[k]
        for k in range(n):
            self.mixture.shares[k] = (self.sizes[k] + shrinks) / (self.n_rows + n * shrinks)
        cdef double price = (n - 1) * log(max(self.n_rows, 1.0)) / 2
        self.mixture.category_price = 0
        if self.mixture.scores.layout.n_nominal or self.mixture.scores.layout.n_masses:
            self.mixture.category_price = learn_probabilities(self.mixture, self.scratch)
        else:
            fill(self.mixture.probabilities, 0, n * self.mixture.scores.n_slots)
        self.measure_scores()
        self.set_floor(1)
        if self.mixture.n_joint == d:  # all keep their means, and a covariance has their variances
            fill(self.mixture.kept_shares, 1, d)
        elif shrinks:
            shrink_scores(&self.raw, self.scratch, self.mixture.means, self.mixture.variances,
                          self.mixture.kept_shares, self.prices)
            for j in range(self.mixture.n_joint):
                self.prices[self.mixture.joint[j]] = 0
            for j in range(d):
                price += self.prices[j] * self.raw.multiplicity[j]
        else:
            memcpy(self.mixture.means, self.raw.means, sizeof(double) * n * d)
            for j in range(n * d):
                self.mixture.variances[j] = self.raw.variances[j] + LEAST_FLOOR
        if self.mixture.n_joint:
            price += self.learn_covariances()
        self.mixture.price = price + self.mixture.category_price

    cdef void measure_scores(self) noexcept nogil:
        """The rows that have each score in each cluster, their mean and their variance."""
        cdef Py_ssize_t k, j, at, n = self.mixture.n_clusters, d = self.raw.n_scores
        cdef const double* moments = self.mixture.moments
        cdef double* totals = self.prices
        cdef double pull, whole_pull, mean
        fill(self.raw.pooled, 0, d)
        fill(totals, 0, d)
        for k in range(n):
            whole_pull = self.mixture.pulls[k]
            for j in range(d):
                at = k * d + j
                pull = whole_pull - moments[MISSING * n * d + at]
                self.raw.counts[at], self.raw.means[at], self.raw.variances[at] = NO_ROWS, 0, 0
                if pull > NO_ROWS * whole_pull:
                    self.raw.counts[at] += self.sizes[k] * pull / whole_pull
                    self.raw.means[at] = mean = moments[SCORES * n * d + at] / pull
                    self.raw.variances[at] = max(moments[SQUARES * n * d + at] / pull - mean * mean,
                                                 0.0)
                self.raw.pooled[j] += self.raw.counts[at] * self.raw.variances[at]
                totals[j] += self.raw.counts[at]
        for j in range(d):
            self.raw.pooled[j] /= totals[j]

    cdef void set_floor(self, double share) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.raw.n_scores):
            self.raw.floor[j] = LEAST_FLOOR
            if self.mixture.scores.shrinks:
                self.raw.floor[j] = self.mixture.scores.rounding_variance[j] + share * min(
                    MOST_FLOOR, RELATIVE_FLOOR * self.raw.pooled[j] + LEAST_FLOOR
                )

    cdef double learn_covariances(self) noexcept nogil:
        """The joint scores keep their raw means. Return the price of those and of the matrices."""
        cdef Py_ssize_t k, i, at, n = self.mixture.n_clusters, d = self.raw.n_scores
        cdef Py_ssize_t m = self.mixture.n_joint, n_matrices = self.mixture.n_matrices
        cdef const Py_ssize_t* joint = self.mixture.joint
        cdef double* pooled = self.scratch
        cdef double* matrix
        cdef double kept, variance, price = 0, lean = m + POOLED_SPARE_ROWS
        self.set_floor(JOINT_FLOOR_SHARE)
        self.pool_scatter(pooled)
        if self.mixture.scores.shrinks:
            # As many imagined rows as there are columns, with no correlation, keep it invertible.
            kept = self.n_rows / (self.n_rows + m)
            for i in range(m):
                variance = pooled[i * m + i]
                for at in range(i * m, (i + 1) * m):
                    pooled[at] *= kept
                pooled[i * m + i] = variance
            price = ((n - 1) * m + m * (m - 1) / 2.0) * log(max(self.n_rows, 1.0)) / 2
        # The size of an average row's cluster. With rows / K, a needless tiny cluster would free
        # the others.
        for k in range(n):
            lean += POOLED_CLUSTERS * self.sizes[k] * self.sizes[k] / self.n_rows
        for k in range(n_matrices):
            matrix = self.mixture.covariances + k * m * m
            if n_matrices == 1:
                memcpy(matrix, pooled, sizeof(double) * m * m)
            elif self.mixture.scores.shrinks:
                kept = self.sizes[k] / (self.sizes[k] + lean)
                price += m * (m + 1) / 4.0 * (log1p(self.sizes[k] / lean) + kept)
                for at in range(m * m):
                    matrix[at] = pooled[at] + kept * (matrix[at] - pooled[at])
            for i in range(m):
                matrix[i * m + i] += self.raw.floor[joint[i]]
        for k in range(n):
            matrix = self.mixture.covariances + min(k, n_matrices - 1) * m * m
            for i in range(m):
                self.mixture.means[k * d + joint[i]] = self.raw.means[k * d + joint[i]]
                self.mixture.variances[k * d + joint[i]] = matrix[i * m + i]
        return price

    cdef void pool_scatter(self, double* pooled) noexcept nogil:
        """The covariance within all the clusters. Their own ones, if any, are left in place."""
        cdef Py_ssize_t k, i, j, m = self.mixture.n_joint, d = self.raw.n_scores
        cdef bint is_shared = self.mixture.n_matrices == 1
        cdef double* mean = pooled + m * m
        cdef double* own
        cdef const double* scatter = self.mixture.scatter
        cdef double pull, inverse, share, all_pulls = 0
        fill(pooled, 0, m * m)
        for k in range(self.mixture.n_clusters):
            pull, share = max(self.mixture.pulls[k], DBL_MIN), self.sizes[k] / self.n_rows
            all_pulls, inverse = all_pulls + pull, 1 / pull
            for i in range(m):
                mean[i] = self.raw.means[k * d + self.mixture.joint[i]]
            for i in range(m):
                if is_shared:
                    for j in range(m):
                        pooled[i * m + j] += pull * (mean[i] * mean[j])
                    continue
                own = self.mixture.covariances + (k * m + i) * m
                for j in range(m):
                    own[j] = scatter[(k * m + i) * m + j] * inverse - mean[i] * mean[j]
                    pooled[i * m + j] += share * own[j]
        if is_shared:
            inverse = 1 / all_pulls
            for i in range(m * m):
                pooled[i] = (scatter[i] - pooled[i]) * inverse
