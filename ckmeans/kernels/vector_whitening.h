/* The whitening of a covariance, and the squared lengths of a tile's rows under it. */

/* A pivot that rounding has eaten is kept at this share of its diagonal entry, so none is 0. */
#define PIVOT_SLIVER 1e-12

/* The sum of factors[j * down] times the vector at rows[j * down], from `first` up to `last`. */
INLINE doubles combine_rows(const double *factors, const double *rows, ptrdiff_t down,
                            ptrdiff_t first, ptrdiff_t last)
{
    doubles sums[ABREAST] = {0};
    ptrdiff_t at = first * down;
    for (; first + ABREAST <= last; first += ABREAST)
        EACH_VECTOR(ABREAST) {
            sums[v] = multiply_add_doubles(all_doubles(factors[at]), AT(rows, at), sums[v]);
            at += down;
        }
    doubles sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; first < last; first++, at += down)
        sum = multiply_add_doubles(all_doubles(factors[at]), AT(rows, at), sum);
    return sum;
}

/* With covariance U'U, the whitening is the inverse of U'. Each row follows from those above. */
static double whiten(const double *covariance, ptrdiff_t n, ptrdiff_t down, double *upper,
                     double *whitening)
{
    doubles pivots = all_doubles(1), logs = {0};
    for (ptrdiff_t i = 0; i < n; i++, covariance += n) {
        const ptrdiff_t diagonal = i / DOUBLES * DOUBLES;
        const longs on_diagonal = first_lanes(i - diagonal + 1) ^ first_lanes(i - diagonal);
        double *row = upper + i * down, *inverse = whitening + i * down;
        for (ptrdiff_t c = diagonal; c < n; c += DOUBLES)
            AT(row, c) = load_cells((const char *)(covariance + c), FLOAT64, 1, 0,
                                    n - c < DOUBLES ? n - c : DOUBLES) -
                         combine_rows(upper + i, upper + c, down, 0, i);
        const double least = PIVOT_SLIVER * covariance[i], pivot = row[i] > least ? row[i] : least;
        const double scale = sqrt(pivot) * (1 / pivot); /* neither waits for the other */
        for (ptrdiff_t c = diagonal; c < n; c += DOUBLES) AT(row, c) *= scale;
        for (ptrdiff_t c = 0; c <= diagonal; c += DOUBLES)
            AT(inverse, c) = combine_rows(upper + i, whitening + c, down, c, i) * -scale;
        AT(inverse, diagonal) = SELECT(on_diagonal, all_doubles(scale), AT(inverse, diagonal));
        for (ptrdiff_t c = diagonal + DOUBLES; c < down; c += DOUBLES)
            AT(inverse, c) = all_doubles(0);
        pivots = SELECT(on_diagonal, all_doubles(pivot), pivots);
        if (i == n - 1 || i == diagonal + DOUBLES - 1) {
            logs += logarithm(pivots);
            pivots = all_doubles(1);
        }
    }
    return lane_sum(logs);
}

enum { WHITENED_ROWS = 6 }; /* at a time: their sums leave just enough registers for the operands */

INLINE void add_whitened_rows(int n_rows, const double *whitening, const double *centre,
                              ptrdiff_t row, ptrdiff_t down, const double *scores, double *totals)
{
    const int n_vectors = BLOCK_VECTORS;
    doubles sum[WHITENED_ROWS][BLOCK_VECTORS];
    whitening += row * down;
    EACH_IN_BLOCK sum[i][v] = all_doubles(centre ? centre[row + i] : 0);
    multiply_block(sum, n_rows, n_vectors, whitening, down, 1, scores, TILE, row);
    UNROLLED for (int j = 0; j < n_rows; j++)
        EACH_IN_BLOCK if (i >= j)
            sum[i][v] = multiply_add_doubles(all_doubles(whitening[i * down + row + j]),
                                             AT(scores, (row + j) * TILE + v * DOUBLES), sum[i][v]);
    EACH_VECTOR(n_vectors) {
        doubles total = AT(totals, v * DOUBLES);
        UNROLLED for (int i = 0; i < n_rows; i++)
            total = multiply_add_doubles(sum[i][v], sum[i][v], total);
        AT(totals, v * DOUBLES) = total;
    }
}

static void add_whitened_squares(const double *whitening, const double *centre, ptrdiff_t n,
                                 ptrdiff_t down, const double *scores, int count, double *totals)
{
    const ptrdiff_t odd = n % WHITENED_ROWS; /* they come first, where rows are short */
    for (int r = 0; r < count; r += BLOCK_VECTORS * DOUBLES) {
        if (odd)
            WITH_CONSTANT(odd, WHITENED_ROWS - 1, add_whitened_rows, whitening, centre, 0, down,
                          scores + r, totals + r)
        for (ptrdiff_t row = odd; row < n; row += WHITENED_ROWS)
            add_whitened_rows(WHITENED_ROWS, whitening, centre, row, down, scores + r, totals + r);
    }
}
