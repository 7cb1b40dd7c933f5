/* See vector.h for what each step does. Lanes hold different rows or different columns, never
   parts of one sum, so every float64 result has the same bits on every instruction set. */
#include "vector.h"

#include <math.h>

#include "lanes.h"

INLINE double cell(const char *at, CellType type)
{
    if (type == FLOAT64) return *(const double *)at;
    if (type == FLOAT32) return *(const float *)at;
    int32_t code = type == CODE8 ? *(const uint8_t *)at : *(const int32_t *)at;
    return code ? (double)code : (double)NAN;
}

INLINE ptrdiff_t cell_size(CellType type) { return type == FLOAT64 ? 8 : type == CODE8 ? 1 : 4; }

INLINE void prefetch(const void *base, ptrdiff_t bytes)
{
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)bytes), 0, 2);
}

/* ---- Exact distances, in float64 ---- */

INLINE void copy_cells(const Matrix *matrix, CellType type, const ptrdiff_t *rows, ptrdiff_t first,
                       int count, ptrdiff_t column, int n_columns, double *restrict tile)
{
    const ptrdiff_t down = matrix->row_stride, across = matrix->column_stride;
    const char *corner = matrix->data + column * across;
    if (!rows && count == TILE && down == cell_size(type)) {
        for (int j = 0; j < n_columns; j++) {
            const char *top = corner + j * across + first * down;
            for (int line = 0; line < cell_size(type); line++)
                prefetch(top, TILE * down + 64 * line);
            for (int r = 0; r < TILE; r++) tile[j * TILE + r] = cell(top + r * cell_size(type), type);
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
        for (int j = 0; j < n_columns; j++) {
            doubles x = {0};
            UNROLLED for (int lane = 0; lane < DOUBLES; lane++)
                x[lane] = cell(row[lane] + j * across, type);
            *(doubles *)(tile + j * TILE + r) = x;
            if (!rows) prefetch(matrix->data, ahead += DOUBLES * cell_size(type));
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

static uint64_t gather(const Matrix *matrix, const ptrdiff_t *rows, ptrdiff_t first, int count,
                       ptrdiff_t column, int n_columns, const double *factor, double *tile)
{
    uint64_t odd = 0;
    copy_strip(matrix, rows, first, count, column, n_columns, tile);
    for (int r = 0; r < count; r += DOUBLES) {
        longs not_finite = {0};
        for (int j = 0; j < n_columns; j++) {
            doubles *x = (doubles *)(tile + j * TILE + r);
            not_finite |= (longs)(*x - *x);
            if (factor) *x *= factor[j];
        }
        if (sign_bits((ints)not_finite != 0))
            for (int lane = 0; lane < DOUBLES && r + lane < count; lane++)
                odd |= (uint64_t)(not_finite[lane] != 0) << (r + lane);
    }
    return odd;
}

INLINE void add_squares_to(const double *tile, int n_vectors, int n_columns, int nominal,
                           const double *centre, const double *coefficient, doubles *total)
{
    doubles sum[4];
    UNROLLED for (int v = 0; v < n_vectors; v++) sum[v] = total[v];
    for (int j = 0; j < n_columns; j++) {
        UNROLLED for (int v = 0; v < n_vectors; v++) {
            /* This order, with no fused multiply-add, is the one that gives MATLAB's bits. */
            doubles gap = ((const doubles *)(tile + j * TILE))[v] - centre[j], square = gap * gap;
            if (nominal) square = min_doubles(all_doubles(1), square);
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
        for (int r = 0, wide; r < count; r += wide ? 4 * DOUBLES : DOUBLES) {
            doubles *total = (doubles *)(totals + k * TILE + r);
            wide = count - r > 3 * DOUBLES;
            if (wide && nominal) add_squares_to(tile + r, 4, n, 1, z, a, total);
            else if (wide) add_squares_to(tile + r, 4, n, 0, z, a, total);
            else add_squares_to(tile + r, 1, n, nominal, z, a, total);
        }
    }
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

/* ---- The screen, in float32 ---- */

static void pack_numbers(const Matrix *matrix, ptrdiff_t first, int count, const double *origin,
                         const double *scale, float *restrict tile)
{
    double strip[STRIP * TILE] __attribute__((aligned(64)));
    if (count < TILE) memset(strip, 0, sizeof strip);
    for (ptrdiff_t column = 0; column < matrix->n_columns; column += STRIP) {
        int n = matrix->n_columns - column < STRIP ? (int)(matrix->n_columns - column) : STRIP;
        copy_strip(matrix, NULL, first, count, column, n, strip);
        for (int j = 0; j < n; j++, tile += TILE) {
            double shift = origin[column + j], factor = scale[column + j];
            for (int r = 0; r < TILE; r++) {
                float x = (float)((strip[j * TILE + r] - shift) * factor);
                tile[r] = fabsf(x) <= SCREEN_REACH ? x : NAN;
            }
        }
    }
}

static void pack_codes(const Matrix *matrix, ptrdiff_t first, int count, int32_t *restrict tile)
{
    for (ptrdiff_t j = 0; j < matrix->n_columns; j++, tile += TILE) {
        const uint8_t *top = (const uint8_t *)matrix->data + j * matrix->column_stride +
                             first * matrix->row_stride;
        prefetch(top, 2 * TILE * matrix->row_stride);
        if (count < TILE) memset(tile, 0, TILE * sizeof *tile);
        if (matrix->type == CODE32) memcpy(tile, top, count * sizeof *tile);
        else if (count == TILE) for (int r = 0; r < TILE; r++) tile[r] = top[r];
        else for (int r = 0; r < count; r++) tile[r] = top[r];
    }
}

/* A pass scores GROUP clusters by WIDTH vectors of rows, as many sums as the registers hold. */
enum { GROUP = 4, WIDTH = BYTES == 64 ? 4 : 2 };
typedef struct { floats best[WIDTH], second[WIDTH]; ints label[WIDTH]; } Ranking;

#define EACH_SUM UNROLLED for (int g = 0; g < size; g++) UNROLLED for (int v = 0; v < WIDTH; v++)

INLINE void rank_group(const Screen *m, ptrdiff_t k, int size, const float *numbers,
                       const char **ahead, int ahead_step, const int32_t *codes, Ranking *ranking)
{
    floats sum[GROUP][WIDTH], earlier[GROUP][WIDTH];
    const ptrdiff_t d = m->n_numeric, c = m->n_nominal;
    const char *fetch = *ahead;
    EACH_SUM sum[g][v] = all_floats(m->constant[k + g]);
    for (ptrdiff_t start = 0; start < d; start += RUN) {
        ptrdiff_t end = start + RUN < d ? start + RUN : d;
        if (start) EACH_SUM earlier[g][v] = sum[g][v], sum[g][v] = all_floats(0);
        for (ptrdiff_t j = start; j < end; j++) {
            floats x[WIDTH];
            UNROLLED for (int v = 0; v < WIDTH; v++) x[v] = ((const floats *)(numbers + j * TILE))[v];
            prefetch(fetch, 0);
            if (BYTES == 64) prefetch(fetch, 64);
            fetch += ahead_step;
            EACH_SUM {
                floats a = all_floats(m->quadratic[(k + g) * d + j]);
                floats b = all_floats(m->linear[(k + g) * d + j]);
                sum[g][v] = multiply_add(multiply_add(a, x[v], b), x[v], sum[g][v]);
            }
        }
        if (start) EACH_SUM sum[g][v] += earlier[g][v];
    }
    *ahead = fetch;
    for (ptrdiff_t j = 0; j < c; j++, codes += TILE)
        EACH_SUM sum[g][v] = add_if_different(sum[g][v], ((const ints *)codes)[v],
                                              m->modes[(k + g) * c + j] + (ints){0},
                                              all_floats(m->mismatch[(k + g) * c + j]));
    for (ptrdiff_t j = 0; j < m->n_lookup; j++, codes += TILE) {
        const ptrdiff_t stride = m->lookup_start[m->n_lookup];
        const float *table = m->lookup + k * stride + m->lookup_start[j];
        if (m->lookup_start[j + 1] - m->lookup_start[j] <= SMALL_TABLE)
            EACH_SUM sum[g][v] += look_up(table + g * stride, ((const ints *)codes)[v], 1);
        else
            EACH_SUM sum[g][v] += look_up(table + g * stride, ((const ints *)codes)[v], 0);
    }
    /* A NaN cell makes all of a row's sums NaN, which leaves its best and second infinite. */
    UNROLLED for (int v = 0; v < WIDTH; v++) {
        floats best = ranking->best[v], second = ranking->second[v];
        ints label = ranking->label[v];
        UNROLLED for (int g = 0; g < size; g++) {
            label = where_less(sum[g][v], best, (int32_t)(k + g) + (ints){0}, label);
            second = min_floats(max_floats(best, sum[g][v]), second);
            best = min_floats(sum[g][v], best);
        }
        ranking->best[v] = best, ranking->second[v] = second, ranking->label[v] = label;
    }
}

static uint64_t screen(const Screen *m, const float *numbers, const float *next,
                       const int32_t *codes, const int32_t *before, int32_t *labels)
{
    uint64_t flagged = 0;
    /* Spread the next tile's fetch over this tile's passes, so that memory never sits idle. */
    const ptrdiff_t passes = (m->n_clusters + GROUP - 1) / GROUP * (TILE / (WIDTH * FLOATS));
    const int step = (int)((TILE * sizeof(float) + passes - 1) / passes);
    const char *ahead = (const char *)next;
    for (int r = 0; r < TILE; r += WIDTH * FLOATS) {
        Ranking ranking;
        UNROLLED for (int v = 0; v < WIDTH; v++) {
            ranking.best[v] = ranking.second[v] = all_floats(INFINITY);
            ranking.label[v] = (ints){0};
        }
        for (ptrdiff_t k = 0; k < m->n_clusters; k += GROUP) {
            switch (m->n_clusters - k) {
            case 1: rank_group(m, k, 1, numbers + r, &ahead, step, codes + r, &ranking); break;
            case 2: rank_group(m, k, 2, numbers + r, &ahead, step, codes + r, &ranking); break;
            case 3: rank_group(m, k, 3, numbers + r, &ahead, step, codes + r, &ranking); break;
            default: rank_group(m, k, 4, numbers + r, &ahead, step, codes + r, &ranking);
            }
        }
        UNROLLED for (int v = 0; v < WIDTH; v++) {
            int at = r + v * FLOATS;
            floats slack = look_up(m->slack, ranking.label[v], m->n_clusters <= SMALL_TABLE);
            ints label = where_less((ranking.best[v] + slack) * m->margin, ranking.second[v],
                                    ranking.label[v], (ints){0} - 1);
            *(ints *)(labels + at) = label;
            if (before) label |= label != *(const ints *)(before + at);
            flagged |= sign_bits(label) << at;
        }
    }
    return flagged;
}

/* ---- Moments ---- */

INLINE void add_row(const char *row, CellType type, ptrdiff_t across, ptrdiff_t n, double weight,
                    int skip_nan, const double *restrict about, const double *restrict unit,
                    double *restrict missing, double *restrict gaps, double *restrict squares)
{
    for (ptrdiff_t j = 0; j < n; j++) {
        double gap = (cell(row + j * across, type) - about[j]) * unit[j];
        if (skip_nan) {
            missing[j] += gap == gap ? 0 : weight;
            gap = gap == gap ? gap : 0;
        }
        gaps[j] += weight * gap;
        squares[j] += weight * gap * gap;
    }
}

INLINE void add_rows(const Matrix *matrix, CellType type, int packed, int skip_nan,
                     const Entries *entries, ptrdiff_t first, ptrdiff_t last, const Moments *to)
{
    const ptrdiff_t d = matrix->n_columns, n = last - first, down = matrix->row_stride;
    const ptrdiff_t across = packed ? cell_size(type) : matrix->column_stride;
    const char *corner = matrix->data + first * across;
    /* Scattered rows are fetched some way ahead: a line each, for up to eight lines a row. */
    const ptrdiff_t lines = packed ? (n * across + 63) / 64 + 1 : n, fetched = lines < 8 ? lines : 8;
    const ptrdiff_t lead = 64 / fetched;
    for (ptrdiff_t i = -lead; i < entries->count; i++) {
        if (i + lead < entries->count)
            for (ptrdiff_t line = 0; line < fetched; line++)
                prefetch(corner, entries->row[i + lead] * down + line * (packed ? 64 : across));
        if (i < 0) continue;
        double *sums = to->sums + entries->cluster[i] * to->stride + first;
        add_row(corner + entries->row[i] * down, type, across, n, entries->weight[i], skip_nan,
                to->about + entries->cluster[i] * d + first, to->unit + first, sums, sums + d,
                sums + 2 * d);
    }
}

INLINE void add_typed_rows(const Matrix *m, CellType type, const Entries *entries, ptrdiff_t first,
                           ptrdiff_t last, const Moments *to)
{
    if (to->skip_nan) add_rows(m, type, 0, 1, entries, first, last, to);
    else if (m->column_stride == cell_size(type)) add_rows(m, type, 1, 0, entries, first, last, to);
    else add_rows(m, type, 0, 0, entries, first, last, to);
}

static void add_moments(const Matrix *matrix, const Entries *entries, ptrdiff_t first,
                        ptrdiff_t last, const Moments *moments)
{
    if (first == last) return;
    if (matrix->type == FLOAT64) add_typed_rows(matrix, FLOAT64, entries, first, last, moments);
    else add_typed_rows(matrix, FLOAT32, entries, first, last, moments);
}

const VectorOps VECTOR_BUILD = {gather,     add_squares, first_minimum, pack_numbers,
                                pack_codes, screen,      add_moments};
