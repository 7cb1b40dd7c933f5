"""Far cells and logarithms: they mend the clusters, and the user sees their own units."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import same_split
from samples import each_estimator, each_taker_of_numbers, few_starts, table_for
from scipy.integrate import trapezoid

from ckmeans import AdaptiveKMeans, AdaptiveMixture, load, save


def groups(n=1000, apart=12):
    """Three groups in the first column, beside two columns of noise."""
    X, truth = np.random.default_rng(0).normal(size=(n, 3)), np.arange(n) % 3
    X[:, 0] += apart * truth
    return X, truth


def spending():
    """Tiers ten times apart, a mirrored copy, and a plain column with a typo."""
    rng, truth = np.random.default_rng(0), np.repeat([0, 1, 2], [300, 200, 100])
    spent, owed = 10 ** (1 + truth + 0.1 * rng.normal(size=(2, 600)))
    age = np.r_[-999, rng.normal(40, 5, 599)]
    return pd.DataFrame({"spent": spent, "owed": -owed, "age": age}), truth


@each_taker_of_numbers
@pytest.mark.parametrize(("column", "cell"), [(0, -999), (1, -999), (0, 1e30)])
def test_one_far_cell_moves_no_other_row(cls, column, cell):
    X, truth = groups()
    X[0, column] = cell
    model = cls(3, random_state=0).fit(X)
    assert same_split(model.labels_[1:], truth[1:])
    limit = {"low": X[1:, column].min()} if cell < 0 else {"high": X[1:, column].max()}
    assert model.transforms_ == {column: limit}
    assert X[0, column] == cell


@each_taker_of_numbers
@pytest.mark.parametrize("home", ["memory", "dask", "map"])
def test_one_far_cell_is_found_among_a_million_rows(cls, home, tmp_path):
    X, truth = groups(10**6, apart=14)
    X[777_777, 0] = -999
    truth[777_777] = 0
    if home == "map":
        np.save(tmp_path / "X.npy", X)
        X = np.load(tmp_path / "X.npy", mmap_mode="r")
    model = cls(3, random_state=0, **few_starts(cls, 2))
    labels = np.asarray(model.fit(da.from_array(X, (300_000, 3)) if home == "dask" else X).labels_)
    assert len(set(labels[:3])) == 3 and (labels == labels[:3][truth]).all()
    assert -7 < model.transforms_[0]["low"] < -4


@each_taker_of_numbers
@pytest.mark.parametrize("weight", [1, 1e-3])
def test_a_small_far_cluster_is_kept(cls, weight):
    X, truth = groups()
    X[:12, 1] += 500
    truth[:12] = 3
    X[:12, 0] %= 1
    model = cls(4, random_state=0).fit(X, sample_weight=np.full(len(X), weight))
    assert same_split(model.labels_, truth)
    assert "high" not in model.transforms_.get(1, {})


@each_taker_of_numbers
def test_long_tails_are_straightened_and_reported_in_the_users_units(cls):
    X, truth = spending()
    model = cls(3, random_state=0).fit(X)
    assert_array_equal(model.labels_, truth)
    done = model.transforms_
    assert done["spent"]["log_from"] < X.spent.min() and done["owed"]["log_from"] > X.owed.max()
    assert done["age"] == {"low": X.age[1:].min()}
    centres = (
        model.cluster_centers_ if hasattr(model, "cluster_centers_") else model.cluster_centroids_
    )
    assert_allclose(centres, [[10, -10, 40], [100, -100, 40], [1000, -1000, 40]], rtol=0.06)
    for cluster, centre in zip(model.describe().to_dict()["clusters"], centres, strict=True):
        assert cluster["columns"]
        for column in cluster["columns"]:
            expected = centre[list(X).index(column["name"])]
            assert column["typical"] == pytest.approx(expected, rel=0.05)


@each_taker_of_numbers
@pytest.mark.parametrize("scale", [True, False])
def test_an_explicit_scale_transforms_nothing(cls, scale):
    assert cls(3, scale=scale, random_state=0).fit(spending()[0]).transforms_ == {}


@pytest.mark.parametrize("cls", [AdaptiveKMeans, AdaptiveMixture])
def test_a_models_centres_start_the_same_clusters_again(cls):
    X, truth = spending()
    centres = cls(3, random_state=0).fit(X).cluster_centers_
    assert_array_equal(cls(3, init=centres[::-1]).fit_predict(X), 2 - truth)


def test_centres_can_be_assigned_in_the_users_units():
    X, _ = spending()
    model = AdaptiveKMeans(3, random_state=0).fit(X)
    expected, centres = model.transform(X), model.cluster_centers_
    model.cluster_centers_ = centres
    assert_allclose(model.transform(X), expected)
    model.cluster_centers_ = 1.1 * centres
    assert_allclose(model.cluster_centers_, 1.1 * centres)


@each_taker_of_numbers
def test_transforms_are_saved_and_take_any_new_number(cls, tmp_path):
    X, _ = spending()
    model = cls(3, random_state=0).fit(X)
    save(model, tmp_path / "model")
    loaded, new = load(tmp_path / "model"), pd.concat([X, -X, X * 1e6, X.where(X > 0)])
    assert loaded.transforms_ == model.transforms_ != {}
    assert_array_equal(loaded.transform(new), model.transform(new))
    assert np.isfinite(model.transform(new)).all()
    for name in X:
        with pytest.raises(ValueError, match=f"row 0, column '{name}', is infinite"):
            model.predict(X.assign(**{name: -np.inf}))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_density_integrates_to_1_over_a_transformed_column(sign):
    X = sign * np.r_[spending()[0].spent, 1e7][:, None]
    model = AdaptiveMixture(3, random_state=0).fit(X)
    assert len(model.transforms_[0]) == 2
    line = np.sinh(np.linspace(-30, 30, 20_001))
    assert trapezoid(np.exp(model.score_samples(line[:, None])), line) == pytest.approx(1, abs=1e-3)


def test_a_far_cell_scores_lowest_although_it_was_pulled_in():
    X, _ = spending()
    model = AdaptiveMixture(3, random_state=0).fit(X)
    scores = model.score_samples(X)
    assert scores[0] < scores[1:].min() - 5
    assert model.score(X) == pytest.approx(scores.sum())


@each_estimator
@pytest.mark.parametrize("seed", range(3))
def test_clusters_are_numbered_from_the_largest(cls, seed):
    X, weights = table_for(cls, seed=seed), np.random.default_rng(seed).integers(1, 9, 120)
    inits = ["auto"] if cls is AdaptiveMixture else ["auto", "random", "k-means++", "huang"]
    for init in inits:
        model = cls(4, init=init, random_state=0).fit(X, sample_weight=weights)
        assert (np.diff(np.bincount(model.labels_, weights)) <= 0).all()


@each_estimator
def test_a_given_start_keeps_its_numbering(cls):
    X = np.repeat([[0, 0], [5, 5], [9, 9]], [10, 30, 20], axis=0)
    assert cls(3, init=X[[0, 10, 40]]).fit(X).cluster_sizes_.tolist() == [10, 30, 20]
