/* Vector types of the widest size that the compiler's flags allow, and the few operations on them
   that need an intrinsic. Minimum and maximum return their second operand when either is NaN. */
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#define BYTES 64
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define BYTES 32
#define X86(name) _mm256_##name
#else
#define BYTES 16
#endif
#if defined(X86)
#include <immintrin.h>
#elif defined(__aarch64__)
#define NEON
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

enum { FLOATS = BYTES / 4, DOUBLES = BYTES / 8 };

typedef float floats __attribute__((vector_size(BYTES), aligned(4), may_alias));
typedef float half_floats __attribute__((vector_size(BYTES / 2), aligned(4), may_alias));
typedef uint8_t bytes __attribute__((vector_size(BYTES), aligned(1), may_alias));
typedef int32_t ints __attribute__((vector_size(BYTES), aligned(4), may_alias));
typedef uint32_t unsigned_ints __attribute__((vector_size(BYTES)));
/* It may alias doubles anyway. With `may_alias`, GCC would keep each running sum twice. */
typedef double doubles __attribute__((vector_size(BYTES), aligned(8)));
typedef int64_t longs __attribute__((vector_size(BYTES), aligned(8), may_alias));

/* Subtracting zero changes no value, not even -0, so these compile to a broadcast. */
INLINE floats all_floats(float x) { return x - (floats){0}; }
INLINE doubles all_doubles(double x) { return x - (doubles){0}; }

#if BYTES == 64
#define LOW_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define HIGH_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#elif BYTES == 32
#define LOW_HALVES 0, 4, 1, 5
#define HIGH_HALVES 2, 6, 3, 7
#else
#define LOW_HALVES 0, 2
#define HIGH_HALVES 1, 3
#endif
#ifdef __clang__
#define SHUFFLE(a, b, lanes) __builtin_shufflevector(a, b, lanes)
#else
#define SHUFFLE(a, b, lanes) __builtin_shuffle(a, b, (longs){lanes})
#endif

#define SELECT(mask, yes, no) \
    ((__typeof__(yes))(((mask) & (__typeof__(mask))(yes)) | (~(mask) & (__typeof__(mask))(no))))

#if defined(X86)
INLINE floats multiply_add(floats a, floats b, floats c) { return X86(fmadd_ps)(a, b, c); }
INLINE doubles multiply_add_doubles(doubles a, doubles b, doubles c)
{
    return X86(fmadd_pd)(a, b, c);
}
#elif defined(NEON)
INLINE floats multiply_add(floats a, floats b, floats c) { return vfmaq_f32(c, a, b); }
INLINE doubles multiply_add_doubles(doubles a, doubles b, doubles c) { return vfmaq_f64(c, a, b); }
#else
INLINE floats multiply_add(floats a, floats b, floats c) { return a * b + c; }
INLINE doubles multiply_add_doubles(doubles a, doubles b, doubles c) { return a * b + c; }
#endif

/* NEON's own minimum and maximum treat NaN otherwise, so it compares and selects. */
#ifdef X86
INLINE floats min_floats(floats a, floats b) { return X86(min_ps)(a, b); }
INLINE floats max_floats(floats a, floats b) { return X86(max_ps)(a, b); }
INLINE doubles min_doubles(doubles a, doubles b) { return X86(min_pd)(a, b); }
INLINE doubles max_doubles(doubles a, doubles b) { return X86(max_pd)(a, b); }
#else
INLINE floats min_floats(floats a, floats b) { return SELECT(a < b, a, b); }
INLINE floats max_floats(floats a, floats b) { return SELECT(a > b, a, b); }
INLINE doubles min_doubles(doubles a, doubles b) { return SELECT(a < b, a, b); }
INLINE doubles max_doubles(doubles a, doubles b) { return SELECT(a > b, a, b); }
#endif

/* total + amount where a differs from b. */
INLINE floats add_if_different(floats total, ints a, ints b, floats amount)
{
#if BYTES == 64
    return _mm512_mask_add_ps(total, _mm512_cmpneq_epi32_mask((__m512i)a, (__m512i)b), total,
                              amount);
#else
    return total + (floats)(~(a == b) & (ints)amount);
#endif
}

/* `yes` where a < b, else `no`. */
INLINE ints where_less(floats a, floats b, ints yes, ints no)
{
#if BYTES == 64
    return (ints)_mm512_mask_mov_epi32((__m512i)no, _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ),
                                       (__m512i)yes);
#else
    return SELECT(a < b, yes, no);
#endif
}

/* One bit per negative lane. */
INLINE uint64_t sign_bits(ints mask)
{
#if BYTES == 64
    return _mm512_movepi32_mask((__m512i)mask);
#elif BYTES == 32
    return (unsigned)_mm256_movemask_ps((__m256)mask);
#elif defined(NEON)
    return vaddvq_u32(vcltzq_s32(mask) & (uint32x4_t){1, 2, 4, 8});
#else
    uint64_t bits = 0;
    UNROLLED for (int lane = 0; lane < FLOATS; lane++) bits |= (uint64_t)(mask[lane] < 0) << lane;
    return bits;
#endif
}

/* Tables up to this size are looked up in registers. */
#if defined(X86) || defined(NEON)
enum { SMALL_TABLE = 2 * FLOATS };
#else
enum { SMALL_TABLE = 0 };
#endif

INLINE floats look_up(const float *table, ints index, int small)
{
#if BYTES == 64
    if (small)
        return _mm512_permutex2var_ps(*(const floats *)table, (__m512i)index,
                                      *(const floats *)(table + FLOATS));
#elif BYTES == 32
    if (small)
        return _mm256_blendv_ps(
            _mm256_permutevar8x32_ps(*(const floats *)table, (__m256i)index),
            _mm256_permutevar8x32_ps(*(const floats *)(table + FLOATS), (__m256i)index),
            (__m256)_mm256_slli_epi32((__m256i)index, 28));
#elif defined(NEON)
    /* It looks up bytes: those of entry i are 4i to 4i + 3. */
    if (small)
        return (floats)vqtbl2q_u8((uint8x16x2_t){{(uint8x16_t)((const floats *)table)[0],
                                                  (uint8x16_t)((const floats *)table)[1]}},
                                  (uint8x16_t)((unsigned_ints)index * 0x04040404 + 0x03020100));
#endif
    floats found = {0};
    UNROLLED for (int lane = 0; lane < FLOATS; lane++) found[lane] = table[index[lane]];
    return found;
}

#define AT(array, offset) (*(doubles *)((array) + (offset)))

/* A mask of the first n lanes, for any n. */
INLINE longs first_lanes(int n)
{
    static const int64_t edge[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return *(const longs *)(edge + 8 - (n < 0 ? 0 : n < DOUBLES ? n : DOUBLES));
}

INLINE doubles keep_first(doubles x, int n)
{
    if (n >= DOUBLES) return x;
    return (doubles)((longs)x & first_lanes(n));
}

#if BYTES == 64
#define EVEN_LANES 0, 8, 2, 10, 4, 12, 6, 14
#define ODD_LANES 1, 9, 3, 11, 5, 13, 7, 15
#define EVEN_PAIRS 0, 1, 4, 5, 8, 9, 12, 13
#define ODD_PAIRS 2, 3, 6, 7, 10, 11, 14, 15
#elif BYTES == 32
#define EVEN_LANES 0, 4, 2, 6
#define ODD_LANES 1, 5, 3, 7
#define EVEN_PAIRS 0, 1, 4, 5
#define ODD_PAIRS 2, 3, 6, 7
#else
#define EVEN_LANES 0, 2
#define ODD_LANES 1, 3
#define EVEN_PAIRS 0, 1
#define ODD_PAIRS 2, 3
#endif

/* Lane i is the sum of all the lanes of x[i], for i below n. It spoils x. */
INLINE doubles lane_sums(doubles x[DOUBLES], int n)
{
    UNROLLED for (int round = 0; round < __builtin_ctz(DOUBLES); round++)
        UNROLLED for (int i = 0; i < DOUBLES; i++) {
            if (i >= n || i % (2 << round)) continue;
            const doubles a = x[i], b = x[i + (1 << round) < n ? i + (1 << round) : i];
            if (round == 0) x[i] = SHUFFLE(a, b, EVEN_LANES) + SHUFFLE(a, b, ODD_LANES);
            else x[i] = SHUFFLE(a, b, EVEN_PAIRS) + SHUFFLE(a, b, ODD_PAIRS);
        }
    return x[0];
}

INLINE double lane_sum(doubles x)
{
    doubles one[DOUBLES] = {x};
    return lane_sums(one, 1)[0];
}

/* Call step(size, ...) with a size from 1 to `most` as a constant, so that its loops unroll. */
#define SIZE_CASE(size, most, step, ...) \
    case size: if (size < most) { step(size < most ? size : 1, __VA_ARGS__); break; }
#define WITH_CONSTANT(size, most, step, ...)                                      \
    switch ((size) < (most) ? (size) : 0) {                                       \
        SIZE_CASE(1, most, step, __VA_ARGS__) SIZE_CASE(2, most, step, __VA_ARGS__) \
        SIZE_CASE(3, most, step, __VA_ARGS__) SIZE_CASE(4, most, step, __VA_ARGS__) \
        SIZE_CASE(5, most, step, __VA_ARGS__) SIZE_CASE(6, most, step, __VA_ARGS__) \
        SIZE_CASE(7, most, step, __VA_ARGS__)                                     \
    default: step(most, __VA_ARGS__);                                             \
    }
