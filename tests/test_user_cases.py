"""Small inputs of kinds on which users of other clustering libraries were let down."""

import re
import time
import timeit
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import same_split
from samples import (
    T,
    column,
    each_estimator,
    each_taker_of_numbers,
    few_starts,
    numbers,
    table_for,
    with_gaps,
)
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency
from threadpoolctl import threadpool_limits

from ckmeans import (
    AdaptiveKMeans,
    AdaptiveMixture,
    BeliefKModes,
    KModes,
    KPrototypes,
    load,
    profile,
    save,
    scorer,
)

HALVES = [0, 0, 1, 1]
categorical_estimators = pytest.mark.parametrize("cls", [KModes, BeliefKModes, KPrototypes])


@pytest.mark.filterwarnings("ignore:.*largest cluster")
@pytest.mark.parametrize("cls", [KModes, BeliefKModes])
def test_every_spelling_of_a_gap_gives_the_same_result(cls):
    tables = [
        column("a", "a", gap, "b") for gap in (None, np.nan, pd.NA, pd.NaT, np.float32("nan"))
    ]
    tables.append(np.array(column(7.0, 7.0, np.nan, 9.0)))
    models = [cls(2, random_state=0).fit(X) for X in tables]
    assert len({(*model.labels_, model.cost_) for model in models}) == 1
    assert same_split(models[0].labels_, [0, 0, 0, 1])


def test_two_gaps_are_no_match_and_a_gap_is_never_a_mode():
    X = [["a", None, None], ["b", None, None], ["a", "x", "y"]]
    model = KModes(2, random_state=0).fit(X)
    assert same_split(model.labels_, [0, 1, 0])
    assert sorted(model.cluster_centroids_.tolist()) == [["a", "x", "y"], ["b", "x", "y"]]


@pytest.mark.parametrize("hint", [None, 0, "c", ["c"], [0], [-2], [True, False], np.array([0])])
def test_kinds_are_inferred_or_hinted_and_centres_keep_order_and_types(hint):
    for model in KPrototypes(2, categorical=hint).fit(T), KPrototypes(2).fit(T, categorical=hint):
        assert model.categorical_.tolist() == [True, False]
        assert sorted(model.cluster_centroids_.tolist()) == [["a", 0.5], ["b", 10.5]]


def test_a_pipeline_predicts_from_x_alone():
    pipeline = make_pipeline(KPrototypes(2)).fit(T, kprototypes__categorical=[0])
    assert same_split(pipeline.predict(T), HALVES)
    assert_array_equal(pipeline.transform(T).argmin(axis=1), pipeline.predict(T))


@pytest.mark.parametrize("name", ["c", "x"])
def test_one_column_alone_works(name):
    assert same_split(KPrototypes(2).fit_predict(T[[name]]), HALVES)


def test_a_numeric_columns_unit_changes_nothing():
    X = T.assign(x=[0, 0.2, 0.1, 0.3])
    a, b = (KPrototypes(2, random_state=0).fit_transform(Y) for Y in (X, X.assign(x=X.x * 1000)))
    assert_allclose(a, b)


@pytest.mark.parametrize("scale", [True, False])
def test_spread_is_taken_per_column_and_gamma_is_left_alone(scale):
    X = T.assign(x=[0, 0, 2, 2], y=[1000, 1000, 1002, 1002])
    model, level = (KPrototypes(2, scale=scale).fit(Y) for Y in (X, X.assign(y=X.x)))
    assert model.gamma is None
    assert model.gamma_ == pytest.approx(level.gamma_) and model.gamma_ > 0


@categorical_estimators
def test_raw_values_and_earlier_centres_are_starts(cls):
    X = column(*"aabc")
    first = cls(2, init=[["a"], ["b"]]).fit(X)
    assert first.labels_[:3].tolist() == [0, 0, 1]
    for init in first.cluster_centroids_, first.modes_:
        assert_array_equal(cls(2, init=init).fit_predict(X), first.labels_)


@categorical_estimators
@pytest.mark.parametrize("form", [list, np.int64, np.float32, pd.Series])
def test_sample_weights_come_in_any_form(cls, form):
    X, counts = T.assign(x=list("uvvw")), form([1, 2, 1, 2])
    repeats = X.iloc[[0, 1, 1, 2, 3, 3]]
    model, expected = cls(2, init=X[::2]), cls(2, init=X[::2]).fit(repeats)
    assert_array_equal(model.fit_predict(X, sample_weight=counts), expected.predict(X))
    assert model.score(X, sample_weight=counts) == pytest.approx(expected.score(repeats))


@categorical_estimators
@pytest.mark.parametrize(
    ("weights", "split"), [([5, 1], "0011"), ([1, 5], "0101"), ({0: 0}, "0101")]
)
def test_the_split_follows_the_heavier_column(cls, weights, split):
    X = [["a", "x"], ["a", "y"], ["b", "x"], ["b", "y"]]
    assert same_split(cls(2, column_weights=weights, random_state=0).fit_predict(X), split)


@pytest.mark.parametrize("cells", [pd.date_range("2020", periods=4), [1e200, 0, -1e200, 0]])
def test_a_column_of_weight_0_may_hold_anything(cells):
    model = KPrototypes(2, column_weights={"d": 0}, scale=False)
    assert same_split(model.fit_predict(T.assign(d=cells)), HALVES)


def test_order_in_a_set_does_not_matter_and_overlap_is_closer():
    X = column({"a", "b"}, {"b", "a"}, {"a", "c"}, {"d"})
    distances = BeliefKModes(1, init=X[:1], frames=[list("abcd")]).fit(X[:1]).transform(X)
    assert_allclose(distances.ravel(), [0, 0, (2 / 3) ** 0.5, 1])


def test_measurements_given_to_kmodes_are_noticed():
    with pytest.warns(UserWarning, match="looks like measurements.*AdaptiveKMeans"):
        KModes(2).fit(column(0.11, 0.12, 9.1, 9.2))


@pytest.mark.parametrize("cls", [KModes, KPrototypes])
def test_a_later_batch_brings_a_new_category(cls):
    model = cls(2, init=column(*"ba")).partial_fit(column(*"aab"))
    model.partial_fit(column(*"bcc")).partial_fit(column("c"))
    assert model.cluster_centroids_.tolist() == column(*"ca")


def test_a_later_batch_cannot_turn_a_certain_column_uncertain_in_silence():
    for cells in list("aabb"), None:
        with warnings.catch_warnings(action="ignore"):
            model = KPrototypes(2).fit(T.assign(c=cells))
        with pytest.raises(ValueError, match="has uncertain cells"):
            model.partial_fit(T.assign(c=[{"a", "b"}, "a", "b", "c"]))


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("copies", [1, 50])
def test_an_offset_does_not_blur_float32(scale, copies):
    X = np.float32(1e6 + np.array(column(0, 1, 10, 11) * copies))
    model = AdaptiveKMeans(2, scale=scale).fit(X)
    assert same_split(model.labels_, HALVES * copies)
    assert_array_equal(model.predict(X), model.labels_)


UNUSABLE = {
    "dates": pd.date_range("2020", periods=200),
    "durations": pd.to_timedelta(range(200), "D"),
    "date objects": pd.date_range("2020", periods=200).date,
    "free text": [f"remark number {i}" for i in range(200)],
    "row numbers": np.random.default_rng(0).permutation(200),
    "only gaps": np.nan,
    "fractions with a stray word": [f"{i / 7:.2f}" for i in range(199)] + ["n/a"],
    "ages with a stray mark": [str(20 + i % 40) for i in range(199)] + ["?"],
}


@pytest.mark.parametrize("kind", UNUSABLE)
def test_a_column_that_cannot_be_clustered_is_named(kind):
    X = pd.DataFrame({"x": numbers(200, 1)[:, 0], "odd": UNUSABLE[kind]})
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises((ValueError, UserWarning), match="'odd'"),
    ):
        KPrototypes(2).fit(X)


def test_the_index_of_a_filtered_and_saved_frame_is_noticed():
    X = pd.DataFrame({"Unnamed: 0": np.flatnonzero(numbers(200)[:, 0] > 0)})
    with pytest.warns(UserWarning, match="'Unnamed: 0' looks like an identifier"):
        KPrototypes(2).fit(X.assign(x=numbers(len(X))[:, 1]))


def test_whole_numbers_that_repeat_only_late_are_no_identifier(recwarn):
    rng = np.random.default_rng(0)
    income = np.concatenate([rng.permutation(9000)[:1000], rng.integers(0, 9000, 9000)])
    model = KPrototypes(2, n_init=1).fit(pd.DataFrame({"income": income, "z": rng.random(10_000)}))
    assert model.feature_weights_.all() and not recwarn


@pytest.mark.filterwarnings("ignore")
@each_estimator
def test_column_names_are_checked_as_scikit_learn_does(cls):
    check_dataframe_column_names_consistency(cls.__name__, cls(2, **few_starts(cls, 1)))


@each_estimator
def test_threadpoolctl_limits_the_threads(cls, monkeypatch):
    monkeypatch.delenv("CKMEANS_NUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")  # or OpenMP would stop at the machine's cores
    X = table_for(cls)
    model = cls(3, **few_starts(cls, 1)).fit(X)
    for limit in 1, 2:
        with threadpool_limits(limit):
            assert model.open_rows(X).n_threads == limit


@pytest.mark.parametrize("cls", [KModes, BeliefKModes, KPrototypes, AdaptiveMixture])
def test_a_start_none_of_whose_categories_occur_is_refused(cls):
    with pytest.raises(ValueError, match="None of init's categories occur in X: column 'c'"):
        cls(2, init=T[::2].assign(c=["A", "B"], x=[0.5, 10.5])).fit(T)


@each_taker_of_numbers
def test_a_mean_or_median_of_zero_is_printed_as_zero(cls):
    # In floats, 0.1 + 0.2 is not 0.3.
    X = {"x": [-0.3, 0.1 + 0.2] * 10 + [9.0, 11.0] * 10}
    model = cls(2, random_state=0).fit(X)
    text = f"{model.describe()}\n{profile(model, X, also={'y': X['x']})}"
    assert re.search(r"x +0 \[-0.3 to 0.3\]", text) and re.search(r"mean .* 0\b", text)
    assert "e-" not in text


@each_taker_of_numbers
@pytest.mark.parametrize(("lowest", "words"), [(0, "is 0"), (-1, "at most 0")])
def test_a_rule_says_is_where_no_cell_is_lower(cls, lowest, words, tmp_path):
    X = {"visits": [lowest, 0] * 20 + [1] * 40, "z": np.repeat([0, 50], 40) + numbers(80, 1)[:, 0]}
    save(cls(2, random_state=0).fit(X), tmp_path / "model")
    rules = {cluster.rule.text for cluster in load(tmp_path / "model").describe().clusters}
    assert rules == {f"visits {words}", "visits above 0"}


@pytest.mark.parametrize("cls", [KModes, BeliefKModes, KPrototypes, AdaptiveMixture])
def test_one_column_in_upper_case_is_named(cls):
    X = {"kept": list("ab") * 10, "changed": list("xy") * 10}
    with pytest.warns(UserWarning, match="Column 'changed' has changed its spelling"):
        cls(2, random_state=0).fit(X).predict(X | {"changed": list("XY") * 10})


@each_taker_of_numbers
@pytest.mark.parametrize(("factor", "words"), [(100, "unit"), (np.nan, "blank")])
def test_a_column_in_cents_or_left_blank_is_named(cls, factor, words):
    X = pd.DataFrame(20 + numbers(90, 2), columns=["euros", "age"])
    with pytest.warns(UserWarning, match=f"Column 'euros' .*{words}"):
        cls(3, random_state=0).fit(X).predict(X.assign(euros=X.euros * factor))


def test_gaps_do_not_multiply_the_scorers_work_on_a_wide_table():
    X = numbers(600, 1000)
    model = AdaptiveKMeans(3, init=X[:3], n_jobs=1).fit(X)
    whole, holed = (
        min(
            timeit.repeat(partial(scorer, model, rows), timer=time.process_time, repeat=2, number=1)
        )
        for rows in (X, with_gaps(X, 0.05))
    )
    assert holed < 5 * whole
