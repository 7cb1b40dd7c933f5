/* One core's ceilings, on the widest vectors that this machine has. NUMBER is float or double. */
#include <stddef.h>

#if defined(__AVX512F__)
#define BYTES 64
#elif defined(__AVX__)
#define BYTES 32
#else
#define BYTES 16
#endif

typedef NUMBER vector __attribute__((vector_size(BYTES), aligned(sizeof(NUMBER))));
enum { LANES = BYTES / sizeof(NUMBER) };
enum { CHAINS = 12 }; /* enough independent sums to hide the latency */

static NUMBER total(const vector *sums) {
    NUMBER result = 0;
    for (int c = 0; c < CHAINS; c++)
        for (int lane = 0; lane < LANES; lane++) result += sums[c][lane];
    return result;
}

/* Do `count` multiply-adds. */
NUMBER multiply_add(const NUMBER *values, size_t count) {
    const vector *v = (const vector *)values;
    vector sums[CHAINS];
    for (int c = 0; c < CHAINS; c++) sums[c] = v[c];
    for (size_t i = 0; i < count / (LANES * CHAINS); i++)
        for (int c = 0; c < CHAINS; c++) sums[c] = sums[c] * v[0] + v[1];
    return total(sums);
}

/* Read `count` values, as several streams at once. */
NUMBER read_all(const NUMBER *values, size_t count) {
    const vector *v = (const vector *)values;
    size_t length = count / (LANES * CHAINS);
    vector sums[CHAINS] = {0};
    for (size_t i = 0; i < length; i++)
        for (int c = 0; c < CHAINS; c++) sums[c] += v[c * length + i];
    return total(sums);
}
