/* Small matrix products in float64, for the mixture. These use fused multiply-adds where the
   processor has them, so their last bits differ between the portable build and the others. */

/* A block of the result, in rows and in vectors: as many sums as the registers hold. */
enum { BLOCK_ROWS = 4, BLOCK_VECTORS = BYTES == 64 ? 4 : 2 };
typedef doubles Block[BLOCK_ROWS][BLOCK_VECTORS];

#define EACH_IN_BLOCK UNROLLED for (int i = 0; i < n_rows; i++) EACH_VECTOR(n_vectors)

INLINE void multiply_block(doubles sum[][BLOCK_VECTORS], int n_rows, int n_vectors,
                           const double *left, ptrdiff_t left_down, ptrdiff_t left_across,
                           const double *right, ptrdiff_t right_down, ptrdiff_t n_inner)
{
    for (ptrdiff_t l = 0; l < n_inner; l++, left += left_across, right += right_down)
        EACH_IN_BLOCK sum[i][v] = multiply_add_doubles(all_doubles(left[i * left_down]),
                                                       ((const doubles *)right)[v], sum[i][v]);
}

INLINE void add_block(int n_rows, int n_vectors, const Product *p, ptrdiff_t row, ptrdiff_t column)
{
    Block sum;
    const ptrdiff_t down = p->total_down;
    double *total = p->total + row * down + column;
    EACH_IN_BLOCK sum[i][v] = ((const doubles *)(total + i * down))[v];
    multiply_block(sum, n_rows, n_vectors, p->left + row * p->left_down, p->left_down,
                   p->left_across, p->right + column, p->right_down, p->n_inner);
    EACH_IN_BLOCK((doubles *)(total + i * down))[v] = sum[i][v];
}

/* The sizes must be constants, so that a block stays in registers. */
INLINE void add_blocks(int n_vectors, const Product *p, ptrdiff_t column)
{
    for (ptrdiff_t row = p->lower_only ? column : 0; row < p->n_rows; row += BLOCK_ROWS) {
        /* Just under the diagonal, most of a wide block would be above it. */
        int wanted =
            p->lower_only ? (int)((row + BLOCK_ROWS - 1 - column) / DOUBLES + 1) : n_vectors;
        if (p->n_rows - row == 1) add_block(1, n_vectors, p, row, column);
        else if (p->n_rows - row == 2) add_block(2, n_vectors, p, row, column);
        else if (p->n_rows - row == 3) add_block(3, n_vectors, p, row, column);
        else if (wanted == 1) add_block(BLOCK_ROWS, 1, p, row, column);
#if BYTES == 64
        else if (wanted == 2 && n_vectors > 2) add_block(BLOCK_ROWS, 2, p, row, column);
        else if (wanted == 3 && n_vectors > 3) add_block(BLOCK_ROWS, 3, p, row, column);
#endif
        else add_block(BLOCK_ROWS, n_vectors, p, row, column);
    }
}

static void add_product(const Product *product)
{
    const Product p = *product;
    for (ptrdiff_t column = 0; column < p.width; column += BLOCK_VECTORS * DOUBLES) {
        ptrdiff_t n_vectors = (p.width - column) / DOUBLES;
        if (n_vectors >= BLOCK_VECTORS) add_blocks(BLOCK_VECTORS, &p, column);
#if BYTES == 64 /* In the other builds, a padded width is a whole number of blocks. */
        else if (n_vectors == 3) add_blocks(3, &p, column);
        else if (n_vectors == 2) add_blocks(2, &p, column);
        else add_blocks(1, &p, column);
#endif
    }
}

static void transpose_matrix(const double *from, ptrdiff_t from_down, ptrdiff_t n_rows,
                             ptrdiff_t n_columns, double *to, ptrdiff_t to_down)
{
    for (ptrdiff_t row = 0; row < n_rows; row += DOUBLES)
        for (ptrdiff_t column = 0; column < n_columns; column += DOUBLES) {
            doubles x[DOUBLES];
            UNROLLED for (int i = 0; i < DOUBLES; i++)
                x[i] = *(const doubles *)(from + (row + i) * from_down + column);
            transpose(x);
            UNROLLED for (int i = 0; i < DOUBLES; i++)
                *(doubles *)(to + (column + i) * to_down + row) = x[i];
        }
}

static int scale_pulled_rows(const double *from, ptrdiff_t from_down, const double *pulls,
                             int n_rows, ptrdiff_t width, double *to)
{
    double roots[TILE];
    int rows[TILE], count = 0;
    for (int r = 0; r < n_rows; r++) {
        rows[count] = r;
        roots[count] = pulls[r];
        count += pulls[r] > 0;
    }
    for (int i = 0; i < count; i++) roots[i] = sqrt(roots[i]);
    for (int i = 0; i < count; i++, to += width)
        for (ptrdiff_t j = 0; j < width; j += DOUBLES)
            AT(to, j) = AT(from, rows[i] * from_down + j) * roots[i];
    return count;
}
