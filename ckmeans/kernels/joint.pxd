from .mixture cimport Mixture
from .tile cimport Tile


# A mixture's covariances, ready to measure rows. Rows of its arrays lie `down` doubles apart.
ctypedef struct Joint:
    Py_ssize_t n, down, n_matrices, n_clusters
    double* whitening  # W, the inverse of each covariance's lower factor
    double* centres  # -W m, for each cluster's mean m
    bint has_precision  # only holes need the next two, or the second if there is just one matrix
    double* precision  # P = W'W
    double* linear  # -2 P m
    double* scratch


cdef Py_ssize_t joint_doubles(Mixture mixture) noexcept nogil
cdef Joint joint_at(Mixture mixture, double* memory) noexcept nogil
cdef void prepare_joint(Joint* joint, Mixture mixture, double* distances,
                        double* logs) noexcept nogil
cdef void prepare_precision(Joint* joint) noexcept nogil
cdef void add_joint_distances(const Joint* joint, Tile* tile) noexcept nogil
cdef void marginalise(Joint* joint, Tile* tile, int r) noexcept nogil
cdef Py_ssize_t find_holes(const Joint* joint, Tile* tile, int r) noexcept nogil
cdef double factorise_holes(const Joint* joint, Tile* tile, Py_ssize_t n_holes,
                            Py_ssize_t k) noexcept nogil
cdef void whiten_holes(const Joint* joint, Tile* tile, Py_ssize_t n_holes,
                       Py_ssize_t k) noexcept nogil
