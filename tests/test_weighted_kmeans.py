"""AdaptiveKMeans and the weight rules against their formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import WeightedKMeans, normalised, same_split, softmax
from samples import numbers, with_gaps
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from ckmeans import AdaptiveKMeans, calcul_poids_entropie, weights

RULES = "power", "soft", "entropy", "none"
cut_short = pytest.mark.filterwarnings("ignore:The fit reached max_iter")


def assert_follows_the_formulas(X, steps, **settings):
    start = np.nan_to_num(X[:3])
    model = AdaptiveKMeans(3, init=start, max_iter=steps, tol=0, **settings).fit(X)
    centres, expected, distances = WeightedKMeans(X, **settings).run(start, model.n_iter_)
    assert_allclose(model.cluster_centers_, centres, rtol=1e-10, atol=1e-14)
    assert_allclose(model.feature_weights_, expected, rtol=1e-9)
    assert_allclose(model.transform(X), distances, rtol=1e-9)
    assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum(), rel=1e-9)
    assert model.score(X) == pytest.approx(-model.inertia_, rel=1e-9)


@cut_short
@pytest.mark.parametrize("weighting", RULES)
@pytest.mark.parametrize("steps", [1, 30])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"smoothing": 0, "scale": False},
        {"beta": 3.5, "smoothing": 0.7, "scale": False, "momentum": 0.2, "sharpness": 0.1},
        {"beta": 1.3, "momentum": 0},
    ],
    ids=["defaults", "source", "unscaled", "sharp"],
)
def test_each_rule_follows_its_formula(weighting, steps, settings):
    X = numbers(300, 5, apart=1)
    X[:, 3], X[:, 4] = X[:, 3].round(), X[:, 4].round(1)
    assert_follows_the_formulas(X, steps, weighting=weighting, **settings)


@cut_short
@pytest.mark.parametrize("weighting", RULES)
@pytest.mark.parametrize("steps", [1, 3])
def test_gaps_are_skipped_and_learned_weights_rescaled(weighting, steps):
    assert_follows_the_formulas(with_gaps(numbers(300, 5)), steps, weighting=weighting)


@pytest.mark.parametrize("n_values", [2, 3, 254, 255, 256, 257])
def test_rounding_variance_counts_up_to_255_values(n_values):
    X = np.column_stack([numbers(600, 2), np.arange(600) % n_values])
    assert_follows_the_formulas(X, 300)


def test_no_weighting_is_plain_kmeans():
    X = numbers(500, apart=1)
    ours = AdaptiveKMeans(3, weighting="none", scale=False, smoothing=0, init=X[:3], tol=0).fit(X)
    theirs = KMeans(3, init=X[:3], n_init=1, tol=0).fit(X)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert ours.n_iter_ == theirs.n_iter_
    assert ours.inertia_ == pytest.approx(theirs.inertia_ / 4**2)


@pytest.mark.parametrize("weighting", RULES)
@pytest.mark.parametrize("scale", [True, False])
def test_a_constant_column_gets_no_weight_and_changes_nothing(weighting, scale):
    X = numbers()
    wider = np.insert(X, 1, 0.1, axis=1)
    a, b = (
        AdaptiveKMeans(3, weighting=weighting, scale=scale, init=Y[:3]).fit(Y) for Y in (X, wider)
    )
    assert_allclose(b.feature_weights_, np.insert(a.feature_weights_, 1, 0, axis=1))
    assert_allclose(b.transform(wider), a.transform(X))


def test_a_coin_flip_column_does_not_beat_real_clusters():
    rng = np.random.default_rng(0)
    truth = np.arange(400) % 2
    X = np.column_stack([12 * truth + rng.normal(size=400), rng.integers(0, 2, 400)])
    assert same_split(AdaptiveKMeans(2, random_state=0).fit_predict(X), truth)


def test_a_fit_stops_at_the_first_update_that_moves_no_label():
    X = numbers(400, apart=0.7)
    model, oracle = AdaptiveKMeans(3, init=X[:3], tol=0).fit(X), WeightedKMeans(X)
    states = [oracle.run(X[:3], steps)[2] for steps in range(model.n_iter_)]
    moved = np.diff([state.argmin(axis=1) for state in states], axis=0).any(axis=1)
    assert moved.tolist() == [True] * (model.n_iter_ - 2) + [False]
    costs = {round(state.min(axis=1).sum(), 6) for state in states}
    assert {round(cost, 6) for cost in model.objective_history_} - costs == set()
    assert len(model.objective_history_) == model.n_iter_


def test_tol_stops_at_the_first_small_relative_change():
    X = numbers(2000, apart=0.3)
    history = AdaptiveKMeans(5, init=X[:5], tol=0).fit(X).objective_history_
    expected = history[1 + np.argmax(-np.diff(history) < 1e-3 * history[:-1])]
    assert AdaptiveKMeans(5, init=X[:5], tol=1e-3).fit(X).inertia_ == expected > history[-1]


def test_the_soft_rule_runs_until_its_weights_settle():
    X = numbers(apart=20)
    model = AdaptiveKMeans(3, weighting="soft", momentum=0.8, init=X[:3]).fit(X)
    v = WeightedKMeans(X).dispersions(model.labels_, model.cluster_centers_)
    assert_allclose(model.feature_weights_, softmax(-1.5 * v), atol=1e-5)


def test_reaching_max_iter_warns():
    X = numbers(500, apart=0.3)
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert AdaptiveKMeans(5, init=X[:5], max_iter=2).fit(X).n_iter_ == 2


def test_a_start_with_gaps_is_filled_from_the_whole_table():
    X = numbers(apart=0.5)
    start = X[:3].copy()
    start[0, 1:] = np.nan
    filled = np.where(np.isnan(start), X.mean(axis=0), start)
    a, b = (AdaptiveKMeans(3, init=init).fit(X) for init in (start, filled))
    assert_allclose(a.objective_history_, b.objective_history_)


def test_an_empty_cluster_takes_the_worst_fitted_row():
    model = AdaptiveKMeans(2, init=[[2], [-1000]]).fit([[0], [1], [2], [3], [30]])
    assert model.cluster_centers_.tolist() == [[1.5], [30]]


def test_the_pure_rules_are_the_literal_formulas():
    v, before = np.random.default_rng(0).random((2, 3, 5))
    before = normalised(before)
    assert_allclose(weights.power(v, 3), normalised(v**-0.5))
    assert_allclose(weights.soft(v, before, 0.3, 2), 0.3 * before + 0.7 * softmax(-2 * v))
    assert_allclose(weights.soft(v[0]), 0.1 + 0.5 * softmax(-1.5 * v[0]))
    assert_allclose(weights.entropy(v, 4), softmax(-4 * normalised(1 / (1 + v))))


def test_the_entropy_rule_is_the_matlab_functions():
    X, labels = numbers(), np.arange(120) % 3
    variances = [X[labels == k].var(axis=0, ddof=1) for k in range(3)]
    expected = calcul_poids_entropie(X, X[:3], labels + 1, 3, 0.7)
    assert_allclose(weights.entropy(variances, 0.7), expected)


def test_the_pure_rules_neither_overflow_nor_divide_by_zero():
    assert weights.power([0, 3, 0]).tolist() == [0.5, 0, 0.5]
    assert weights.power([1e-300, 1e300], 1.001).tolist() == [1, 0]
    assert weights.soft([1e300, 2e300], momentum=0).tolist() == [1, 0]
    assert weights.entropy([0, 1], -1e6).tolist() == [1, 0]


@pytest.mark.parametrize("rule", [weights.power, weights.soft, weights.entropy])
@pytest.mark.parametrize("bad", [[], [-1, 1], [np.nan], [np.inf], ["a"], [1j], [[[1]]], 1])
def test_the_pure_rules_refuse_bad_dispersions(rule, bad):
    with pytest.raises(ValueError, match="dispersion"):
        rule(bad)
