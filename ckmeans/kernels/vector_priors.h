/* The M step's choices among the options of a grid, with the items across the lanes. */

#define PRIOR_COUNT 0.3 /* imagined items for each option, so that none is ruled out */
enum { PRIOR_ROUNDS = 8 }; /* of EM; more would make the prior too sure on a few columns */

#define EACH_OPTION \
    for (ptrdiff_t option = 0, at = i; option < o.n_options; option++, at += o.n_items)

static void exponentiate(const Options *options)
{
    const Options o = *options;
    for (ptrdiff_t i = 0; i < o.n_items; i += DOUBLES) {
        doubles best = all_doubles(-INFINITY);
        EACH_OPTION best = max_doubles(AT(o.logs, at), best);
        EACH_OPTION AT(o.posterior, at) = exponential(AT(o.logs, at) -= best);
    }
}

INLINE doubles marginal_likelihood(const Options o, const double *prior, ptrdiff_t i)
{
    doubles total = {0};
    EACH_OPTION
        total = multiply_add_doubles(all_doubles(prior[option]), AT(o.posterior, at), total);
    return total;
}

/* A round does not depend on the scale of its prior, so only the last is made to sum to 1. */
static void learn_prior(const Options *options, double prior[MOST_OPTIONS])
{
    const Options o = *options;
    double total = 0;
    for (int i = 0; i < MOST_OPTIONS; i += DOUBLES) AT(prior, i) = all_doubles(1);
    for (int round = 0; round < PRIOR_ROUNDS; round++) {
        double support[MOST_OPTIONS] __attribute__((aligned(BYTES)));
        for (int i = 0; i < MOST_OPTIONS; i += DOUBLES) AT(support, i) = all_doubles(0);
        for (ptrdiff_t i = 0; i < o.n_items; i += DOUBLES)
            AT(o.price, i) = AT(o.weights, i) / marginal_likelihood(o, prior, i);
        add_dots(o.price, o.posterior, o.n_items, o.n_options, o.n_items, support);
        for (int i = 0; i < o.n_options; i += DOUBLES)
            AT(prior, i) = AT(prior, i) * AT(support, i) + PRIOR_COUNT;
    }
    for (int option = 0; option < o.n_options; option++) total += prior[option];
    for (int i = 0; i < o.n_options; i += DOUBLES) AT(prior, i) /= total;
}

static void choose(const Options *options, const double *prior)
{
    const Options o = *options;
    for (ptrdiff_t i = 0; i < o.n_items; i += DOUBLES) {
        const doubles inverse = 1 / marginal_likelihood(o, prior, i);
        doubles price = logarithm(inverse);
        EACH_OPTION {
            const doubles chance = AT(o.posterior, at) *= prior[option] * inverse;
            price = multiply_add_doubles(chance, AT(o.logs, at), price);
        }
        AT(o.price, i) = price;
    }
}

enum { SHIFT = 8 }; /* from here, five terms of Stirling's series give twelve digits */

/* The log-gamma of x is this, less the log of `*ratio` and a constant: Stirling's series at
   x + SHIFT, less the log of x (x + 1) ... (x + 7). That product is taken in pairs, and over powers
   of x + SHIFT so that it cannot overflow. */
INLINE doubles shifted_log_gamma(doubles x, doubles *ratio)
{
    static const double terms[] = {1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12};
    const doubles shifted = x + (double)SHIFT, inverse = 1 / shifted, square = inverse * inverse;
    const doubles ends = x * inverse * (1 - inverse);
    doubles series = all_doubles(terms[0]);
    UNROLLED for (int term = 1; term < 5; term++)
        series = times_plus(series, square, terms[term], FUSED);
    *ratio = ends * multiply_add_doubles(square, all_doubles(1 * 6), ends) *
             (multiply_add_doubles(square, all_doubles(2 * 5), ends) *
              multiply_add_doubles(square, all_doubles(3 * 4), ends));
    series = multiply_add_doubles(inverse, series, -x);
    return multiply_add_doubles(x - 0.5, logarithm(shifted), series);
}

static void log_gamma_gains(const double *priors, const double *counts, ptrdiff_t n_lines,
                            ptrdiff_t width, double *gains)
{
    for (ptrdiff_t i = 0; i < width; i += DOUBLES) {
        doubles ratio, product = all_doubles(1), exponent = {0}, gain = {0};
        const doubles prior = AT(priors, i), at_prior = shifted_log_gamma(prior, &ratio);
        const doubles log_at_prior = logarithm(ratio);
        for (ptrdiff_t k = 0; k < n_lines; k++) {
            gain += shifted_log_gamma(prior + AT(counts, k * width + i), &ratio) - at_prior;
            /* The ratios share one logarithm, and their exponents are kept apart from underflow. */
            product *= ratio;
            exponent += take_exponent(&product);
        }
        const doubles log_product = exponent * LOG_2 + logarithm(product);
        AT(gains, i) = gain + ((double)n_lines * log_at_prior - log_product);
    }
}
