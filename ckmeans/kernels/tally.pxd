from .assign cimport Labels
from .rows cimport Rows


cdef tally(Rows rows, Labels labels, const double[:, ::1] reference, const double[::1] unit,
           double[:, ::1] sums, bint moved_only, bint skip_nan, int n_threads)
cpdef bint recentre(double[:, ::1] sums, double[:, ::1] reference, const double[::1] unit,
                    const double[::1] floor, double[:, ::1] peaks) except -1
