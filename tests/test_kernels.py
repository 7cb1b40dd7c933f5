"""The vectorised paths against plain float64, on hard numbers and around every block size."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import WeightedKMeans
from samples import each_estimator, numbers, table_for, with_gaps

from ckmeans import AdaptiveKMeans, BeliefKModes, KModes, belief, kernels
from ckmeans.kernels.assign import Labels
from ckmeans.kernels.isa import has_coarse_screen

pytestmark = pytest.mark.filterwarnings("ignore:The fit reached max_iter", "ignore:Column")
AROUND = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257]
SHAPES = {
    "rows": [(n, 5, min(n, 3)) for n in [*AROUND[1:], 1023, 1025, 4097]],
    "columns": [(130, d, 5) for d in AROUND],
    "clusters": [(300, 3, k) for k in AROUND],
}


def assert_nearest(labels, distances):
    """A label may differ from the oracle's only by float64's own rounding."""
    chosen = distances[np.arange(len(labels)), labels]
    assert (chosen <= distances.min(axis=1) * (1 + 1e-13)).all()


def near_ties(oracle, centres, weights, rng):
    """Rows on both sides of the borders between clusters, from 1e-3 to 1e-12 away."""
    a = centres[rng.integers(len(centres), size=300)]
    b = oracle.X[rng.integers(len(oracle.X), size=300)]
    side = oracle.distances(centres, weights, a).argmin(axis=1)
    low, high = np.zeros((300, 1)), np.ones((300, 1))
    for _ in range(45):
        middle = (low + high) / 2
        same = oracle.distances(centres, weights, a + middle * (b - a)).argmin(axis=1) == side
        low, high = np.where(same[:, None], middle, low), np.where(same[:, None], high, middle)
    steps = [sign * 10.0**-power for power in (3, 6, 7, 8, 9, 12) for sign in (-1, 1)]
    return np.vstack([a + (low + step) * (b - a) for step in steps])


HARD = {
    "plain": lambda X: X,
    "offset": lambda X: X + 1e12,
    "tiny": lambda X: X * 1e-150,
    "huge": lambda X: X * 1e149,
    "unlike units": lambda X: X * np.logspace(-30, 30, X.shape[1]),
    "outlier": lambda X: np.vstack([X, np.full(X.shape[1], 1e15)]),
    "far half": lambda X: X + 1e7 * (np.arange(len(X)) % 2)[:, None],
}


@pytest.mark.parametrize("kind", HARD)
@pytest.mark.parametrize("scale", [True, False])
def test_the_screen_gives_the_labels_of_plain_float64(instruction_set, kind, scale):
    rng, X = np.random.default_rng(0), HARD[kind](numbers(400, 7))
    model = AdaptiveKMeans(6, scale=scale, smoothing=0, init=X[:6]).fit(X)
    oracle = WeightedKMeans(X, scale=scale, smoothing=0)
    state = model.cluster_centers_, model.feature_weights_
    far = X[:70] + np.ptp(X, axis=0) * rng.normal(size=(70, 7)) * 100
    rows = np.vstack([X, near_ties(oracle, *state, rng), far])
    assert_nearest(model.labels_, oracle.distances(*state))
    assert_nearest(model.predict(rows), oracle.distances(*state, rows))
    assert_array_equal(model.predict(rows), model.transform(rows).argmin(axis=1))


@pytest.fixture
def labellings(monkeypatch):
    """Every `Labels` that the library makes from here on, in whichever module it does so."""
    made, original = [], Labels

    def recording(*args, **kwargs):
        made.append(original(*args, **kwargs))
        return made[-1]

    for name, module in list(sys.modules.items()):
        if name.startswith("ckmeans.") and vars(module).get("Labels") is original:
            monkeypatch.setattr(module, "Labels", recording)
    return made


@pytest.mark.parametrize(("d", "k"), [(12, 14), (13, 15), (64, 17), (65, 34), (130, 16)])
@pytest.mark.parametrize("apart", [0.3, 3])
def test_the_16_bit_screen_gives_the_labels_of_plain_float64(
    instruction_set, labellings, d, k, apart
):
    rng, X = np.random.default_rng(d), numbers(1100, d, k, apart=apart)
    # On one thread, the point at which it would hand over to float32 is the same in every run.
    model = AdaptiveKMeans(k, init=X[:k], n_jobs=1).fit(X)
    oracle = WeightedKMeans(X)
    state = model.cluster_centers_, model.feature_weights_
    # Among too many doubtful rows it would hand over to float32, so the ties are spread thinly.
    rows = np.tile(X, (6, 1))
    rows[::50] = rng.permutation(near_ties(oracle, *state, rng))[:132]
    rows[7::500] *= 1e4
    assert_nearest(model.labels_, oracle.distances(*state))
    labellings.clear()
    assert_nearest(model.predict(rows), oracle.distances(*state, rows))
    assert sum(len(labels.array) for labels in labellings) == len(rows)
    settled = sum(labels.n_coarse_rows for labels in labellings)
    if has_coarse_screen():
        assert 0.9 * len(rows) < settled < len(rows)  # the near ties are beyond it
    else:
        assert settled == 0


def test_which_builds_have_the_16_bit_screen(instruction_set):
    # With AVX-512 it depends on a further extension, VNNI.
    allowed = {"portable": [False], "avx2": [True], "avx512": [False, True]}
    assert has_coarse_screen() in allowed[instruction_set]


def test_rows_beyond_float32_get_their_nearest_cluster(instruction_set):
    rng, X = np.random.default_rng(0), numbers()
    model = AdaptiveKMeans(5, init=X[:5]).fit(X)
    rows = rng.normal(size=(2000, 4)) * 10 ** rng.uniform(-50, 60, (2000, 4))
    expected = WeightedKMeans(X).distances(model.cluster_centers_, model.feature_weights_, rows)
    assert_nearest(model.predict(rows), expected)


def test_exact_ties_go_to_the_first_cluster(instruction_set):
    centres = np.array([[0.0, 0], [4, 0], [0, 4], [4, 4]])
    model = AdaptiveKMeans(4, weighting="none", scale=False, init=centres).fit(centres)
    grid = np.indices((13, 13)).reshape(2, -1).T - 4.0
    assert_array_equal(model.predict(grid), ((grid[:, None] - centres) ** 2).sum(2).argmin(1))


@pytest.mark.parametrize("varying", SHAPES)
@pytest.mark.parametrize("form", ["float64", "float32", "fortran", "gaps"])
def test_numeric_sizes_around_every_boundary(instruction_set, varying, form):
    for n, d, k in SHAPES[varying]:
        X = numbers(n, d, seed=n + d + k).astype("f4" if form == "float32" else "f8")
        X = np.asfortranarray(X) if form == "fortran" else X
        rows = with_gaps(X) if form == "gaps" else X
        model = AdaptiveKMeans(k, init=X[:k], max_iter=1).fit(X)
        oracle = WeightedKMeans(X)
        centres, weights, distances = oracle.run(X[:k].astype(float), 1)
        assert_nearest(model.labels_, distances)
        distances = oracle.distances(centres, weights, rows)
        assert_allclose(model.transform(rows), distances, rtol=1e-9)
        assert_nearest(model.predict(rows), distances)


def assert_counts_mismatches(X, k):
    model = KModes(k, n_init=1, max_iter=3, random_state=0).fit(X)
    expected = (X[:, None] != model.cluster_centroids_).sum(axis=2)
    assert_array_equal(model.transform(X), expected)
    assert_array_equal(model.labels_, expected.argmin(axis=1))
    assert model.cost_ == expected.min(axis=1).sum()


@pytest.mark.filterwarnings("ignore:Only")
@pytest.mark.parametrize("varying", SHAPES)
def test_categorical_sizes_around_every_boundary(instruction_set, varying):
    for n, d, k in SHAPES[varying]:
        assert_counts_mismatches(np.random.default_rng(n + d + k).integers(0, 9, (n, d)), k)


@pytest.mark.parametrize("n_values", [2, 14, 15, 16, 17, 30, 31, 32, 33, 254, 255, 256, 257])
def test_numbers_of_values_around_every_look_up_and_code_width(instruction_set, n_values):
    rng = np.random.default_rng(n_values)
    X = rng.permuted(np.arange(700)[:, None] % [n_values, 3, n_values], axis=0)
    assert_counts_mismatches(X, 5)
    assert_counts_mismatches(X.astype(str).astype(object), 5)

    ranked = KModes(5, category_costs={2: range(n_values)}, n_init=1, random_state=0).fit(X)
    gaps = np.abs(X[:, None] - ranked.cluster_centroids_)
    expected = (gaps[..., :2] > 0).sum(axis=2) + gaps[..., 2] / (n_values - 1)
    assert_allclose(ranked.transform(X), expected)
    assert_nearest(ranked.labels_, expected)

    p = rng.dirichlet(np.ones(3), n_values)[X[:, 0]]
    cells = {0: belief.from_probabilities(p, range(3)), 1: X[:, 2]}
    model = BeliefKModes(3, n_init=1, random_state=0).fit(cells)
    expected = 0
    for j, masses in enumerate([p, np.eye(n_values)[X[:, 2]]]):
        singles = [frozenset([value]) for value in range(masses.shape[1])]
        modes = np.array([[mode[j].get(s, 0) for s in singles] for mode in model.modes_])
        expected += np.sqrt(((masses[:, None] - modes) ** 2).sum(axis=2) / 2)
    assert_allclose(model.transform(cells), expected, atol=1e-9)
    assert_nearest(model.labels_, expected)


def test_more_values_than_two_bytes_can_code():
    assert_counts_mismatches(np.arange(70_000)[:, None] % [66_000, 3], 3)


@each_estimator
@pytest.mark.parametrize("gaps", [False, True])
def test_every_instruction_set_gives_the_portable_labels(instruction_set, cls, gaps):
    X = table_for(cls, 700, gaps=gaps)
    found = cls(7, random_state=0).fit_predict(X)
    kernels.use_isa("portable")
    assert_array_equal(found, cls(7, random_state=0).fit_predict(X))
