/* The vector steps that Cython cannot express. vector.c is compiled once per instruction set. */
#ifndef CKMEANS_VECTOR_H
#define CKMEANS_VECTOR_H

#include <stddef.h>
#include <stdint.h>

enum {
    TILE = 64, /* rows side by side: a tile holds [column][TILE] cells */
    STRIP = 32, /* columns of a float64 tile, which then fits the first-level cache */
    RUN = 64, /* the screen sums this many columns at a time, to keep rounding small */
    LOOKUP_PADDING = 32, /* floats that may be read past the end of a look-up table */
    COARSE_NORM = 32000, /* the length, in whole units, of a run of a row or of a cluster */
    SQUARE = 2, /* the coarse screen divides a cell's square by this, to match the cell in size */
    PADDING = 8, /* rows of moments are padded to a multiple of this */
    ENTRIES = 16 * TILE, /* rows added in one call: enough to prefetch along, few for the stack */
    SCORE_REACH = 1 << 24, /* a standard score is cut off here, so that its square keeps digits */
    NIL_LOG_ODDS = 30, /* a cluster this far behind a row's best has no share in it: under 1e-13 */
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

/* One tile's rows against the components of a mixture. */
typedef struct {
    ptrdiff_t n_clusters;
    double tails; /* Student's degrees of freedom, or infinity for a bell */
    /* These have TILE values for each cluster. */
    double *distances; /* squared; `memberships` leaves here how hard each row pulls on the mean */
    double *logs; /* of each cluster's share times the row's density, but for the distance's part */
    double *shares; /* each row's weight, shared out among the clusters */
    double *share_sums, *pull_sums; /* over the tiles so far, lane by lane */
    /* These have one value for each row. */
    double *dimensions, *weights, *best, *log_likelihoods;
    const char *next; /* the next tile's cells, which are fetched while the arithmetic runs */
    ptrdiff_t next_bytes;
} Memberships;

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
    /* totals[row] += |whitening x row|^2, for a lower triangle that is padded with zeros. */
    void (*add_whitened_squares)(const double *whitening, ptrdiff_t n, ptrdiff_t down,
                                 const double *tile, double *totals);
    /* In these three, sizes and widths are multiples of PADDING. */
    void (*transpose_matrix)(const double *from, ptrdiff_t from_down, ptrdiff_t n_rows,
                             ptrdiff_t n_columns, double *to, ptrdiff_t to_down);
    void (*add_listed_rows)(double *to, const int32_t *to_rows, const double *from,
                            const int32_t *from_rows, int count, ptrdiff_t width);
    /* Copy the listed rows of a tile one after another, each times the root of its factor. */
    void (*scale_listed_rows)(const double *from, ptrdiff_t from_down, const int32_t *rows,
                              const double *factors, int count, ptrdiff_t width, double *to);
    /* In place, for positive and finite values. `count` is a multiple of PADDING. */
    void (*logarithms)(double *values, ptrdiff_t count);
    /* The same for logs of at most 0. */
    void (*exponentials)(const double *logs, ptrdiff_t count, double *values);
    /* One column of a tile, as `gather` leaves it. NaN is passed over. */
    void (*widen_range)(const double *cells, int count, double *low, double *high);
    /* One column of a tile. If `missing` is given, a NaN cell scores 0 and is marked there by 1. */
    void (*standard_scores)(const double *cells, double origin, double scale, double *scores,
                            double *squares, double *missing);
    /* Add the distances' part to the logs, and find each row's best. */
    void (*log_densities)(const Memberships *tile);
    /* After that, find each row's log-likelihood, shares and pulls. */
    void (*memberships)(const Memberships *tile);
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
