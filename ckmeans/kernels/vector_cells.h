/* Read the cells of a matrix of any type and strides into a float64 tile. */

INLINE double cell(const char *at, CellType type)
{
    if (type == FLOAT64) return *(const double *)at;
    if (type == FLOAT32) return *(const float *)at;
    int32_t code = type == CODE8 ? *(const uint8_t *)at : *(const int32_t *)at;
    return code ? (double)code : (double)NAN;
}

INLINE ptrdiff_t cell_size(CellType type) { return type == FLOAT64 ? 8 : type == CODE8 ? 1 : 4; }

enum { CACHE_LINE = 64 }; /* bytes that one prefetch brings in */

INLINE void prefetch(const void *base, ptrdiff_t bytes)
{
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)bytes), 0, 2);
}

/* `n` cells of a row, with 0 in the other lanes. */
INLINE doubles load_cells(const char *at, CellType type, int packed, ptrdiff_t across, int n)
{
    doubles x = {0};
#if BYTES == 64
    if (packed && type == FLOAT64) return _mm512_maskz_loadu_pd((1u << n) - 1, at);
    if (packed) return _mm512_cvtps_pd(_mm256_maskz_loadu_ps((1u << n) - 1, at));
#endif
    UNROLLED for (int lane = 0; lane < DOUBLES; lane++)
        if (lane < n) x[lane] = cell(at + lane * (packed ? cell_size(type) : across), type);
    return x;
}

/* Interleaving the two halves of the rows, as often as the lanes halve, transposes them. */
INLINE void transpose(doubles x[DOUBLES])
{
    UNROLLED for (int round = 1; round < DOUBLES; round *= 2) {
        doubles y[DOUBLES];
        UNROLLED for (int i = 0; i < DOUBLES / 2; i++) {
            y[2 * i] = SHUFFLE(x[i], x[i + DOUBLES / 2], LOW_HALVES);
            y[2 * i + 1] = SHUFFLE(x[i], x[i + DOUBLES / 2], HIGH_HALVES);
        }
        UNROLLED for (int i = 0; i < DOUBLES; i++) x[i] = y[i];
    }
}

INLINE void copy_square(const char *const row[DOUBLES], CellType type, int j, int n, double *tile)
{
    doubles x[DOUBLES];
    UNROLLED for (int lane = 0; lane < DOUBLES; lane++)
        x[lane] = load_cells(row[lane] + j * cell_size(type), type, 1, 0, n);
    transpose(x);
    UNROLLED for (int i = 0; i < DOUBLES; i++) *(doubles *)(tile + (j + i) * TILE) = x[i];
}

/* Only AVX-512 loads part of a vector cheaply, and even there fewer columns are copied singly. */
enum { FEWEST_TRANSPOSED_COLUMNS = BYTES == 64 ? 3 : DOUBLES };

INLINE void copy_cells(const Matrix *matrix, CellType type, const ptrdiff_t *rows, ptrdiff_t first,
                       int count, ptrdiff_t column, int n_columns, double *restrict tile)
{
    const ptrdiff_t down = matrix->row_stride, across = matrix->column_stride;
    const char *corner = matrix->data + column * across;
    if (!rows && count == TILE && down == cell_size(type)) {
        for (int j = 0; j < n_columns; j++) {
            const char *top = corner + j * across + first * down;
            for (int line = 0; line < cell_size(type); line++)
                prefetch(top, TILE * down + CACHE_LINE * line);
            for (int r = 0; r < TILE; r++)
                tile[j * TILE + r] = cell(top + r * cell_size(type), type);
        }
        return;
    }
    /* While one tile is read across its rows, the next is fetched in memory order. */
    ptrdiff_t ahead = (first + TILE) * down + column * TILE * cell_size(type);
    for (int r = 0; r < count; r += DOUBLES) {
        const char *row[DOUBLES];
        UNROLLED for (int lane = 0; lane < DOUBLES; lane++) {
            int i = r + lane < count ? r + lane : count - 1;
            row[lane] = corner + (rows ? rows[i] : first + i) * down;
        }
        int j = 0;
        if (type <= FLOAT32 && across == cell_size(type)) {
            for (; n_columns - j >= FEWEST_TRANSPOSED_COLUMNS; j += DOUBLES) {
                for (int line = 0; line < DOUBLES * DOUBLES * cell_size(type) && !rows;
                     line += CACHE_LINE)
                    prefetch(matrix->data, ahead + line);
                int n = n_columns - j < DOUBLES ? n_columns - j : DOUBLES;
                ahead += n * DOUBLES * cell_size(type);
                copy_square(row, type, j, BYTES == 64 ? n : DOUBLES, tile + r);
            }
        }
        for (; j < n_columns; j++) {
            doubles x = {0};
            UNROLLED for (int lane = 0; lane < DOUBLES; lane++)
                x[lane] = cell(row[lane] + j * across, type);
            *(doubles *)(tile + j * TILE + r) = x;
            if (!rows) {
                ahead += DOUBLES * cell_size(type);
                prefetch(matrix->data, ahead);
            }
        }
    }
}

static void copy_strip(const Matrix *m, const ptrdiff_t *rows, ptrdiff_t first, int count,
                       ptrdiff_t column, int n, double *tile)
{
    switch (m->type) {
    case FLOAT64: copy_cells(m, FLOAT64, rows, first, count, column, n, tile); break;
    case FLOAT32: copy_cells(m, FLOAT32, rows, first, count, column, n, tile); break;
    case CODE8: copy_cells(m, CODE8, rows, first, count, column, n, tile); break;
    case CODE32: copy_cells(m, CODE32, rows, first, count, column, n, tile); break;
    }
}
