"""The joint columns' part in a row's distances: those that a covariance spans.

Under a cluster's own covariance it is |Wz - Wm|^2. Under a shared one that is expanded to
|Wz|^2 - 2 z'Pm + m'Pm, so that a row is whitened only once. A row's missing joint columns are its
*holes*.
"""

from .isa cimport TILE, Product, padded, spanned, vector
from .mixture cimport carve, fill
from .triangles cimport dot, factorise, solve

cdef double ONE = 1


cdef Py_ssize_t joint_doubles(Mixture mixture) noexcept nogil:
    cdef Py_ssize_t n = mixture.n_joint
    return ((2 * mixture.n_matrices + 1) * n + 2 * mixture.n_clusters) * padded(n)


cdef Joint joint_at(Mixture mixture, double* memory) noexcept nogil:
    cdef Joint joint
    joint.n, joint.down = mixture.n_joint, padded(mixture.n_joint)
    joint.n_matrices, joint.n_clusters = mixture.n_matrices, mixture.n_clusters
    joint.has_precision = False
    joint.whitening = carve(&memory, joint.n_matrices * joint.n * joint.down)
    joint.centres = carve(&memory, joint.n_clusters * joint.down)
    joint.linear = carve(&memory, joint.n_clusters * joint.down)
    joint.scratch = carve(&memory, joint.n * joint.down)
    joint.precision = memory
    return joint


cdef inline Py_ssize_t matrix_of(const Joint* joint, Py_ssize_t k) noexcept nogil:
    """Where a cluster's matrix starts."""
    return min(k, joint.n_matrices - 1) * joint.n * joint.down


cdef void prepare_joint(Joint* joint, Mixture mixture, double* distances,
                        double* logs) noexcept nogil:
    """Follow the mixture's components, and add to each cluster's constant distance and log."""
    cdef Py_ssize_t k, i, n = joint.n, down = joint.down
    cdef double log_determinant = 0
    cdef double* whitening
    cdef double* centre
    joint.has_precision = False
    fill(joint.centres, 0, joint.n_clusters * down)
    for k in range(joint.n_clusters):
        whitening, centre = joint.whitening + matrix_of(joint, k), joint.centres + k * down
        if k < joint.n_matrices:
            log_determinant = vector().whiten(mixture.covariances + k * n * n, n, down,
                                              joint.scratch, whitening)
        for i in range(n):
            joint.scratch[i] = -mixture.means[k * mixture.scores.n_scores + mixture.joint[i]]
        fill(joint.scratch + n, 0, down - n)
        vector().add_dots(joint.scratch, whitening, down, n, down, centre)
        logs[k] -= log_determinant / 2
        if joint.n_matrices == 1:
            distances[k] += dot(centre, centre, n)
    if joint.n_matrices == 1:
        prepare_linear(joint)


cdef void prepare_linear(Joint* joint) noexcept nogil:
    cdef Py_ssize_t k, at, down = joint.down
    cdef Product product
    fill(joint.linear, 0, joint.n_clusters * down)
    for k in range(joint.n_matrices):
        product = Product(
            left=joint.centres + k * down, right=joint.whitening + matrix_of(joint, k),
            total=joint.linear + k * down, n_rows=joint.n_clusters // joint.n_matrices,
            n_inner=joint.n, width=down, left_down=down, left_across=1, right_down=down,
            total_down=down, lower_only=False,
        )
        vector().add_product(&product)
    for at in range(joint.n_clusters * down):
        joint.linear[at] *= 2


cdef void prepare_precision(Joint* joint) noexcept nogil:
    """The first hole asks for this. Threads that may meet holes must find it done."""
    cdef Py_ssize_t k, at, down = joint.down
    cdef Product square
    if joint.has_precision or joint.n == 0:
        return
    joint.has_precision = True
    if joint.n_matrices > 1:
        prepare_linear(joint)
    fill(joint.precision, 0, joint.n_matrices * joint.n * down)
    for k in range(joint.n_matrices):
        at = matrix_of(joint, k)
        square = Product(
            left=joint.whitening + at, right=joint.whitening + at, total=joint.precision + at,
            n_rows=joint.n, n_inner=joint.n, width=down, left_down=1, left_across=down,
            right_down=down, total_down=down, lower_only=False,
        )
        vector().add_product(&square)


cdef void add_joint_distances(const Joint* joint, Tile* tile) noexcept nogil:
    cdef double* distances = tile.memberships.distances
    cdef Py_ssize_t k, span = spanned(tile.memberships.count)
    if joint.n_matrices > 1:
        for k in range(joint.n_clusters):
            vector().add_whitened_squares(
                joint.whitening + matrix_of(joint, k), joint.centres + k * joint.down, joint.n,
                joint.down, tile.scores, span, distances + k * TILE,
            )
        return
    fill(tile.spare, 0, TILE)
    vector().add_whitened_squares(joint.whitening, NULL, joint.n, joint.down, tile.scores, span,
                                  tile.spare)
    cdef Product product = Product(
        left=joint.linear, right=tile.scores, total=distances, n_rows=joint.n_clusters,
        n_inner=joint.n, width=span, left_down=joint.down, left_across=1, right_down=TILE,
        total_down=TILE, lower_only=False,
    )
    vector().add_product(&product)
    product.left, product.left_down, product.right, product.n_inner = &ONE, 0, tile.spare, 1
    vector().add_product(&product)


cdef void marginalise(Joint* joint, Tile* tile, int r) noexcept nogil:
    """Integrate out a row's holes H.

    With g = (P (z - m))[H], the distance falls by g' P[H, H]^-1 g whatever z holds in the holes,
    and the covariance's determinant is multiplied by that of P[H, H].
    """
    cdef Py_ssize_t k, n_holes = find_holes(joint, tile, r)
    cdef double log_determinant = 0
    if n_holes == 0:
        return
    prepare_precision(joint)
    for k in range(joint.n_clusters):
        if k < joint.n_matrices:
            log_determinant = factorise_holes(joint, tile, n_holes, k)
        whiten_holes(joint, tile, n_holes, k)
        tile.memberships.distances[k * TILE + r] -= dot(tile.hole_values, tile.hole_values, n_holes)
        tile.memberships.logs[k * TILE + r] -= log_determinant / 2


cdef Py_ssize_t find_holes(const Joint* joint, Tile* tile, int r) noexcept nogil:
    """List the row's holes, and copy its joint scores to `tile.cells`."""
    cdef Py_ssize_t i, n_holes = 0
    for i in range(joint.n):
        tile.cells[i] = tile.scores[i * TILE + r]
        if tile.missing[i * TILE + r]:
            tile.holes[n_holes] = i
            n_holes += 1
    return n_holes


cdef double factorise_holes(const Joint* joint, Tile* tile, Py_ssize_t n_holes,
                            Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef const double* row
    for i in range(n_holes):
        row = joint.precision + matrix_of(joint, k) + tile.holes[i] * joint.down
        for j in range(i + 1):
            tile.hole_factor[i * n_holes + j] = row[tile.holes[j]]
    return factorise(tile.hole_factor, n_holes, n_holes)


cdef void whiten_holes(const Joint* joint, Tile* tile, Py_ssize_t n_holes,
                       Py_ssize_t k) noexcept nogil:
    """Put F^-1 g in `hole_values`, where FF' is P[H, H]."""
    cdef Py_ssize_t i
    cdef const double* precision = joint.precision + matrix_of(joint, k)
    for i in range(n_holes):
        tile.hole_values[i] = joint.linear[k * joint.down + tile.holes[i]] / 2 + dot(
            precision + tile.holes[i] * joint.down, tile.cells, joint.n
        )
    solve(tile.hole_factor, tile.hole_values, n_holes, n_holes)
