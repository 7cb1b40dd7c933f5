/* Logarithms and exponentials in float64, by series of our own. Each takes n vectors in place and
   goes through them side by side, since one alone would wait on every step. */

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
enum { ABREAST = 4 }; /* vectors side by side: enough to hide the wait, few enough for registers */
enum { UNFUSED, FUSED }; /* without fused multiply-adds, every build gives the same bits */

#define EACH_VECTOR(n) UNROLLED for (int v = 0; v < (n); v++)

INLINE doubles times_plus(doubles a, doubles b, double c, int fused)
{
    if (fused) return multiply_add_doubles(a, b, all_doubles(c));
    return a * b + c;
}

/* A positive, finite x is 2^e m, with m within a factor of root 2 from 1. Return e, leave m. */
INLINE doubles take_exponent(doubles *x)
{
    unsigned_longs biased = ((unsigned_longs)*x + (ONE_BITS - ROOT_HALF_BITS)) >> MANTISSA_BITS;
    *x = (doubles)((unsigned_longs)*x - (biased << MANTISSA_BITS) + ONE_BITS);
    return (doubles)(biased + (unsigned_longs)all_doubles(WHOLE_SHIFT)) -
           (WHOLE_SHIFT + EXPONENT_BIAS);
}

/* log m = 2 (s + s^3 / 3 + ...), where s = (m - 1) / (m + 1). */
INLINE void take_logarithms(doubles *x, int n, int fused)
{
    doubles exponent[ABREAST], square[ABREAST], series[ABREAST];
    EACH_VECTOR(n) {
        exponent[v] = take_exponent(&x[v]);
        x[v] = (x[v] - 1) / (x[v] + 1);
        square[v] = x[v] * x[v];
        series[v] = all_doubles(2.0 / (2 * LOG_TERMS - 1));
    }
    UNROLLED for (int term = LOG_TERMS - 2; term >= 0; term--)
        EACH_VECTOR(n) series[v] = times_plus(series[v], square[v], 2.0 / (2 * term + 1), fused);
    EACH_VECTOR(n) x[v] = exponent[v] * LOG_2 + x[v] * series[v];
}

/* For x = e log 2 + r, of moderate size: 2^e (1 + r + r^2 / 2 + ...). */
INLINE void take_exponentials(doubles *x, int n)
{
    static const double inverse_factorial[EXP_TERMS] = {
        1.0,       1.0,        1.0 / 2,     1.0 / 6,      1.0 / 24,      1.0 / 120,
        1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800,
    };
    doubles shifted[ABREAST], series[ABREAST];
    EACH_VECTOR(n) {
        shifted[v] = times_plus(x[v], all_doubles(1 / LOG_2), WHOLE_SHIFT, FUSED);
        const doubles exponent = shifted[v] - WHOLE_SHIFT;
        x[v] = multiply_add_doubles(exponent, all_doubles(-LOG_2_HIGH), x[v]);
        x[v] = multiply_add_doubles(exponent, all_doubles(-LOG_2_LOW), x[v]);
        series[v] = all_doubles(inverse_factorial[EXP_TERMS - 1]);
    }
    UNROLLED for (int term = EXP_TERMS - 2; term >= 0; term--)
        EACH_VECTOR(n) series[v] = times_plus(series[v], x[v], inverse_factorial[term], FUSED);
    EACH_VECTOR(n)
        x[v] = (doubles)((unsigned_longs)series[v] + ((unsigned_longs)shifted[v] << MANTISSA_BITS));
}

INLINE doubles logarithm(doubles x)
{
    take_logarithms(&x, 1, FUSED);
    return x;
}

static void logarithms(double *values, ptrdiff_t count)
{
    ptrdiff_t i = 0;
    for (; i + ABREAST * DOUBLES <= count; i += ABREAST * DOUBLES) {
        doubles x[ABREAST];
        EACH_VECTOR(ABREAST) x[v] = AT(values, i + v * DOUBLES);
        take_logarithms(x, ABREAST, UNFUSED);
        EACH_VECTOR(ABREAST) AT(values, i + v * DOUBLES) = x[v];
    }
    for (; i < count; i += DOUBLES) take_logarithms(&AT(values, i), 1, UNFUSED);
}

INLINE doubles exponential(doubles x)
{
    x = max_doubles(x, all_doubles(-LEAST_LOG));
    take_exponentials(&x, 1);
    return x;
}

static void exponentials(double *values, ptrdiff_t count)
{
    for (ptrdiff_t i = 0; i < count; i += DOUBLES) AT(values, i) = exponential(AT(values, i));
}
