# Clusters x scores, before any shrinkage; and then a figure for each score.
ctypedef struct Raw:
    Py_ssize_t n_clusters, n_scores
    double* counts
    double* means
    double* variances
    double* pooled
    double* floor
    const double* multiplicity


cdef Py_ssize_t shrinkage_doubles(Py_ssize_t n_clusters, Py_ssize_t n_scores) noexcept nogil
cdef void shrink_scores(const Raw* raw, double* memory, double* means, double* variances,
                        double* kept, double* prices) noexcept nogil
