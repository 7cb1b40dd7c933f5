/* Sums along the lines of a tile, for the mixture. Here the lanes do hold parts of one sum, which
   saves turning the tile, so the last bits differ between all the builds. */

/* Add the first n lanes. The others may hold anything. */
INLINE void add_lane_sums(double *totals, doubles sums[DOUBLES], int n)
{
    AT(totals, 0) += keep_first(lane_sums(sums, n), n);
}

INLINE void add_dots_with(int n, const double *left, const double *lines, ptrdiff_t down,
                          ptrdiff_t length, double *totals)
{
    doubles sums[DOUBLES];
    EACH_VECTOR(n) sums[v] = AT(left, 0) * AT(lines, v * down);
    for (ptrdiff_t r = DOUBLES; r < length; r += DOUBLES)
        EACH_VECTOR(n)
            sums[v] = multiply_add_doubles(AT(left, r), AT(lines, v * down + r), sums[v]);
    add_lane_sums(totals, sums, n);
}

static void add_dots(const double *left, const double *lines, ptrdiff_t down, ptrdiff_t n_lines,
                     ptrdiff_t length, double *totals)
{
    for (ptrdiff_t j = 0; j < n_lines; j += DOUBLES)
        WITH_CONSTANT(n_lines - j, DOUBLES, add_dots_with, left, lines + j * down, down, length,
                      totals + j)
}

INLINE void add_moments_of(int n, const Memberships *m, const double *scores, double *sums,
                           double *squares, ptrdiff_t down)
{
    const int span = spanned(m->count);
    for (ptrdiff_t k = 0; k < m->n_clusters; k++) {
        doubles first[DOUBLES], second[DOUBLES];
        EACH_VECTOR(n) first[v] = second[v] = all_doubles(0);
        for (int r = 0; r < span; r += DOUBLES) {
            EACH_VECTOR(n) {
                const doubles z = AT(scores, v * TILE + r);
                const doubles pulled = AT(m->distances, k * TILE + r) * z;
                first[v] += pulled;
                second[v] = multiply_add_doubles(pulled, z, second[v]);
            }
        }
        add_lane_sums(sums + k * down, first, n);
        add_lane_sums(squares + k * down, second, n);
    }
}

static void add_pulled_moments(const Memberships *tile, const double *scores, ptrdiff_t n_columns,
                               double *sums, double *squares, ptrdiff_t down)
{
    const Memberships m = *tile;
    for (ptrdiff_t j = 0; j < n_columns; j += DOUBLES)
        WITH_CONSTANT(n_columns - j, DOUBLES, add_moments_of, &m, scores + j * TILE, sums + j,
                      squares + j, down)
}

INLINE void add_scatter_along(int span, const double *pulls, const double *scores, ptrdiff_t n,
                              double *scatter, ptrdiff_t down)
{
    for (ptrdiff_t i = 0; i < n; i++) {
        double pulled[TILE] __attribute__((aligned(BYTES)));
        UNROLLED for (int r = 0; r < span; r += DOUBLES)
            AT(pulled, r) = AT(pulls, r) * AT(scores, i * TILE + r);
        for (ptrdiff_t j = 0; j <= i; j += DOUBLES)
            WITH_CONSTANT(i + 1 - j, DOUBLES, add_dots_with, pulled, scores + j * TILE, TILE, span,
                          scatter + i * down + j)
    }
}

static void add_scatter(const double *pulls, const double *scores, int count, ptrdiff_t n,
                        double *scatter, ptrdiff_t down)
{
    if (spanned(count) == TILE) add_scatter_along(TILE, pulls, scores, n, scatter, down);
    else add_scatter_along(HALF_TILE, pulls, scores, n, scatter, down);
}
