"""What all the estimators promise: labels, weights, batches, blank rows and progress."""

import gc
import warnings
import weakref
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import WeightedKMeans, same_split
from samples import (
    KMEANS_FAMILY,
    column,
    each_estimator,
    each_of_the_kmeans_family,
    few_starts,
    letters,
    numbers,
    table_for,
)
from sklearn.exceptions import ConvergenceWarning

from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes, KPrototypes, progress

gaps_or_not = pytest.mark.parametrize("gaps", [False, True], ids=["whole", "gaps"])
INITS = "auto", "K-Means++", "RANDOM", "farthest", "Cao", "Huang"
EVERY_RULE = [
    *((AdaptiveKMeans, {"weighting": w, "tol": 0}) for w in ("power", "soft", "entropy", "none")),
    (AdaptiveKMeans, {"scale": False, "beta": 3}),
    *((cls, {"weighting": w}) for cls in (KModes, KPrototypes) for w in ("power", "none")),
    *((BeliefKModes, {"ignorance": i}) for i in ("skip", "compare")),
    (AdaptiveMixture, {"covariance": "diagonal"}),
]
every_rule = pytest.mark.parametrize(("cls", "settings"), EVERY_RULE)


@pytest.mark.filterwarnings("ignore:The fit reached max_iter")
@each_of_the_kmeans_family
@gaps_or_not
@pytest.mark.parametrize("init", INITS)
def test_however_a_fit_stops_its_labels_and_cost_are_those_of_its_distances(cls, gaps, init):
    X = table_for(cls, gaps=gaps)
    for max_iter in 1, 100:
        model = cls(4, init=init, n_init=3, max_iter=max_iter, random_state=0).fit(X)
        distances = model.transform(X)
        assert_array_equal(model.labels_, model.predict(X))
        assert_array_equal(model.labels_, distances.argmin(axis=1))
        assert_array_equal(model.cluster_sizes_, np.bincount(model.labels_, minlength=4))
        assert_allclose(model.feature_weights_.sum(axis=1), 1)
        cost = model.inertia_ if cls is AdaptiveKMeans else model.cost_
        assert_allclose([cost, -model.score(X)], distances.min(axis=1).sum())


@each_estimator
def test_a_fit_that_searches_on_a_sample_ends_on_all_the_rows(cls):
    X = table_for(cls, 400, gaps=True)[np.arange(20_000) % 400]
    model = cls(3, random_state=0, **few_starts(cls, 2)).fit(X)
    assert_array_equal(model.labels_, model.predict(X))
    assert_array_equal(model.cluster_sizes_, np.bincount(model.labels_))


@each_estimator
@gaps_or_not
def test_a_rows_result_does_not_depend_on_the_rows_sent_with_it(cls, gaps):
    model = cls(3, random_state=0).fit(table_for(cls))
    X = table_for(cls, 70, seed=1, gaps=gaps)
    assert_array_equal([model.predict(row[None])[0] for row in X], model.predict(X))
    assert_array_equal([model.transform(row[None])[0] for row in X], model.transform(X))


@pytest.mark.parametrize(
    ("cls", "settings"),
    [*EVERY_RULE, *((AdaptiveMixture, {"covariance": c}) for c in ("shared", "own"))],
)
@gaps_or_not
def test_sample_weights_are_repeated_rows(cls, settings, gaps):
    X, counts = table_for(cls, gaps=gaps), np.random.default_rng(0).integers(0, 4, 120)
    start, repeats = table_for(cls)[:3], X.repeat(counts, axis=0)
    weighted = cls(3, init=start, **settings).fit(X, sample_weight=counts)
    repeated = cls(3, init=start, **settings).fit(repeats)
    assert_array_equal(weighted.labels_, repeated.predict(X))
    assert_allclose(weighted.transform(X), repeated.transform(X), rtol=1e-8)
    assert_array_equal(weighted.cluster_sizes_, repeated.cluster_sizes_)
    assert weighted.score(X, sample_weight=counts) == pytest.approx(repeated.score(repeats))


def test_an_aggregated_table_keeps_the_columns_that_its_repeats_would():
    X = pd.DataFrame({"city": [f"c{i}" for i in range(25)], "x": numbers(25, 1)[:, 0]})
    weighted = KPrototypes(2, init=X[:2]).fit(X, sample_weight=[10] * 25)
    repeated = KPrototypes(2, init=X[:2]).fit(X.loc[X.index.repeat(10)])
    assert_allclose(weighted.feature_weights_, repeated.feature_weights_)


@each_estimator
def test_a_row_of_weight_0_affects_nothing(cls):
    X = table_for(cls)
    odd = [["odd" if isinstance(cell, str | set | dict) else 1e200 for cell in X[0]]]
    more = np.vstack([np.array(odd, X.dtype), X])
    padded = cls(3, random_state=0).fit(more, sample_weight=np.arange(121) > 0)
    assert_allclose(padded.transform(X), cls(3, random_state=0).fit(X).transform(X), rtol=1e-12)


@every_rule
@gaps_or_not
def test_column_weights_are_repeated_columns(cls, settings, gaps):
    X, start = table_for(cls, gaps=gaps), table_for(cls)[:3]
    counts = [1, 3, 0, 2, 1, 2][: X.shape[1]]
    weighted = cls(3, init=start, column_weights=counts, **settings).fit(X)
    wide = X.repeat(counts, axis=1)
    repeated = cls(3, init=start.repeat(counts, axis=1), **settings).fit(wide)
    assert_allclose(weighted.transform(X), repeated.transform(wide), rtol=1e-8)
    shares = repeated.feature_weights_ @ np.eye(len(counts)).repeat(counts, axis=0)
    assert_allclose(weighted.feature_weights_, shares, rtol=1e-8)


@each_estimator
def test_the_first_batch_is_a_fit(cls):
    X = table_for(cls)
    batch, whole = cls(3, random_state=0).partial_fit(X), cls(3, random_state=0).fit(X)
    assert_array_equal(batch.transform(X), whole.transform(X))


def test_a_later_batch_is_assigned_and_merged_under_the_first_ones_scaling():
    X, counts = numbers(300), np.arange(200) % 3
    model = AdaptiveKMeans(3, init=X[:3]).fit(X[:100])
    later = X[100:].repeat(counts, axis=0)
    labels = np.concatenate([model.labels_, model.predict(later)])
    oracle = WeightedKMeans(X[:100])
    oracle.X = np.vstack([X[:100], later])
    centres, weights = oracle.update(labels, model.feature_weights_)
    model.partial_fit(X[100:], sample_weight=counts)
    assert_allclose(model.transform(X), oracle.distances(centres, weights, X))
    assert_array_equal(model.labels_, model.predict(X[100:]))


@each_estimator
def test_batches_add_up_and_fit_starts_afresh(cls):
    X = table_for(cls, gaps=True)
    model = cls(3, random_state=0).partial_fit(X[:60]).partial_fit(X[60:61]).partial_fit(X[61:])
    assert model.cluster_sizes_.sum() == 120
    assert_array_equal(model.fit(X).transform(X), cls(3, random_state=0).fit(X).transform(X))


def test_a_later_batch_widens_the_frame_and_the_modes():
    model = BeliefKModes(1).partial_fit([["b", "x"], ["c", "y"]])
    model.partial_fit([["a", "x"], [{"a", "b"}, "x"]])
    assert model.frames_ == [set("abc"), set("xy")]
    assert model.modes_[0][0] == dict.fromkeys(map(frozenset, ["a", "b", "c", "ab"]), 0.25)
    assert model.modes_[0][1] == {frozenset("x"): 0.75, frozenset("y"): 0.25}


@each_estimator
def test_a_blank_row_goes_to_the_largest_cluster_with_a_warning(cls):
    X = column(0, 9, 9, 9, 5, None)
    with pytest.warns(UserWarning, match="largest cluster"):
        model = cls(3, init=column(0, 9, 5)).fit(X)
        assert model.labels_.tolist() == model.predict(X).tolist() == [0, 1, 1, 1, 2, 1]
        assert model.transform(X)[-1].argmin() == 1


@pytest.mark.parametrize(
    ("cls", "init"), [*product(KMEANS_FAMILY, INITS), (AdaptiveMixture, "auto")]
)
def test_too_few_distinct_rows_warn_and_give_valid_labels(cls, init):
    with pytest.warns(ConvergenceWarning, match="distinct"):
        model = cls(3, init=init, random_state=0).fit(column(1, 1, 2, 2))
    assert same_split(model.labels_, [0, 0, 1, 1])
    assert np.isfinite(model.transform(column(1, 2))).all()


@pytest.mark.parametrize("cls", [AdaptiveKMeans, KPrototypes, AdaptiveMixture])
def test_rows_do_not_cluster_by_their_gaps(cls):
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    X = np.column_stack([10 * truth + rng.normal(size=400), rng.normal(size=(400, 5))])
    X[:200, 1:] = np.nan
    assert same_split(cls(2, random_state=0).fit_predict(X), truth)


def test_more_starts_never_cost_more():
    X = letters(redrawn=0.9)
    costs = [KModes(6, init="random", n_init=n, random_state=0).fit(X).cost_ for n in (1, 4, 30)]
    assert costs[0] >= costs[1] >= costs[2] < costs[0]


@each_estimator
def test_progress_shows_only_when_asked(cls, capsys):
    X, heard = table_for(cls), []
    with progress.listening(lambda *report: heard.append(report)):
        cls(3).fit(X)
    assert heard and all(0 <= done <= total for _, done, total in heard)
    assert capsys.readouterr() == ("", "")
    cls(3, verbose=1).fit(X)
    out, err = capsys.readouterr()
    assert not out and "start" in err


def test_a_category_that_starts_to_vary_after_the_first_batch_starts_to_count():
    first = {"x": [0.0, 1, 8, 9], "site": ["a"] * 4}
    model = KPrototypes(2, random_state=0).partial_fit(first)
    with warnings.catch_warnings(action="error"):
        assert not model.partial_fit(first).feature_weights_[:, 1].any()
        model.partial_fit(first | {"site": list("aabb")})
    assert model.feature_weights_[:, 1].all()
    assert model.cluster_sizes_.tolist() == [6, 6]


def test_a_number_that_starts_to_vary_after_the_first_batch_starts_to_count():
    first = {"x": [0.0, 1, 2, 3] * 5, "day": [1.0] * 20}
    model = KPrototypes(2, random_state=0).partial_fit(first)
    assert not model.feature_weights_[:, 1].any()
    assert model.partial_fit(first | {"day": [2.0] * 20}).feature_weights_[:, 1].all()


@pytest.mark.parametrize(
    "model", [AdaptiveKMeans(3), KPrototypes(3), AdaptiveMixture(3), AdaptiveMixture()], ids=repr
)
def test_a_fit_lets_go_of_its_rows_at_once(model):
    """On Windows, a memory map that waits for the garbage collector cannot be deleted."""
    X = np.random.default_rng(0).lognormal(size=(200, 4))
    rows = weakref.ref(X)
    gc.disable()
    try:
        model.fit(X)
        del X
        assert rows() is None
    finally:
        gc.enable()
