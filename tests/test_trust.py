"""`stability` and `outliers`."""

import json
import pickle

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ckmeans
from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes, KPrototypes, progress
from ckmeans.sources import mapped_input
from ckmeans.trust import outliers, stability
from ckmeans.trust.refits import agreement

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
numeric = pytest.mark.parametrize("estimator", [AdaptiveKMeans, AdaptiveMixture])
coded = pytest.mark.parametrize("estimator", [KModes, BeliefKModes, KPrototypes, AdaptiveMixture])


def blobs(n=600):
    centres = 50 + 20 * np.eye(3, 4)
    return centres[np.arange(n) % 3] + np.random.default_rng(0).normal(size=(n, 4))


def answers(n=450, d=16):
    rng = np.random.default_rng(0)
    codes = np.where(
        rng.random((n, d)) < 0.92, np.arange(n)[:, None] % 3, rng.integers(4, size=(n, d))
    )
    return np.array(list("abcd"), object)[codes]


def test_agreement_by_hand():
    # Cluster 0 is halved: 8 of its 16 ordered pairs stay, against 6 of 22 by chance.
    old, new = np.repeat([0, 1], 4), np.array([0, 0, 1, 1, 2, 2, 2, 2])
    assert_allclose(agreement(old, new, np.ones(8), 2), [(1 / 2 - 3 / 11) / (1 - 3 / 11), 1])


@numeric
def test_blobs_are_stable_and_cuts_of_a_ball_are_not(estimator):
    X, ball = blobs(300), np.random.default_rng(0).normal(size=(300, 3))
    assert stability(estimator(3, random_state=0).fit(X), X, n_refits=4).per_cluster.min() > 0.95
    assert stability(estimator(5, random_state=0).fit(ball), ball, n_refits=4).overall < 0.7


@coded
def test_plain_classes_are_stable(estimator):
    X = answers(150)
    assert stability(estimator(3, random_state=0).fit(X), X, n_refits=2).overall > 0.95


def test_stability_is_repeatable_silent_and_leaves_the_model_alone():
    X = np.random.default_rng(0).normal(size=(100, 2))
    with pytest.warns(UserWarning, match="max_iter"):
        model = AdaptiveKMeans(4, init=X[:4], max_iter=1).fit(X)
    before, stages = pickle.dumps(model.cluster_centers_), set()
    with progress.listening(lambda stage, *_: stages.add(stage)):
        first, second = (stability(model, X, n_refits=2) for _ in range(2))
    assert json.loads(json.dumps(first.to_dict())) == second.to_dict()
    assert stages == {"checking stability"}
    assert "Cluster 3: " in str(first)
    assert pickle.dumps(model.cluster_centers_) == before


def test_a_small_cluster_is_in_the_sample():
    X = blobs(6000)
    X[:75:3, 3] += 40
    found = stability(AdaptiveMixture(4, random_state=0).fit(X), X, n_refits=2, max_rows=200)
    assert found.n_rows < 300
    assert found.per_cluster.min() > 0.95


@numeric
@pytest.mark.parametrize("scale", ["auto", True])
def test_typos_are_flagged_and_blamed(estimator, scale):
    X = blobs()
    X[0, 1], X[1, 3], X[2] = -999, X[1, 3] * 100, 35
    X[10::7, 2] = np.nan
    model = estimator(3, scale=scale, random_state=0).fit(X)
    flags, columns = outliers(model, X, blame=True)
    assert flags.dtype == bool
    assert np.flatnonzero(flags).tolist() == [0, 1, 2]
    assert columns[:2].tolist() == [1, 3]
    assert set(columns[3:]) == {None}
    assert [outliers(model, X[i : i + 1])[0] for i in range(12)] == flags[:12].tolist()


def test_a_cluster_of_two_rows_is_flagged():
    X = blobs()
    X[:2] += 500
    model = AdaptiveKMeans(4, scale=True, init=X[[0, 3, 4, 5]]).fit(X)
    assert model.cluster_sizes_[0] == 2
    assert np.flatnonzero(outliers(model, X)).tolist() == [0, 1]


def test_a_broken_correlation_is_flagged_with_or_without_a_gap():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 1)) + 0.1 * rng.normal(size=(600, 3))
    X[::2] += [20, 0, 10]
    model = AdaptiveMixture(2, covariance="shared", scale=True, random_state=0).fit(X)
    rows = np.array([[1, -1, 1], [1, -1, np.nan], [2, 2, 2], [2, 2, np.nan]])
    flags, columns = outliers(model, rows, blame=True)
    assert flags.tolist() == [True, True, False, False]
    assert columns[0] == 1


@numeric
@pytest.mark.parametrize("noise", ["skewed", "heavy", "counts"])
def test_ordinary_rows_are_seldom_flagged(estimator, noise):
    rng, shape = np.random.default_rng(0), (1500, 4)
    centres = np.eye(3, 4)[np.arange(1500) % 3]
    X = {
        "skewed": np.exp(3 * centres + 0.6 * rng.normal(size=shape)),
        "heavy": 12 * centres + rng.standard_t(5, shape),
        "counts": rng.poisson(1 + 15 * centres),
    }[noise]
    assert outliers(estimator(3, random_state=0).fit(X), X).mean() <= 0.005


@coded
def test_strange_categories_are_flagged(estimator):
    X = pd.DataFrame(answers()).add_prefix("q")
    X.loc[0, "q3"], X.loc[1], X.loc[2, "q5"] = "typo", "d", None
    model = estimator(3, random_state=0).fit(X)
    X.loc[3, "q7"] = "new"
    flags, columns = outliers(model, X, blame=True)
    assert flags[:4].tolist() == [True, True, False, True]
    assert columns[[0, 3]].tolist() == ["q3", "q7"]
    assert flags[4:].mean() <= 0.005


@pytest.mark.parametrize("way", ["dask", "map", "pipeline", "loaded", "polars"])
def test_every_way_in_gives_the_same(way, tmp_path, monkeypatch):
    X = blobs(300)
    X[5, 2] = -999
    model, rows = AdaptiveKMeans(3, random_state=0).fit(X), X
    if way == "dask":
        rows = da.from_array(X, ((100, 0, 200), 4))
        assert all(hasattr(part, "compute") for part in outliers(model, rows, blame=True))
    elif way == "map":
        monkeypatch.setattr(mapped_input, "BLOCK_CELLS", 400)
        rows = np.memmap(tmp_path / "rows", float, "w+", shape=X.shape)
        rows[:] = X
    elif way == "pipeline":
        model = make_pipeline(StandardScaler(), model).fit(X)
    elif way == "loaded":
        ckmeans.save(model, tmp_path / "model.ckm")
        model = ckmeans.load(tmp_path / "model.ckm")
    else:
        rows = pl.DataFrame(X)
    flags, columns = map(np.asarray, outliers(model, rows, blame=True))
    assert_array_equal(np.flatnonzero(flags), [5])
    assert columns[4:6].tolist() == [None, 2]
    assert stability(model, rows, n_refits=2).overall > 0.95


def test_stability_leaves_the_model_as_it_was():
    X = np.random.default_rng(0).normal(size=(200, 2)) + 8 * (np.arange(200) % 2)[:, None]
    model = AdaptiveMixture().fit(X)
    scores = model.scores_
    stability(model, X)
    assert model.scores_ == scores and 2 in scores
