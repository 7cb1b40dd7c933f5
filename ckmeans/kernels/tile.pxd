from libc.stdint cimport uint32_t, uint64_t

from .isa cimport Memberships


# One worker's tile of rows. It holds one panel of columns, the joint ones first, each in a line of
# TILE values.
ctypedef struct Tile:
    Py_ssize_t first
    uint64_t incomplete  # a bit per row that lacks a score in this panel
    Memberships memberships
    double* scores
    double* missing  # 1 for a missing cell; kept up only while the tile is incomplete
    double* cells  # a strip, as it was read
    double* spare  # one line
    double* by_row  # TILE x padded clusters
    double* likelihoods  # the same, of one uncertain column
    uint32_t* patterns  # a line for each bundle: where each row's pattern starts in a table
    double* hole_factor  # these three serve one row's missing joint columns
    double* hole_values
    Py_ssize_t* holes
