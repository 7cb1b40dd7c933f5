"""The mixture's kernels at the edges of their blocks: bundles, tiles, threads and cuts."""

import numpy as np
import pytest
from mixture_samples import any_components, encoded
from numpy.testing import assert_allclose, assert_array_equal
from samples import numbers, with_gaps
from scipy.special import logsumexp, softmax

from ckmeans.algorithms.mixture.model import Components, MixtureStats
from ckmeans.algorithms.mixture.update import of_components
from ckmeans.columns.raw import RawTable
from ckmeans.kernels.cuts import best_cuts
from ckmeans.kernels.densities import Densities
from ckmeans.kernels.expectation import expect
from ckmeans.kernels.mixture import Mixture
from ckmeans.kernels.trials import run_trials


def sums_of(space, table, model, n_threads=1):
    return MixtureStats(*expect(Densities(table.rows, of_components(space, model)), n_threads))


@pytest.mark.parametrize("sizes", [[2] * 13, [3, 2, 5, 2, 70, 4, 4, 4, 2], [2, 3, 300, 2, 2]])
@pytest.mark.parametrize(("n", "k"), [(700, 1), (1301, 3), (1313, 5), (2600, 9)])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_bundled_columns_count_as_they_would_alone(instruction_set, sizes, n, k, gaps):
    rng = np.random.default_rng(0)
    codes = with_gaps(rng.permuted(np.arange(n)[:, None] % sizes, axis=0).astype(float), gaps)
    weights = rng.uniform(1, 2, n)
    fitted, table = encoded(codes, weights, categorical=list(range(len(sizes))))
    # A mark for each row and slot. A missing cell has the first of its column, of probability 1.
    ones = [c[:, None] == np.unique(c[~np.isnan(c)]) for c in codes.T]
    marks = np.hstack([np.c_[~one.any(axis=1), one] for one in ones])
    chances = np.hstack([np.c_[np.ones(k), rng.dirichlet([5] * o.shape[1], k)] for o in ones])
    start = Components(np.full(k, 1 / k), np.empty((k, 0)), np.empty((k, 0)), chances)

    sums, logs = sums_of(fitted.space, table, start), marks @ np.log(chances).T - np.log(k)
    assert sums.log_likelihood == pytest.approx(weights @ logsumexp(logs, axis=1))
    assert_allclose(sums.histogram, (weights * softmax(logs, axis=1).T) @ marks, atol=1e-10)


@pytest.mark.parametrize("n", [31, 32, 33, 64, 97, 200])
@pytest.mark.parametrize("odd", [0.5, np.nan, 1e30])
def test_sums_have_the_same_bits_however_the_cells_lie(instruction_set, n, odd):
    X = numbers(n, 11)
    fitted, _ = encoded(X)
    X[n // 2, 3] = odd
    start, _ = any_components(3, 11, "own", [1, 3, 4, 9])
    layouts = X, np.asfortranarray(X), X.repeat(2, axis=1)[:, ::2]
    first, *others = (
        sums_of(fitted.space, fitted.encode(RawTable(cells), None, 1)[1], start)
        for cells in layouts
    )
    assert np.isfinite(first.moments).all()
    for other in others:
        np.testing.assert_equal(tuple(other), tuple(first))


@pytest.mark.parametrize("d", [5, 40])
@pytest.mark.parametrize("gaps", [0, 0.01])
def test_a_trial_has_the_same_bits_in_any_batch_on_any_threads(instruction_set, d, gaps):
    fitted, table = encoded(with_gaps(numbers(1500, d), gaps))
    forms = [(2, "diagonal"), (4, "own"), (3, "shared"), (1, "own")]
    starts = [any_components(k, d, covariance, range(d - 1))[0] for k, covariance in forms]

    def after_trials(batches, n_threads):
        mixtures = [of_components(fitted.space, start) for start in starts]
        for batch in batches:
            run_trials(table.rows, [mixtures[i] for i in batch], [3] * len(batch), 0, n_threads)
        return [(mixture.components(), mixture.log_likelihood) for mixture in mixtures]

    together, apart = [range(4)], [[0], [1], [2], [3]]
    for batches, n_threads in [(together, 3), (apart, 1), (apart, 3)]:
        np.testing.assert_equal(after_trials(batches, n_threads), after_trials(together, 1))


@pytest.mark.parametrize("joint", [[0, 0], [-1, 1], [0, 4]])
def test_joint_columns_must_be_distinct_columns_of_the_table(joint):
    fitted, _ = encoded(numbers(20, 4))
    with pytest.raises(ValueError, match="distinct columns"):
        Mixture(fitted.space.scores, 2, np.array(joint), 1)


def cuts_of(points, labels, k, floors=()):
    weights, labels = np.ones(len(points)), np.array(labels, np.int32)
    return best_cuts(np.array(points, np.float32), weights, labels, k, np.array(floors, float), 2)


def test_a_cut_gains_the_fall_in_variance_less_the_entropy_of_the_sides(instruction_set):
    # The variance falls from 25 to the floor of 1e-4, and each of the 8 rows pays log 2.
    gains, sides = cuts_of([[0], [10]] * 4 + [[5]], [2] * 8 + [0], 3, floors=[1e-4])
    assert_allclose(gains, [-np.inf, -np.inf, 8 * (np.log(25 / 1e-4) / 2 - np.log(2))])
    assert_array_equal(sides, [False, True] * 4 + [False])


@pytest.mark.parametrize("d", [3, 8, 9, 32, 45])
def test_a_cluster_is_cut_across_its_main_axis(instruction_set, d):
    rng, halves = np.random.default_rng(d), np.arange(101) % 2
    points = (8 * halves[:, None] + rng.normal(size=(101, d))) * rng.uniform(-9, 9, d) + 100
    gains, sides = cuts_of(points, np.zeros(101), 1)
    assert gains[0] > 0
    assert_array_equal(sides ^ sides[0], halves)


@pytest.mark.parametrize("label", [-1, 2])
def test_a_label_outside_the_clusters_is_refused(label):
    with pytest.raises(ValueError, match="outside the clusters"):
        cuts_of([[0], [1]], [0, label], 2)
