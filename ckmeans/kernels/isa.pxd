from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef extern from "vector.h" nogil:
    enum:
        TILE
        STRIP
        RUN
        LOOKUP_PADDING
        COARSE_NORM
        SQUARE
        PADDING
        ENTRIES
        MOST_OPTIONS

    ctypedef enum CellType:
        FLOAT64
        FLOAT32
        CODE8
        CODE32

    ctypedef struct Matrix:
        const char* data
        Py_ssize_t n_rows, n_columns, row_stride, column_stride
        CellType type

    ctypedef struct Sparse:
        const Py_ssize_t* starts
        const int32_t* columns
        const void* values
        Py_ssize_t n_entries
        CellType type

    ctypedef struct Screen:
        Py_ssize_t n_clusters, n_numeric, n_nominal, n_lookup
        float* quadratic
        float* linear
        float* constant
        int32_t* modes
        float* mismatch
        float* lookup
        const Py_ssize_t* lookup_start
        float* slack
        float margin

    ctypedef struct Coarse:
        Py_ssize_t n_clusters, n_numeric
        int32_t* pairs
        float* unit
        float* error
        float* constant
        float* slack

    ctypedef struct Entries:
        Py_ssize_t count
        Py_ssize_t* row
        int32_t* cluster
        double* weight

    ctypedef struct Moments:
        const double* reference
        const double* unit
        double* sums
        Py_ssize_t width, stride
        bint skip_nan

    ctypedef struct Product:
        const double* left
        const double* right
        double* total
        Py_ssize_t n_rows, n_inner, width
        Py_ssize_t left_down, left_across, right_down, total_down
        bint lower_only

    ctypedef struct Scoring:
        const Matrix* matrix
        Py_ssize_t first, column, n_columns
        int count
        const double* origin
        const double* scale
        const Py_ssize_t* place
        double* scores

    ctypedef struct Memberships:
        Py_ssize_t n_clusters
        int count
        double tails
        double* distances
        double* logs
        double* shares
        double* dimensions
        double* weights
        double* log_likelihoods
        double* share_sums
        double* pull_sums
        double* likelihood_sum

    ctypedef struct Bundles:
        const Matrix* codes
        const Py_ssize_t* first_slot
        const Py_ssize_t* first_column
        const Py_ssize_t* first_pattern
        Py_ssize_t n_bundles, n_patterns, n_clusters, width
        int lowest_code

    ctypedef struct Points:
        const float* cells
        const Py_ssize_t* rows
        Py_ssize_t count, n_columns
        const double* centre

    ctypedef struct Options:
        Py_ssize_t n_options, n_items
        double* logs
        double* posterior
        double* weights
        double* price

    ctypedef struct VectorOps:
        uint64_t gather(const Matrix*, const Py_ssize_t*, Py_ssize_t, int, Py_ssize_t, int,
                        const double*, double*) noexcept nogil
        void add_squares(const double*, int, int, bint, const double*, const double*, Py_ssize_t,
                         Py_ssize_t, double*) noexcept nogil
        void count_mismatches(const Matrix*, Py_ssize_t, bint, const int32_t*, Py_ssize_t,
                              double*) noexcept nogil
        void first_minimum(const double*, int, Py_ssize_t, int32_t*, double*) noexcept nogil
        void pack_numbers(const Matrix*, Py_ssize_t, int, const double*, const double*,
                          float*) noexcept nogil
        void pack_codes(const Matrix*, Py_ssize_t, int, int32_t*) noexcept nogil
        uint64_t screen(const Screen*, const float*, const float*, const int32_t*, const int32_t*,
                        int32_t*) noexcept nogil
        bint has_coarse() noexcept nogil
        uint64_t coarse_screen(const Coarse*, const float*, const float*, int32_t*, const int32_t*,
                               int32_t*) noexcept nogil
        void add_moments(const Matrix*, const Entries*, Py_ssize_t, Py_ssize_t,
                         const Moments*) noexcept nogil
        void add_product(const Product*) noexcept nogil
        void transpose_matrix(const double*, Py_ssize_t, Py_ssize_t, Py_ssize_t, double*,
                              Py_ssize_t) noexcept nogil
        int scale_pulled_rows(const double*, Py_ssize_t, const double*, int, Py_ssize_t,
                              double*) noexcept nogil
        void logarithms(double*, Py_ssize_t) noexcept nogil
        void exponentials(double*, Py_ssize_t) noexcept nogil
        void widen_range(const double*, int, double*, double*) noexcept nogil
        void standard_scores(const double*, double, double, double*, double*) noexcept nogil
        bint plain_scores(const Scoring*) noexcept nogil
        double whiten(const double*, Py_ssize_t, Py_ssize_t, double*, double*) noexcept nogil
        void add_whitened_squares(const double*, const double*, Py_ssize_t, Py_ssize_t,
                                  const double*, int, double*) noexcept nogil
        void start_tile(const Memberships*, const double*, const double*, double,
                        const double*) noexcept nogil
        void add_distances(const Memberships*, const double*, const double*, Py_ssize_t,
                           const double*, Py_ssize_t) noexcept nogil
        void log_densities(const Memberships*) noexcept nogil
        void memberships(const Memberships*, bint) noexcept nogil
        void list_patterns(const Bundles*, Py_ssize_t, int, uint32_t*) noexcept nogil
        void add_pattern_logs(const Bundles*, const uint32_t*, int, const double*,
                              double*) noexcept nogil
        void add_pattern_shares(const Bundles*, const uint32_t*, int, const double*,
                                double*) noexcept nogil
        void spread_slots(const Bundles*, const double*, double*) noexcept nogil
        void collect_slots(const Bundles*, double*, double*) noexcept nogil
        void add_dots(const double*, const double*, Py_ssize_t, Py_ssize_t, Py_ssize_t,
                      double*) noexcept nogil
        void add_pulled_moments(const Memberships*, const double*, Py_ssize_t, double*, double*,
                                Py_ssize_t) noexcept nogil
        void add_scatter(const double*, const double*, int, Py_ssize_t, double*,
                         Py_ssize_t) noexcept nogil
        void exponentiate(const Options*) noexcept nogil
        void learn_prior(const Options*, double*) noexcept nogil
        void choose(const Options*, const double*) noexcept nogil
        void log_gamma_gains(const double*, const double*, Py_ssize_t, Py_ssize_t,
                             double*) noexcept nogil
        void weigh_columns(const Points*, bint, const double*, double*) noexcept nogil
        void weigh_rows(const Points*, bint, const double*, double*) noexcept nogil
        void sparse_products(const Sparse*, Py_ssize_t, const double*, const double*, Py_ssize_t,
                             double*) noexcept nogil

    int spanned(int count)
    const VectorOps* vector_build(int level)

cdef extern from * nogil:
    int lowest_bit "__builtin_ctzll"(uint64_t)


cdef inline Py_ssize_t padded(Py_ssize_t n_columns) noexcept nogil:
    return (n_columns + PADDING - 1) // PADDING * PADDING


cdef const VectorOps* vector() noexcept nogil
