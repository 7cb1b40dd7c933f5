"""Whether a batch's statistics differ plainly from those of the clusters that would get it."""

import numpy as np

from libc.math cimport log

from .rows cimport MEMBERS, MOMENTS, WEIGHT, expect_shape

# A cluster's new rows must differ in some column by so many nats each, and so many in all. The
# first is a shift of one standard deviation, and the second is beyond chance in any table.
cdef double SURPRISE_PER_ROW = 0.5, SURPRISE = 25
# By chance, new rows' shares of k clusters differ from the model's by (k - 1) / 2 nats in all, and
# by k + LOPSIDED about once in 20,000 times.
cdef double LOPSIDED = 7
# Of a cluster's size. Asking for as much makes refits ever rarer in a long stream.
cdef double GROWTH = 0.1
# Of the table's, or of a unit: what a constant column is taken to have.
cdef double LEAST_VARIANCE = 1e-12


def is_lopsided(const double[:, ::1] at_fit not None, const double[:, ::1] now not None,
                const double[:, ::1] batch not None, double mean_weight, double batch_rows):
    """Whether the rows since a fit swell a few clusters, as the next class of a sorted table does.

    Their cells may not show it: the class can be near, come a few rows at a time, or be pulled in
    with the far cells. The arrays are the clusters' sums.
    """
    cdef Py_ssize_t k, n = now.shape[0]
    cdef double share, all_added = 0, all_usual = 0, n_rows = batch_rows, nats = 0
    cdef bint has_grown = False
    expect_shape("sums", at_fit.shape, n, max(at_fit.shape[1], MOMENTS))
    expect_shape("sums", now.shape, n, max(now.shape[1], MOMENTS))
    expect_shape("sums", batch.shape, n, max(batch.shape[1], MOMENTS))
    cdef double[::1] added = np.empty(n)
    for k in range(n):
        added[k] = max(now[k, WEIGHT] - at_fit[k, WEIGHT], 0.0) + batch[k, WEIGHT]
        all_added += added[k]
        all_usual += at_fit[k, WEIGHT] + mean_weight
        n_rows += now[k, MEMBERS] - at_fit[k, MEMBERS]
        has_grown |= added[k] > GROWTH * at_fit[k, WEIGHT]
    for k in range(n):
        share = added[k] / all_added
        if share > 0:
            nats += share * log(share * all_usual / (at_fit[k, WEIGHT] + mean_weight))
    return has_grown and nats > max(SURPRISE_PER_ROW, (n + LOPSIDED) / n_rows)


def numeric_surprise(old_stats, new_stats, const double[::1] std not None,
                     const double[::1] unit not None, const double[::1] rounding not None):
    """Clusters x columns: new rows, and how much worse than an old one each fits the old bell."""
    cdef const double[:, ::1] old = old_stats.sums, old_means = old_stats.reference
    cdef const double[:, ::1] new = new_stats.sums, new_means = new_stats.reference
    cdef Py_ssize_t k, j, n = old.shape[0], d = std.shape[0], squares = MOMENTS + 2 * d
    cdef double overall, variance, shift, present
    expect_shape("sums", old.shape, n, max(old.shape[1], squares + d))
    expect_shape("sums", new.shape, n, old.shape[1])
    expect_shape("reference", old_means.shape, n, d)
    expect_shape("reference", new_means.shape, n, d)
    expect_shape("unit", unit.shape, d, -1)
    expect_shape("rounding variances", rounding.shape, max(rounding.shape[0], d), -1)
    cdef double[:, ::1] rows = np.empty((n, d)), nats = np.zeros((n, d))
    for k in range(n):
        for j in range(d):
            rows[k, j] = present = new[k, WEIGHT] - new[k, MOMENTS + j]
            if present > 0:
                overall = (std[j] * unit[j]) * (std[j] * unit[j])
                variance = (
                    (old[k, squares + j] + overall) / (old[k, WEIGHT] - old[k, MOMENTS + j] + 1)
                    + (rounding[j] + LEAST_VARIANCE) * (overall if overall > 0 else 1)
                )
                shift = (new_means[k, j] - old_means[k, j]) * unit[j]
                nats[k, j] = ((new[k, squares + j] / present + shift * shift) / variance - 1) / 2
    return rows.base, nats.base


def is_plain(const double[:, ::1] rows not None, const double[:, ::1] nats not None,
             const double[:] old_members not None, double row_weight):
    """Whether so many rows of each cluster, at so many nats each, show in some column."""
    cdef Py_ssize_t k, j, n = rows.shape[0]
    cdef double support, all_support, all_nats
    expect_shape("nats", nats.shape, n, rows.shape[1])
    expect_shape("members", old_members.shape, n, -1)
    for j in range(rows.shape[1]):
        all_support = all_nats = 0
        for k in range(n):
            # The old rows must be enough to be surprised by, as well as the new.
            support = min(rows[k, j] / row_weight, old_members[k])
            if support * nats[k, j] > max(SURPRISE_PER_ROW * support, SURPRISE):
                return True
            all_support += support
            all_nats += support * nats[k, j]
        # A small batch, spread over several clusters, may show it only in all of them together.
        if all_nats > max(SURPRISE_PER_ROW * all_support, SURPRISE):
            return True
    return False
