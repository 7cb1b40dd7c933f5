from .isa cimport Options, padded
from .mixture cimport fill

# Room for items that each choose an option of a grid. vector_priors.h has the steps.


cdef inline Py_ssize_t options_doubles(Py_ssize_t n_options, Py_ssize_t n_items) noexcept nogil:
    return 2 * (n_options + 1) * padded(max(n_items, 1))


cdef inline Options options_at(double* memory, Py_ssize_t n_options,
                               Py_ssize_t n_items) noexcept nogil:
    """Its logs and weights are 0."""
    cdef Py_ssize_t n = padded(max(n_items, 1))
    fill(memory, 0, (n_options + 1) * n)
    return Options(
        n_options=n_options, n_items=n, logs=memory, posterior=memory + (n_options + 1) * n,
        weights=memory + n_options * n, price=memory + (2 * n_options + 1) * n,
    )
