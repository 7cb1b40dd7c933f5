"""KModes and KPrototypes: their formulas, their starts, and the calls of the `kmodes` package."""

from decimal import Decimal

import numpy as np
import oracles
import pandas as pd
import pytest
from kmodes import kmodes, kprototypes
from kmodes.util import encode_features
from kmodes.util.dissim import matching_dissim
from kmodes.util.init_methods import init_cao
from numpy.testing import assert_allclose, assert_array_equal
from samples import T, column, letters, numbers, with_gaps

from ckmeans import AdaptiveKMeans, BeliefKModes, KModes, KPrototypes

SIZES = {("S", "M"): 1, ("M", "L"): 1, ("S", "L"): 4}


def test_the_mode_of_the_slides_example():
    model = KModes(1).fit([["c1", "b1", "d1"], ["c1", "b2", "d1"], ["c2", "b2", "d2"]])
    assert (model.cluster_centroids_.tolist(), model.cost_) == ([["c1", "b2", "d1"]], 3)


@pytest.mark.parametrize("cells", ["ab", "ba", "cbbaa"])
def test_of_tied_values_the_mode_sorts_first(cells):
    assert KModes(1).fit(column(*cells)).cluster_centroids_.tolist() == [["a"]]


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_the_loop_is_plain_kmodes(gaps):
    X, modes = with_gaps(letters(200, redrawn=0.7), gaps), letters(3, seed=5)
    model, costs = KModes(3, init=modes).fit(X), []
    for _ in range(model.n_iter_ + 1):
        distances = oracles.mismatches(X, modes).sum(axis=2)
        costs.append(distances.min(axis=1).sum())
        modes = [oracles.mode(X[distances.argmin(axis=1) == k]) for k in range(3)]
    assert model.epoch_costs_ == costs
    assert model.cluster_centroids_.tolist() == modes
    assert_array_equal(model.transform(X), distances)
    assert_array_equal(model.labels_, distances.argmin(axis=1))


def test_power_weights_follow_the_mismatch_rates():
    X = letters(300, redrawn=0.2)
    model = KModes(3, weighting="power", beta=3, random_state=0).fit(X)
    misses = oracles.mismatches(X, model.cluster_centroids_)
    rates = np.array([misses[model.labels_ == k, k].mean(axis=0) for k in range(3)])
    weights = oracles.normalised((rates + 0.2) ** -0.5)
    assert_allclose(model.feature_weights_, weights)
    assert_allclose(model.transform(X), (weights**3 * (misses + 0.2)).sum(axis=2))


def test_an_unseen_category_mismatches_everything_and_is_not_remembered():
    model = KModes(2, init=[["a", "x"], ["b", "y"]]).fit([["a", "x"], ["b", "y"]])
    assert model.transform([["new", "x"], [0, ()]]).tolist() == [[1, 2], [2, 2]]
    assert model.cluster_centroids_.tolist() == [["a", "x"], ["b", "y"]]


def test_any_hashable_value_is_a_category():
    values = ["1", 1, 2.5, (1, "a"), frozenset("ab"), b"1", Decimal(7), "", "nan", len]
    model = KModes(len(values), random_state=0).fit(column(*values, *values))
    assert model.cluster_centroids_[model.labels_, 0].tolist() == values * 2


def test_huge_integer_categories_come_back_exactly():
    X = np.array(column(2**63 + 1, 1), np.uint64)
    assert KModes(2, init=X).fit(X).cluster_centroids_.tolist() == X.tolist()


def assert_starts_from(cls, X, init, rows):
    named, given = (cls(len(rows), init=start).fit(X) for start in (init, rows))
    assert_array_equal(named.transform(X), given.transform(X))
    assert named.n_iter_ == given.n_iter_


@pytest.mark.parametrize("cls", [KModes, BeliefKModes])
@pytest.mark.parametrize(("n", "d", "k"), [(12, 3, 4), (40, 4, 6), (150, 25, 5), (280, 12, 2)])
def test_the_farthest_start_is_the_brute_force_one(cls, n, d, k):
    X = letters(n, d, k=1, seed=n)
    assert_starts_from(cls, X, "Farthest", X[oracles.farthest_rows(X, k)])


def test_the_farthest_start_never_takes_a_copy():
    X = [list(row) for row in ["aab", "abb", "bba", "bba", "bbb"]]
    model = KModes(4, init="farthest").fit(X)
    assert model.epoch_costs_[0] == 0
    assert model.cluster_centroids_.tolist() == [X[i] for i in oracles.farthest_rows(X, 4)]


@pytest.mark.parametrize("seed", range(4))
def test_the_cao_start_is_that_of_kmodes(seed):
    codes = encode_features(letters(256, 8, seed=seed))[0]
    assert_starts_from(KModes, codes, "Cao", init_cao(codes, 5, matching_dissim).astype(int))


def test_the_farthest_start_takes_a_seeded_sample_beyond_50000_distinct_rows():
    X = np.random.default_rng(0).integers(0, 9, (300_000, 12))
    a, b, c = (KModes(3, init="farthest", random_state=seed).fit_predict(X) for seed in (0, 0, 1))
    assert a.tolist() == b.tolist() != c.tolist()


def test_many_empty_clusters_are_all_refilled():
    X = np.r_[np.zeros(2000, int), np.arange(150)][:, None]
    assert KModes(150, init="random", n_init=1, random_state=0).fit(X).cost_ == 0


@pytest.mark.parametrize("init", ["Huang", "Cao", "random"])
def test_kmodes_gives_our_cost_for_our_modes(init):
    X = encode_features(letters())[0]
    model = KModes(n_clusters=3, init=init, n_init=5, verbose=0, n_jobs=1, random_state=1)
    found = model.fit_predict(X)
    labels, cost = kmodes.labels_cost(X, model.cluster_centroids_, matching_dissim)
    assert_array_equal(found, labels)
    assert model.cost_ == model.epoch_costs_[-1] == cost


@pytest.mark.parametrize("init", ["Huang", "Cao", [np.zeros((3, 2)), letters(3, 3)]])
def test_an_explicit_gamma_means_what_it_does_in_kmodes(init):
    X = np.hstack([numbers(d=2), letters(d=3)])
    model = KPrototypes(n_clusters=3, init=init, gamma=0.7, n_init=2, random_state=0)
    found = model.fit_predict(X, categorical=[2, 3, 4])
    centres = model.cluster_centroids_
    labels, cost = kprototypes.labels_cost(
        X[:, :2].astype(float),
        X[:, 2:],
        [centres[:, :2].astype(float), centres[:, 2:]],
        kprototypes.euclidean_dissim,
        matching_dissim,
        0.7,
    )
    assert_array_equal(found, labels)
    assert_array_equal(model.predict(X, categorical=[2, 3, 4]), labels)
    assert (model.cost_, model.gamma_) == (pytest.approx(cost), 0.7)


def test_learned_weights_span_both_kinds_of_column():
    numeric, coded = numbers(300, 2, apart=20), letters(300, 3)
    X = np.hstack([coded, numeric])
    settings = {"weighting": "power", "scale": True, "gamma": 1.5, "smoothing": 0.3, "tol": 0}
    model = KPrototypes(3, init=X[:3], **settings).fit(X)
    centres = model.cluster_centroids_
    misses = 1.5 * (oracles.mismatches(coded, centres[:, :3]) + 0.2 + 0.3)
    squares = ((numeric[:, None] - centres[:, 3:].astype(float)) / numeric.std(axis=0)) ** 2
    terms = np.dstack([misses, squares + 0.3])
    means = np.array([terms[model.labels_ == k, k].mean(axis=0) for k in range(3)])
    assert_allclose(model.feature_weights_, oracles.normalised(1 / means))
    assert_allclose(model.transform(X), (model.feature_weights_**2 * terms).sum(axis=2))


def test_one_kind_of_column_alone_is_kmeans_or_kmodes():
    numeric = {"weighting": "power", "smoothing": 0.2}
    for cls, X, settings in (
        (AdaptiveKMeans, numbers(), numeric),
        (KModes, letters(), {"weighting": "none"}),
    ):
        mixed, pure = (c(3, init=X[:3], **settings).fit(X) for c in (KPrototypes, cls))
        assert_array_equal(mixed.labels_, pure.labels_)
        assert_allclose(mixed.transform(X), pure.transform(X))


@pytest.mark.parametrize("start", [[0, 2], [1, 3]], ids=["uncertain start", "certain start"])
def test_uncertain_columns_add_jousselmes_distance(start):
    X = T.assign(c=[{"a", "b"}, "a", {"c": 0.5, None: 0.5}, "c"])
    model = KPrototypes(2, gamma=3, init=X.iloc[start]).fit(X)
    modes = [[{frozenset("ab"): 0.5, frozenset("a"): 0.5}], [{frozenset("c"): 1}]]
    beliefs = oracles.belief_distances(column(*X.c), modes, [set("abc")], "skip")
    assert_allclose(model.transform(X), 3 * beliefs + (X[["x"]].to_numpy() - [0.5, 10.5]) ** 2)


@pytest.mark.parametrize(
    "table",
    [SIZES, pd.DataFrame([[0, 1, 4], [1, 0, 1], [4, 1, 0]], list("SML"), list("SML"))],
    ids=["pairs", "frame"],
)
def test_a_cost_table_sets_the_distances_and_the_centre(table):
    model = KModes(1, category_costs={0: table}).fit(column(*"SSMLL"))
    assert (model.cluster_centroids_.tolist(), model.cost_) == ([["M"]], 4)
    model = KModes(2, category_costs={0: table}, init=column(*"SL")).fit(column(*"SL"))
    assert model.transform(column(*"SML")).tolist() == [[0, 4], [1, 1], [4, 0]]


def test_a_list_of_levels_costs_their_distance_in_rank():
    model = KModes(1, category_costs={0: list("edcba")}).fit(column(*"eedaa"))
    assert model.transform(column(*"edcba")).ravel().tolist() == [0.25, 0, 0.25, 0.5, 0.75]
