/* A tile's nominal columns against tables of slots x clusters, with the clusters across the lanes. */

/* Rows whose sums or shares stay in registers while the columns go by. */
enum { HELD_ROWS = 8 };

typedef uint32_t Offsets[STRIP][TILE];

INLINE void list_typed_slots(const Nominal *c, CellType type, int count, ptrdiff_t column, int n,
                             Offsets offsets)
{
    const uint32_t width = c->width;
    for (int j = 0; j < n; j++) {
        const char *top = c->codes->data + (column + j) * c->codes->column_stride;
        const uint32_t first_slot = c->first_slot[column + j];
        const ptrdiff_t first = c->first;
        uint32_t *restrict listed = offsets[j];
        for (int r = 0; r < count; r++)
            listed[r] = width * (first_slot + (type == CODE8 ? ((const uint8_t *)top)[first + r]
                                                             : ((const uint32_t *)top)[first + r]));
        for (int r = count; r % HELD_ROWS; r++) listed[r] = 0;
    }
}

/* Where each cell's slot starts in a table, for the strip from `column`. Returns its width. */
static int list_slots(const Nominal *c, ptrdiff_t column, Offsets offsets)
{
    const int n = c->n_columns - column < STRIP ? c->n_columns - column : STRIP;
    if (c->codes->type == CODE32) list_typed_slots(c, CODE32, c->count, column, n, offsets);
    else if (c->count < TILE) list_typed_slots(c, CODE8, c->count, column, n, offsets);
    else list_typed_slots(c, CODE8, TILE, column, n, offsets);
    return n;
}

static void add_category_logs(const Nominal *cells, const double *table, double *logs)
{
    const Nominal c = *cells;
    Offsets offsets __attribute__((aligned(BYTES)));
    for (ptrdiff_t column = 0; column < c.n_columns; column += STRIP) {
        const int n = list_slots(&c, column, offsets);
        for (ptrdiff_t k = 0; k < c.n_clusters; k += DOUBLES)
            for (int r = 0; r < c.count; r += HELD_ROWS) {
                doubles sums[HELD_ROWS] = {0};
                for (int j = 0; j < n; j++)
                    EACH_VECTOR(HELD_ROWS) sums[v] += AT(table + k, offsets[j][r + v]);
                UNROLLED for (int i = 0; i < HELD_ROWS; i += DOUBLES) {
                    transpose(sums + i);
                    EACH_VECTOR(DOUBLES) AT(logs, (k + v) * TILE + r + i) += sums[i + v];
                }
            }
    }
}

static void add_category_shares(const Nominal *cells, const double *shares, double *table)
{
    const Nominal c = *cells;
    Offsets offsets __attribute__((aligned(BYTES)));
    for (ptrdiff_t column = 0; column < c.n_columns; column += STRIP) {
        const int n = list_slots(&c, column, offsets);
        for (ptrdiff_t k = 0; k < c.n_clusters; k += DOUBLES)
            for (int r = 0; r < c.count; r += HELD_ROWS) {
                doubles rows[HELD_ROWS];
                UNROLLED for (int i = 0; i < HELD_ROWS; i += DOUBLES) {
                    EACH_VECTOR(DOUBLES) rows[i + v] = AT(shares, (k + v) * TILE + r + i);
                    transpose(rows + i);
                }
                for (int j = 0; j < n; j++)
                    EACH_VECTOR(HELD_ROWS) AT(table + k, offsets[j][r + v]) += rows[v];
            }
    }
}
