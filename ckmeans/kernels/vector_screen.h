/* The screen, in float32. screen.pyx proves its bound. */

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
            UNROLLED for (int r = 0; r < TILE; r += DOUBLES) {
                doubles x = (*(const doubles *)(strip + j * TILE + r) - shift) * factor;
                /* A true comparison is all ones, which as a float is NaN. */
                x = (doubles)((longs)x | (x * x > (double)SCREEN_REACH * SCREEN_REACH));
                *(half_floats *)(tile + r) = __builtin_convertvector(x, half_floats);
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

/* Repeat a statement for each cluster `g` of a group of `size`, and each vector `v` of rows. */
#define EACH_SUM UNROLLED for (int g = 0; g < size; g++) UNROLLED for (int v = 0; v < WIDTH; v++)

/* Call step(size, ...) on each group of clusters `k`, with a size that is known when compiling. */
#define EACH_GROUP(n_clusters, step, ...)                 \
    for (ptrdiff_t k = 0; k < (n_clusters); k += GROUP) { \
        if ((n_clusters) - k == 1) step(1, __VA_ARGS__);      \
        else if ((n_clusters) - k == 2) step(2, __VA_ARGS__); \
        else if ((n_clusters) - k == 3) step(3, __VA_ARGS__); \
        else step(GROUP, __VA_ARGS__);                        \
    }

/* The next tile's fetch is spread over this tile's passes, so that memory never sits idle. */
typedef struct { uintptr_t at, step; } Fetch;

INLINE Fetch start_fetch(const float *next, ptrdiff_t n_clusters)
{
    const size_t passes = (n_clusters + GROUP - 1) / GROUP * (TILE / (WIDTH * FLOATS));
    return (Fetch){(uintptr_t)next, (TILE * sizeof(float) + passes - 1) / passes};
}

INLINE void fetch_more(Fetch *fetch)
{
    prefetch((const void *)fetch->at, 0);
    /* AVX-512 makes fewer passes, so that one step may pass the end of a cache line. */
    if (BYTES == 64) prefetch((const void *)fetch->at, CACHE_LINE);
    fetch->at += fetch->step;
}

INLINE void start_ranking(Ranking *ranking)
{
    UNROLLED for (int v = 0; v < WIDTH; v++) {
        ranking->best[v] = ranking->second[v] = all_floats(INFINITY);
        ranking->label[v] = (ints){0};
    }
}

/* A NaN cell makes all of a row's sums NaN, which leaves its best and second infinite. */
INLINE void rank(floats sum[GROUP][WIDTH], ptrdiff_t k, int size, Ranking *ranking)
{
    UNROLLED for (int v = 0; v < WIDTH; v++) {
        floats best = ranking->best[v], second = ranking->second[v];
        ints label = ranking->label[v];
        UNROLLED for (int g = 0; g < size; g++) {
            label = where_less(sum[g][v], best, (int32_t)(k + g) + (ints){0}, label);
            second = min_floats(max_floats(best, sum[g][v]), second);
            best = min_floats(sum[g][v], best);
        }
        ranking->best[v] = best;
        ranking->second[v] = second;
        ranking->label[v] = label;
    }
}

/* Store the labels of the rows from `at` whose second score exceeds `bound`, and else -1. */
INLINE uint64_t settle(const Ranking *ranking, int v, floats bound, int at, const int32_t *before,
                       int32_t *labels)
{
    ints label = where_less(bound, ranking->second[v], ranking->label[v], (ints){0} - 1);
    *(ints *)(labels + at) = label;
    /* A true comparison is -1, so moved rows become negative like the doubtful ones. */
    if (before) label |= label != *(const ints *)(before + at);
    return sign_bits(label) << at;
}

INLINE void score_group(int size, const Screen *model, ptrdiff_t k, const float *numbers,
                        const int32_t *codes, Fetch *fetch, Ranking *ranking)
{
    floats sum[GROUP][WIDTH], earlier[GROUP][WIDTH];
    const ptrdiff_t d = model->n_numeric, n_nominal = model->n_nominal;
    EACH_SUM sum[g][v] = all_floats(model->constant[k + g]);
    for (ptrdiff_t start = 0; start < d; start += RUN) {
        ptrdiff_t end = start + RUN < d ? start + RUN : d;
        /* Each run is summed from 0, so that a term passes through few roundings. */
        if (start != 0) EACH_SUM {
            earlier[g][v] = sum[g][v];
            sum[g][v] = all_floats(0);
        }
        for (ptrdiff_t j = start; j < end; j++) {
            floats x[WIDTH];
            UNROLLED for (int v = 0; v < WIDTH; v++)
                x[v] = ((const floats *)(numbers + j * TILE))[v];
            fetch_more(fetch);
            EACH_SUM {
                floats a = all_floats(model->quadratic[(k + g) * d + j]);
                floats b = all_floats(model->linear[(k + g) * d + j]);
                sum[g][v] = multiply_add(multiply_add(a, x[v], b), x[v], sum[g][v]);
            }
        }
        if (start != 0) EACH_SUM sum[g][v] += earlier[g][v];
    }
    for (ptrdiff_t j = 0; j < n_nominal; j++, codes += TILE)
        EACH_SUM sum[g][v] = add_if_different(sum[g][v], ((const ints *)codes)[v],
                                              model->modes[(k + g) * n_nominal + j] + (ints){0},
                                              all_floats(model->mismatch[(k + g) * n_nominal + j]));
    for (ptrdiff_t j = 0; j < model->n_lookup; j++, codes += TILE) {
        const ptrdiff_t stride = model->lookup_start[model->n_lookup];
        const float *table = model->lookup + k * stride + model->lookup_start[j];
        if (model->lookup_start[j + 1] - model->lookup_start[j] <= SMALL_TABLE)
            EACH_SUM sum[g][v] += look_up(table + g * stride, ((const ints *)codes)[v], 1);
        else
            EACH_SUM sum[g][v] += look_up(table + g * stride, ((const ints *)codes)[v], 0);
    }
    rank(sum, k, size, ranking);
}

static uint64_t screen(const Screen *model, const float *numbers, const float *next,
                       const int32_t *codes, const int32_t *before, int32_t *labels)
{
    uint64_t flagged = 0;
    Fetch fetch = start_fetch(next, model->n_clusters);
    for (int r = 0; r < TILE; r += WIDTH * FLOATS) {
        Ranking ranking;
        start_ranking(&ranking);
        EACH_GROUP(model->n_clusters, score_group, model, k, numbers + r, codes + r, &fetch,
                   &ranking)
        UNROLLED for (int v = 0; v < WIDTH; v++) {
            floats slack =
                look_up(model->slack, ranking.label[v], model->n_clusters <= SMALL_TABLE);
            floats bound = (ranking.best[v] + slack) * model->margin;
            flagged |= settle(&ranking, v, bound, r + v * FLOATS, before, labels);
        }
    }
    return flagged;
}
