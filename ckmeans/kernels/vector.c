/* One build of the steps that vector.h describes. Lanes hold different rows or different columns,
   never parts of one sum, so a float64 result has the same bits on every instruction set,
   but for the products of vector_products.h. */
#include "vector.h"

#include <math.h>

#include "lanes.h"

#include "vector_cells.h"
#include "vector_exact.h"
#include "vector_moments.h"
#include "vector_screen.h"
#include "vector_coarse.h"
#include "vector_products.h"
#include "vector_densities.h"
#include "vector_sparse.h"

const VectorOps VECTOR_BUILD = {
    gather,     add_squares, count_mismatches, first_minimum, pack_numbers,
    pack_codes, screen,      has_coarse,       coarse_screen, add_moments,
    add_product, add_whitened_squares, transpose_matrix, add_listed_rows, scale_listed_rows,
    logarithms, exponentials, widen_range, standard_scores, log_densities, memberships,
    sparse_products,
};
