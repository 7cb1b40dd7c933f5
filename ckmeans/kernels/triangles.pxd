from libc.math cimport log, sqrt

# Symmetric and triangular matrices, by their lower triangles. Rows lie `down` doubles apart.


cdef inline double dot(const double* a, const double* b, Py_ssize_t n) noexcept nogil:
    """Four sums side by side, so that no addition waits for the one before it."""
    cdef Py_ssize_t i, lane
    cdef double part[4]
    part[:] = [0, 0, 0, 0]
    for i in range(n // 4):
        for lane in range(4):
            part[lane] += a[4 * i + lane] * b[4 * i + lane]
    for i in range(n // 4 * 4, n):
        part[0] += a[i] * b[i]
    return part[0] + part[1] + part[2] + part[3]


cdef inline double factorise(double* matrix, Py_ssize_t n, Py_ssize_t down) noexcept nogil:
    """Replace a positive matrix by its Cholesky factor, and return its log-determinant.

    A pivot that rounding has eaten is kept at a sliver of its diagonal entry, so none is ever 0.
    """
    cdef Py_ssize_t i, j
    cdef double log_determinant = 0, pivot, sliver = 1e-12
    cdef double* row
    for i in range(n):
        row = matrix + i * down
        for j in range(i):
            row[j] = (row[j] - dot(row, matrix + j * down, j)) / matrix[j * down + j]
        pivot = max(row[i] - dot(row, row, i), sliver * row[i])
        row[i] = sqrt(pivot)
        log_determinant += log(pivot)
    return log_determinant


cdef inline void invert(const double* factor, double* inverse, Py_ssize_t n,
                        Py_ssize_t down) noexcept nogil:
    """The inverse of a lower triangle, row by row."""
    cdef Py_ssize_t i, j, column
    cdef double* row
    cdef double amount, scale
    for i in range(n):
        row, scale = inverse + i * down, 1 / factor[i * down + i]
        for j in range(i):
            row[j] = 0
        for j in range(i):
            amount = factor[i * down + j] * scale
            for column in range(j + 1):
                row[column] -= amount * inverse[j * down + column]
        row[i] = scale


cdef inline void solve(const double* factor, double* values, Py_ssize_t n,
                       Py_ssize_t down) noexcept nogil:
    """Replace `values` by the inverse of a lower triangle times them."""
    cdef Py_ssize_t i
    for i in range(n):
        values[i] = (values[i] - dot(factor + i * down, values, i)) / factor[i * down + i]
