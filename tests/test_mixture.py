"""What the mixture promises: honest probabilities, and good use of gaps and uncertain cells."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import each_covariance, letters, numbers, table_for
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from ckmeans import AdaptiveMixture, BeliefKModes


def fitted(X, k=3, sample_weight=None, **settings):
    return AdaptiveMixture(k, random_state=0, **settings).fit(X, sample_weight=sample_weight)


def ari(X, cls=AdaptiveMixture):
    return adjusted_rand_score(np.arange(len(X)) % 3, cls(3, random_state=0).fit_predict(X))


OVERLAPPING = {
    "few columns": lambda: (numbers(1500, 6, k=5, apart=1.2), 5),
    "many columns": lambda: (numbers(2000, 60, k=4, apart=0.35), 4),
    "categories": lambda: (letters(1500, 8, redrawn=0.62), 3),
    "mixed": lambda: (np.hstack([numbers(1500, apart=0.8), letters(1500, 4, redrawn=0.65)]), 3),
}


@pytest.mark.parametrize("table", OVERLAPPING)
def test_probabilities_are_honest_where_clusters_overlap(table):
    X, k = OVERLAPPING[table]()
    model, truth = fitted(X, k), np.arange(len(X)) % k
    truth = linear_sum_assignment(contingency_matrix(truth, model.labels_), maximize=True)[1][truth]
    probabilities, accuracy = model.predict_proba(X), np.mean(truth == model.labels_)
    assert 0.6 < accuracy < 0.95
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)
    for level in 0.8, 0.95:
        sets = model.predict_sets(X, level)
        covered = np.mean([own in likely for own, likely in zip(truth, sets, strict=True)])
        held = np.mean([p[list(s)].sum() for p, s in zip(probabilities, sets, strict=True)])
        assert covered >= level and covered == pytest.approx(held, abs=0.04)


@pytest.mark.parametrize("level", [1e-9, 0.6, 0.95, 1])
def test_a_set_is_the_fewest_clusters_that_hold_the_level(level):
    X = numbers(300, k=4, apart=1.5)
    model = fitted(X, 4)
    sets = model.predict_sets(X, level)
    assert sets.dtype == object and sets.shape == (300,)
    for found, probabilities in zip(sets, model.predict_proba(X), strict=True):
        ranked = sorted(range(4), key=lambda k: -probabilities[k])
        size = next((n for n in (1, 2, 3) if probabilities[ranked[:n]].sum() >= level), 4)
        assert type(found) is frozenset and found == set(ranked[:size])


def test_a_blank_row_has_the_clusters_shares_as_its_probabilities():
    model = fitted(numbers(apart=8), sample_weight=np.arange(120) % 3 + 1)
    with pytest.warns(UserWarning, match="largest cluster"):
        assert_allclose(model.predict_proba([[np.nan] * 4]), [[3 / 6, 2 / 6, 1 / 6]])
    assert model.score_samples([[np.nan] * 4]) == pytest.approx(0, abs=1e-9)


@each_covariance
@pytest.mark.parametrize("max_iter", [1, 7])
def test_a_given_start_runs_to_max_iter_and_ends_on_its_own_labels(covariance, max_iter):
    X = table_for(AdaptiveMixture, gaps=True)
    model = fitted(X, covariance=covariance, init=X[:3], max_iter=max_iter, tol=0)
    assert model.n_iter_ == len(model.objective_history_) == max_iter
    assert_array_equal(model.labels_, model.predict_proba(X).argmax(axis=1))
    assert_array_equal(model.cluster_sizes_, np.bincount(model.labels_))


@pytest.mark.parametrize(("n", "apart", "k", "seed"), [(30, 0, 4, 1), (3000, 5, 8, 0)])
def test_a_given_start_keeps_clusters_that_the_evidence_has_no_use_for(n, apart, k, seed):
    X = numbers(n, apart=apart, seed=seed)
    assert fitted(X, k, init=X[:k]).cluster_sizes_.all()


@pytest.mark.filterwarnings("error")
@each_covariance
def test_weights_below_1_count_as_whole_rows_and_huge_ones_as_very_many(covariance):
    X, shares = table_for(AdaptiveMixture, 300, gaps=True), np.arange(300) % 4 + 1.0
    shares /= shares.sum()

    def fit(total, **settings):
        return fitted(X, covariance=covariance, sample_weight=total * shares, **settings)

    plain, expected = fit(300), fit(300, init=X[:3]).predict_proba(X)
    for total in 1, 1e-90:
        assert_allclose(fit(total, init=X[:3]).predict_proba(X), expected, atol=1e-6)
    for total in 1, 1e-90, 1e9, 1e100:
        heavy = fit(total)
        assert heavy.cluster_sizes_.sum() == pytest.approx(total)
        assert adjusted_rand_score(heavy.labels_, plain.labels_) > 0.85


def test_an_ordered_column_uses_its_order():
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    ranks = np.clip((3 + 7 * truth + 1.2 * rng.normal(size=400)).round(), 0, 13).astype(int)
    names = rng.permutation(list("abcdefghijklmn"))
    X = pd.DataFrame({"grade": pd.Categorical(names[ranks], names, ordered=True)})
    assert adjusted_rand_score(truth, fitted(X, 2).labels_) > 0.95


def test_marginalising_gaps_beats_filling_them_with_means():
    gains = []
    for seed in range(4):
        X = numbers(450, 5, seed=seed)
        X[np.random.default_rng(seed).random(X.shape) < 0.2] = np.nan
        X[np.isnan(X).all(axis=1), 0] = 0
        gains.append(ari(X) - ari(np.where(np.isnan(X), np.nanmean(X, axis=0), X)))
    assert np.mean(gains) > 0.02


@pytest.mark.parametrize("seed", range(3))
def test_classes_that_show_in_a_few_of_many_categories_are_found_among_gaps(seed):
    rng = np.random.default_rng(seed)
    noise = rng.choice(list("abcd"), (900, 55)).astype(object)
    X = np.hstack([letters(900, 5, seed=seed, redrawn=0.3), noise])
    X[(rng.random((900, 1)) < 1 / 3) & (rng.random(X.shape) < 0.7)] = None
    assert ari(X) > 0.6


def test_rows_that_are_mostly_blank_keep_most_of_the_score():
    X, rng = letters(600, 24, redrawn=0.55), np.random.default_rng(0)
    blanked = np.where((rng.random((600, 1)) < 1 / 3) & (rng.random(X.shape) < 0.7), None, X)
    assert ari(blanked) >= 0.85 * ari(X) > 0.8


@pytest.mark.parametrize("form", ["sets", "masses"])
def test_uncertain_cells_are_clustered_as_well_as_by_belief_k_modes(form):
    gains = []
    for seed in range(3):
        X, rng = letters(450, 8, seed=seed, redrawn=0.5), np.random.default_rng([seed, 1])
        for at in np.argwhere(rng.random(X.shape) < 0.4):
            own, mass = X[*at], rng.uniform(0.4, 0.9)
            other = str(rng.choice([value for value in "abcde" if value != own]))
            X[*at] = {own, other} if form == "sets" else {own: mass, other: 1 - mass}
        gains.append(ari(X) - ari(X, BeliefKModes))
    assert np.mean(gains) >= -0.01


@pytest.mark.parametrize("n", [24, 15_000])
@pytest.mark.parametrize("seed", range(4))
def test_no_cluster_withers_away_in_the_last_run(n, seed):
    rng = np.random.default_rng(seed)
    X = np.round(rng.exponential(8, (n, 1)) * (rng.random((n, 1)) < 0.5 + 12 / n), 1)
    assert AdaptiveMixture(3, random_state=0).fit(X).cluster_sizes_.all()
