/* One build of the steps that vector.h describes. Lanes hold different rows or different columns,
   never parts of one sum, so every float64 result has the same bits on every instruction set. */
#include "vector.h"

#include <math.h>

#include "lanes.h"

#include "vector_cells.h"
#include "vector_exact.h"
#include "vector_moments.h"
#include "vector_screen.h"
#include "vector_coarse.h"

const VectorOps VECTOR_BUILD = {
    gather,     add_squares, count_mismatches, first_minimum, pack_numbers,
    pack_codes, screen,      has_coarse,       coarse_screen, add_moments,
};
