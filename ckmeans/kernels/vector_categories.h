/* A tile's nominal columns against tables that have the clusters across the lanes. */

/* A pattern has a digit for each column: its code, counted from the lowest in use. */
INLINE ptrdiff_t radix(const Bundles *b, ptrdiff_t column)
{
    return b->first_slot[column + 1] - b->first_slot[column] - b->lowest_code;
}

INLINE void list_typed_patterns(const Bundles *b, CellType type, ptrdiff_t first, int count,
                                uint32_t *restrict offsets)
{
    const uint32_t lowest = b->lowest_code;
    uint32_t last_rows[TILE] = {0};
    for (ptrdiff_t j = 0; j < b->n_bundles; j++, offsets += TILE) {
        uint32_t step = b->width, found[TILE];
        for (int r = 0; r < TILE; r++) found[r] = step * b->first_pattern[j];
        for (ptrdiff_t c = b->first_column[j]; c < b->first_column[j + 1]; c++) {
            const char *top =
                b->codes->data + c * b->codes->column_stride + first * cell_size(type);
            if (count < TILE) top = memcpy(last_rows, top, count * cell_size(type));
            for (int r = 0; r < TILE; r++) {
                uint32_t code = type == CODE8 ? (uint8_t)top[r] : ((const uint32_t *)top)[r];
                found[r] += step * ((code > lowest ? code : lowest) - lowest);
            }
            step *= radix(b, c);
        }
        for (int r = 0; r < TILE; r++) offsets[r] = found[r];
    }
}

static void list_patterns(const Bundles *bundles, ptrdiff_t first, int count, uint32_t *offsets)
{
    const Bundles b = *bundles;
    if (b.codes->type == CODE32) list_typed_patterns(&b, CODE32, first, count, offsets);
    else if (count < TILE) list_typed_patterns(&b, CODE8, first, count, offsets);
    else list_typed_patterns(&b, CODE8, first, TILE, offsets);
}

enum { HELD_ROWS = 8 }; /* whose sums stay in registers while the bundles go by */

static void add_pattern_logs(const Bundles *bundles, const uint32_t *offsets, int count,
                             const double *patterns, double *logs)
{
    const Bundles b = *bundles;
    for (ptrdiff_t k = 0; k < b.n_clusters; k += DOUBLES)
        for (int r = 0; r < count; r += HELD_ROWS) {
            doubles sums[HELD_ROWS] = {0};
            for (ptrdiff_t j = 0; j < b.n_bundles; j++)
                EACH_VECTOR(HELD_ROWS) sums[v] += AT(patterns + k, offsets[j * TILE + r + v]);
            UNROLLED for (int i = 0; i < HELD_ROWS; i += DOUBLES) {
                transpose(sums + i);
                EACH_VECTOR(DOUBLES) AT(logs, (k + v) * TILE + r + i) += sums[i + v];
            }
        }
}

/* Adding to what was just stored takes over twice as long in 64 bytes as in 32. */
enum { NARROW = DOUBLES < 4 ? DOUBLES : 4 };
typedef double narrow_doubles __attribute__((vector_size(8 * NARROW), aligned(8)));
#define NARROW_AT(array, offset) (*(narrow_doubles *)((array) + (offset)))

static void add_pattern_shares(const Bundles *bundles, const uint32_t *offsets, int count,
                               const double *by_row, double *patterns)
{
    const Bundles b = *bundles;
    for (int r = 0; r < count; r += ABREAST)
        for (ptrdiff_t k = 0; k < b.n_clusters; k += NARROW) {
            narrow_doubles shares[ABREAST];
            EACH_VECTOR(ABREAST) shares[v] = NARROW_AT(by_row, (r + v) * b.width + k);
            for (ptrdiff_t j = 0; j < b.n_bundles; j++)
                EACH_VECTOR(ABREAST)
                    NARROW_AT(patterns + k, offsets[j * TILE + r + v]) += shares[v];
        }
}

/* Each column in turn repeats the patterns so far, once for each of its codes. */
static void spread_slots(const Bundles *bundles, const double *slots, double *patterns)
{
    const Bundles b = *bundles;
    for (ptrdiff_t bundle = 0; bundle < b.n_bundles; bundle++) {
        double *table = patterns + b.first_pattern[bundle] * b.width;
        ptrdiff_t size = b.width;
        for (ptrdiff_t k = 0; k < b.width; k += DOUBLES) AT(table, k) = all_doubles(0);
        for (ptrdiff_t c = b.first_column[bundle]; c < b.first_column[bundle + 1]; c++) {
            const double *own = slots + (b.first_slot[c] + b.lowest_code) * b.width;
            for (ptrdiff_t digit = radix(&b, c) - 1; digit >= 0; digit--)
                for (ptrdiff_t k = 0; k < b.n_clusters; k += DOUBLES) {
                    const doubles log = AT(own, digit * b.width + k);
                    for (ptrdiff_t at = k; at < size; at += b.width)
                        AT(table, digit * size + at) = AT(table, at) + log;
                }
            size *= radix(&b, c);
        }
    }
}

/* The same steps backwards. */
static void collect_slots(const Bundles *bundles, double *patterns, double *slots)
{
    const Bundles b = *bundles;
    for (ptrdiff_t bundle = 0; bundle < b.n_bundles; bundle++) {
        double *table = patterns + b.first_pattern[bundle] * b.width;
        ptrdiff_t size = (b.first_pattern[bundle + 1] - b.first_pattern[bundle]) * b.width;
        for (ptrdiff_t c = b.first_column[bundle + 1] - 1; c >= b.first_column[bundle]; c--) {
            double *own = slots + (b.first_slot[c] + b.lowest_code) * b.width;
            const ptrdiff_t n_digits = radix(&b, c);
            size /= n_digits;
            for (ptrdiff_t k = 0; k < b.n_clusters; k += DOUBLES) {
                for (ptrdiff_t digit = 0; digit < n_digits; digit++) {
                    doubles sum = {0};
                    for (ptrdiff_t at = k; at < size; at += b.width)
                        sum += AT(table, digit * size + at);
                    AT(own, digit * b.width + k) = sum;
                }
                for (ptrdiff_t at = k; at < size && c > b.first_column[bundle]; at += b.width) {
                    doubles sum = {0};
                    for (ptrdiff_t digit = 0; digit < n_digits; digit++)
                        sum += AT(table, digit * size + at);
                    AT(table, at) = sum;
                }
            }
        }
    }
}
