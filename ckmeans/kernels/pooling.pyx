"""Add up two sets of centred statistics (Chan, Golub and LeVeque 1979)."""

from .rows cimport MOMENTS, WEIGHT, expect_shape

ctypedef struct Sums:
    double deviations, squares


def add_stats(double[:, ::1] sums not None, double[:, ::1] reference not None,
              const double[:, ::1] more not None, const double[:, ::1] its_reference not None,
              const double[::1] unit not None):
    """Add `more` to `sums`, in place. Each point of `reference` becomes the heavier side's.

    That point is then near the mean, so the lighter side's shift to it costs few digits.
    """
    cdef Py_ssize_t k, j, n = sums.shape[0], d = unit.shape[0]
    cdef double present, its_present, point
    cdef Sums own, other
    expect_shape("sums", sums.shape, n, max(sums.shape[1], MOMENTS + 3 * d))
    expect_shape("sums", more.shape, n, sums.shape[1])
    expect_shape("reference", reference.shape, n, d)
    expect_shape("reference", its_reference.shape, n, d)
    for k in range(n):
        for j in range(d):
            present = sums[k, WEIGHT] - sums[k, MOMENTS + j]
            its_present = more[k, WEIGHT] - more[k, MOMENTS + j]
            point = reference[k, j] if present >= its_present else its_reference[k, j]
            own = shifted(&sums[k, MOMENTS + j], d, present, (reference[k, j] - point) * unit[j])
            other = shifted(&more[k, MOMENTS + j], d, its_present,
                            (its_reference[k, j] - point) * unit[j])
            sums[k, MOMENTS + d + j] = own.deviations + other.deviations
            sums[k, MOMENTS + 2 * d + j] = own.squares + other.squares
            reference[k, j] = point
        for j in range(MOMENTS + d):
            sums[k, j] += more[k, j]
        for j in range(MOMENTS + 3 * d, sums.shape[1]):
            sums[k, j] += more[k, j]


cdef inline Sums shifted(const double* moments, Py_ssize_t d, double present,
                         double shift) noexcept:
    """A column's moments, which lie `d` apart, with `shift` added to each deviation."""
    cdef double deviations = moments[d], squares = moments[2 * d]
    if not present > 0:
        return Sums(deviations, squares)
    return Sums(deviations + present * shift, squares + shift * (2 * deviations + present * shift))
