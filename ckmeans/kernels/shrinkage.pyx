"""Means and variances, each believed only as far as the rows support it.

Every column chooses, from a grid, how far its clusters differ from each other. The prior over the
grid is learned from all the columns at once, so a table of mostly noise comes to expect noise. The
*price* of the parameters is how far, in nats, their posterior lies from their prior. The
log-likelihood less that price is a lower bound on the evidence.
"""

from libc.math cimport log1p

from .isa cimport MOST_OPTIONS, PADDING, Options, padded, vector
from .mixture cimport carve, fill
from .priors cimport options_at, options_doubles

cdef enum:
    N_MEAN_OPTIONS = 11
    N_VARIANCE_OPTIONS = 6
    BLOCK_ITEMS = 2048  # enough to learn a prior from, and few enough for the cache

# Each runs from "no different" to "as different as can be".
MEAN_GRID = 0, 0.5, 1.5, 4, 12, 40, 150, 1e3, 1e4, 1e5, 1e7
VARIANCE_GRID = 0, 0.03, 0.1, 0.3, 1, 4
cdef double[N_MEAN_OPTIONS] mean_grid = MEAN_GRID
cdef double[N_MEAN_OPTIONS] mean_growth = [log1p(g) for g in MEAN_GRID]
cdef double[N_VARIANCE_OPTIONS] variance_grid = VARIANCE_GRID


cdef Py_ssize_t shrinkage_doubles(Py_ssize_t n_clusters, Py_ssize_t n_scores) noexcept nogil:
    return 3 * padded(n_scores) + padded(n_clusters * n_scores) + max(
        options_doubles(N_MEAN_OPTIONS, n_scores),
        options_doubles(N_VARIANCE_OPTIONS, min(n_clusters * n_scores, BLOCK_ITEMS)),
    )


cdef void shrink_scores(const Raw* raw, double* memory, double* means, double* variances,
                        double* kept, double* prices) noexcept nogil:
    """Also each score's price, and the share kept of its means' distances from the overall one."""
    cdef Py_ssize_t k, j, at, n = raw.n_clusters, d = raw.n_scores
    cdef double* overall = carve(&memory, d)
    cdef double* between = carve(&memory, d)
    cdef double* unexplained = carve(&memory, d)
    cdef double* log_ratios = carve(&memory, n * d)
    shrink_means(raw, memory, overall, between, unexplained, kept, prices)
    fill(log_ratios, 1, padded(n * d))
    for k in range(n):
        for j in range(d):
            at = k * d + j
            # One imagined row of the pooled variance keeps a tiny cluster from looking tight.
            log_ratios[at] = (
                raw.variances[at] + raw.floor[j] + raw.pooled[j] / max(raw.counts[at], 1.0)
            ) / (raw.pooled[j] + raw.floor[j])
    vector().logarithms(log_ratios, padded(n * d))
    shrink_variances(raw, memory, log_ratios, prices)
    cdef double* ratios = log_ratios
    vector().exponentials(ratios, padded(n * d))
    for k in range(n):
        for j in range(d):
            at = k * d + j
            means[at] = overall[j] + kept[j] * (raw.means[at] - overall[j])
            variances[at] = (raw.pooled[j] + raw.floor[j] + unexplained[j]) * ratios[at]


cdef void shrink_means(const Raw* raw, double* memory, double* overall, double* between,
                       double* unexplained, double* kept, double* prices) noexcept nogil:
    """Under option g, a cluster's true mean strays from the overall one g times as much, in
    variance, as its sample mean strays from the true one. The share kept is then g / (1 + g).
    """
    cdef Py_ssize_t k, j, option, n = raw.n_clusters, d = raw.n_scores
    cdef double g, total, deviation, chance, growth
    cdef double prior[MOST_OPTIONS]
    cdef Options options = options_at(memory, N_MEAN_OPTIONS, d)
    for j in range(d):
        total = overall[j] = between[j] = 0
        for k in range(n):
            total += raw.counts[k * d + j]
            overall[j] += raw.counts[k * d + j] * raw.means[k * d + j]
        overall[j] /= total
        for k in range(n):
            deviation = raw.means[k * d + j] - overall[j]
            between[j] += raw.counts[k * d + j] * deviation * deviation
        unexplained[j] = between[j] / total
        between[j] /= raw.pooled[j] + raw.floor[j]
        options.weights[j] = raw.multiplicity[j]
    for option in range(N_MEAN_OPTIONS):
        g, growth = 1 / (1 + mean_grid[option]), (n - 1) * mean_growth[option]
        for j in range(d):
            options.logs[option * options.n_items + j] = -(between[j] * g + growth) / 2
    vector().exponentiate(&options)
    vector().learn_prior(&options, prior)
    vector().choose(&options, prior)
    for j in range(d):
        prices[j], kept[j] = options.price[j], 0
    for option in range(N_MEAN_OPTIONS):
        g, growth = 1 / (1 + mean_grid[option]), (n - 1) * mean_growth[option]
        for j in range(d):
            chance = options.posterior[option * options.n_items + j]
            kept[j] += chance * (mean_grid[option] * g)
            prices[j] += chance * (growth + between[j] * (mean_grid[option] * g * g)) / 2
    for j in range(d):
        unexplained[j] *= (1 - kept[j]) * (1 - kept[j])


# What the options make of a variance that so many rows measure. It is kept while they stay as many.
ctypedef struct Measured:
    double rows
    double log_growth[PADDING]
    double precision[N_VARIANCE_OPTIONS]


cdef inline void measured_by(Measured* measured, double rows) noexcept nogil:
    cdef Py_ssize_t option
    cdef double information  # the inverse of the variance with which they measure it
    if rows != measured.rows:
        measured.rows, information = rows, max(rows - 1, 1.0) / 2
        fill(measured.log_growth, 1, PADDING)
        for option in range(N_VARIANCE_OPTIONS):
            measured.log_growth[option] += variance_grid[option] * information
            measured.precision[option] = information / measured.log_growth[option]
        vector().logarithms(measured.log_growth, PADDING)


cdef void shrink_variances(const Raw* raw, double* memory, double* log_ratios,
                           double* prices) noexcept nogil:
    """Shrink, in place, the log of each cluster's variance over the pooled one.

    Under option g the true log-ratio has variance g, and n rows measure it with variance 2 / n. An
    item is a cluster's column. There may be very many, so they are taken in blocks.
    """
    cdef Py_ssize_t first = 0, n_items = raw.n_clusters * raw.n_scores
    cdef Options options = options_at(memory, N_VARIANCE_OPTIONS, min(n_items, BLOCK_ITEMS))
    cdef double prior[MOST_OPTIONS]
    # Items all along the table teach the prior. The step shares no factor with a usual width.
    weigh_items(raw, &options, log_ratios, 0,
                1 if n_items <= BLOCK_ITEMS else (n_items // BLOCK_ITEMS + 1) | 1)
    vector().learn_prior(&options, prior)
    while first < n_items:
        if n_items > BLOCK_ITEMS:
            weigh_items(raw, &options, log_ratios, first, 1)
        vector().choose(&options, prior)
        conclude(raw, &options, log_ratios, first, prices)
        first += BLOCK_ITEMS


cdef void weigh_items(const Raw* raw, Options* options, const double* log_ratios, Py_ssize_t first,
                      Py_ssize_t step) noexcept nogil:
    cdef Py_ssize_t i = 0, option, at = first, j = first % max(raw.n_scores, 1)
    cdef double square
    cdef Measured measured
    measured.rows = 0  # no count is 0
    while i < options.n_items and at < raw.n_clusters * raw.n_scores:
        measured_by(&measured, raw.counts[at])
        square = log_ratios[at] * log_ratios[at]
        options.weights[i] = step * raw.multiplicity[j]
        for option in range(N_VARIANCE_OPTIONS):
            options.logs[option * options.n_items + i] = (
                -(square * measured.precision[option] + measured.log_growth[option]) / 2
            )
        i, at, j = i + 1, at + step, j + step
        while j >= raw.n_scores:
            j -= raw.n_scores
    vector().exponentiate(options)


cdef void conclude(const Raw* raw, const Options* options, double* log_ratios, Py_ssize_t first,
                   double* prices) noexcept nogil:
    cdef Py_ssize_t i, option, j = first % raw.n_scores
    cdef double chance, kept, share, price, square
    cdef Measured measured
    measured.rows = 0  # no count is 0
    for i in range(min(BLOCK_ITEMS, raw.n_clusters * raw.n_scores - first)):
        measured_by(&measured, raw.counts[first + i])
        square, share, price = log_ratios[first + i] * log_ratios[first + i], 0, 0
        for option in range(N_VARIANCE_OPTIONS):
            chance = options.posterior[option * options.n_items + i]
            kept = variance_grid[option] * measured.precision[option]
            share += chance * kept
            price += chance * (
                measured.log_growth[option] + square * kept * measured.precision[option]
            )
        log_ratios[first + i] *= share
        prices[j] += options.price[i] + price / 2
        j = j + 1 if j + 1 < raw.n_scores else 0
