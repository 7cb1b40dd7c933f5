"""Items that each choose an option of a grid, under a prior that is learned from them all."""

from libc.math cimport INFINITY

from .isa cimport padded, vector
from .mixture cimport carve, fill
from .triangles cimport dot

cdef enum:
    PRIOR_ROUNDS = 8  # of EM; more would make the prior too sure of itself on a few columns

cdef double PRIOR_COUNT = 0.3  # imagined columns for each option, so that none is ruled out


cdef Py_ssize_t options_doubles(Py_ssize_t n_options, Py_ssize_t n_items) noexcept nogil:
    return (2 * n_options + 3) * padded(max(n_items, 1))


cdef Options options_at(double* memory, Py_ssize_t n_options, Py_ssize_t n_items) noexcept nogil:
    cdef Options options
    cdef Py_ssize_t n = padded(max(n_items, 1))
    fill(memory, 0, options_doubles(n_options, n_items))
    options.n_options, options.n_items = n_options, n
    options.logs, options.posterior = carve(&memory, n_options * n), carve(&memory, n_options * n)
    options.weights, options.price = carve(&memory, n), carve(&memory, n)
    options.totals = carve(&memory, n)
    return options


cdef void exponentiate(Options* options) noexcept nogil:
    """Make each item's best log 0, and put the likelihoods in `posterior`. It comes first."""
    cdef Py_ssize_t i, option, n = options.n_items
    cdef double* best = options.totals
    cdef double* logs
    fill(best, -INFINITY, n)
    for option in range(options.n_options):
        logs = options.logs + option * n
        for i in range(n):
            best[i] = max(best[i], logs[i])
    for option in range(options.n_options):
        logs = options.logs + option * n
        for i in range(n):
            logs[i] -= best[i]
    vector().exponentials(options.logs, options.n_options * n, options.posterior)


cdef void learn_prior(Options* options) noexcept nogil:
    cdef Py_ssize_t i, option, n = options.n_items
    cdef double total
    fill(options.prior, 1.0 / options.n_options, options.n_options)
    for _ in range(PRIOR_ROUNDS):
        add_up(options)
        for i in range(n):
            options.totals[i] = options.weights[i] / options.totals[i]
        total = 0
        for option in range(options.n_options):
            options.prior[option] *= dot(options.posterior + option * n, options.totals, n)
            options.prior[option] += PRIOR_COUNT
            total += options.prior[option]
        for option in range(options.n_options):
            options.prior[option] /= total


cdef void choose(Options* options) noexcept nogil:
    """Each item's posterior, and the price of its choice."""
    cdef Py_ssize_t i, option, n = options.n_items
    cdef double prior
    cdef double* price = options.price
    cdef double* totals = options.totals
    cdef double* posterior
    cdef const double* logs
    add_up(options)
    for i in range(n):
        price[i] = totals[i] = 1 / totals[i]
    vector().logarithms(price, n)
    for option in range(options.n_options):
        prior, logs = options.prior[option], options.logs + option * n
        posterior = options.posterior + option * n
        for i in range(n):
            posterior[i] *= prior * totals[i]
            price[i] += posterior[i] * logs[i]


cdef void add_up(Options* options) noexcept nogil:
    cdef Py_ssize_t i, option, n = options.n_items
    cdef double prior
    cdef double* totals = options.totals
    cdef const double* likelihoods
    fill(totals, 0, n)
    for option in range(options.n_options):
        prior, likelihoods = options.prior[option], options.posterior + option * n
        for i in range(n):
            totals[i] += prior * likelihoods[i]
