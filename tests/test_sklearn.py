"""The estimators among scikit-learn's tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from samples import each_estimator, few_starts, numbers, table_for
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes, scorer

AS_KMEANS = {
    "check_sample_weight_equivalence_on_dense_data": "As in KMeans: repeats draw other starts.",
    "check_sample_weight_equivalence_on_sparse_data": "Likewise.",
}
CATEGORICAL = {"check_clustering": "It asks for the clusters of continuous data."}


@pytest.mark.filterwarnings("ignore")
@each_estimator
def test_check_estimator_fails_only_where_expected(cls):
    expected = AS_KMEANS | (CATEGORICAL if cls in (KModes, BeliefKModes) else {})
    results = check_estimator(cls(3, **few_starts(cls, 2)), on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert {name: error for name, error in failed.items() if name not in expected} == {}
    assert sum(result["status"] == "passed" for result in results) > 40


def test_the_defaults_are_the_documented_ones():
    shared = {"n_clusters": 8, "init": "auto", "n_init": 10, "n_jobs": -1, "random_state": None}
    numeric = {"beta": "auto", "smoothing": 0.2, "scale": "auto", "momentum": 0.5, "sharpness": 1.5}
    for cls, own in {
        AdaptiveKMeans: numeric | {"weighting": "power", "max_iter": 300, "tol": 1e-6},
        KModes: {"weighting": "none", "max_iter": 100},
        BeliefKModes: {"ignorance": "skip", "frames": None, "max_iter": 100},
    }.items():
        assert cls().get_params().items() >= (shared | own).items()
    chosen = dict.fromkeys(["n_clusters", "covariance", "scale", "init"], "auto")
    assert AdaptiveMixture().get_params().items() >= chosen.items()


@each_estimator
def test_pickles_clones_and_pipelines_give_the_same_distances(cls):
    X = table_for(cls, gaps=True)
    model = cls(3, random_state=0).fit(X)
    piped = make_pipeline(FunctionTransformer(), clone(model)).fit(X)
    for other in pickle.loads(pickle.dumps(model)), clone(model).fit(X), piped:
        assert_array_equal(other.transform(X), model.transform(X))


def test_a_grid_search_with_the_scorer_finds_k():
    grid = {"n_clusters": [2, 3, 6], "beta": [2, 8]}
    search = GridSearchCV(AdaptiveKMeans(random_state=0), grid, scoring=scorer, cv=2)
    assert search.fit(numbers(300, apart=8)).best_params_["n_clusters"] == 3


@each_estimator
def test_column_names_are_remembered_and_checked(cls):
    X = pd.DataFrame(table_for(cls)).add_prefix("v")
    model = cls(3, random_state=0).fit(X)
    assert model.feature_names_in_.tolist() == list(X)
    for other in X.iloc[:, ::-1], X.rename(columns={"v0": "w"}), X.iloc[:, 1:]:
        with pytest.raises(ValueError, match="feature names"):
            model.predict(other)
    with pytest.warns(UserWarning, match="feature names"):
        assert_array_equal(model.predict(X.to_numpy()), model.labels_)


@each_estimator
def test_an_unfitted_model_says_so(cls):
    for call in cls().predict, cls().transform, cls().score, lambda _: cls().describe():
        with pytest.raises(NotFittedError):
            call([[1]])


@pytest.mark.parametrize("seeded", [int, np.random.RandomState, np.random.default_rng])
def test_every_form_of_random_state_repeats_and_matters(seeded):
    X = numbers(apart=0)
    a, b, c = (AdaptiveKMeans(6, random_state=seeded(seed)).fit_predict(X) for seed in (1, 1, 2))
    assert a.tolist() == b.tolist() != c.tolist()
