"""Round a model to float32, with a bound on what the rounding can do to a comparison.

With x and z a row and a centre as the screen sees them, the distance D = sum a (x - z)^2 + rest is
scored as sum x (a x - 2 a z) + Z + rest, where Z = sum a z^2. If no term passes through more than
`depth` roundings, the score is off by at most g * (sum a (|x| + |z|)^2 + rest), g = depth * 2^-24.
As |x| + |z| <= |x - z| + 2 |z|, that is at most g * (2 D + 8 Z). With 8 g Z taken off each score,

    D * (1 - 2 g) - 16 g Z  <=  score  <=  D * (1 + 2 g),

and the best score is the nearest cluster whenever second > (best + 16 g Z) * (1 + 5 g). The fifth g
covers the rounding of that test and of the float64 distances. Underflow adds a fixed amount.
"""

from libc.math cimport fabs, floor, ldexp
from libc.stdint cimport int32_t
from libc.string cimport memset

from .isa cimport LOOKUP_PADDING, RUN
from .rows cimport Layout

cdef enum:
    FLOAT32_BITS = 24  # of the significand: a rounding is off by a share of at most 2^-24
    EXTRA_ROUNDINGS = 12  # covers a term's roundings outside the sums: cell, coefficients, products

# Coefficients are scaled to at most the largest, and dropped below the smallest. With cells within
# 2^20, no score overflows, and a dropped coefficient changes a score by less than DROPPED_ERROR.
cdef double LARGEST_COEFFICIENT = ldexp(1, 60)
cdef double SMALLEST_COEFFICIENT = ldexp(1, -100)
cdef double DROPPED_ERROR = ldexp(1, -56)
# Outside these sizes, float64 itself may overflow in the distances or in the factor on the model.
cdef double SMALLEST_MODEL = 1e-280
cdef double LARGEST_MODEL = 1e290
# The proof leaves out terms in g * g, so g must be small.
cdef double LARGEST_G = 0.01
# The proof's 16, and a little for the rounding of the slack itself.
cdef double SLACK_FACTOR = 16.1
cdef int UNDERFLOW_EXPONENT = -1070  # a float64 term that underflows loses less than 2 to this


cdef inline float to_float32(double x) noexcept nogil:
    return <float>x if fabs(x) >= SMALLEST_COEFFICIENT else 0


cdef Py_ssize_t screen_bytes(Distances model) noexcept:
    """The memory that the model's screen takes, or 0 if it can have none."""
    cdef Layout layout = model.layout
    cdef Py_ssize_t n = model.n_clusters, n_terms = layout.n_numeric + layout.n_nominal + 1
    if not model.tabulated:
        return 0
    cdef Py_ssize_t n_entries = n * model.lookup_start[layout.n_coded - layout.n_nominal]
    return sizeof(float) * (2 * n * n_terms + n_entries + 2 * LOOKUP_PADDING)


cdef bint prepare_screen(Distances model, char* memory, Screen* screen,
                         double* scaled_by) noexcept nogil:
    """Fill `screen`, or return False if float32 cannot hold the model.

    `scaled_by` gets the factor on the coefficients, or 0 if exact distances may underflow.
    """
    cdef Py_ssize_t k, j, n = model.n_clusters, d = model.layout.n_numeric
    cdef Py_ssize_t width = model.layout.n_columns, n_nominal = model.layout.n_nominal
    cdef Py_ssize_t n_lookup = model.layout.n_coded - n_nominal
    cdef Py_ssize_t n_entries = n * model.lookup_start[n_lookup]
    cdef double a, z, Z, size, largest = 0, steepest = 0
    cdef bint exact = d == 0 and not model.geometry.has_floor
    cdef const double* screen_factor = &model.geometry.screen_factor[0] if d else NULL

    # Find the model's size, and whether all of its costs are whole numbers.
    for k in range(n):
        size = model.constant[k]
        for j in range(d):
            z = (model.centres[k, j] - model.geometry.origin[j]) * model.geometry.scale[j]
            size += model.coefficients[k * width + j] * screen_factor[j] * (1 + z * z)
            steepest = max(steepest, model.coefficients[k * width + j])
        for j in range(d, d + n_nominal):
            a = model.coefficients[k * width + j]
            size += a
            exact &= a == floor(a)
        if not size < LARGEST_MODEL:  # or NaN
            return False
        largest = max(largest, size)
    for j in range(n_entries):
        largest = max(largest, model.lookup[j])
        exact &= model.lookup[j] == floor(model.lookup[j])
    if not SMALLEST_MODEL < largest < LARGEST_MODEL:
        return False

    # Small whole numbers add up exactly, so the screen settles their many ties by itself.
    exact &= largest * (n_lookup + 1) < ldexp(1, FLOAT32_BITS)
    cdef Py_ssize_t depth = min(d, RUN) + d // RUN + model.layout.n_coded + EXTRA_ROUNDINGS
    cdef double g = 0 if exact else ldexp(depth, -FLOAT32_BITS)
    if g > LARGEST_G:
        return False
    cdef double factor = 1 if exact else LARGEST_COEFFICIENT / largest
    cdef double underflow = width * (
        DROPPED_ERROR + ldexp(factor * (1 + steepest), UNDERFLOW_EXPONENT)
    )
    scaled_by[0] = factor if underflow < 2 * width * DROPPED_ERROR else 0

    screen.n_clusters, screen.n_numeric = n, d
    screen.n_nominal, screen.n_lookup = n_nominal, n_lookup
    screen.lookup_start, screen.margin = model.lookup_start, 1 + 5 * g
    screen.quadratic = <float*>memory
    screen.linear = screen.quadratic + n * d
    screen.mismatch = screen.linear + n * d
    screen.modes = <int32_t*>(screen.mismatch + n * n_nominal)
    screen.constant = <float*>(screen.modes + n * n_nominal)
    screen.slack = screen.constant + n
    screen.lookup = screen.slack + n + LOOKUP_PADDING
    memset(screen.slack + n, 0, sizeof(float) * LOOKUP_PADDING)
    memset(screen.lookup + n_entries, 0, sizeof(float) * LOOKUP_PADDING)
    for k in range(n):
        Z = 0
        for j in range(d):
            a = model.coefficients[k * width + j] * screen_factor[j] * factor
            z = (model.centres[k, j] - model.geometry.origin[j]) * model.geometry.scale[j]
            screen.quadratic[k * d + j] = to_float32(a)
            screen.linear[k * d + j] = to_float32(-2 * a * z)
            Z += a * z * z
        for j in range(n_nominal):
            a = model.coefficients[k * width + d + j] * factor
            screen.mismatch[k * n_nominal + j] = to_float32(a)
            screen.modes[k * n_nominal + j] = model.modes[k, j]
        screen.constant[k] = to_float32(Z * (1 - 8 * g) + model.constant[k] * factor)
        # A negative slack lets the first of two equal scores win.
        screen.slack[k] = -1 if exact else SLACK_FACTOR * g * Z + 2 * underflow
    for j in range(n_entries):
        screen.lookup[j] = to_float32(model.lookup[j] * factor)
    return True
