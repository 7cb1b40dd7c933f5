"""Floors on the quality of the default settings, on generated tables."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from samples import ROOT
from sklearn.metrics import adjusted_rand_score

from ckmeans import AdaptiveKMeans, BeliefKModes, KModes, choose_k

datasets = SimpleNamespace(**runpy.run_path(ROOT / "benchmarks" / "datasets.py"))


def ari(cls, X, truth, **settings):
    model = cls(len(set(truth)), random_state=0, **settings)
    return adjusted_rand_score(truth, model.fit_predict(X))


@pytest.mark.parametrize("coin", [False, True])
def test_separated_blobs_are_found_in_every_table(coin):
    scores = {
        seed: ari(AdaptiveKMeans, *datasets.separated(seed, coin)) for seed in range(500, 540)
    }
    assert np.mean(list(scores.values())) >= 0.98
    assert {seed: score for seed, score in scores.items() if score < 0.95} == {}


def test_subspace_clusters_are_found():
    assert np.mean([ari(AdaptiveKMeans, *datasets.subspace(s)) for s in range(500, 520)]) >= 0.93


@pytest.mark.parametrize("kind", ["separated", "subspace"])
def test_choose_k_finds_the_true_k_nine_times_in_ten(kind):
    tables = [getattr(datasets, kind)(seed) for seed in range(500, 520)]
    found = [choose_k(AdaptiveKMeans(random_state=0), X).best_k == len(set(y)) for X, y in tables]
    assert np.mean(found) >= 0.9


@pytest.mark.parametrize("offset", [100, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_a_small_distant_cluster_survives_the_search_on_a_sample(seed, offset):
    X, truth = datasets.rare_cluster(seed, n=400_000, rare=10, offset=offset)
    labels = AdaptiveKMeans(5, random_state=seed).fit_predict(X)
    assert (labels == labels[truth == 4][0]).tolist() == (truth == 4).tolist()


def test_skipping_gaps_does_no_worse_than_filling_them_with_means():
    gains = []
    for seed in range(10):
        X, truth = datasets.blobs(600, 8, 4, seed, apart=6)
        X = datasets.blank(X, seed, 0.2)
        filled = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
        gains.append(ari(AdaptiveKMeans, X, truth) - ari(AdaptiveKMeans, filled, truth))
    assert np.mean(gains) >= 0


def test_power_weights_withstand_categorical_noise():
    X, truth = datasets.categorical(600, 12, 4, 0, redrawn=0.4)
    clean, noisy = (
        ari(KModes, Y, truth, weighting="power") for Y in (X, datasets.add_categorical_noise(X, 0))
    )
    assert noisy >= 0.85 * clean > 0.7


def test_ignorant_rows_form_no_cluster_of_their_own():
    X, truth = datasets.categorical(600, 24, 4, 0, redrawn=0.4)
    blanked = datasets.blank(X, 0, cells=0.7, rows=1 / 3)
    assert ari(BeliefKModes, blanked, truth) >= 0.85 * ari(BeliefKModes, X, truth) > 0.7


def test_smoothing_is_lowered_only_where_it_would_hide_separate_groups():
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(12), 60)
    twins = rng.normal(size=(720, 1)) + 0.2 * rng.normal(size=(720, 2))
    X = np.column_stack([7 * truth + rng.normal(size=720), twins])
    assert ari(AdaptiveKMeans, X, truth) > 0.98
    # With beta open too, the search may reach the same groups without lowering it.
    model = AdaptiveKMeans(12, beta=2, scale=True, random_state=0)
    assert adjusted_rand_score(truth, model.fit_predict(X)) > 0.98
    assert model.smoothing_ == pytest.approx(0.02)
    assert AdaptiveKMeans(9, random_state=0).fit(twins).smoothing_ == 0.2
