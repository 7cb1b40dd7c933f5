/* From a table's numbers to a tile of standard scores. */

/* The steps on a tile each ask for a few lines of the next, so that memory is never idle. */
INLINE void fetch_ahead(Ahead *ahead, int n_lines)
{
    if (ahead->at >= ahead->end) return;
    UNROLLED for (int line = 0; line < n_lines; line++)
        prefetch((const void *)ahead->at, line * CACHE_LINE);
    ahead->at += n_lines * CACHE_LINE;
}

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

/* These two return sums of the scores' squares, which any NaN, Inf or far cell shows in. */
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
            if (n > 0) z = keep_first((load_cells(top + r * size, type, 1, 0, n) - origin) * scale, n);
            if (r * size % CACHE_LINE == 0) prefetch(top, (TILE + r) * size);
            of_column = multiply_add_doubles(z, z, of_column);
            AT(line, r) = z;
        }
        squares += of_column;
    }
    return squares;
}

INLINE void score_square_by_square(int n, const Scoring *s, CellType type, ptrdiff_t j,
                                   doubles *squares)
{
    const ptrdiff_t down = s->matrix->row_stride;
    const char *corner = s->matrix->data + s->first * down + (s->column + j) * cell_size(type);
    const doubles origin = load_cells((const char *)(s->origin + j), FLOAT64, 1, 0, n);
    const doubles scale = load_cells((const char *)(s->scale + j), FLOAT64, 1, 0, n);
    double *line[DOUBLES];
    EACH_VECTOR(n) line[v] = s->scores + (s->place[j + v] - s->column) * TILE;
    for (int r = 0; r < TILE; r += DOUBLES) {
        doubles z[DOUBLES], of_square = {0};
        EACH_VECTOR(DOUBLES) {
            z[v] = (load_cells(corner, type, 1, 0, n) - origin) * scale;
            corner += down;
        }
        transpose(z);
        EACH_VECTOR(n) {
            of_square = multiply_add_doubles(z[v], z[v], of_square);
            AT(line[v], r) = z[v];
        }
        *squares += of_square;
    }
}

INLINE int score_typed_cells(const Scoring *s, CellType type)
{
    doubles squares = {0};
    if (s->matrix->row_stride == cell_size(type))
        squares = s->count == TILE ? score_down_columns(s, type, TILE, TILE)
                                   : score_down_columns(s, type, s->count, spanned(s->count));
    else if (s->matrix->column_stride == cell_size(type) && s->count == TILE)
        for (ptrdiff_t j = 0; j < s->n_columns; j += DOUBLES)
            WITH_CONSTANT(s->n_columns - j, DOUBLES, score_square_by_square, s, type, j, &squares)
    else
        return 0;
    return lane_sum(squares) < (double)SCORE_REACH * SCORE_REACH;
}

static int plain_scores(const Scoring *scoring)
{
    const Scoring s = *scoring;
    return s.matrix->type == FLOAT64 ? score_typed_cells(&s, FLOAT64) : score_typed_cells(&s, FLOAT32);
}
