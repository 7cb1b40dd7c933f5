/* From a table's numbers to a tile of standard scores. */

static void widen_range(const double *cells, int count, double *low, double *high)
{
    doubles lowest = all_doubles(*low), highest = all_doubles(*high);
    for (int r = 0; r < count; r += DOUBLES) {
        lowest = min_doubles(AT(cells, r), lowest);
        highest = max_doubles(AT(cells, r), highest);
    }
    /* Once some tiles have been seen, hardly any holds a new extreme. */
    if (!sign_bits((ints)((lowest < *low) | (highest > *high)))) return;
    for (int lane = 0; lane < DOUBLES; lane++) {
        if (lowest[lane] < *low) *low = lowest[lane];
        if (highest[lane] > *high) *high = highest[lane];
    }
}

static void standard_scores(const double *cells, double origin, double scale, double *scores,
                            double *missing)
{
    UNROLLED for (int r = 0; r < TILE; r += DOUBLES) {
        doubles z = (AT(cells, r) - origin) * scale;
        if (missing) {
            longs seen = z == z;
            AT(missing, r) = SELECT(seen, all_doubles(0), all_doubles(1));
            z = SELECT(seen, z, all_doubles(0));
        }
        z = min_doubles(max_doubles(z, all_doubles(-SCORE_REACH)), all_doubles(SCORE_REACH));
        AT(scores, r) = z;
    }
}

/* These two also sum the scores' squares, in which any NaN, Inf or far cell shows. */
INLINE doubles score_down_columns(const Scoring *s, CellType type, int count, int span)
{
    const ptrdiff_t size = cell_size(type), across = s->matrix->column_stride;
    const char *top = s->matrix->data + s->first * size + s->column * across;
    doubles squares = {0};
    for (ptrdiff_t j = 0; j < s->n_columns; j++, top += across) {
        const double origin = s->origin[j], scale = s->scale[j];
        double *line = s->scores + (s->place[j] - s->column) * TILE;
        doubles of_column = {0};
        UNROLLED for (int r = 0; r < span; r += DOUBLES) {
            const int n = count - r < DOUBLES ? count - r : DOUBLES;
            doubles z = {0};
            if (n > 0)
                z = keep_first((load_cells(top + r * size, type, 1, 0, n) - origin) * scale, n);
            if (r * size % CACHE_LINE == 0) prefetch(top, (TILE + r) * size);
            of_column = multiply_add_doubles(z, z, of_column);
            AT(line, r) = z;
        }
        squares += of_column;
    }
    return squares;
}

/* Cells are asked for at least so far ahead, which gives memory time to answer. */
enum { ROWS_AHEAD = 16, BYTES_AHEAD = 8192 };

INLINE void score_square(int n, const Scoring *s, CellType type, int r, ptrdiff_t j,
                         doubles *squares)
{
    const ptrdiff_t down = s->matrix->row_stride;
    const char *at = s->matrix->data + (s->first + r) * down + (s->column + j) * cell_size(type);
    const doubles origin = load_cells((const char *)(s->origin + j), FLOAT64, 1, 0, n);
    const doubles scale = load_cells((const char *)(s->scale + j), FLOAT64, 1, 0, n);
    const ptrdiff_t ahead = ROWS_AHEAD * down > BYTES_AHEAD ? ROWS_AHEAD * down : BYTES_AHEAD;
    doubles z[DOUBLES], of_square = {0};
    EACH_VECTOR(DOUBLES) {
        z[v] = (load_cells(at, type, 1, 0, n) - origin) * scale;
        __builtin_prefetch((const void *)((uintptr_t)at + ahead));
        at += down;
    }
    transpose(z);
    EACH_VECTOR(n) {
        of_square = multiply_add_doubles(z[v], z[v], of_square);
        AT(s->scores, (s->place[j + v] - s->column) * TILE + r) = z[v];
    }
    *squares += of_square;
}

INLINE int score_typed_cells(const Scoring *s, CellType type)
{
    doubles squares = {0};
    if (s->matrix->row_stride == cell_size(type))
        squares = s->count == TILE ? score_down_columns(s, type, TILE, TILE)
                                   : score_down_columns(s, type, s->count, spanned(s->count));
    else if (s->matrix->column_stride == cell_size(type) && s->count == TILE)
        for (int r = 0; r < TILE; r += DOUBLES)
            for (ptrdiff_t j = 0; j < s->n_columns; j += DOUBLES)
                WITH_CONSTANT(s->n_columns - j, DOUBLES, score_square, s, type, r, j, &squares)
    else
        return 0;
    return lane_sum(squares) < (double)SCORE_REACH * SCORE_REACH;
}

static int plain_scores(const Scoring *scoring)
{
    const Scoring s = *scoring;
    if (s.matrix->type == FLOAT64) return score_typed_cells(&s, FLOAT64);
    return score_typed_cells(&s, FLOAT32);
}
