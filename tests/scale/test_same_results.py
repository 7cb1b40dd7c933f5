"""A table on Dask gives what the same table gives in memory."""

import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import ckmeans
from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes, KPrototypes

from .tables import (
    ESTIMATORS,
    K,
    N,
    array,
    assert_same_fit,
    chunked,
    codes,
    frame,
    numbers,
    started,
)


@pytest.mark.parametrize("make", [array, frame])
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_method_agrees_on_uneven_and_empty_chunks(scheduler, estimator, make):
    X = make(estimator)
    lazy = chunked(X)
    expected, found = assert_same_fit(started(estimator, X), X, lazy)
    assert expected.n_iter_ > 1
    labels, distances = found.predict(lazy), found.transform(lazy)
    kinds = [da.Array] * 3 if make is array else [dd.Series, dd.Series, dd.DataFrame]
    assert list(map(type, [found.labels_, labels, distances])) == kinds
    np.testing.assert_array_equal(labels.compute(), expected.labels_)
    np.testing.assert_allclose(distances.compute(), expected.transform(X), rtol=1e-7)
    assert found.score(lazy) == pytest.approx(expected.score(X), rel=1e-9)


@pytest.mark.parametrize("covariance", ["shared", "own"])
def test_a_mixtures_probabilities_sets_and_densities_are_lazy_and_agree(scheduler, covariance):
    X = frame(AdaptiveMixture)
    lazy, model = chunked(X), started(AdaptiveMixture, X, covariance=covariance, max_iter=3, tol=0)
    expected, found = assert_same_fit(model, X, lazy)
    results = found.predict_proba(lazy), found.score_samples(lazy), found.predict_sets(lazy, 0.9)
    assert list(map(type, results)) == [dd.DataFrame, dd.Series, dd.Series]
    probabilities, densities, sets = da.compute(*results)
    np.testing.assert_allclose(probabilities, expected.predict_proba(X), atol=1e-9)
    np.testing.assert_allclose(densities, expected.score_samples(X), rtol=1e-9)
    assert sets.tolist() == expected.predict_sets(X, 0.9).tolist()


def test_plain_k_means_on_a_cluster_is_scikit_learns(cluster):
    X = numbers()
    plain = started(AdaptiveKMeans, X, weighting="none", scale=False, smoothing=0, tol=0)
    reference = KMeans(K, init=X[:K], tol=0).fit(X)
    plain.fit(chunked(X))
    np.testing.assert_array_equal(plain.labels_.compute(), reference.labels_)
    np.testing.assert_allclose(plain.cluster_centers_, reference.cluster_centers_)


def filtered(X):
    padded = da.from_array(np.vstack([np.full((150, 4), 1e6), X]), (100, 4))
    return padded[padded[:, 0] < 1e6]


def columns_filtered(X):
    padded = da.from_array(np.hstack([X, X]), (200, 3))
    return padded[:, da.arange(8, chunks=3) < 4]


CHUNKINGS = {
    "one chunk": lambda X: da.from_array(X, -1),
    "whole columns": lambda X: da.from_array(X, (-1, 1)),
    "tiles with empty ones": lambda X: da.from_array(X, ((250, 0, 350), (1, 0, 3))),
    "unknown lengths": filtered,
    "unknown lengths of tiles": lambda X: da.from_array(X, (250, 3))[da.ones(N, chunks=250) > 0],
    "unknown widths": columns_filtered,
    "enough chunks to pool on the workers": lambda X: da.from_array(X, (30, 4)),
    "a filtered frame": lambda X: dd.from_array(np.vstack([X + 1e6, X]), 250).pipe(
        lambda rows: rows[rows[0] < 1e5]
    ),
    "persisted": lambda X: da.from_array(X, (250, 4)).persist(),
    "a persisted frame": lambda X: dd.from_array(X, 250).persist(),
}


@pytest.mark.parametrize("chunking", CHUNKINGS)
def test_chunking_changes_nothing(cluster, chunking):
    X = numbers()
    assert_same_fit(started(AdaptiveKMeans, X), X, CHUNKINGS[chunking](X))


def test_two_rounds_of_pooling_keep_a_large_offset_and_a_constant_column():
    X = np.column_stack([numbers() + 1e9, np.full(N, 0.1)])
    model = started(AdaptiveKMeans, X).set_params(tol=0)
    expected, found = model.fit(X).labels_, model.fit(da.from_array(X, (2, 5)))
    np.testing.assert_array_equal(found.labels_.compute(), expected)
    assert not found.feature_weights_[:, -1].any()


@pytest.mark.parametrize("weighting", ["soft", "entropy"])
def test_the_other_weight_rules_agree_in_float32(weighting):
    X = numbers().astype(np.float32)
    assert_same_fit(started(AdaptiveKMeans, X, weighting=weighting), X, chunked(X))


def test_ordered_categories_and_published_ignorance_agree(cluster):
    X = codes()
    assert_same_fit(started(KModes, X, category_costs={1: range(5)}), X, chunked(X))
    X = frame(BeliefKModes)
    assert_same_fit(started(BeliefKModes, X, ignorance="compare"), X, chunked(X))


def test_an_empty_cluster_takes_the_same_row(scheduler):
    X = numbers()
    expected, _ = assert_same_fit(AdaptiveKMeans(4, init=[*X[:2], X[0] + 1e3, X[0]]), X, chunked(X))
    assert expected.cluster_sizes_.all()


def test_kinds_are_read_past_a_first_partition_of_gaps():
    X = pd.DataFrame(
        {"x": numbers()[:, 0].astype(object), "y": numbers()[:, 1], "c": codes()[:, 0]}
    )
    X.loc[:9, "x"] = None
    X["c"] = X["c"].astype("category")
    # Each partition has categories of its own.
    lazy = chunked(X.astype({"c": int}), (2, 8, 590)).astype({"c": "category"})
    _, found = assert_same_fit(KPrototypes(K, init=X[12:15]), X, lazy)
    assert found.categorical_.tolist() == [False, False, True]


def test_parquet_files_with_text_columns_agree(cluster, tmp_path):
    X = pd.concat([frame(AdaptiveKMeans), frame(KModes).astype("str")], axis=1)
    dd.from_pandas(X, 3).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    expected, found = assert_same_fit(started(KPrototypes, X), X, lazy)
    for labels in found.labels_, found.predict(lazy):
        labelled = lazy.assign(cluster=labels).compute()
        np.testing.assert_array_equal(labelled["cluster"], expected.labels_)


WEIGHTS = {
    "numpy": lambda w: w,
    "list": list,
    "chunked otherwise": lambda w: da.from_array(w, 170),
    "series": lambda w: dd.from_pandas(pd.Series(w), 7),
}


@pytest.mark.parametrize(("make", "form"), [*zip([array, frame] * 2, WEIGHTS, strict=True)])
def test_sample_weights_agree(cluster, make, form):
    X, weights = make(KPrototypes), np.random.default_rng(0).integers(0, 4, N).astype(float)
    weights[:2] = weights[-4:] = 0  # a whole chunk, and every row with the rare value
    lazy, given = chunked(X), WEIGHTS[form](weights)
    expected, found = assert_same_fit(started(KPrototypes, X), X, lazy, weights, given)
    score = found.score(lazy, sample_weight=given)
    assert score == pytest.approx(expected.score(X, sample_weight=weights))


def test_one_weight_serves_for_all_rows():
    X = numbers()
    assert_same_fit(started(AdaptiveKMeans, X), X, chunked(X), 2.5)


@pytest.mark.parametrize("estimator", [KModes, BeliefKModes])
def test_values_unseen_in_fit_are_predicted_alike(estimator):
    X = frame(estimator)
    model = started(estimator, X).fit(X[:300])
    np.testing.assert_allclose(model.transform(chunked(X)).compute(), model.transform(X))


def test_six_rows_in_chunks_of_three_none_and_three(scheduler):
    X = np.array([[0.0], [1], [2], [10], [11], [12]])
    labels = AdaptiveKMeans(2, random_state=0).fit_predict(chunked(X, (3, 0, 3))).compute()
    assert adjusted_rand_score([0, 0, 0, 1, 1, 1], labels) == 1


@pytest.mark.parametrize("estimator", [AdaptiveKMeans, AdaptiveMixture])
def test_the_search_finds_a_small_cluster_that_one_partition_holds(cluster, estimator):
    truth = np.repeat([0, 1, 2], [30_000, 29_940, 60])
    X = np.random.default_rng(0).normal(size=(len(truth), 3)) + np.array([0, 12, 200])[truth, None]
    model = estimator(3, random_state=0).fit(da.from_array(X, (10_000, 3)))
    assert adjusted_rand_score(truth, model.labels_.compute()) == 1


@pytest.mark.parametrize("init", ["auto", "cao", "huang", "farthest", "random"])
def test_a_seed_gives_the_same_labels_on_a_small_table(init):
    X, model = frame(BeliefKModes), BeliefKModes(K, init=init, n_init=2, random_state=0)
    expected = model.fit(X).labels_
    np.testing.assert_array_equal(model.fit(chunked(X)).labels_.compute(), expected)


def test_choose_k_finds_the_number_of_clusters(cluster):
    truth = np.arange(15_000) % 3
    X = np.random.default_rng(0).normal(size=(len(truth), 3)) + 9 * np.eye(3)[truth]
    model = AdaptiveKMeans(random_state=0, n_init=2, tol=1e-2)
    choice = ckmeans.choose_k(model, chunked(X, (9000, 0, 6000)), [2, 3, 4])
    assert choice.best_k == 3
    assert adjusted_rand_score(truth, choice.model.labels_.compute()) == 1


def test_a_model_is_pickled_and_saved_without_the_table(scheduler, tmp_path):
    X = numbers(30_000)
    model = started(AdaptiveKMeans, X, tol=1e-2).fit(da.from_array(X, (10_000, 4)))
    ckmeans.save(model, tmp_path / "model")
    pickled = pickle.dumps(model)
    assert max(len(pickled), (tmp_path / "model").stat().st_size) < len(X)
    for copy in pickle.loads(pickled), ckmeans.load(tmp_path / "model"):
        np.testing.assert_array_equal(copy.predict(X), model.labels_.compute())
        assert str(copy.describe()) == str(model.describe())
