/* Add rows to their clusters' moments. */

/* How far ahead scattered rows are fetched. The lead is a number of cells, so that it covers about
   the same wait for memory at any width. */
enum {
    LEAST_LEAD_ROWS = 4, /* even the widest rows are fetched a few ahead */
    PACKED_LEAD_CELLS = 1536,
    STRIDED_LEAD_CELLS = 256, /* fewer, since each such cell takes a cache line of its own */
    ROW_OVERHEAD = 8 /* finding a row and its cluster, counted as this many more cells */
};

/* `reference`, `unit` and `sums` are padded to whole vectors, so only the cells have a tail. */
INLINE void add_cells(doubles x, double weight, int skip_nan, const double *reference,
                      const double *unit, double *sums, ptrdiff_t d)
{
    doubles deviation = (x - *(const doubles *)reference) * *(const doubles *)unit;
    if (skip_nan) {
        longs present = deviation == deviation; /* false for NaN */
        *(doubles *)sums += SELECT(present, all_doubles(0), all_doubles(weight));
        deviation = SELECT(present, deviation, all_doubles(0));
    }
    *(doubles *)(sums + d) += weight * deviation;
    *(doubles *)(sums + 2 * d) += weight * deviation * deviation;
}

INLINE void add_rows(const Matrix *matrix, CellType type, int packed, int skip_nan,
                     const Entries *entries, ptrdiff_t first, ptrdiff_t last,
                     const Moments *moments)
{
    const Moments to = *moments;
    const ptrdiff_t n = last - first, down = matrix->row_stride, count = entries->count;
    const ptrdiff_t across = packed ? cell_size(type) : matrix->column_stride;
    const char *corner = matrix->data + first * across;
    /* Scattered rows are fetched some way ahead, each line as the same place is reached here. */
    const ptrdiff_t lead_cells = packed ? PACKED_LEAD_CELLS : STRIDED_LEAD_CELLS;
    const ptrdiff_t lead = LEAST_LEAD_ROWS + lead_cells / (n + ROW_OVERHEAD);
    for (ptrdiff_t i = 0; i < count; i++) {
        const char *row = corner + entries->row[i] * down;
        const ptrdiff_t ahead = entries->row[i + lead < count ? i + lead : i] * down;
        const double weight = entries->weight[i];
        const double *reference = to.reference + entries->cluster[i] * to.width;
        double *sums = to.sums + entries->cluster[i] * to.stride;
        ptrdiff_t j = 0;
        for (; j + DOUBLES <= n; j += DOUBLES) {
            for (int lane = 0; lane < (packed ? 1 : DOUBLES); lane++)
                prefetch(corner, ahead + (j + lane) * across);
            add_cells(load_cells(row + j * across, type, packed, across, DOUBLES), weight, skip_nan,
                      reference + first + j, to.unit + first + j, sums + first + j, to.width);
        }
        prefetch(corner, ahead + (n - 1) * across);
        if (j < n)
            add_cells(load_cells(row + j * across, type, packed, across, (int)(n - j)), weight,
                      skip_nan, reference + first + j, to.unit + first + j, sums + first + j,
                      to.width);
    }
}

/* Consecutive rows of contiguous columns, transposed. Each cluster still gets them in order. */
INLINE void add_transposed_rows(const Matrix *matrix, CellType type, const Entries *entries,
                                ptrdiff_t first, ptrdiff_t last, const Moments *moments)
{
    const Moments to = *moments;
    const ptrdiff_t across = matrix->column_stride, count = entries->count;
    for (ptrdiff_t j = first; j < last; j += DOUBLES) {
        const char *top[DOUBLES];
        UNROLLED for (int lane = 0; lane < DOUBLES; lane++)
            top[lane] = matrix->data + entries->row[0] * cell_size(type) +
                        (j + lane < last ? j + lane : j) * across;
        for (ptrdiff_t i = 0; i < count; i += DOUBLES) {
            doubles x[DOUBLES];
            UNROLLED for (int lane = 0; lane < DOUBLES; lane++) {
                x[lane] = load_cells(top[lane] + i * cell_size(type), type, 1, 0, DOUBLES);
                prefetch(top[lane], (i + count) * cell_size(type));
            }
            transpose(x);
            UNROLLED for (int r = 0; r < DOUBLES; r++)
                add_cells(x[r], entries->weight[i + r], 0,
                          to.reference + entries->cluster[i + r] * to.width + j, to.unit + j,
                          to.sums + entries->cluster[i + r] * to.stride + j, to.width);
        }
    }
}

/* Whether the entries are consecutive rows that fill whole vectors. */
INLINE int can_transpose(const Entries *entries)
{
    ptrdiff_t skipped = entries->count % DOUBLES;
    for (ptrdiff_t i = 0; i < entries->count; i++) skipped |= entries->row[i] - entries->row[0] - i;
    return entries->count && !skipped;
}

INLINE void add_typed_rows(const Matrix *m, CellType type, const Entries *entries, ptrdiff_t first,
                           ptrdiff_t last, const Moments *to)
{
    if (to->skip_nan) add_rows(m, type, 0, 1, entries, first, last, to);
    else if (m->column_stride == cell_size(type)) add_rows(m, type, 1, 0, entries, first, last, to);
    else if (m->row_stride == cell_size(type) && can_transpose(entries))
        add_transposed_rows(m, type, entries, first, last, to);
    else add_rows(m, type, 0, 0, entries, first, last, to);
}

static void add_moments(const Matrix *matrix, const Entries *entries, ptrdiff_t first,
                        ptrdiff_t last, const Moments *moments)
{
    if (first == last) return;
    if (matrix->type == FLOAT64) add_typed_rows(matrix, FLOAT64, entries, first, last, moments);
    else add_typed_rows(matrix, FLOAT32, entries, first, last, moments);
}
