/* The coarse screen, in 16-bit integers: one instruction a cell and cluster where float32 takes
   two. coarse.pyx proves its bound. */

#ifdef X86
/* total + low(a) * low(b) + high(a) * high(b), in each lane. */
INLINE ints add_pair_products(ints total, ints a, ints b)
{
#if BYTES == 64
    /* In assembly, so that the rest of this build runs on processors that lack the instruction. */
    __asm__("vpdpwssd %2, %1, %0" : "+v"(total) : "v"(a), "v"(b));
    return total;
#else
    total += (ints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
    __asm__("" : "+x"(total)); /* or the compiler regroups the sums, and runs out of registers */
    return total;
#endif
}

static int has_coarse(void) { return BYTES != 64 || __builtin_cpu_supports("avx512vnni"); }

/* Round each row's cells and their squares to pairs of integers, and give the size of its unit. */
INLINE void round_rows(const float *numbers, ptrdiff_t d, int32_t *pairs, floats *unit)
{
    floats longest[WIDTH], factor[WIDTH];
    UNROLLED for (int v = 0; v < WIDTH; v++) longest[v] = all_floats(1);
    for (ptrdiff_t start = 0; start < d; start += RUN) {
        floats length[WIDTH] = {{0}};
        for (ptrdiff_t j = start; j < d && j < start + RUN; j++)
            UNROLLED for (int v = 0; v < WIDTH; v++) {
                floats x = ((const floats *)(numbers + j * TILE))[v], square = x * x;
                /* x^2 + (x^2 / SQUARE)^2, as x^2 times a factor. */
                floats growth =
                    multiply_add(square, all_floats(1.f / (SQUARE * SQUARE)), all_floats(1));
                length[v] = multiply_add(square, growth, length[v]);
            }
        /* The maximum keeps this run's NaN, and adding 0 times the old keeps an earlier one's. */
        UNROLLED for (int v = 0; v < WIDTH; v++)
            longest[v] = max_floats(longest[v], length[v]) + 0 * longest[v];
    }
    UNROLLED for (int v = 0; v < WIDTH; v++) {
        unit[v] = X86(sqrt_ps)(longest[v]) / (float)COARSE_NORM;
        factor[v] = 1 / unit[v];
    }
    for (ptrdiff_t j = 0; j < d; j++)
        UNROLLED for (int v = 0; v < WIDTH; v++) {
            /* Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits. */
            floats x = ((const floats *)(numbers + j * TILE))[v], shift = all_floats(0x1.8p23f);
            floats scaled = x * factor[v];
            ints low = (ints)(scaled + shift), high = (ints)multiply_add(scaled, x / SQUARE, shift);
            ((ints *)(pairs + j * TILE))[v] = (low & 0xFFFF) | (ints)((unsigned_ints)high << 16);
        }
}

INLINE void score_coarsely(int size, const Coarse *model, ptrdiff_t k, const int32_t *pairs,
                           const floats *unit, Fetch *fetch, Ranking *ranking)
{
    floats sum[GROUP][WIDTH];
    const ptrdiff_t d = model->n_numeric;
    EACH_SUM sum[g][v] = all_floats(-model->error[k + g]);
    for (ptrdiff_t start = 0; start < d; start += RUN) {
        ptrdiff_t end = start + RUN < d ? start + RUN : d;
        ints products[GROUP][WIDTH];
        EACH_SUM products[g][v] = (ints){0};
        for (ptrdiff_t j = start; j < end; j++) {
            ints x[WIDTH];
            UNROLLED for (int v = 0; v < WIDTH; v++) x[v] = ((const ints *)(pairs + j * TILE))[v];
            fetch_more(fetch);
            EACH_SUM products[g][v] =
                add_pair_products(products[g][v], x[v], model->pairs[(k + g) * d + j] + (ints){0});
        }
        EACH_SUM sum[g][v] += __builtin_convertvector(products[g][v], floats);
    }
    EACH_SUM sum[g][v] =
        multiply_add(sum[g][v] * model->unit[k + g], unit[v], all_floats(model->constant[k + g]));
    rank(sum, k, size, ranking);
}

static uint64_t coarse_screen(const Coarse *model, const float *numbers, const float *next,
                              int32_t *pairs, const int32_t *before, int32_t *labels)
{
    uint64_t flagged = 0;
    Fetch fetch = start_fetch(next, model->n_clusters);
    for (int r = 0; r < TILE; r += WIDTH * FLOATS) {
        Ranking ranking;
        floats unit[WIDTH];
        start_ranking(&ranking);
        round_rows(numbers + r, model->n_numeric, pairs + r, unit);
        EACH_GROUP(model->n_clusters, score_coarsely, model, k, pairs + r, unit, &fetch, &ranking)
        UNROLLED for (int v = 0; v < WIDTH; v++) {
            floats slack =
                look_up(model->slack, ranking.label[v], model->n_clusters <= SMALL_TABLE);
            floats bound = multiply_add(slack, unit[v], ranking.best[v]);
            flagged |= settle(&ranking, v, bound, r + v * FLOATS, before, labels);
        }
    }
    return flagged;
}
#else
static int has_coarse(void) { return 0; }
#define coarse_screen NULL
#endif
