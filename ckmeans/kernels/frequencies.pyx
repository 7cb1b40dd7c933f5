"""Each cluster's probabilities of the categories, shrunk to those of all the rows.

Under option g they follow a Dirichlet prior around those of all the rows, of g rows for each value.
"""

from libc.float cimport DBL_MIN

from .isa cimport MOST_OPTIONS, Options, padded, vector
from .mixture cimport carve, fill
from .priors cimport options_at, options_doubles

cdef enum:
    N_OPTIONS = 5

FREQUENCY_GRID = 0.3, 1, 4, 20, 1e4
cdef double[N_OPTIONS] frequency_grid = FREQUENCY_GRID
cdef double NO_PRIOR = 1e-12
cdef double LEAST_PRIOR = 1e-290  # of a value that no row has, whose gammas then cancel


# The rows' counts of the values. The slot of a missing cell holds its column's total.
ctypedef struct Counts:
    Py_ssize_t n_clusters, n_columns, width  # the slots are padded
    const Py_ssize_t* starts  # of the columns
    double* own  # clusters x slots
    double* imagined  # under option 1: a row for each value, shared out as all the rows are


cdef Py_ssize_t frequency_doubles(Mixture mixture) noexcept nogil:
    cdef Py_ssize_t n_coded = mixture.scores.layout.n_coded
    return (
        (mixture.n_clusters + 3) * padded(mixture.scores.n_slots) + 4 * padded(n_coded)
        + 2 * options_doubles(N_OPTIONS, n_coded)
    )


cdef double learn_probabilities(Mixture mixture, double* memory) noexcept nogil:
    """Replace the probabilities that the scan used, and return the price of the new ones."""
    cdef Py_ssize_t k, i, n = mixture.n_clusters, n_slots = mixture.scores.n_slots
    cdef Counts counts = Counts(
        n_clusters=n, n_columns=mixture.scores.layout.n_coded, width=padded(n_slots),
        starts=&mixture.scores.layout.first_slot[0], own=carve(&memory, n * padded(n_slots)),
        imagined=carve(&memory, n_slots),
    )
    cdef double* row
    for k in range(n):
        count_values(mixture, k, counts.own + k * counts.width, memory)
    pool(&counts)
    cdef double price = shrink_frequencies(mixture, &counts, memory)
    for k in range(n):
        row = mixture.probabilities + k * n_slots
        for i in range(mixture.scores.member_sets.shape[0]):
            row[mixture.scores.member_sets[i]] += row[mixture.scores.member_values[i]]
    return price


cdef void count_values(Mixture mixture, Py_ssize_t k, double* counts,
                       double* of_sets) noexcept nogil:
    """A focal set's count is shared out among its values, by their probabilities."""
    cdef Py_ssize_t i, subset, value, n_slots = mixture.scores.n_slots
    cdef Py_ssize_t n_members = mixture.scores.member_sets.shape[0]
    cdef const double* histogram = mixture.histogram + k * n_slots
    cdef const double* before = mixture.probabilities + k * n_slots
    for i in range(n_slots):
        counts[i], of_sets[i] = histogram[i], 0
    for i in range(n_members):
        of_sets[mixture.scores.member_sets[i]] += before[mixture.scores.member_values[i]]
    for i in range(n_members):
        subset, value = mixture.scores.member_sets[i], mixture.scores.member_values[i]
        counts[subset] = 0
        counts[value] += histogram[subset] * (before[value] / max(of_sets[subset], DBL_MIN))
    cdef double per_weight = 1 / mixture.scores.row_weight
    for i in range(n_slots):
        counts[i] *= per_weight
    fill(counts + n_slots, 0, padded(n_slots) - n_slots)


cdef void pool(Counts* counts) noexcept nogil:
    """Find the columns' totals, and the imagined rows."""
    cdef Py_ssize_t k, c, slot, n_values
    cdef double* imagined = counts.imagined
    cdef double* line
    cdef double total
    fill(imagined, 0, counts.width)
    for k in range(counts.n_clusters):
        line = counts.own + k * counts.width
        for slot in range(counts.width):
            imagined[slot] += line[slot]
        for c in range(counts.n_columns):
            total = 0
            for slot in range(counts.starts[c] + 1, counts.starts[c + 1]):
                total += line[slot]
            line[counts.starts[c]] = total
    for c in range(counts.n_columns):
        total, n_values = 0, 0
        for slot in range(counts.starts[c] + 1, counts.starts[c + 1]):
            n_values += imagined[slot] > 0
            total += imagined[slot]
        for slot in range(counts.starts[c] + 1, counts.starts[c + 1]):
            imagined[slot] = imagined[slot] / (total or 1) * n_values
        imagined[counts.starts[c]] = n_values


cdef double shrink_frequencies(Mixture mixture, const Counts* counts,
                               double* memory) noexcept nogil:
    cdef Py_ssize_t k, c, option, at, n_coded = counts.n_columns, n_slots = mixture.scores.n_slots
    cdef Py_ssize_t n_options = N_OPTIONS if mixture.scores.shrinks else 1
    cdef const double* grid = &frequency_grid[0] if mixture.scores.shrinks else &NO_PRIOR
    cdef const double* multiplicity = &mixture.scores.coded_multiplicity[0]
    cdef double* marginal = carve(&memory, options_doubles(N_OPTIONS, n_coded))
    cdef Options options = options_at(carve(&memory, options_doubles(N_OPTIONS, n_coded)),
                                      n_options, n_coded)
    cdef double prior[MOST_OPTIONS]
    cdef double* probabilities
    cdef double of_column, price = 0
    for option in range(n_options):
        rate(counts, grid[option], memory, options.logs + option * options.n_items)
    for at in range(n_options * options.n_items):
        marginal[at] = options.logs[at]
    for c in range(n_coded):
        options.weights[c] = multiplicity[c] if counts.imagined[counts.starts[c]] > 1 else 0
    vector().exponentiate(&options)
    vector().learn_prior(&options, prior)
    vector().choose(&options, prior)
    for c in range(n_coded):
        of_column = options.price[c]
        for option in range(n_options):
            at = option * options.n_items + c
            of_column -= options.posterior[at] * marginal[at]
        if counts.imagined[counts.starts[c]]:
            price += multiplicity[c] * of_column
    for k in range(counts.n_clusters):
        probabilities = mixture.probabilities + k * n_slots
        blend(counts, k, &options, grid, memory, probabilities)
        price += log_likelihood(counts, k, multiplicity, probabilities, memory)
    return price


cdef void rate(const Counts* counts, double option, double* memory, double* logs) noexcept nogil:
    """Each column's marginal log-likelihood under one option."""
    cdef Py_ssize_t c, slot
    cdef double* priors = carve(&memory, counts.width)
    cdef double* gains = memory
    cdef double total
    for slot in range(counts.width):
        priors[slot] = max(option * counts.imagined[slot], LEAST_PRIOR)
    vector().log_gamma_gains(priors, counts.own, counts.n_clusters, counts.width, gains)
    for c in range(counts.n_columns):
        total = -gains[counts.starts[c]]
        for slot in range(counts.starts[c] + 1, counts.starts[c + 1]):
            total += gains[slot]
        logs[c] = total


cdef void blend(const Counts* counts, Py_ssize_t k, const Options* options, const double* grid,
                double* memory, double* probabilities) noexcept nogil:
    """A cluster's probabilities, averaged over the options."""
    cdef Py_ssize_t c, option, slot, n = counts.n_columns
    cdef const double* own = counts.own + k * counts.width
    cdef const double* chances
    cdef double* sizes = carve(&memory, n)
    cdef double* n_values = carve(&memory, n)
    cdef double* per_own = carve(&memory, n)  # what one row of each kind adds to a probability
    cdef double* per_imagined = memory
    cdef double share, g
    for c in range(n):
        sizes[c], n_values[c] = own[counts.starts[c]], max(counts.imagined[counts.starts[c]], 1.0)
        per_own[c] = per_imagined[c] = 0
    for option in range(options.n_options):
        g, chances = grid[option], options.posterior + option * options.n_items
        for c in range(n):
            share = chances[c] / (sizes[c] + g * n_values[c])
            per_own[c] += share
            per_imagined[c] += share * g
    for c in range(n):
        probabilities[counts.starts[c]] = 0
        for slot in range(counts.starts[c] + 1, counts.starts[c + 1]):
            probabilities[slot] = per_own[c] * own[slot] + per_imagined[c] * counts.imagined[slot]


cdef double log_likelihood(const Counts* counts, Py_ssize_t k, const double* multiplicity,
                           const double* probabilities, double* logs) noexcept nogil:
    """Of a cluster's counts under its probabilities."""
    cdef Py_ssize_t c, slot, n_slots = counts.starts[counts.n_columns]
    cdef const double* own = counts.own + k * counts.width
    cdef double of_column, total = 0
    for slot in range(n_slots):
        logs[slot] = probabilities[slot] if probabilities[slot] >= DBL_MIN else 1
    fill(logs + n_slots, 1, counts.width - n_slots)
    vector().logarithms(logs, counts.width)
    for c in range(counts.n_columns):
        of_column = 0
        for slot in range(counts.starts[c] + 1, counts.starts[c + 1]):
            of_column += own[slot] * logs[slot]
        total += multiplicity[c] * of_column
    return total
