"""choose_k, the scorer and the silhouette."""

import warnings

import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import each_estimator, letters, numbers, table_for, uncertain, with_gaps
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_samples, silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ckmeans import AdaptiveKMeans, BeliefKModes, KModes, KPrototypes, choose_k, scorer, silhouette


def test_three_tight_groups_beside_a_noise_column_give_3():
    X = np.random.default_rng(0).normal(size=(150, 2)) * [0.3, 1]
    X[:, 0] += 5 * (np.arange(150) % 3)
    template = AdaptiveKMeans(random_state=0)
    for estimator in template, make_pipeline(StandardScaler(), template):
        found = choose_k(estimator, X, range(2, 6))
        assert (found.ks, found.best_k) == ([2, 3, 4, 5], 3) and found.has_structure is True
        assert oracles.same_split(found.model.predict(X), np.arange(150) % 3)
        assert found.scores.max() == found.scores[1] == scorer(found.model, X)
    assert template.n_clusters == 8 and not hasattr(template, "labels_")


@each_estimator
def test_every_estimator_finds_the_true_k(cls):
    X = table_for(cls, 600, gaps=True)
    assert choose_k(cls(random_state=0), X, range(2, 7)).best_k == 3


def shapeless():
    rng = np.random.default_rng(0)
    correlated = rng.normal(size=(500, 1)) + 0.3 * rng.normal(size=(500, 6))
    return {
        "bell": (AdaptiveKMeans, rng.normal(size=(400, 5))),
        "square": (AdaptiveKMeans, rng.random((400, 2))),
        "long tail": (AdaptiveKMeans, rng.lognormal(size=(400, 3))),
        "ratings": (AdaptiveKMeans, rng.integers(1, 6, (400, 3))),
        "correlated": (AdaptiveKMeans, correlated),
        "correlated with gaps": (AdaptiveKMeans, with_gaps(correlated)),
        "letters": (KModes, letters(400, redrawn=1)),
        "mixed": (KPrototypes, np.hstack([letters(400, 3, redrawn=1), rng.normal(size=(400, 3))])),
    }


@pytest.mark.parametrize("kind", shapeless())
def test_a_table_without_clusters_is_said_to_have_none(kind):
    cls, X = shapeless()[kind]
    with pytest.warns(UserWarning, match="no clear structure"):
        assert not choose_k(cls(random_state=0), X, range(2, 6)).has_structure


def test_the_scorer_does_not_favour_a_larger_beta_as_score_does():
    X = numbers(apart=10)
    low, high = (AdaptiveKMeans(3, beta=beta, init=X[:3]).fit(X) for beta in (2, 6))
    assert high.score(X) > low.score(X)
    assert scorer(high, X) == pytest.approx(scorer(low, X))


@pytest.mark.parametrize("ks", [[], 5, [0, 2], [2.5]])
def test_bad_ks_are_refused(ks):
    with pytest.raises(ValueError, match="ks"):
        choose_k(AdaptiveKMeans(), numbers(), ks)


def test_another_librarys_estimator_is_refused():
    with pytest.raises(TypeError, match="KMeans"):
        choose_k(KMeans(), numbers())


@pytest.mark.parametrize("scale", [True, False])
def test_the_numeric_silhouette_is_scikit_learns(scale):
    X = numbers(500)
    model, Z = AdaptiveKMeans(3, scale=scale).fit(X), X / X.std(axis=0) ** scale
    assert silhouette(model, X) == pytest.approx(silhouette_score(Z, model.labels_))
    labels = np.array(["alone", *"ab" * 249, "a"])
    assert_allclose(silhouette(model, X, labels, per_row=True), silhouette_samples(Z, labels))


@pytest.mark.parametrize("weighting", ["none", "power"])
def test_the_categorical_silhouette_is_scikit_learns(weighting):
    X = with_gaps(letters())
    model, apart = KModes(3, weighting=weighting).fit(X), oracles.mismatches(X, X).sum(axis=2)
    expected = silhouette_score(apart, model.labels_, metric="precomputed")
    assert silhouette(model, X) == pytest.approx(expected)


@pytest.mark.parametrize("ignorance", ["skip", "compare"])
def test_two_uncertain_rows_are_weighed_by_the_product_of_their_commitments(ignorance):
    X, frames = with_gaps(uncertain(30)), [frozenset("abcde")] * 4
    cells = [[oracles.committed(cell, frames[0], ignorance) for cell in row] for row in X]

    def between(a, b):
        pairs = zip(a, b, strict=True)
        return sum(c * k * oracles.jousselme(m, n) for (c, m), (k, n) in pairs)

    model = BeliefKModes(3, ignorance=ignorance, frames=frames, random_state=0).fit(X)
    apart = np.array([[between(a, b) for b in cells] for a in cells])
    expected = silhouette_samples(apart, model.labels_, metric="precomputed")
    assert_allclose(silhouette(model, X, per_row=True), expected, atol=1e-7)


def test_a_sampled_silhouette_is_seeded_and_near_the_whole():
    X = numbers(2000)
    model = AdaptiveKMeans(3, random_state=0).fit(X)
    a, b = (silhouette(model, X, sample_size=500, per_row=True) for _ in range(2))
    assert_array_equal(a, b)
    assert len(a) == 500 and a.mean() == pytest.approx(silhouette(model, X), abs=0.03)


def test_a_vast_range_of_k_stops_at_the_number_of_rows():
    X = np.array([[0.0], [0.1], [5.0], [5.1]])
    with warnings.catch_warnings(action="ignore"):
        assert choose_k(AdaptiveKMeans(), X, range(2, 10**12)).ks == [2, 3, 4]
