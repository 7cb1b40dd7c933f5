"""The M step: means, variances and frequencies, each believed only as far as the rows support it.

Every column chooses, from a grid, how far its clusters differ from each other. The prior over the
grid is learned from all the columns at once, so a table of mostly noise comes to expect noise. Each
function also returns the *price* of its parameters in nats: how far their posterior lies from their
prior. The log-likelihood less that price is a lower bound on the evidence.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, lgamma, log, log1p

from .isa cimport padded, vector
from .rows cimport Layout, expect_shape
from .triangles cimport dot

cdef enum:
    MOST_OPTIONS = 16  # in a grid
    BLOCK_ITEMS = 2048  # enough to learn a prior from, and few enough for the cache
    PRIOR_ROUNDS = 8  # of EM; more would make the prior too sure of itself on a few columns

cdef double PRIOR_COUNT = 0.3  # imagined columns for each option, so that none is ruled out
cdef double NO_ROWS = 1e-6  # keeps the sums of an empty cluster from dividing by 0


@cython.final
@cython.internal
cdef class Options:
    """Items that each choose one option of a grid, under a prior that is learned from them all.

    The caller fills `logs`, options x items, with log-likelihoods. Items of weight 0 teach nothing.
    """

    cdef double[:, ::1] logs, posterior
    cdef double[::1] weights, price, totals
    cdef double prior[MOST_OPTIONS]

    def __init__(self, Py_ssize_t n_options, Py_ssize_t n_items):
        if not 0 < n_options <= MOST_OPTIONS:
            raise ValueError(f"A grid has 1 to {MOST_OPTIONS} options.")
        self.logs, self.posterior = np.zeros((2, n_options, padded(max(n_items, 1))))
        self.weights, self.price, self.totals = np.zeros((3, self.logs.shape[1]))

    cdef void learn_prior(self) noexcept:
        cdef Py_ssize_t i, option, n_options = self.logs.shape[0], n = self.logs.shape[1]
        cdef double total
        self.exponentiate()
        for option in range(n_options):
            self.prior[option] = 1.0 / n_options
        for _ in range(PRIOR_ROUNDS):
            self.add_up()
            for i in range(n):
                self.totals[i] = self.weights[i] / self.totals[i]
            total = 0
            for option in range(n_options):
                self.prior[option] *= dot(&self.posterior[option, 0], &self.totals[0], n)
                self.prior[option] += PRIOR_COUNT
                total += self.prior[option]
            for option in range(n_options):
                self.prior[option] /= total

    cdef void choose(self) noexcept:
        """Each item's posterior, and the price of its choice."""
        cdef Py_ssize_t i, option, n = self.logs.shape[1]
        cdef double prior
        cdef double* price = &self.price[0]
        cdef double* totals = &self.totals[0]
        cdef double* posterior
        cdef const double* logs
        self.exponentiate()
        self.add_up()
        for i in range(n):
            price[i] = totals[i] = 1 / totals[i]
        vector().logarithms(price, n)
        for option in range(self.logs.shape[0]):
            prior, logs = self.prior[option], &self.logs[option, 0]
            posterior = &self.posterior[option, 0]
            for i in range(n):
                posterior[i] *= prior * totals[i]
                price[i] += posterior[i] * logs[i]

    cdef void exponentiate(self) noexcept:
        """Make each item's best log 0, and put the likelihoods in `posterior`."""
        cdef Py_ssize_t i, option, n = self.logs.shape[1]
        cdef double* best = &self.totals[0]
        cdef double* logs
        for i in range(n):
            best[i] = -INFINITY
        for option in range(self.logs.shape[0]):
            logs = &self.logs[option, 0]
            for i in range(n):
                best[i] = max(best[i], logs[i])
        for option in range(self.logs.shape[0]):
            logs = &self.logs[option, 0]
            for i in range(n):
                logs[i] -= best[i]
            vector().exponentials(logs, n, &self.posterior[option, 0])

    cdef void add_up(self) noexcept:
        cdef Py_ssize_t i, option, n = self.logs.shape[1]
        cdef double prior
        cdef double* totals = &self.totals[0]
        cdef const double* likelihoods
        for i in range(n):
            totals[i] = 0
        for option in range(self.logs.shape[0]):
            prior, likelihoods = self.prior[option], &self.posterior[option, 0]
            for i in range(n):
                totals[i] += prior * likelihoods[i]


def column_moments(const double[::1] sizes not None, const double[::1] pulls not None,
                   const double[:, :, ::1] moments not None):
    """Clusters x columns of each: the rows that have the column, their mean and their variance."""
    cdef Py_ssize_t k, j, n = sizes.shape[0], d = moments.shape[2]
    cdef double pull, mean
    expect_shape("pulls", pulls.shape, n, -1)
    expect_shape("moments", moments.shape, 3, n)
    result = np.zeros((3, n, d))
    cdef double[:, :, ::1] out = result
    for k in range(n):
        for j in range(d):
            pull = pulls[k] - moments[2, k, j]
            out[0, k, j] = NO_ROWS
            if pull > NO_ROWS * pulls[k]:
                mean = moments[0, k, j] / pull
                out[0, k, j] += sizes[k] * pull / pulls[k]
                out[1, k, j], out[2, k, j] = mean, max(moments[1, k, j] / pull - mean * mean, 0.0)
    return result


def shrink_means(const double[:, ::1] counts not None, const double[:, ::1] means not None,
                 const double[::1] noise not None, const double[::1] multiplicity not None,
                 const double[::1] grid not None):
    """Per column: the overall mean, the share kept of each cluster's distance from it, the variance
    that the rest leaves unexplained, and the price.

    Under option g, a cluster's true mean strays from the overall one g times as much, in variance,
    as its sample mean strays from the true one. The share kept is then g / (1 + g).
    """
    cdef Py_ssize_t k, j, option, n = counts.shape[0], d = counts.shape[1]
    cdef double g, total, chance, kept, freedom = n - 1
    cdef double logs[MOST_OPTIONS]
    expect_shape("means", means.shape, n, d)
    expect_shape("noise", noise.shape, d, -1)
    expect_shape("column weights", multiplicity.shape, d, -1)
    cdef Options options = Options(grid.shape[0], d)
    result = np.zeros((4, d))
    cdef double[::1] overall = result[0], share = result[1], left = result[2], price = result[3]
    cdef double[::1] between = np.zeros(d)
    for option in range(grid.shape[0]):
        logs[option] = freedom * log1p(grid[option])
    for j in range(d):
        total = 0
        for k in range(n):
            total += counts[k, j]
            overall[j] += counts[k, j] * means[k, j]
        overall[j] /= total
        for k in range(n):
            between[j] += counts[k, j] * (means[k, j] - overall[j]) * (means[k, j] - overall[j])
        left[j], between[j] = between[j] / total, between[j] / noise[j]
        options.weights[j] = multiplicity[j]
        for option in range(grid.shape[0]):
            options.logs[option, j] = -(between[j] / (1 + grid[option]) + logs[option]) / 2
    options.learn_prior()
    options.choose()
    for j in range(d):
        price[j] = options.price[j]
        for option in range(grid.shape[0]):
            g, chance = grid[option], options.posterior[option, j]
            kept = g / (1 + g)
            share[j] += chance * kept
            price[j] += chance * (logs[option] + between[j] * kept / (1 + g)) / 2
        left[j] *= (1 - share[j]) * (1 - share[j])
    return result


def shrink_variances(const double[:, ::1] counts not None, const double[:, ::1] log_ratios not None,
                     const double[::1] multiplicity not None, const double[::1] grid not None):
    """Shrink the log of each cluster's variance over the pooled one. Also each column's price.

    Under option g the true log-ratio has variance g, and n rows measure it with variance 2 / n.
    """
    cdef Py_ssize_t first = 0, n_items = counts.shape[0] * counts.shape[1]
    expect_shape("ratios", log_ratios.shape, counts.shape[0], counts.shape[1])
    expect_shape("column weights", multiplicity.shape, counts.shape[1], -1)
    cdef VarianceOptions items = VarianceOptions()
    items.counts, items.log_ratios, items.multiplicity = counts, log_ratios, multiplicity
    items.grid, items.options = grid, Options(grid.shape[0], min(n_items, BLOCK_ITEMS))
    items.shrunk = shrunk = np.zeros((counts.shape[0], counts.shape[1]))
    items.price = price = np.zeros(counts.shape[1])
    items.rows = -1
    # Items all along the table teach the prior. The step shares no factor with a usual width.
    items.fill(0, 1 if n_items <= BLOCK_ITEMS else (n_items // BLOCK_ITEMS + 1) | 1)
    items.options.learn_prior()
    while first < n_items:
        if n_items > BLOCK_ITEMS:
            items.fill(first, 1)
        items.options.choose()
        items.conclude(first)
        first += BLOCK_ITEMS
    return shrunk, price


@cython.final
@cython.internal
cdef class VarianceOptions:
    """An item is a cluster's column. There may be very many, so they are taken in blocks."""

    cdef const double[:, ::1] counts, log_ratios
    cdef const double[::1] multiplicity, grid
    cdef double[:, ::1] shrunk
    cdef double[::1] price
    cdef Options options
    cdef double rows  # that the next two were worked out for
    cdef double log_growth[MOST_OPTIONS]
    cdef double precision[MOST_OPTIONS]

    cdef inline void prepare(self, double rows) noexcept:
        """The counts of a cluster's columns differ only by missing cells."""
        cdef Py_ssize_t option
        cdef double noise = 2 / max(rows - 1, 1.0)
        if rows != self.rows:
            self.rows = rows
            for option in range(self.grid.shape[0]):
                self.log_growth[option] = log1p(self.grid[option] / noise)
                self.precision[option] = 1 / (noise + self.grid[option])

    cdef void fill(self, Py_ssize_t first, Py_ssize_t step) noexcept:
        cdef Py_ssize_t i, option, d = self.counts.shape[1]
        cdef Py_ssize_t k = first // max(d, 1), j = first - k * d
        cdef double square
        for i in range(self.options.logs.shape[1]):
            if d == 0 or k >= self.counts.shape[0]:
                return
            self.prepare(self.counts[k, j])
            square = self.log_ratios[k, j] * self.log_ratios[k, j]
            self.options.weights[i] = step * self.multiplicity[j]
            for option in range(self.grid.shape[0]):
                self.options.logs[option, i] = (
                    -(square * self.precision[option] + self.log_growth[option]) / 2
                )
            j += step
            while j >= d:
                k, j = k + 1, j - d

    cdef void conclude(self, Py_ssize_t first) noexcept:
        cdef Py_ssize_t i, option, d = self.counts.shape[1], k = first // d, j = first - k * d
        cdef double chance, kept, share, price, square
        for i in range(min(BLOCK_ITEMS, self.counts.shape[0] * d - first)):
            self.prepare(self.counts[k, j])
            square, share, price = self.log_ratios[k, j] * self.log_ratios[k, j], 0, 0
            for option in range(self.grid.shape[0]):
                chance = self.options.posterior[option, i]
                kept = self.grid[option] * self.precision[option]
                share += chance * kept
                price += chance * (self.log_growth[option] + square * kept * self.precision[option])
            self.shrunk[k, j] = share * self.log_ratios[k, j]
            self.price[j] += self.options.price[i] + price / 2
            j += 1
            if j == d:
                k, j = k + 1, 0


def shrink_frequencies(Layout layout not None, const double[:, ::1] counts not None,
                       const double[::1] multiplicity not None, const double[::1] grid not None):
    """Each cluster's probabilities of the values that `counts` has, and the price of them all.

    Under option g they follow a Dirichlet prior around those of all the rows, of g rows for each
    value.
    """
    cdef Py_ssize_t k, column, option, slot, first, last, n = counts.shape[0]
    cdef double strength, size, prior, chance, price = 0
    expect_shape("counts", counts.shape, n, layout.width - layout.histogram)
    expect_shape("column weights", multiplicity.shape, layout.n_coded, -1)
    cdef Options options = Options(grid.shape[0], layout.n_coded)
    cdef double[:, ::1] probabilities = np.zeros((n, counts.shape[1]))
    cdef double[:, ::1] sizes = np.zeros((layout.n_coded, n))
    cdef double[::1] n_values = np.zeros(layout.n_coded), overall = np.zeros(counts.shape[1])
    for column in range(layout.n_coded):
        first, last = layout.first_slot[column] + 1, layout.first_slot[column + 1]
        size = 0
        for slot in range(first, last):
            for k in range(n):
                sizes[column, k] += counts[k, slot]
                overall[slot] += counts[k, slot]
            n_values[column] += overall[slot] > 0
            size += overall[slot]
        if n_values[column] == 0:
            continue
        for slot in range(first, last):
            overall[slot] /= size
        options.weights[column] = multiplicity[column] if n_values[column] > 1 else 0
        for option in range(grid.shape[0]):
            strength = grid[option] * n_values[column]
            for k in range(n):
                options.logs[option, column] -= log_rising(strength, sizes[column, k])
                for slot in range(first, last):
                    options.logs[option, column] += log_rising(strength * overall[slot],
                                                               counts[k, slot])
    cdef double[:, ::1] marginal = np.array(options.logs)
    options.learn_prior()
    options.choose()
    for column in range(layout.n_coded):
        if n_values[column] == 0:
            continue
        first, last = layout.first_slot[column] + 1, layout.first_slot[column + 1]
        price += multiplicity[column] * options.price[column]
        for option in range(grid.shape[0]):
            strength, chance = grid[option] * n_values[column], options.posterior[option, column]
            price -= multiplicity[column] * chance * marginal[option, column]
            for k in range(n):
                size = sizes[column, k] + strength
                for slot in range(first, last):
                    prior = strength * overall[slot]
                    probabilities[k, slot] += chance * (counts[k, slot] + prior) / size
        for k in range(n):
            for slot in range(first, last):
                if probabilities[k, slot] > 0:
                    price += multiplicity[column] * counts[k, slot] * log(probabilities[k, slot])
    return probabilities.base, price


cdef inline double log_rising(double start, double steps) noexcept:
    """The log of start (start + 1) ... (start + steps - 1)."""
    return lgamma(start + steps) - lgamma(start) if steps > 0 and start > 0 else 0
