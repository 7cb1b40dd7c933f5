"""What must hold on any table."""

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import column, letters, numbers, table_for, with_gaps

from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes, KPrototypes, belief

seeds = st.integers(0, 10**6)
sizes = st.integers(12, 300)
estimators = st.sampled_from([AdaptiveKMeans, KModes, BeliefKModes, KPrototypes])
FRAME = frozenset("abcd")
mass_functions = st.dictionaries(
    st.frozensets(st.sampled_from("abcd"), min_size=1), st.integers(1, 20), min_size=1
).map(lambda counts: {subset: n / sum(counts.values()) for subset, n in counts.items()})


@given(
    seeds, sizes, st.integers(1, 9), st.floats(1.1, 10), st.sampled_from([0, 0.2]), st.booleans()
)
def test_j_never_rises_under_the_power_rule(seed, n, d, beta, smoothing, scale):
    X = numbers(n, d, seed=seed).round(seed % 3)
    model = AdaptiveKMeans(6, beta=beta, smoothing=smoothing, scale=scale, init=X[:6], tol=0)
    history = model.fit(X).objective_history_
    assert (np.diff(history) <= 1e-12 * history[0]).all()


@given(seeds, sizes, st.sampled_from(["power", "soft", "entropy", "none"]), st.booleans())
def test_a_columns_unit_origin_and_position_change_nothing(seed, n, weighting, gaps):
    rng, X = np.random.default_rng(seed), with_gaps(numbers(n, 5, seed=seed), 0.15 * gaps)
    units, order = rng.choice([-1, 1], 5) * 10 ** rng.uniform(-150, 150, 5), rng.permutation(5)
    Y = ((X + rng.normal(0, 1000, 5)) * units)[:, order]
    a, b = (AdaptiveKMeans(3, weighting=weighting, init=Z[:3]).fit(Z) for Z in (X, Y))
    assert_array_equal(a.labels_, b.labels_)
    assert_allclose(a.feature_weights_[:, order], b.feature_weights_, atol=1e-5)


@given(seeds, st.sampled_from([AdaptiveKMeans, KPrototypes, AdaptiveMixture]))
def test_the_search_too_ignores_units_and_origins(seed, cls):
    X = numbers(150, seed=seed)
    Y = X * [1e-9, 3, 1e7, 0.1] + [0, 1000, 0, -5]
    # Under scale="auto", the k-means family also tries the columns in their own units.
    model = cls(4, scale="auto" if cls is AdaptiveMixture else True, random_state=0)
    assert_array_equal(model.fit_predict(X), model.fit_predict(Y))


@given(seeds, st.integers(40, 200), estimators | st.just(AdaptiveMixture), st.booleans())
def test_weights_equal_repeats(seed, n, cls, gaps):
    X, counts = table_for(cls, n, seed, gaps), np.random.default_rng(seed).integers(1, 5, n)
    weighted = cls(3, init=X[:3]).fit(X, sample_weight=counts)
    repeated = cls(3, init=X[:3]).fit(X.repeat(counts, axis=0))
    assert_allclose(weighted.transform(X), repeated.transform(X), atol=1e-7)


@given(seeds, estimators, st.sampled_from(["auto", "random", "huang", "cao", "farthest"]))
def test_no_cluster_stays_empty_while_distinct_rows_remain(seed, cls, init):
    X = np.random.default_rng(seed).geometric(0.6, (40, 2))
    k = len(np.unique(X, axis=0)) - seed % 3
    assert len(set(cls(k, init=init, n_init=1, random_state=0).fit_predict(X))) == k


@given(mass_functions, mass_functions, mass_functions)
def test_jousselmes_distance_is_a_metric(a, b, c):
    cells = column(a, b, c)
    found = belief.dissimilarity(cells, cells, frames=[FRAME])
    expected = [[oracles.jousselme(x, y) for y in (a, b, c)] for x in (a, b, c)]
    assert_allclose(found, expected, atol=1e-9)
    assert_allclose(found, found.T, atol=1e-12)
    assert not found.diagonal().any() and (found <= 1 + 1e-12).all()
    assert (found[0, 1] > 1e-9) == (a != pytest.approx(b))
    assert found[0, 2] <= found[0, 1] + found[1, 2] + 1e-12


@given(st.lists(mass_functions, min_size=2, max_size=6), st.permutations([0, "x", 2.5, (1,)]))
def test_renaming_values_changes_no_dissimilarity(cells, names):
    new = dict(zip("abcd", names, strict=True))
    renamed = [{frozenset(map(new.get, s)): mass for s, mass in cell.items()} for cell in cells]
    assert_allclose(*(belief.dissimilarity(column(*c)) for c in (cells, renamed)), atol=1e-12)


@given(seeds, st.permutations([0, "x", 2.5, b"y", "z"]))
def test_renaming_categories_changes_no_distance(seed, names):
    X = with_gaps(letters(seed=seed))
    Y = np.frompyfunc(dict(zip("abcde", names, strict=True)).get, 1, 1)(X)
    starts = letters(3, seed=seed, redrawn=0)
    renamed = np.frompyfunc(dict(zip("abcde", names, strict=True)).get, 1, 1)(starts)
    a, b = BeliefKModes(3, init=starts).fit(X), BeliefKModes(3, init=renamed).fit(Y)
    assert_allclose(a.transform(X), b.transform(Y), atol=1e-12)
    a, b = KModes(3, init=starts).fit(starts), KModes(3, init=renamed).fit(renamed)
    assert_array_equal(a.transform(X), b.transform(Y))
