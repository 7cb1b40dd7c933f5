/* The vector steps that Cython cannot express. vector.c is compiled once per instruction set. */
#ifndef CKMEANS_VECTOR_H
#define CKMEANS_VECTOR_H

#include <stddef.h>
#include <stdint.h>

enum {
    TILE = 64, /* rows side by side: a tile holds [column][TILE] cells */
    HALF_TILE = TILE / 2, /* the mixture leaves the second half of a tile alone if it is empty */
    STRIP = 32, /* columns of a float64 tile, which then fits the first-level cache */
    RUN = 64, /* the screen sums this many columns at a time, to keep rounding small */
    LOOKUP_PADDING = 32, /* floats that may be read past the end of a look-up table */
    COARSE_NORM = 32000, /* the length, in whole units, of a run of a row or of a cluster */
    SQUARE = 2, /* the coarse screen divides a cell's square by this, to match the cell in size */
    PADDING = 8, /* rows of moments are padded to a multiple of this */
    ENTRIES = 16 * TILE, /* rows added in one call: enough to prefetch along, few for the stack */
    SCORE_REACH = 1 << 24, /* a standard score is cut off here, so that its square keeps digits */
    NIL_LOG_ODDS = 30, /* a cluster this far behind a row's best has no share in it: under 1e-13 */
    MOST_OPTIONS = 16, /* in a grid */
    SCREEN_REACH = 1 << 20 /* a packed cell beyond this becomes NaN, so no score overflows */
};

typedef enum { FLOAT64, FLOAT32, CODE8, CODE32 } CellType;

typedef struct {
    const char *data;
    ptrdiff_t n_rows, n_columns, row_stride, column_stride; /* strides in bytes */
    CellType type;
} Matrix;

/* Compressed rows: row r has the entries from starts[r] up to starts[r + 1]. */
typedef struct {
    const ptrdiff_t *starts;
    const int32_t *columns;
    const void *values;
    ptrdiff_t n_entries;
    CellType type;
} Sparse;

/* A model in float32. Each array has one row per cluster. */
typedef struct {
    ptrdiff_t n_clusters, n_numeric, n_nominal, n_lookup;
    float *quadratic, *linear, *constant; /* a cell x costs x * (quadratic * x + linear) */
    int32_t *modes;
    float *mismatch;
    float *lookup;
    const ptrdiff_t *lookup_start; /* n_lookup + 1 offsets into a row of `lookup` */
    float *slack, margin; /* the best wins for sure if second > (best + slack) * margin */
} Screen;

/* A numeric model in 16-bit integers. */
typedef struct {
    ptrdiff_t n_clusters, n_numeric;
    int32_t *pairs; /* the coefficients of a cell (low half) and of its square (high half) */
    float *unit, *error, *constant;
    float *slack; /* the best wins for sure if second > best + slack * the row's unit */
} Coarse;

/* Rows to add to clusters, or with a negative weight to take from them. */
typedef struct {
    ptrdiff_t count;
    ptrdiff_t row[ENTRIES];
    int32_t cluster[ENTRIES];
    double weight[ENTRIES];
} Entries;

typedef struct {
    const double *reference, *unit; /* a deviation is (x - reference[k]) * unit */
    double *sums; /* per cluster: the weight of missing cells, sums of deviations and of squares */
    ptrdiff_t width, stride; /* the padded columns, and from one cluster's sums to the next */
    int skip_nan;
} Moments;

/* total += left x right. Strides are in doubles, and `width` is a multiple of PADDING. */
typedef struct {
    const double *left, *right;
    double *total;
    ptrdiff_t n_rows, n_inner, width;
    ptrdiff_t left_down, left_across, right_down, total_down;
    int lower_only; /* what lies above the diagonal may be left undone */
} Product;

/* The rows of a tile that the mixture works on, when `count` of them are the table's. */
static inline int spanned(int count) { return count > HALF_TILE ? TILE : HALF_TILE; }

/* Some columns of a tile's rows. The j-th goes to line place[j] - column of `scores`. */
typedef struct {
    const Matrix *matrix;
    ptrdiff_t first, column, n_columns;
    int count;
    const double *origin, *scale;
    const ptrdiff_t *place;
    double *scores;
} Scoring;

/* One tile's rows against the components of a mixture. */
typedef struct {
    ptrdiff_t n_clusters;
    int count;
    double tails; /* Student's degrees of freedom, or infinity for a bell */
    /* These have TILE values for each cluster. */
    double *distances; /* squared; `memberships` leaves here how hard each row pulls on the mean */
    double *logs; /* of each cluster's share times the row's density, but for the distance's part */
    double *shares; /* each row's weight, shared out among the clusters */
    /* These have one value for each row. */
    double *dimensions, *weights, *log_likelihoods;
    /* Sums over the tiles so far, each in PADDING parts: one for each cluster, and one in all. */
    double *share_sums, *pull_sums, *likelihood_sum;
} Memberships;

/* The nominal columns, in the bundles of bundles.pxd. A table has a row of `width` clusters for
   each slot, or for each pattern. */
typedef struct {
    const Matrix *codes;
    const ptrdiff_t *first_slot; /* of each column */
    const ptrdiff_t *first_column, *first_pattern; /* of each bundle */
    ptrdiff_t n_bundles, n_patterns, n_clusters, width;
    int lowest_code; /* 1 if no cell is missing */
} Bundles;

/* Some rows of a matrix, and a padded point from which they deviate. */
typedef struct {
    const float *cells;
    const ptrdiff_t *rows;
    ptrdiff_t count, n_columns;
    const double *centre;
} Points;

/* Items that each choose one option of a grid. The caller fills `logs`, options x items, with
   log-likelihoods, and `weights`. Items of weight 0 teach nothing. */
typedef struct {
    ptrdiff_t n_options, n_items; /* the items are padded */
    double *logs, *posterior, *weights, *price;
} Options;

typedef struct {
    /* Copy cells times `factor` (NULL for 1) to a tile; code 0 becomes NaN. The rows are those
       listed, or if `rows` is NULL those from `first`. Returns a bit per row with NaN or Inf. */
    uint64_t (*gather)(const Matrix *matrix, const ptrdiff_t *rows, ptrdiff_t first, int count,
                       ptrdiff_t column, int n_columns, const double *factor, double *tile);
    /* totals[k][row] += (x - centre)^2 * coefficient, left to right, skipping NaN. With
       `nominal`, the square is capped at 1, which for codes counts a mismatch. NULL centres
       are 0. */
    void (*add_squares)(const double *tile, int count, int n_columns, int nominal,
                        const double *centres, const double *coefficients, ptrdiff_t stride,
                        ptrdiff_t n_clusters, double *totals);
    /* The same for a whole tile of one-byte codes, where every coefficient is 1. */
    void (*count_mismatches)(const Matrix *codes, ptrdiff_t first, int has_missing,
                             const int32_t *modes, ptrdiff_t n_clusters, double *totals);
    /* Each row's first smallest total. */
    void (*first_minimum)(const double *totals, int count, ptrdiff_t n_clusters, int32_t *labels,
                          double *smallest);
    void (*pack_numbers)(const Matrix *matrix, ptrdiff_t first, int count, const double *origin,
                         const double *scale, float *tile);
    void (*pack_codes)(const Matrix *matrix, ptrdiff_t first, int count, int32_t *tile);
    /* Label a tile's rows, with -1 where float32 cannot tell. Returns a bit per such row, and per
       row whose label is not that in `before`, if given. `next` is the tile to prefetch. */
    uint64_t (*screen)(const Screen *model, const float *numbers, const float *next,
                       const int32_t *codes, const int32_t *before, int32_t *labels);
    /* The same from a coarse model, if this processor gains by it. `pairs` is a scratch tile. */
    int (*has_coarse)(void);
    uint64_t (*coarse_screen)(const Coarse *model, const float *numbers, const float *next,
                              int32_t *pairs, const int32_t *before, int32_t *labels);
    /* Add entries to the moments of columns first..last - 1, in the order given. `first` is a
       multiple of PADDING, and so is `last` unless it is the end. */
    void (*add_moments)(const Matrix *matrix, const Entries *entries, ptrdiff_t first,
                        ptrdiff_t last, const Moments *moments);
    void (*add_product)(const Product *product);
    /* In these four, sizes and widths are multiples of PADDING. */
    void (*transpose_matrix)(const double *from, ptrdiff_t from_down, ptrdiff_t n_rows,
                             ptrdiff_t n_columns, double *to, ptrdiff_t to_down);
    /* Copy the rows of positive pull one after another, each times its root. Returns how many. */
    int (*scale_pulled_rows)(const double *from, ptrdiff_t from_down, const double *pulls,
                             int n_rows, ptrdiff_t width, double *to);
    /* In place, for positive and finite values, with the same bits on every build. */
    void (*logarithms)(double *values, ptrdiff_t count);
    /* In place, for values of moderate size. */
    void (*exponentials)(double *values, ptrdiff_t count);
    /* One column of a tile, as `gather` leaves it. NaN is passed over. */
    void (*widen_range)(const double *cells, int count, double *low, double *high);
    /* One column of a tile. If `missing` is given, a NaN cell scores 0 and is marked there by 1. */
    void (*standard_scores)(const double *cells, double origin, double scale, double *scores,
                            double *missing);
    /* The same straight from the table. It fails, and returns 0, on a cell that is missing or out
       of reach, and on unusual strides. */
    int (*plain_scores)(const Scoring *scoring);
    /* The inverse of a covariance's lower Cholesky factor, in rows padded with zeros to `down`.
       Returns the covariance's log-determinant. `scratch` is as large as the result. */
    double (*whiten)(const double *covariance, ptrdiff_t n, ptrdiff_t down, double *scratch,
                     double *whitening);
    /* totals[row] += |whitening x row + centre|^2. A NULL centre is 0. */
    void (*add_whitened_squares)(const double *whitening, const double *centre, ptrdiff_t n,
                                 ptrdiff_t down, const double *scores, int count, double *totals);
    /* Give every row its cluster's constants, and its weight: 1 if NULL, and 0 past the last. */
    void (*start_tile)(const Memberships *tile, const double *distances, const double *logs,
                       double dimensions, const double *weights);
    /* A score z adds z * (linear + z * quadratic). Clusters' coefficients lie `down` apart. */
    void (*add_distances)(const Memberships *tile, const double *linear, const double *quadratic,
                          ptrdiff_t down, const double *scores, ptrdiff_t n_columns);
    /* Add the distances' part to the logs. */
    void (*log_densities)(const Memberships *tile);
    /* After that, find each row's log-likelihood, shares and pulls. */
    void (*memberships)(const Memberships *tile, int only_likelihood);
    /* For each bundle, a line of where each row's pattern starts in a table. */
    void (*list_patterns)(const Bundles *bundles, ptrdiff_t first, int count, uint32_t *offsets);
    /* Add a row's patterns to its logs, which have `width` lines; or its shares to its patterns. */
    void (*add_pattern_logs)(const Bundles *bundles, const uint32_t *offsets, int count,
                             const double *patterns, double *logs);
    void (*add_pattern_shares)(const Bundles *bundles, const uint32_t *offsets, int count,
                               const double *by_row, double *patterns);
    /* A pattern becomes the sum of its slots; or a slot that of its patterns, which are spoilt. */
    void (*spread_slots)(const Bundles *bundles, const double *slots, double *patterns);
    void (*collect_slots)(const Bundles *bundles, double *patterns, double *slots);
    /* totals[j] += left . lines[j]. In these three, lengths and rows of totals are padded. */
    void (*add_dots)(const double *left, const double *lines, ptrdiff_t down, ptrdiff_t n_lines,
                     ptrdiff_t length, double *totals);
    /* Add pull x z and pull x z^2 over the rows. Clusters' totals lie `down` apart. */
    void (*add_pulled_moments)(const Memberships *tile, const double *scores, ptrdiff_t n_columns,
                               double *sums, double *squares, ptrdiff_t down);
    /* Add pull x z z' over the rows to a lower triangle. */
    void (*add_scatter)(const double *pulls, const double *scores, int count, ptrdiff_t n,
                        double *scatter, ptrdiff_t down);
    /* Make each item's best log 0, and put the likelihoods in `posterior`. It comes first. */
    void (*exponentiate)(const Options *options);
    void (*learn_prior)(const Options *options, double prior[MOST_OPTIONS]);
    /* Each item's posterior, and the price of its choice. */
    void (*choose)(const Options *options, const double *prior);
    /* gains[i] = the sum over the lines of log gamma(priors[i] + count) - log gamma(priors[i]). */
    void (*log_gamma_gains)(const double *priors, const double *counts, ptrdiff_t n_lines,
                            ptrdiff_t width, double *gains);
    /* Sums of factor x deviation, or x its square, for each row or each column. All is padded. */
    void (*weigh_columns)(const Points *points, int squared, const double *factors, double *line);
    void (*weigh_rows)(const Points *points, int squared, const double *factors, double *totals);
    /* totals[k] = the sum over a row's entries of x * (linear + x * quadratic), each taken at
       [column][k]. `quadratic` may be NULL. `width` is 2, 4 or a multiple of PADDING. */
    void (*sparse_products)(const Sparse *matrix, ptrdiff_t row, const double *linear,
                            const double *quadratic, ptrdiff_t width, double *totals);
} VectorOps;

extern const VectorOps vector_portable;

/* The build for an instruction set (0 portable, 1 AVX2, 2 AVX-512), or NULL if it cannot run. */
static inline const VectorOps *vector_build(int level)
{
#if defined(__x86_64__)
    extern const VectorOps vector_avx2, vector_avx512;
    /* These builtins also ask whether the operating system saves the wide registers. */
    int avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    int avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                 __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    if (level == 2 && avx512) return &vector_avx512;
    if (level == 1 && avx2) return &vector_avx2;
#endif
    return level == 0 ? &vector_portable : NULL;
}

#endif
