"""A mistake gets an error that names its cause, and never reaches a kernel."""

import contextlib

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from samples import T, each_estimator, each_taker_of_numbers, few_starts, numbers, table_for

from ckmeans import (
    AdaptiveKMeans,
    AdaptiveMixture,
    BeliefKModes,
    KModes,
    KPrototypes,
    kmeans_adaptatif_pondere,
)

MISTAKE = ValueError, TypeError


@each_estimator
@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([[1, 2], [3]], "ragged: row 1"),
        ([], "empty"),
        (np.empty((0, 2)), "empty"),
        (np.empty((3, 0)), "empty"),
        (pd.DataFrame(), "empty"),
        (np.arange(4), "2-D"),
        (np.ones((2, 2, 2)), "2-D"),
        (None, "NoneType"),
        (pl.LazyFrame({"a": [1]}), "LazyFrame"),
        (np.eye(2) * 1j, "[Cc]omplex"),
        ({"a": [1, 2], "b": [1]}, "length"),
        ([[1, 2]], "n_clusters=2"),
        (np.full((3, 2), np.nan), "only gaps"),
        ([[1, 2], [3, [4]]], "row 1, column 1"),
    ],
)
def test_a_bad_table_is_refused(cls, X, cause):
    with pytest.raises(MISTAKE, match=cause):
        cls(2).fit(X)


@each_taker_of_numbers
@pytest.mark.parametrize("cell", [np.inf, -np.inf, "word", 1j, 10**400])
@pytest.mark.parametrize("row", [3, 199])
def test_a_bad_number_is_named_by_row_and_column_in_every_method(cls, cell, row):
    X = pd.DataFrame(numbers(200, 2), columns=["a", "b"])
    model, bad = (
        cls(3, **few_starts(cls, 1)).fit(X),
        X.astype(float if isinstance(cell, float) else object),
    )
    bad.loc[row, "b"] = cell
    weighted = {"sample_weight": np.arange(200) > 1}
    names = "predict", "transform", "predict_proba", "predict_sets", "score_samples"
    calls = [(getattr(model, name), {}) for name in names if hasattr(model, name)]
    calls += [(m, w) for m in (model.score, model.partial_fit, model.fit) for w in ({}, weighted)]
    for method, keywords in calls:
        with pytest.raises(MISTAKE, match=f"row {row}, column 'b'"):
            method(bad, **keywords)
    assert_array_equal(model.predict(X), model.labels_)


def test_the_matlab_function_still_refuses_nan():
    with pytest.raises(ValueError, match="NaN"):
        kmeans_adaptatif_pondere(np.array([[1.0], [np.nan], [2]]), 2)


SHARED = {
    "n_clusters": [0, -1, 2.5, "2", None, True],
    "n_init": [0, 1.5],
    "max_iter": [0, None],
    "n_jobs": [0, 1.5],
    "random_state": [-1, "a"],
    "init": ["best", None, [[1]], np.ones((3, 2)), [1, 2]],
    "column_weights": [[1], [0, 0], [-1, 1], [np.nan, 1], {"z": 1}, {5: 1}, "ab"],
}
OWN = {
    AdaptiveKMeans: {
        "beta": [1, 0.5, np.nan, np.inf, "2", 1e6, 10**400],
        "weighting": ["other", None],
        "smoothing": [-1, np.nan],
        "scale": ["yes"],
        "momentum": [-0.1, 1.5],
        "sharpness": [-1, np.inf],
        "tol": [-1],
    },
    KModes: {
        "weighting": ["soft"],
        "category_costs": [{0: "ab"}, {0: [1]}, {0: {(1, 2): -1}}, {0: {(1, 2): 1, (2, 3): 1}}],
    },
    BeliefKModes: {"ignorance": ["drop"], "frames": [[[1]], {0: []}, {0: [1]}, {0: 3}]},
    KPrototypes: {"gamma": [-1, np.nan], "categorical": ["z", [2], [True], [0.5]]},
    AdaptiveMixture: {
        "covariance": ["full", None],
        "scale": ["yes"],
        "tol": [-1],
        "init": ["random", None, [[1]], np.ones((3, 2))],
        "categorical": ["z", [2]],
        "frames": [{0: []}],
        "category_costs": [{0: [1]}],
    },
}


@pytest.mark.parametrize("cls", OWN)
def test_a_bad_parameter_is_named(cls):
    for name, values in (SHARED | OWN[cls]).items():
        if name == "n_init" and cls is AdaptiveMixture:
            continue
        for value in values:
            with pytest.raises(MISTAKE, match=name):
                cls(**{"n_clusters": 2, name: value}).fit([[1, 2], [2, 1], [3, 3]])


@each_estimator
@pytest.mark.parametrize(
    "weights",
    [[1, 1], [1, -1, 1], [1, np.nan, 1], [1, np.inf, 1], [0, 0, 0], "abc", np.ones((3, 1))],
)
def test_bad_sample_weights_are_named(cls, weights):
    with pytest.raises(ValueError, match="sample_weight"):
        cls(2).fit([[1], [2], [3]], sample_weight=weights)


@pytest.mark.parametrize("level", [0, -0.5, 1.5, 95, np.nan, "0.9", None, True])
def test_a_bad_level_is_named(level):
    with pytest.raises(MISTAKE, match="level"):
        AdaptiveMixture(2).fit(T).predict_sets(T, level)


def test_a_start_with_other_columns_is_refused():
    X = pd.DataFrame(numbers(d=2), columns=["a", "b"])
    with pytest.raises(ValueError, match="init"):
        AdaptiveKMeans(2, init=X[["b", "a"]][:2]).fit(X)


def test_predict_refuses_other_categorical_columns_than_fit_had():
    with pytest.raises(ValueError, match="categorical"):
        KPrototypes(2).fit(T).predict(T, categorical=[1])


ATTRIBUTES = (
    "cluster_centers_ cluster_centroids_ modes_ feature_weights_ cluster_sizes_ labels_ "
    "n_features_in_ n_iter_ n_clusters"
)


@each_estimator
@pytest.mark.parametrize("name", ATTRIBUTES.split())
def test_a_replaced_attribute_is_refused_or_harmless(cls, name):
    X = table_for(cls)
    model = cls(3, random_state=0, **few_starts(cls, 1)).fit(X)
    expected, d = model.transform(X), X.shape[1]
    for value in np.ones((2, d)), np.ones((3, d + 9)), np.full((3, d), np.nan), [], None, 10**9:
        with contextlib.suppress(AttributeError, ValueError):
            setattr(model, name, value)
        assert_array_equal(model.transform(X), expected)
        assert_array_equal(model.predict(X), expected.argmin(axis=1))


@pytest.mark.parametrize("name", ["cluster_centers_", "feature_weights_"])
def test_an_attribute_cannot_be_spoiled_in_place(name):
    model = AdaptiveKMeans(3).fit(numbers())
    expected = model.transform(numbers())
    with contextlib.suppress(ValueError):
        getattr(model, name)[0] = np.nan
    assert_array_equal(model.transform(numbers()), expected)


def test_centres_and_weights_of_the_right_shape_take_effect():
    model = AdaptiveKMeans(2, beta=2, scale=False, smoothing=0).fit(numbers(d=2))
    model.cluster_centers_, model.feature_weights_ = [[0, 0], [1, 1]], [[1, 0], [0.5, 0.5]]
    assert model.transform([[3, 5]]).tolist() == [[9, 5]]


@pytest.mark.parametrize("init", [[["1"], ["2"]], [[{"1", "2"}], ["3"]]])
def test_a_start_in_other_values_than_the_tables_is_refused(init):
    with pytest.raises(ValueError, match="None of init's categories occur in X: column 0"):
        BeliefKModes(2, init=init).fit([[1], [1], [2], [3]])


def test_a_start_may_have_some_values_that_the_table_lacks():
    labels = KModes(2, init=[["a"], ["z"]]).fit_predict([["a"], ["a"], ["b"]])
    assert labels.tolist() == [0, 0, 1]
