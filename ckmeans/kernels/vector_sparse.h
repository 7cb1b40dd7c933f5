/* Sparse rows against tables that have a line for each column. Lanes hold different clusters. */

enum { WALKED_CLUSTERS = 4 * DOUBLES }; /* in one walk along a row: their sums stay in registers */

INLINE double entry(const Sparse *matrix, ptrdiff_t i, CellType type)
{
    if (type == FLOAT64) return ((const double *)matrix->values)[i];
    return ((const float *)matrix->values)[i];
}

/* A function that walks one row for `n` vectors of clusters. Even and odd entries are summed apart,
   so that no addition waits for the one before it. */
#define WALK(name, vector)                                                                        \
    INLINE void name##_step(const Sparse *matrix, ptrdiff_t i, CellType type,                     \
                            const double *linear, const double *quadratic, ptrdiff_t width,       \
                            int n, vector *sums)                                                  \
    {                                                                                             \
        const ptrdiff_t line = matrix->columns[i] * width;                                        \
        const double x = entry(matrix, i, type);                                                  \
        UNROLLED for (int v = 0; v < n; v++) {                                                    \
            vector factor = ((const vector *)(linear + line))[v];                                 \
            if (quadratic) factor += x * ((const vector *)(quadratic + line))[v];                 \
            sums[v] += x * factor;                                                                \
        }                                                                                         \
    }                                                                                             \
    INLINE void name(const Sparse *matrix, ptrdiff_t row, CellType type, const double *linear,    \
                     const double *quadratic, ptrdiff_t width, int n, double *totals)             \
    {                                                                                             \
        vector sums[2][4] = {{{0}}};                                                              \
        const ptrdiff_t end = matrix->starts[row + 1];                                            \
        ptrdiff_t i = matrix->starts[row];                                                        \
        for (; i + 1 < end; i += 2) {                                                             \
            name##_step(matrix, i, type, linear, quadratic, width, n, sums[0]);                   \
            name##_step(matrix, i + 1, type, linear, quadratic, width, n, sums[1]);               \
        }                                                                                         \
        if (i < end) name##_step(matrix, i, type, linear, quadratic, width, n, sums[0]);          \
        UNROLLED for (int v = 0; v < n; v++) ((vector *)totals)[v] = sums[0][v] + sums[1][v];     \
    }

typedef double two_doubles __attribute__((vector_size(16), aligned(8), may_alias));
WALK(walk, doubles)
WALK(walk_in_pairs, two_doubles)

INLINE void walk_all(const Sparse *matrix, ptrdiff_t row, CellType type, const double *linear,
                     const double *quadratic, ptrdiff_t width, double *totals)
{
    if (width == 2) walk_in_pairs(matrix, row, type, linear, quadratic, 2, 1, totals);
    else if (width == 4) walk_in_pairs(matrix, row, type, linear, quadratic, 4, 2, totals);
    else for (ptrdiff_t k = 0; k < width; k += WALKED_CLUSTERS) {
        const ptrdiff_t left = (width - k) / DOUBLES;
        const double *squares = quadratic ? quadratic + k : NULL;
        if (left == 1) walk(matrix, row, type, linear + k, squares, width, 1, totals + k);
        else if (left == 2) walk(matrix, row, type, linear + k, squares, width, 2, totals + k);
        else if (left == 3) walk(matrix, row, type, linear + k, squares, width, 3, totals + k);
        else walk(matrix, row, type, linear + k, squares, width, 4, totals + k);
    }
}

static void sparse_products(const Sparse *matrix, ptrdiff_t row, const double *linear,
                            const double *quadratic, ptrdiff_t width, double *totals)
{
    if (quadratic) walk_all(matrix, row, matrix->type, linear, quadratic, width, totals);
    else if (matrix->type == FLOAT64) walk_all(matrix, row, FLOAT64, linear, NULL, width, totals);
    else walk_all(matrix, row, FLOAT32, linear, NULL, width, totals);
}
