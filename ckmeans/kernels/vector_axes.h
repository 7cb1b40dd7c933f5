/* Products of some rows of a float32 matrix, less their centre, with a vector on either side. */

INLINE doubles deviations(const Points *p, ptrdiff_t i, ptrdiff_t j, int n, int squared)
{
    const float *row = p->cells + p->rows[i] * p->n_columns;
    const doubles x = load_cells((const char *)(row + j), FLOAT32, 1, 0, n) - AT(p->centre, j);
    if (squared) return x * x;
    return x;
}

INLINE void weigh_columns_of(const Points *p, int squared, const double *factors, double *line)
{
    const ptrdiff_t whole = p->n_columns / DOUBLES * DOUBLES;
    for (ptrdiff_t i = 0; i < p->count; i += DOUBLES) {
        doubles sums[DOUBLES] = {0};
        ptrdiff_t row[DOUBLES];
        EACH_VECTOR(DOUBLES) row[v] = i + v < p->count ? i + v : i;
        for (ptrdiff_t j = 0; j < whole; j += DOUBLES)
            EACH_VECTOR(DOUBLES)
                sums[v] += deviations(p, row[v], j, DOUBLES, squared) * AT(factors, j);
        if (whole < p->n_columns)
            EACH_VECTOR(DOUBLES) sums[v] +=
                deviations(p, row[v], whole, p->n_columns - whole, squared) * AT(factors, whole);
        AT(line, i) = lane_sums(sums, DOUBLES);
    }
}

static void weigh_columns(const Points *points, int squared, const double *factors, double *line)
{
    const Points p = *points;
    if (squared) weigh_columns_of(&p, 1, factors, line);
    else weigh_columns_of(&p, 0, factors, line);
}

INLINE void weigh_stretch(int n_vectors, int n, const Points *p, int squared, ptrdiff_t j,
                          const double *factors, double *totals)
{
    doubles sums[ABREAST] = {0};
    for (ptrdiff_t i = 0; i < p->count; i++)
        EACH_VECTOR(n_vectors)
            sums[v] += deviations(p, i, j + v * DOUBLES, n, squared) * factors[i];
    EACH_VECTOR(n_vectors) AT(totals, j + v * DOUBLES) = sums[v];
}

static void weigh_rows(const Points *points, int squared, const double *factors, double *totals)
{
    const Points p = *points;
    ptrdiff_t j = 0;
    for (; j + ABREAST * DOUBLES <= p.n_columns; j += ABREAST * DOUBLES)
        weigh_stretch(ABREAST, DOUBLES, &p, squared, j, factors, totals);
    for (; j < p.n_columns; j += DOUBLES)
        weigh_stretch(1, p.n_columns - j < DOUBLES ? p.n_columns - j : DOUBLES, &p, squared, j,
                      factors, totals);
}
