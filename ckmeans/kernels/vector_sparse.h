/* Sparse rows against tables that have a line for each column. Lanes hold different clusters. */

enum {
    SPARSE_VECTORS = 4, /* summed in one walk along a row's entries: they all stay in registers */
    ENTRIES_AHEAD = 12, /* about a fetch from memory's worth */
    LINE = 8 /* doubles in a cache line */
};

INLINE double entry(const Sparse *matrix, ptrdiff_t i, CellType type)
{
    return type == FLOAT64 ? ((const double *)matrix->values)[i] : ((const float *)matrix->values)[i];
}

/* Add entry i to `sums`, and ask for the lines that a later entry will need. */
INLINE void add_entry(const Sparse *matrix, ptrdiff_t i, CellType type, const double *linear,
                      const double *quadratic, ptrdiff_t width, int n_vectors, doubles *sums)
{
    const ptrdiff_t later = i + ENTRIES_AHEAD < matrix->n_entries ? i + ENTRIES_AHEAD : i;
    const ptrdiff_t at = matrix->columns[i] * width, later_at = matrix->columns[later] * width;
    const double x = entry(matrix, i, type);
    UNROLLED for (int lane = 0; lane < n_vectors * DOUBLES; lane += LINE) {
        __builtin_prefetch(linear + later_at + lane);
        if (quadratic) __builtin_prefetch(quadratic + later_at + lane);
    }
    UNROLLED for (int v = 0; v < n_vectors; v++) {
        doubles factor = ((const doubles *)(linear + at))[v];
        if (quadratic) factor += x * ((const doubles *)(quadratic + at))[v];
        sums[v] += x * factor;
    }
}

INLINE void walk_row(const Sparse *matrix, ptrdiff_t row, CellType type, const double *linear,
                     const double *quadratic, ptrdiff_t width, int n_vectors, double *totals)
{
    /* Even and odd entries are summed apart, so that no addition waits for the one before it. */
    doubles even[SPARSE_VECTORS] = {{0}}, odd[SPARSE_VECTORS] = {{0}};
    const ptrdiff_t end = matrix->starts[row + 1];
    ptrdiff_t i = matrix->starts[row];
    for (; i + 1 < end; i += 2) {
        add_entry(matrix, i, type, linear, quadratic, width, n_vectors, even);
        add_entry(matrix, i + 1, type, linear, quadratic, width, n_vectors, odd);
    }
    if (i < end) add_entry(matrix, i, type, linear, quadratic, width, n_vectors, even);
    UNROLLED for (int v = 0; v < n_vectors; v++) ((doubles *)totals)[v] = even[v] + odd[v];
}

INLINE void walk_for_each_cluster(const Sparse *matrix, ptrdiff_t row, CellType type,
                                  const double *linear, const double *quadratic, ptrdiff_t width,
                                  double *totals)
{
    for (ptrdiff_t k = 0; k < width; k += SPARSE_VECTORS * DOUBLES) {
        const ptrdiff_t left = (width - k) / DOUBLES;
        const double *squares = quadratic ? quadratic + k : NULL;
        if (left == 1) walk_row(matrix, row, type, linear + k, squares, width, 1, totals + k);
        else if (left == 2) walk_row(matrix, row, type, linear + k, squares, width, 2, totals + k);
        else if (left == 3) walk_row(matrix, row, type, linear + k, squares, width, 3, totals + k);
        else walk_row(matrix, row, type, linear + k, squares, width, SPARSE_VECTORS, totals + k);
    }
}

static void sparse_products(const Sparse *matrix, ptrdiff_t row, const double *linear,
                            const double *quadratic, ptrdiff_t width, double *totals)
{
    if (quadratic)
        walk_for_each_cluster(matrix, row, matrix->type, linear, quadratic, width, totals);
    else if (matrix->type == FLOAT64)
        walk_for_each_cluster(matrix, row, FLOAT64, linear, NULL, width, totals);
    else
        walk_for_each_cluster(matrix, row, FLOAT32, linear, NULL, width, totals);
}
