/* One build of the steps that vector.h describes. Lanes hold different rows or different columns,
   never parts of one sum, so a float64 result has the same bits on every instruction set,
   but for the mixture's steps: those fuse multiply-adds, and some sum along the lanes. */
#include "vector.h"

#include <math.h>

#include "lanes.h"

#include "vector_cells.h"
#include "vector_exact.h"
#include "vector_moments.h"
#include "vector_screen.h"
#include "vector_coarse.h"
#include "vector_series.h"
#include "vector_products.h"
#include "vector_scores.h"
#include "vector_whitening.h"
#include "vector_densities.h"
#include "vector_categories.h"
#include "vector_sums.h"
#include "vector_priors.h"
#include "vector_axes.h"
#include "vector_sparse.h"

const VectorOps VECTOR_BUILD = {
    gather,     add_squares, count_mismatches, first_minimum, pack_numbers,
    pack_codes, screen,      has_coarse,       coarse_screen, add_moments,
    add_product, transpose_matrix, scale_pulled_rows, logarithms, exponentials,
    widen_range, standard_scores, plain_scores, whiten, add_whitened_squares,
    start_tile, add_distances, log_densities, memberships,
    list_patterns, add_pattern_logs, add_pattern_shares, spread_slots, collect_slots,
    add_dots, add_pulled_moments, add_scatter, exponentiate, learn_prior, choose, log_gamma_gains,
    weigh_columns, weigh_rows,
    sparse_products,
};
