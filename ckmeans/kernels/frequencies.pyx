"""Each cluster's probabilities of the categories, shrunk to those of all the rows.

Under option g they follow a Dirichlet prior around those of all the rows, of g rows for each value.
"""

from libc.float cimport DBL_MIN

from .isa cimport padded, vector
from .mixture cimport carve, fill
from .priors cimport Options, choose, exponentiate, learn_prior, options_at, options_doubles
from .triangles cimport dot

cdef enum:
    N_OPTIONS = 5
    SHIFT = 8  # from here, five terms of Stirling's series give twelve digits

FREQUENCY_GRID = 0.3, 1, 4, 20, 1e4
cdef double[N_OPTIONS] frequency_grid = FREQUENCY_GRID
cdef double NO_PRIOR = 1e-12
cdef double LEAST_PRIOR = 1e-290  # of a value that no row has, whose gammas then cancel


cdef Py_ssize_t frequency_doubles(Mixture mixture) noexcept nogil:
    cdef Py_ssize_t n = mixture.n_clusters, n_slots = mixture.scores.n_slots
    cdef Py_ssize_t n_coded = mixture.scores.layout.n_coded
    return (
        padded(n * n_slots) + padded(n_slots) + padded(n * n_coded) + padded(n_coded)
        + 2 * options_doubles(N_OPTIONS, n_coded) + 3 * padded((n + 1) * n_slots)
    )


cdef double learn_probabilities(Mixture mixture, double* memory) noexcept nogil:
    """Replace the probabilities that the scan used, and return the price of the new ones."""
    cdef Py_ssize_t k, i, n = mixture.n_clusters, n_slots = mixture.scores.n_slots
    cdef double* counts = carve(&memory, n * n_slots)
    cdef double* row
    for k in range(n):
        count_values(mixture, k, counts + k * n_slots, memory)
    cdef double price = shrink_frequencies(mixture, counts, memory)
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
    for i in range(n_slots):
        counts[i] /= mixture.scores.row_weight


cdef double shrink_frequencies(Mixture mixture, const double* counts,
                               double* memory) noexcept nogil:
    cdef Py_ssize_t k, c, option, slot, n = mixture.n_clusters, n_slots = mixture.scores.n_slots
    cdef Py_ssize_t n_coded = mixture.scores.layout.n_coded
    cdef Py_ssize_t n_options = N_OPTIONS if mixture.scores.shrinks else 1
    cdef const double* grid = &frequency_grid[0] if mixture.scores.shrinks else &NO_PRIOR
    cdef const double* multiplicity = &mixture.scores.coded_multiplicity[0]
    cdef double* overall = carve(&memory, n_slots)
    cdef double* sizes = carve(&memory, n * n_coded)
    cdef double* n_values = carve(&memory, n_coded)
    cdef double* marginal = carve(&memory, options_doubles(N_OPTIONS, n_coded))
    cdef Options options = options_at(carve(&memory, options_doubles(N_OPTIONS, n_coded)),
                                      n_options, n_coded)
    cdef double* probabilities = mixture.probabilities
    cdef double strength, chance, share, price = 0
    cdef Py_ssize_t at, first, last
    cdef const Py_ssize_t* starts = &mixture.scores.layout.first_slot[0]
    pool(mixture, counts, overall, sizes, n_values)
    for option in range(n_options):
        rate(mixture, counts, overall, sizes, n_values, grid[option], memory,
             options.logs + option * options.n_items)
    for at in range(n_options * options.n_items):
        marginal[at] = options.logs[at]
    for c in range(n_coded):
        options.weights[c] = multiplicity[c] if n_values[c] > 1 else 0
    exponentiate(&options)
    learn_prior(&options)
    choose(&options)
    fill(probabilities, 0, n * n_slots)
    for c in range(n_coded):
        if n_values[c] == 0:
            continue
        first, last = starts[c] + 1, starts[c + 1]
        price += multiplicity[c] * options.price[c]
        for option in range(n_options):
            at = option * options.n_items + c
            strength, chance = grid[option] * n_values[c], options.posterior[at]
            price -= multiplicity[c] * chance * marginal[at]
            for k in range(n):
                share = chance / (sizes[c * n + k] + strength)
                for slot in range(first, last):
                    probabilities[k * n_slots + slot] += share * (
                        counts[k * n_slots + slot] + strength * overall[slot]
                    )
    cdef double* logs = memory
    fill(logs, 1, padded(n * n_slots))
    for at in range(n * n_slots):
        logs[at] = probabilities[at] if probabilities[at] >= DBL_MIN else 1
    vector().logarithms(logs, padded(n * n_slots))
    for c in range(n_coded):
        first, last = starts[c] + 1, starts[c + 1]
        for k in range(n):
            at = k * n_slots + first
            price += multiplicity[c] * dot(counts + at, logs + at, last - first)
    return price


cdef void pool(Mixture mixture, const double* counts, double* overall, double* sizes,
               double* n_values) noexcept nogil:
    """Each value's share of all the rows; and per column, the clusters' cells and the values."""
    cdef Py_ssize_t k, c, slot, first, last
    cdef Py_ssize_t n = mixture.n_clusters, n_slots = mixture.scores.n_slots
    cdef const Py_ssize_t* starts = &mixture.scores.layout.first_slot[0]
    cdef double total
    fill(overall, 0, n_slots)
    fill(sizes, 0, n * mixture.scores.layout.n_coded)
    for c in range(mixture.scores.layout.n_coded):
        first, last = starts[c] + 1, starts[c + 1]
        total = n_values[c] = 0
        for slot in range(first, last):
            for k in range(n):
                sizes[c * n + k] += counts[k * n_slots + slot]
                overall[slot] += counts[k * n_slots + slot]
            n_values[c] += overall[slot] > 0
            total += overall[slot]
        for slot in range(first, last):
            overall[slot] /= total or 1


cdef void rate(Mixture mixture, const double* counts, const double* overall, const double* sizes,
               const double* n_values, double option, double* memory, double* logs) noexcept nogil:
    """Each column's marginal log-likelihood under one option.

    The gammas are those of a line of priors and a line for each cluster. The slot of a missing cell
    holds the column's total.
    """
    cdef Py_ssize_t k, c, slot, first, last
    cdef Py_ssize_t n = mixture.n_clusters, n_slots = mixture.scores.n_slots
    cdef Py_ssize_t size = padded((n + 1) * n_slots)
    cdef double* gammas = carve(&memory, size)
    cdef double* line
    cdef const Py_ssize_t* starts = &mixture.scores.layout.first_slot[0]
    cdef double strength
    fill(gammas, 1, size)
    for c in range(mixture.scores.layout.n_coded):
        first, last = starts[c], starts[c + 1]
        strength = option * n_values[c]
        gammas[first] = strength if strength > 0 else 1
        for slot in range(first + 1, last):
            gammas[slot] = max(strength * overall[slot], LEAST_PRIOR)
        for k in range(n):
            line = gammas + (k + 1) * n_slots
            line[first] = gammas[first] + sizes[c * n + k]
            for slot in range(first + 1, last):
                line[slot] = gammas[slot] + counts[k * n_slots + slot]
    log_gammas(gammas, size, memory)
    for c in range(mixture.scores.layout.n_coded):
        first, last = starts[c], starts[c + 1]
        for k in range(n):
            line = gammas + (k + 1) * n_slots
            logs[c] -= line[first] - gammas[first]
            for slot in range(first + 1, last):
                logs[c] += line[slot] - gammas[slot]


cdef void log_gammas(double* values, Py_ssize_t n, double* memory) noexcept nogil:
    """In place, less a constant, by Stirling's series at x + SHIFT. `n` is padded."""
    cdef double* shifted = memory
    cdef double* ratios = memory + n
    cdef Py_ssize_t i, step
    cdef double x, inverse, square, product
    for i in range(n):
        x = shifted[i] = values[i] + SHIFT
        inverse, product = 1 / x, 1
        for step in range(SHIFT):  # over powers of the shifted value, so that it cannot overflow
            product *= (values[i] + step) * inverse
        ratios[i], values[i] = product, x
    vector().logarithms(memory, 2 * n)
    for i in range(n):
        x = values[i]
        inverse = 1 / x
        square = inverse * inverse
        values[i] = (x - 0.5 - SHIFT) * shifted[i] - x - ratios[i] + inverse * (
            1.0 / 12 - square * (
                1.0 / 360 - square * (1.0 / 1260 - square * (1.0 / 1680 - square / 1188))
            )
        )
