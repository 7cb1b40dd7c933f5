/* Exact distances, in float64. */

/* Vectors of rows summed side by side, so that no addition waits for the one before it. */
enum { PARALLEL_SUMS = 4 };

static uint64_t gather(const Matrix *matrix, const ptrdiff_t *rows, ptrdiff_t first, int count,
                       ptrdiff_t column, int n_columns, const double *factor, double *tile)
{
    uint64_t not_finite_rows = 0;
    copy_strip(matrix, rows, first, count, column, n_columns, tile);
    for (int r = 0; r < count; r += DOUBLES) {
        longs not_finite = {0};
        for (int j = 0; j < n_columns; j++) {
            doubles *x = (doubles *)(tile + j * TILE + r);
            not_finite |= (longs)(*x - *x); /* x - x is 0, unless x is NaN or infinite */
            if (factor) *x *= factor[j];
        }
        if (sign_bits((ints)not_finite != 0))
            for (int lane = 0; lane < DOUBLES && r + lane < count; lane++)
                not_finite_rows |= (uint64_t)(not_finite[lane] != 0) << (r + lane);
    }
    return not_finite_rows;
}

INLINE void add_squares_to(const double *tile, int n_vectors, int n_columns, int nominal,
                           const double *centre, const double *coefficient, doubles *total)
{
    doubles sum[PARALLEL_SUMS];
    UNROLLED for (int v = 0; v < n_vectors; v++) sum[v] = total[v];
    for (int j = 0; j < n_columns; j++) {
        UNROLLED for (int v = 0; v < n_vectors; v++) {
            /* This order, with no fused multiply-add, is the one that gives MATLAB's bits. */
            doubles deviation = ((const doubles *)(tile + j * TILE))[v] - centre[j];
            doubles square = deviation * deviation;
            if (nominal) square = min_doubles(all_doubles(1), square);
            /* The maximum turns the NaN of a missing cell into 0. */
            sum[v] += max_doubles(square * coefficient[j], all_doubles(0));
        }
    }
    UNROLLED for (int v = 0; v < n_vectors; v++) total[v] = sum[v];
}

static void add_squares(const double *tile, int count, int n, int nominal, const double *centres,
                        const double *coefficients, ptrdiff_t stride, ptrdiff_t n_clusters,
                        double *totals)
{
    static const double zeros[STRIP];
    for (ptrdiff_t k = 0; k < n_clusters; k++) {
        const double *z = centres ? centres + k * stride : zeros, *a = coefficients + k * stride;
        for (int r = 0, wide; r < count; r += wide ? PARALLEL_SUMS * DOUBLES : DOUBLES) {
            doubles *total = (doubles *)(totals + k * TILE + r);
            wide = count - r > (PARALLEL_SUMS - 1) * DOUBLES;
            if (wide && nominal) add_squares_to(tile + r, PARALLEL_SUMS, n, 1, z, a, total);
            else if (wide) add_squares_to(tile + r, PARALLEL_SUMS, n, 0, z, a, total);
            else add_squares_to(tile + r, 1, n, nominal, z, a, total);
        }
    }
}

/* Clusters that share each load of a column's codes. Their counts stay in registers. */
enum { COUNTED_CLUSTERS = BYTES / 16 };

INLINE bytes add_one_if_different(bytes count, bytes a, bytes b)
{
#if BYTES == 64
    return (bytes)_mm512_mask_sub_epi8((__m512i)count,
                                       _mm512_cmpneq_epi8_mask((__m512i)a, (__m512i)b),
                                       (__m512i)count, _mm512_set1_epi8(-1));
#else
    return count - (bytes)(a != b); /* a true comparison is -1 */
#endif
}

/* Counts are bytes, so a call may take at most UINT8_MAX columns. */
INLINE void count_in_columns(const Matrix *codes, ptrdiff_t first, ptrdiff_t column, ptrdiff_t last,
                             int has_missing, const int32_t *modes, int n_clusters,
                             double *restrict totals)
{
    bytes count[COUNTED_CLUSTERS][TILE / BYTES] = {{{0}}};
    for (ptrdiff_t j = column; j < last; j++) {
        const bytes *code = (const bytes *)(codes->data + j * codes->column_stride + first);
        UNROLLED for (int k = 0; k < n_clusters; k++) {
            const bytes mode = (uint8_t)modes[k * codes->n_columns + j] + (bytes){0};
            UNROLLED for (int v = 0; v < TILE / BYTES; v++)
                if (has_missing)
                    count[k][v] -= (bytes)((code[v] != mode) & (code[v] != 0) & (mode != 0));
                else count[k][v] = add_one_if_different(count[k][v], code[v], mode);
        }
    }
    UNROLLED for (int k = 0; k < n_clusters; k++) {
        uint8_t counted[TILE];
        UNROLLED for (int v = 0; v < TILE / BYTES; v++) ((bytes *)counted)[v] = count[k][v];
        for (int r = 0; r < TILE; r++) totals[k * TILE + r] += counted[r];
    }
}

INLINE void count_for_clusters(const Matrix *codes, ptrdiff_t first, int has_missing,
                               const int32_t *modes, int n_clusters, double *totals)
{
    const ptrdiff_t n = codes->n_columns;
    uint32_t below_one = 0; /* a missing mode is 0, and taking 1 from it sets the top bit */
    for (ptrdiff_t i = 0; i < n_clusters * n; i++) below_one |= (uint32_t)modes[i] - 1;
    for (ptrdiff_t column = 0; column < n; column += UINT8_MAX) {
        ptrdiff_t last = column + UINT8_MAX < n ? column + UINT8_MAX : n;
        if (has_missing || below_one >> 31)
            count_in_columns(codes, first, column, last, 1, modes, n_clusters, totals);
        else count_in_columns(codes, first, column, last, 0, modes, n_clusters, totals);
    }
}

static void count_mismatches(const Matrix *codes, ptrdiff_t first, int has_missing,
                             const int32_t *modes, ptrdiff_t n_clusters, double *totals)
{
    const ptrdiff_t n = codes->n_columns;
    ptrdiff_t k = 0;
    for (ptrdiff_t j = 0; j < n; j++)
        prefetch(codes->data, j * codes->column_stride + first + 2 * TILE);
    for (; k + COUNTED_CLUSTERS <= n_clusters; k += COUNTED_CLUSTERS)
        count_for_clusters(codes, first, has_missing, modes + k * n, COUNTED_CLUSTERS,
                           totals + k * TILE);
    for (; k < n_clusters; k++)
        count_for_clusters(codes, first, has_missing, modes + k * n, 1, totals + k * TILE);
}

static void first_minimum(const double *totals, int count, ptrdiff_t n_clusters, int32_t *labels,
                          double *smallest)
{
    for (int r = 0; r < count; r += DOUBLES) {
        doubles best = *(const doubles *)(totals + r);
        longs label = {0};
        for (ptrdiff_t k = 1; k < n_clusters; k++) {
            doubles total = *(const doubles *)(totals + k * TILE + r);
            label = SELECT((longs)(total < best), k + (longs){0}, label);
            best = min_doubles(total, best);
        }
        *(doubles *)(smallest + r) = best;
        UNROLLED for (int lane = 0; lane < DOUBLES; lane++) labels[r + lane] = (int32_t)label[lane];
    }
}
