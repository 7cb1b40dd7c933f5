/* Standard scores, logarithms and memberships, in float64. The logarithm and the exponential are
   series of our own, with no fused multiply-add, so they have the same bits on every build. */

typedef uint64_t unsigned_longs __attribute__((vector_size(BYTES)));

#define LOG_2 0.6931471805599453
#define LOG_2_HIGH 0.693145751953125 /* few enough bits that a whole multiple of it is exact */
#define LOG_2_LOW 1.4286068203094173e-06
#define WHOLE_SHIFT 0x1.8p52 /* adding this leaves a whole number in a double's last bits */
#define ROOT_HALF_BITS 0x3FE6A09E667F3BCDULL
#define ONE_BITS 0x3FF0000000000000ULL
enum { LEAST_LOG = 600 }; /* below minus this, an exponential would leave the normal doubles */
enum { MANTISSA_BITS = 52, EXPONENT_BIAS = 1023 };
/* Terms of each series, after which the next is under 1e-14 of the result. */
enum { LOG_TERMS = 9, EXP_TERMS = 12 };

/* For a positive, finite x = 2^e m, with m within a factor of root 2 from 1:
   log m = 2 (s + s^3 / 3 + ...), where s = (m - 1) / (m + 1). */
INLINE doubles logarithm(doubles x)
{
    unsigned_longs biased = ((unsigned_longs)x + (ONE_BITS - ROOT_HALF_BITS)) >> MANTISSA_BITS;
    doubles m = (doubles)((unsigned_longs)x - (biased << MANTISSA_BITS) + ONE_BITS);
    doubles exponent = (doubles)(biased + (unsigned_longs)all_doubles(WHOLE_SHIFT));
    exponent -= WHOLE_SHIFT + EXPONENT_BIAS;
    doubles s = (m - 1) / (m + 1), square = s * s, series = all_doubles(2.0 / (2 * LOG_TERMS - 1));
    UNROLLED for (int term = LOG_TERMS - 2; term >= 0; term--)
        series = series * square + 2.0 / (2 * term + 1);
    return exponent * LOG_2 + s * series;
}

/* For x = e log 2 + r, of moderate size: 2^e (1 + r + r^2 / 2 + ...). */
INLINE doubles exponential(doubles x)
{
    static const double inverse_factorial[EXP_TERMS] = {
        1.0,       1.0,        1.0 / 2,     1.0 / 6,      1.0 / 24,      1.0 / 120,
        1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800,
    };
    doubles shifted = x * (1 / LOG_2) + WHOLE_SHIFT, exponent = shifted - WHOLE_SHIFT;
    doubles r = x - exponent * LOG_2_HIGH - exponent * LOG_2_LOW;
    doubles series = all_doubles(inverse_factorial[EXP_TERMS - 1]);
    UNROLLED for (int term = EXP_TERMS - 2; term >= 0; term--)
        series = series * r + inverse_factorial[term];
    return (doubles)((unsigned_longs)series + ((unsigned_longs)shifted << MANTISSA_BITS));
}

#define AT(array, offset) (*(doubles *)((array) + (offset)))

static void logarithms(double *values, ptrdiff_t count)
{
    for (ptrdiff_t i = 0; i < count; i += DOUBLES) AT(values, i) = logarithm(AT(values, i));
}

static void exponentials(const double *logs, ptrdiff_t count, double *values)
{
    for (ptrdiff_t i = 0; i < count; i += DOUBLES)
        AT(values, i) = exponential(max_doubles(AT(logs, i), all_doubles(-LEAST_LOG)));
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
                            double *squares, double *missing)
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
        AT(squares, r) = z * z;
    }
}

/* Half of the next tile is fetched in each of the two steps below, evenly over their vectors. */
typedef struct { const char *at; int lines; } Ahead;
enum { MOST_LINES_AHEAD = 6 }; /* at a time; more would only wait for each other */

INLINE Ahead half_of_next(const Memberships *m, int half)
{
    const ptrdiff_t bytes_a_line = 2 * m->n_clusters * (TILE / DOUBLES) * CACHE_LINE;
    const ptrdiff_t lines = (m->next_bytes + bytes_a_line - 1) / bytes_a_line;
    const int taken = lines < MOST_LINES_AHEAD ? (int)lines : MOST_LINES_AHEAD;
    return (Ahead){(const char *)((uintptr_t)m->next + half * taken * bytes_a_line / 2), taken};
}

INLINE void fetch_ahead(Ahead *ahead)
{
    for (int line = 0; line < ahead->lines; line++) prefetch(ahead->at, line * CACHE_LINE);
    ahead->at = (const char *)((uintptr_t)ahead->at + ahead->lines * CACHE_LINE);
}

static void log_densities(const Memberships *tile)
{
    const Memberships m = *tile;
    Ahead ahead = half_of_next(&m, 0);
    const double inverse_tails = 1 / m.tails;
    for (int r = 0; r < TILE; r += DOUBLES) AT(m.best, r) = all_doubles(-INFINITY);
    for (ptrdiff_t at = 0; at < m.n_clusters * TILE; at += TILE)
        for (int r = 0; r < TILE; r += DOUBLES) {
            doubles distance = max_doubles(AT(m.distances, at + r), all_doubles(0));
            doubles log_density = AT(m.logs, at + r);
            fetch_ahead(&ahead);
            if (inverse_tails) {
                distance = 1 + distance * inverse_tails;
                log_density -= (m.tails + AT(m.dimensions, r)) * 0.5 * logarithm(distance);
            } else {
                log_density -= 0.5 * distance;
            }
            AT(m.distances, at + r) = distance;
            AT(m.logs, at + r) = log_density;
            AT(m.best, r) = max_doubles(log_density, AT(m.best, r));
        }
}

static void memberships(const Memberships *tile)
{
    const Memberships m = *tile;
    const ptrdiff_t end = m.n_clusters * TILE;
    const int has_tails = m.tails < INFINITY;
    Ahead ahead = half_of_next(&m, 1);
    for (int r = 0; r < TILE; r += DOUBLES) {
        const doubles best = AT(m.best, r);
        doubles total = {0};
        for (ptrdiff_t at = r; at < end; at += TILE) {
            doubles behind = AT(m.logs, at) - best;
            fetch_ahead(&ahead);
            doubles odds = exponential(max_doubles(behind, all_doubles(-NIL_LOG_ODDS)));
            total += AT(m.shares, at) = SELECT(behind > -NIL_LOG_ODDS, odds, all_doubles(0));
        }
        AT(m.log_likelihoods, r) = best + logarithm(total);
        const doubles factor = AT(m.weights, r) / total, most_pull = 1 + AT(m.dimensions, r) / m.tails;
        for (ptrdiff_t at = r; at < end; at += TILE) {
            doubles share = AT(m.shares, at) * factor;
            doubles pull = share;
            if (has_tails) pull *= most_pull / AT(m.distances, at);
            AT(m.shares, at) = share;
            AT(m.distances, at) = pull;
            AT(m.share_sums, at) += share;
            AT(m.pull_sums, at) += pull;
        }
    }
}
