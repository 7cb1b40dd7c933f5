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

# Coefficients are scaled to at most TOP and dropped below BOTTOM. With cells within 2^20, no score
# overflows, and a dropped coefficient changes a score by less than DROPPED.
cdef double TOP = ldexp(1, 60), BOTTOM = ldexp(1, -100), DROPPED = ldexp(1, -56)


cdef inline float rounded(double x) noexcept nogil:
    return <float>x if fabs(x) >= BOTTOM else 0


cdef Buffer prepare_screen(Distances model, Screen* screen, double* scaled_by):
    """Fill `screen` and return the memory behind it, or None if float32 cannot hold the model.

    `scaled_by` gets the factor on the coefficients, or 0 if exact distances may underflow.
    """
    cdef Layout layout = model.layout
    cdef Py_ssize_t n = model.n_clusters, d = layout.n_numeric, c = layout.n_nominal
    cdef Py_ssize_t k, j, width = layout.n_columns, n_lookup = layout.n_coded - c
    cdef Py_ssize_t entries = n * model.lookup_start[n_lookup]
    cdef double a, z, reach, largest = 0, steepest = 0
    cdef bint whole = d == 0 and not model.geometry.has_floor
    if not model.tabulated:
        return None
    cdef Buffer memory = Buffer(4 * (2 * n * (d + c + 1) + entries + 2 * LOOKUP_PADDING))
    cdef const double[::1] stretch = model.geometry.stretch
    for k in range(n):
        reach = model.constant[k]
        for j in range(d):
            z = (model.centres[k, j] - model.geometry.origin[j]) * model.geometry.scale[j]
            reach += model.coefficients[k * width + j] * stretch[j] * (1 + z * z)
            steepest = max(steepest, model.coefficients[k * width + j])
        for j in range(d, d + c):
            a = model.coefficients[k * width + j]
            reach += a
            whole &= a == floor(a)
        if not reach < 1e290:
            return None
        largest = max(largest, reach)
    for j in range(entries):
        largest = max(largest, model.lookup[j])
        whole &= model.lookup[j] == floor(model.lookup[j])
    if not 1e-280 < largest < 1e290:
        return None

    # Small whole numbers add up exactly, so the screen settles their many ties by itself.
    whole &= largest * (n_lookup + 1) < 1 << 24
    cdef double factor = 1 if whole else TOP / largest
    cdef double g = 0 if whole else ldexp(min(d, RUN) + d // RUN + layout.n_coded + 12, -24)
    cdef double underflow = width * (DROPPED + ldexp(factor * (1 + steepest), -1070))
    if g > 0.01:
        return None
    scaled_by[0] = factor if underflow < 2 * width * DROPPED else 0
    screen.n_clusters, screen.n_numeric, screen.n_nominal, screen.n_lookup = n, d, c, n_lookup
    screen.lookup_start, screen.margin = model.lookup_start, 1 + 5 * g
    screen.quadratic = <float*>memory.data
    screen.linear = screen.quadratic + n * d
    screen.mismatch = screen.linear + n * d
    screen.modes = <int32_t*>(screen.mismatch + n * c)
    screen.constant = <float*>(screen.modes + n * c)
    screen.slack = screen.constant + n
    screen.lookup = screen.slack + n + LOOKUP_PADDING
    memset(screen.slack + n, 0, 4 * LOOKUP_PADDING)
    memset(screen.lookup + entries, 0, 4 * LOOKUP_PADDING)
    for k in range(n):
        reach = 0
        for j in range(d):
            a = model.coefficients[k * width + j] * stretch[j] * factor
            z = (model.centres[k, j] - model.geometry.origin[j]) * model.geometry.scale[j]
            screen.quadratic[k * d + j], screen.linear[k * d + j] = rounded(a), rounded(-2 * a * z)
            reach += a * z * z
        for j in range(c):
            screen.mismatch[k * c + j] = rounded(model.coefficients[k * width + d + j] * factor)
            screen.modes[k * c + j] = model.modes[k, j]
        screen.constant[k] = rounded(reach * (1 - 8 * g) + model.constant[k] * factor)
        screen.slack[k] = -1 if whole else 16.1 * g * reach + 2 * underflow
    for j in range(entries):
        screen.lookup[j] = rounded(model.lookup[j] * factor)
    return memory
