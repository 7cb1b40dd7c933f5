"""AdaptiveMixture("auto"), and the evidence that it shares with choose_k and scorer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from oracles import same_split
from samples import letters, numbers
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

from ckmeans import AdaptiveKMeans, AdaptiveMixture, choose_k, load, save, scorer
from ckmeans.search.evidence import CLEAR_STEP, SHARE_OF_AVERAGE, discounted


def lattice(across, down, n, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, across * down, n)
    return 7 * np.c_[truth % across, truth // across] + rng.normal(size=(n, 2)), truth


def corners(sizes, d=6, seed=0):
    """Unit bells, each seven out along an axis of its own."""
    rng, truth = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    return 7 * np.eye(d)[truth] + rng.normal(size=(len(truth), d)), truth


def with_typos(X, truth):
    X = X.copy()
    X[::150, 0] = 9999
    return X, truth


GROUPED = {
    "a row of five": lattice(5, 1, 600),
    "a lattice of 15": lattice(5, 3, 1200),
    "a lattice of 40": lattice(8, 5, 3000),
    "unequal": corners([1350, 105, 45]),
    "tiers": (np.exp(0.6 * corners([200] * 3, 3)[0]), corners([200] * 3)[1]),
    "typos": with_typos(*corners([250] * 4)),
    "letters": (letters(400, 14, 4, redrawn=0.25), np.arange(400) % 4),
}


def shapeless():
    rng = np.random.default_rng(1)
    trait = 3 + rng.normal(size=(500, 1)) + rng.normal(size=(500, 7))
    return {
        "bell": rng.normal(size=(500, 4)),
        "flat": rng.random((500, 2)),
        "counts": rng.poisson(1.0, (500, 8)),
        "flags": (rng.random((500, 6)) < 0.4).astype(float),
        "mostly zero": rng.gamma(2, size=(500, 3)) * (rng.random((500, 3)) < 0.25),
        "ratings of one trait": trait.round().clip(1, 5),
        "more columns than rows": rng.normal(size=(50, 300)),
        "letters": letters(500, redrawn=1),
    }


@pytest.mark.parametrize("kind", GROUPED)
def test_plain_groups_are_counted(kind):
    X, truth = GROUPED[kind]
    model = AdaptiveMixture().fit(X)
    assert model.n_clusters_ == len(set(truth)) and model.has_structure_
    assert adjusted_rand_score(truth, model.labels_) > 0.95
    assert (np.diff(model.cluster_sizes_) <= 0).all()


@pytest.mark.parametrize("kind", shapeless())
def test_a_table_without_groups_is_said_to_have_none_and_still_gets_segments(kind):
    X = shapeless()[kind]
    model = AdaptiveMixture().fit(X)
    assert not model.has_structure_
    assert model.n_clusters_ > 1 and model.cluster_sizes_.min() > 0.02 * len(X)
    assert not AdaptiveMixture(3, random_state=0).fit(X).has_structure_


def test_a_lopsided_group_is_one_group():
    rng = np.random.default_rng(0)
    flat = rng.random((1200, 2)) * [12, 1]
    X = np.vstack([flat, rng.normal([6, 6], 0.3, (300, 2))])
    assert same_split(AdaptiveMixture().fit_predict(X), np.arange(1500) < 1200)


@pytest.mark.parametrize("X", [load_wine().data, GROUPED["unequal"][0], GROUPED["letters"][0]])
def test_neither_the_seed_nor_the_order_of_the_rows_changes_the_answer(X):
    order = np.random.default_rng(0).permutation(len(X))
    labels = AdaptiveMixture(random_state=0).fit_predict(X)
    assert_array_equal(AdaptiveMixture(random_state=1).fit_predict(X[order]), labels[order])


@pytest.mark.parametrize(
    ("ks", "expected"), [(range(2, 4), 3), (range(2, 30), 5), (range(7, 9), 7)]
)
def test_a_range_bounds_the_choice(ks, expected, tmp_path):
    model = AdaptiveMixture(ks).fit(corners([80] * 5)[0])
    assert model.n_clusters_ == expected and model.cluster_sizes_.all()
    save(model, tmp_path / "model.ckm")
    assert load(tmp_path / "model.ckm").n_clusters == ks


@pytest.mark.parametrize("ks", [range(0, 3), range(3, 3), range(2, 9, 2), "many", 0, 2.5])
def test_a_bad_number_of_clusters_is_refused(ks):
    with pytest.raises(ValueError, match="n_clusters"):
        AdaptiveMixture(ks).fit(numbers())


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        ([[1.0]], 1),
        ([[1.0, 2.0]] * 30, 1),
        ([[0.0], [1.0], [10.0], [11.0]], 2),
        ([["a"], ["b"]], 2),
    ],
)
def test_a_tiny_or_constant_table_gets_as_many_clusters_as_it_can_have(X, expected):
    model = AdaptiveMixture().fit(X)
    assert model.n_clusters_ == expected == len(set(model.labels_))


def test_a_few_typos_are_no_segment_of_a_large_table():
    X, truth = corners([9000] * 3, 4)
    X[:23, 1] = np.random.default_rng(0).choice([-300, 800], 23)
    model = AdaptiveMixture().fit(pd.DataFrame(X))
    assert model.n_clusters_ == 3 and adjusted_rand_score(truth, model.labels_) > 0.99


def test_a_later_batch_can_add_a_cluster():
    X, truth = corners([150] * 4)
    model = AdaptiveMixture()
    for batch in np.array_split(X, 6):
        model.partial_fit(batch)
    assert model.n_clusters_ == 4 and adjusted_rand_score(truth, model.predict(X)) > 0.98


@pytest.mark.parametrize("kind", ["unequal", "tiers", "typos"])
def test_choose_k_counts_them_for_k_means_too(kind):
    X, truth = GROUPED[kind]
    found = choose_k(AdaptiveKMeans(random_state=0), X, range(2, 7))
    assert found.best_k == len(set(truth)) and found.has_structure


def test_the_scorer_gives_what_the_mixture_chose_by():
    X, _ = corners([200] * 3)
    model = AdaptiveMixture().fit(X)
    assert max(model.scores_, key=model.scores_.get) == 3
    assert scorer(model, X) == pytest.approx(model.scores_[3], abs=0.02)


@given(st.floats(1e-3, 50), st.integers(2, 60))
def test_the_discount_undoes_each_cut_at_the_lower_of_its_two_prices(gain, k):
    level, steps = np.log1p(gain), np.linspace(k - 1, 1, 4001)
    for cuts, step in zip(steps, -np.diff(steps), strict=False):
        level -= step * min(CLEAR_STEP, SHARE_OF_AVERAGE * level / cuts)
    assert discounted(gain, k) == pytest.approx(np.expm1(level), rel=5e-3)


@pytest.mark.parametrize("seed", range(6))
def test_three_small_tiers_ten_times_apart_are_found(seed):
    tier = np.arange(60) % 3
    X = np.random.default_rng(seed).lognormal(0, 0.25, (60, 2)) * 10.0 ** tier[:, None]
    assert AdaptiveMixture().fit(X).cluster_sizes_.tolist() == [20, 20, 20]


def test_categories_alone_get_a_finite_score_for_each_k(instruction_set):
    groups = np.arange(60) % 3
    chances = np.where(np.arange(30) % 3 == groups[:, None], 0.5, 0.02)
    bought = np.random.default_rng(1).random(chances.shape) < chances
    model = AdaptiveMixture().fit(np.where(bought, "yes", "no"))
    assert np.isfinite(list(model.scores_.values())).all()
    assert model.n_clusters_ == 3 and model.has_structure_
