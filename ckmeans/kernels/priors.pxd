cdef enum:
    MOST_OPTIONS = 16  # in a grid


# Items that each choose one option of a grid. The caller fills `logs`, options x items, with
# log-likelihoods, and `weights`. Items of weight 0 teach nothing.
ctypedef struct Options:
    Py_ssize_t n_options, n_items  # the items are padded
    double* logs
    double* posterior
    double* weights
    double* price
    double* totals
    double prior[MOST_OPTIONS]


cdef Py_ssize_t options_doubles(Py_ssize_t n_options, Py_ssize_t n_items) noexcept nogil
cdef Options options_at(double* memory, Py_ssize_t n_options, Py_ssize_t n_items) noexcept nogil
cdef void learn_prior(Options* options) noexcept nogil
cdef void choose(Options* options) noexcept nogil
cdef void exponentiate(Options* options) noexcept nogil
