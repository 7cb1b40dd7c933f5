/* From a tile's standard scores to its rows' densities and memberships, in float64. */

#define EACH_STRETCH(span) for (int r = 0; r < (span); r += ABREAST * DOUBLES)
#define LANES_AT(array, offset) AT(array, (offset) + r + v * DOUBLES)

static void start_tile(const Memberships *tile, const double *distances, const double *logs,
                       double dimensions, const double *weights)
{
    const Memberships m = *tile;
    for (ptrdiff_t k = 0; k < m.n_clusters; k++) {
        const doubles distance = all_doubles(distances[k]), log = all_doubles(logs[k]);
        UNROLLED for (int r = 0; r < TILE; r += DOUBLES) {
            AT(m.distances, k * TILE + r) = distance;
            AT(m.logs, k * TILE + r) = log;
        }
    }
    UNROLLED for (int r = 0; r < TILE; r += DOUBLES) {
        AT(m.dimensions, r) = all_doubles(dimensions);
        AT(m.weights, r) = keep_first(all_doubles(1), m.count - r);
    }
    if (weights) memcpy(m.weights, weights, sizeof(double) * m.count);
}

INLINE void add_distances_to(int n_rows, const double *linear, const double *quadratic,
                             ptrdiff_t down, const double *scores, ptrdiff_t n_columns, int span,
                             double *distances)
{
    const int n_vectors = BLOCK_VECTORS;
    for (int r = 0; r < span; r += BLOCK_VECTORS * DOUBLES) {
        Block sum;
        EACH_IN_BLOCK sum[i][v] = LANES_AT(distances, i * TILE);
        for (ptrdiff_t j = 0; j < n_columns; j++) {
            EACH_IN_BLOCK {
                const doubles z = LANES_AT(scores, j * TILE);
                const doubles slope = multiply_add_doubles(z, all_doubles(quadratic[i * down + j]),
                                                           all_doubles(linear[i * down + j]));
                sum[i][v] = multiply_add_doubles(z, slope, sum[i][v]);
            }
        }
        EACH_IN_BLOCK LANES_AT(distances, i * TILE) = sum[i][v];
    }
}

static void add_distances(const Memberships *tile, const double *linear, const double *quadratic,
                          ptrdiff_t down, const double *scores, ptrdiff_t n_columns)
{
    for (ptrdiff_t k = 0; k < tile->n_clusters; k += BLOCK_ROWS)
        WITH_CONSTANT(tile->n_clusters - k, BLOCK_ROWS, add_distances_to, linear + k * down,
                      quadratic + k * down, down, scores, n_columns, spanned(tile->count),
                      tile->distances + k * TILE)
}

static void log_densities(const Memberships *tile)
{
    const Memberships m = *tile;
    const double inverse_tails = 1 / m.tails;
    EACH_STRETCH(spanned(m.count))
        for (ptrdiff_t at = 0; at < m.n_clusters * TILE; at += TILE) {
            doubles x[ABREAST];
            EACH_VECTOR(ABREAST) x[v] = max_doubles(LANES_AT(m.distances, at), all_doubles(0));
            if (inverse_tails) {
                EACH_VECTOR(ABREAST) LANES_AT(m.distances, at) = x[v] = 1 + x[v] * inverse_tails;
                take_logarithms(x, ABREAST, FUSED);
                EACH_VECTOR(ABREAST) x[v] *= m.tails + LANES_AT(m.dimensions, 0);
            }
            EACH_VECTOR(ABREAST) LANES_AT(m.logs, at) = multiply_add_doubles(
                x[v], all_doubles(-0.5), LANES_AT(m.logs, at));
        }
}

/* The odds against each row's best cluster go to `shares`, and their sum to `totals`. */
INLINE void find_odds(const Memberships *m, int r, doubles best[ABREAST], doubles totals[ABREAST])
{
    const ptrdiff_t end = m->n_clusters * TILE;
    EACH_VECTOR(ABREAST) best[v] = all_doubles(-INFINITY), totals[v] = all_doubles(0);
    for (ptrdiff_t at = 0; at < end; at += TILE)
        EACH_VECTOR(ABREAST) best[v] = max_doubles(LANES_AT(m->logs, at), best[v]);
    for (ptrdiff_t at = 0; at < end; at += TILE) {
        doubles behind[ABREAST], odds[ABREAST];
        EACH_VECTOR(ABREAST) odds[v] = behind[v] =
            max_doubles(LANES_AT(m->logs, at) - best[v], all_doubles(-NIL_LOG_ODDS));
        take_exponentials(odds, ABREAST);
        EACH_VECTOR(ABREAST) totals[v] += LANES_AT(m->shares, at) =
            SELECT(behind[v] > -NIL_LOG_ODDS, odds[v], all_doubles(0));
    }
}

INLINE void share_out(const Memberships *m, int r, const doubles totals[ABREAST])
{
    const double inverse_tails = 1 / m->tails;
    doubles factor[ABREAST], most_pull[ABREAST];
    EACH_VECTOR(ABREAST) {
        factor[v] = LANES_AT(m->weights, 0) / totals[v];
        most_pull[v] = 1 + LANES_AT(m->dimensions, 0) * inverse_tails;
    }
    for (ptrdiff_t k = 0; k < m->n_clusters; k++) {
        doubles shares = AT(m->share_sums, k * PADDING), pulls = AT(m->pull_sums, k * PADDING);
        EACH_VECTOR(ABREAST) {
            doubles share = LANES_AT(m->shares, k * TILE) * factor[v], pull = share;
            if (inverse_tails) pull *= most_pull[v] / LANES_AT(m->distances, k * TILE);
            shares += LANES_AT(m->shares, k * TILE) = share;
            pulls += LANES_AT(m->distances, k * TILE) = pull;
        }
        AT(m->share_sums, k * PADDING) = shares;
        AT(m->pull_sums, k * PADDING) = pulls;
    }
}

static void memberships(const Memberships *tile, int only_likelihood)
{
    const Memberships m = *tile;
    EACH_STRETCH(spanned(m.count)) {
        doubles best[ABREAST], totals[ABREAST], sum = AT(m.likelihood_sum, 0);
        find_odds(&m, r, best, totals);
        if (!only_likelihood) share_out(&m, r, totals);
        take_logarithms(totals, ABREAST, FUSED);
        EACH_VECTOR(ABREAST) {
            LANES_AT(m.log_likelihoods, 0) = best[v] += totals[v];
            sum = multiply_add_doubles(LANES_AT(m.weights, 0), best[v], sum);
        }
        AT(m.likelihood_sum, 0) = sum;
    }
}
