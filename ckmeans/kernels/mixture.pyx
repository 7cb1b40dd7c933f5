"""What the kernels of EM work on: a mixture's components and sums, in one block of memory.

The E step reads the components and writes the sums, and the M step does the reverse, so a run
allocates nothing. The shapes are those of `Components` and `MixtureStats` in algorithms/mixture.
"""

import numpy as np

cimport cython
from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS,
    PyBUF_FORMAT,
    PyBUF_WRITABLE,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from libc.string cimport memcpy, memset, strcmp

from .rows cimport MOMENTS, WEIGHT, expect_shape

cdef enum:
    N_PARTS = 12  # of a block, each of which may end in part of a cache line


@cython.final
cdef class Scores:
    """A checked `Space`."""

    def __init__(self, space):
        cdef Layout layout = space.layout
        self.layout, self.tails, self.row_weight = layout, space.tails, space.row_weight
        self.shrinks, self.origin, self.scale = space.shrinks, space.origin, space.scale
        self.rounding_variance, self.positions = space.rounding_variance, space.positions
        self.multiplicity = space.score_multiplicity
        self.coded_multiplicity = space.coded_multiplicity
        self.member_sets, self.member_values = map(np.ascontiguousarray, space.members)
        self.n_scores = layout.n_numeric + layout.n_modes - layout.n_nominal
        self.n_slots = layout.width - layout.histogram
        expect_shape("origin", self.origin.shape, self.n_scores, -1)
        expect_shape("scale", self.scale.shape, self.n_scores, -1)
        expect_shape("rounding", self.rounding_variance.shape, self.n_scores, -1)
        expect_shape("positions", self.positions.shape, self.n_slots, -1)
        expect_shape("column weights", self.multiplicity.shape, self.n_scores, -1)
        expect_shape("column weights", self.coded_multiplicity.shape, layout.n_coded, -1)
        expect_shape("members", self.member_values.shape, self.member_sets.shape[0], -1)
        cdef Py_ssize_t i
        for i in range(self.member_sets.shape[0]):
            if not (0 <= self.member_sets[i] < self.n_slots
                    and 0 <= self.member_values[i] < self.n_slots):
                raise ValueError("An index lies outside its table.")


cdef int copy_in(str name, array, double* target, Py_ssize_t count) except -1:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
    cdef bint fits = view.len == count * <Py_ssize_t>sizeof(double) and not strcmp(view.format, "d")
    if fits:
        memcpy(target, view.buf, view.len)
    PyBuffer_Release(&view)
    if not fits:
        raise ValueError(f"{name} has shape {array.shape}, but this model needs {count} floats.")
    return 0


cdef copy_out(const void* source, shape, dtype=None):
    cdef Py_buffer view
    array = np.empty(shape, dtype)
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE)
    memcpy(view.buf, source, view.len)
    PyBuffer_Release(&view)
    return array


@cython.final
cdef class Mixture:
    """It starts as zeros. `joint` lists the scores that its `n_matrices` covariances span."""

    def __init__(self, Scores scores not None, Py_ssize_t n_clusters, joint=(),
                 Py_ssize_t n_matrices=0):
        cdef Py_ssize_t i, n = n_clusters, d = scores.n_scores, m = len(joint)
        if n < 1 or (m and n_matrices != 1 and n_matrices != n):
            raise ValueError("A mixture needs clusters, with one covariance or one each.")
        self.scores, self.n_clusters, self.n_joint = scores, n, m
        self.n_matrices = n_matrices if m else 0
        cdef Py_ssize_t matrices = self.n_matrices * m * m, table = n * scores.n_slots
        cdef Py_ssize_t size = (
            3 * n + (2 + N_FEATURES) * n * d + d + m + 2 * (matrices + table) + N_PARTS * padded(1)
        )
        self.memory = Buffer(sizeof(double) * size)
        cdef double* memory = <double*>self.memory.data
        memset(memory, 0, sizeof(double) * size)
        self.joint = <Py_ssize_t*>carve(&memory, m)
        self.shares, self.kept_shares = carve(&memory, n), carve(&memory, d)
        self.means, self.variances = carve(&memory, n * d), carve(&memory, n * d)
        self.probabilities, self.covariances = carve(&memory, table), carve(&memory, matrices)
        self.sizes, self.pulls = carve(&memory, n), carve(&memory, n)
        self.moments = carve(&memory, N_FEATURES * n * d)
        self.histogram, self.scatter = carve(&memory, table), carve(&memory, matrices)
        cdef list columns = joint.tolist() if m else []
        if m and (len(set(columns)) < m or min(columns) < 0 or max(columns) >= d):
            raise ValueError("The joint columns must be distinct columns of the table.")
        for i in range(m):
            self.joint[i] = columns[i]

    def put_components(self, components):
        cdef Py_ssize_t n = self.n_clusters, d = self.scores.n_scores
        shares, means, variances, probabilities, _, covariances, self.price = components
        copy_in("shares", shares, self.shares, n)
        copy_in("means", means, self.means, n * d)
        copy_in("variances", variances, self.variances, n * d)
        self.put_probabilities(probabilities)
        copy_in("covariances", covariances, self.covariances,
                self.n_matrices * self.n_joint * self.n_joint)

    def put_probabilities(self, probabilities):
        copy_in("probabilities", probabilities, self.probabilities,
                self.n_clusters * self.scores.n_slots)

    def put_sums(self, stats):
        cdef Py_ssize_t n = self.n_clusters
        sizes, pulls, moments, scatter, histogram, self.log_likelihood = stats
        copy_in("sizes", sizes, self.sizes, n)
        copy_in("pulls", pulls, self.pulls, n)
        copy_in("moments", moments, self.moments, N_FEATURES * n * self.scores.n_scores)
        copy_in("histogram", histogram, self.histogram, n * self.scores.n_slots)
        if self.n_joint:
            copy_in("scatter", scatter, self.scatter, self.n_matrices * self.n_joint * self.n_joint)

    def put_clusters(self, const double[:, ::1] sums not None,
                     const double[:, ::1] reference not None, const double[::1] unit not None):
        """The sums of a hard labelling, whose deviations were measured in `unit`."""
        cdef Scores scores = self.scores
        cdef Layout layout = scores.layout
        cdef Py_ssize_t k, j, slot, first, n = self.n_clusters, d = layout.n_numeric
        cdef Py_ssize_t part = n * scores.n_scores
        cdef double present, mean, ratio, score
        cdef double* moments
        cdef double* histogram
        expect_shape("sums", sums.shape, n, layout.width)
        expect_shape("reference", reference.shape, n, d)
        expect_shape("unit", unit.shape, d, -1)
        fill(self.moments, 0, N_FEATURES * part)
        for k in range(n):
            self.sizes[k] = self.pulls[k] = sums[k, WEIGHT]
            moments = self.moments + k * scores.n_scores
            histogram = self.histogram + k * scores.n_slots
            for j in range(d):
                present, ratio = sums[k, WEIGHT] - sums[k, MOMENTS + j], scores.scale[j] / unit[j]
                mean = (reference[k, j] - scores.origin[j]) * scores.scale[j] if present > 0 else 0
                moments[SCORES * part + j] = present * mean
                moments[SQUARES * part + j] = (
                    present * mean * mean + sums[k, MOMENTS + 2 * d + j] * (ratio * ratio)
                )
                moments[MISSING * part + j] = sums[k, MOMENTS + j]
            for slot in range(scores.n_slots):
                # A row that has left may leave rounding behind.
                histogram[slot] = max(sums[k, layout.histogram + slot], 0.0)
            for j in range(d, scores.n_scores):
                first = layout.first_slot[layout.n_nominal + j - d]
                moments[MISSING * part + j], histogram[first] = histogram[first], 0
                for slot in range(first + 1, first + layout.n_slots(layout.n_nominal + j - d)):
                    score = (scores.positions[slot] - scores.origin[j]) * scores.scale[j]
                    moments[SCORES * part + j] += histogram[slot] * score
                    moments[SQUARES * part + j] += histogram[slot] * score * score
                    histogram[slot] = 0

    def with_covariance(self, joint, Py_ssize_t n_matrices):
        """A start from which EM learns so many covariances over these scores."""
        cdef Mixture start = Mixture(self.scores, self.n_clusters, joint, n_matrices)
        cdef Py_ssize_t k, i, n = self.n_clusters, d = self.scores.n_scores, m = start.n_joint
        cdef double variance
        memcpy(start.shares, self.shares, sizeof(double) * n)
        memcpy(start.means, self.means, sizeof(double) * n * d)
        memcpy(start.variances, self.variances, sizeof(double) * n * d)
        memcpy(start.probabilities, self.probabilities, sizeof(double) * n * self.scores.n_slots)
        start.price = self.price
        for k in range(n):
            for i in range(m):
                variance = self.variances[k * d + start.joint[i]]
                if n_matrices == n:
                    start.covariances[(k * m + i) * m + i] = variance
                else:
                    start.covariances[i * m + i] += self.shares[k] * variance
        return start

    def components(self):
        cdef Py_ssize_t n = self.n_clusters, d = self.scores.n_scores, m = self.n_joint
        return (
            copy_out(self.shares, n), copy_out(self.means, (n, d)),
            copy_out(self.variances, (n, d)),
            copy_out(self.probabilities, (n, self.scores.n_slots)),
            copy_out(self.joint, m, np.intp), copy_out(self.covariances, (self.n_matrices, m, m)),
            self.price,
        )

    def sums(self):
        cdef Py_ssize_t n = self.n_clusters, m = self.n_joint
        return (
            copy_out(self.sizes, n), copy_out(self.pulls, n),
            copy_out(self.moments, (N_FEATURES, n, self.scores.n_scores)),
            copy_out(self.scatter, (self.n_matrices, m, m)),
            copy_out(self.histogram, (n, self.scores.n_slots)), self.log_likelihood,
        )

    def separating(self, double least_share):
        """A byte for each score: whether the last M step kept more than this share of its means."""
        return bytes([self.kept_shares[j] > least_share for j in range(self.scores.n_scores)])
