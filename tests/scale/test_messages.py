"""Errors and warnings on Dask are those in memory, word for word."""

import warnings

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import ckmeans
from ckmeans import AdaptiveKMeans, BeliefKModes, KModes, KPrototypes
from ckmeans.columns.roles import MOST_VALUES

from .tables import K, N, chunked, frame, numbers, started


def failure(call, *arguments, **keywords):
    with pytest.raises((ValueError, TypeError)) as caught:
        np.asarray(call(*arguments, **keywords))
    return caught.type, str(caught.value)


def spoiled(estimator, column, cell, row=450):
    X = frame(estimator).astype({column: float if isinstance(cell, float) else object})
    X.at[row, column] = cell
    return X


@pytest.mark.parametrize(
    ("estimator", "column", "cell"),
    [
        (AdaptiveKMeans, "x2", np.inf),
        (AdaptiveKMeans, "x1", "n/a"),
        (KModes, "c3", ["a", "list"]),
        (BeliefKModes, "c0", {"v": 0.5, "w": 0.2}),
        (KPrototypes, "x0", -np.inf),
        (KPrototypes, "c4", set()),
    ],
)
def test_a_bad_cell_is_named_by_its_row_in_the_whole_table(scheduler, estimator, column, cell):
    X, model = spoiled(estimator, column, cell), estimator(K)
    expected = failure(model.fit, X)
    assert f"row 450, column {column!r}" in expected[1]
    assert failure(model.fit, chunked(X)) == expected


def test_the_first_bad_row_is_named_among_many_chunks(cluster):
    X = numbers()
    model = AdaptiveKMeans(K, random_state=0).fit(X)
    X[[411, 590], 2] = np.inf
    assert "row 411," in failure(model.score, X)[1]
    assert failure(model.score, da.from_array(X, (15, 4))) == failure(model.score, X)


def test_rows_of_weight_zero_do_not_shift_the_row(scheduler):
    X, weights = spoiled(AdaptiveKMeans, "x2", np.inf), np.arange(N) % 7
    assert "row 450," in failure(AdaptiveKMeans(K).fit, chunked(X), sample_weight=weights)[1]


def test_lazy_results_raise_when_they_are_computed(scheduler):
    X = numbers()
    model = AdaptiveKMeans(K, random_state=0).fit(X)
    X[450, 2] = np.inf
    for method in model.predict, model.transform:
        result = method(chunked(X))
        assert failure(result.compute) == failure(method, X)
    kind, message = failure(model.predict, X)
    by_partition = kind, message.replace("row 450", "row 146 of partition 5")
    assert failure(model.predict(chunked(pd.DataFrame(X))).compute) == by_partition


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(
    "weights",
    [np.where(np.arange(N) == 450, -1.0, 1), np.ones(N - 1), np.zeros(N), np.ones((N, 1))],
)
def test_bad_weights_give_the_same_error(weights, lazy):
    X, fit = frame(AdaptiveKMeans), AdaptiveKMeans(K).fit
    given = da.from_array(weights, 100) if lazy else weights
    assert failure(fit, chunked(X), sample_weight=given) == failure(fit, X, sample_weight=weights)


@pytest.mark.parametrize(
    "X",
    [
        np.empty((0, 3)),
        np.empty((4, 0)),
        np.ones((2, 3)),
        np.ones((4, 2), complex),
        pd.DataFrame({"x": []}),
        pd.DataFrame({"x": [1, 2, 3, 4], "y": np.nan}),
        pd.DataFrame({"day": pd.date_range("2020", periods=4)}),
    ],
)
def test_a_bad_table_gives_the_same_error(X):
    lazy = chunked(X, (len(X) // 2, 0, len(X) // 2))
    assert failure(AdaptiveKMeans(K).fit, lazy) == failure(AdaptiveKMeans(K).fit, X)


def test_other_columns_than_in_fit_give_the_same_error():
    X = frame(AdaptiveKMeans)
    model = AdaptiveKMeans(K, random_state=0).fit(chunked(X))
    for other in X.iloc[:, ::-1], numbers(d=5):
        assert failure(model.predict, chunked(other)) == failure(model.predict, other)


def test_what_dask_cannot_do_is_refused_with_a_remedy():
    X = numbers()
    model = AdaptiveKMeans(K, random_state=0).fit(X)
    assert "Reshape" in failure(model.fit, chunked(X)[:, 0])[1]
    assert "Reshape" in failure(model.fit, chunked(pd.DataFrame(X))[0])[1]
    assert "to fit instead" in failure(model.partial_fit, chunked(X))[1]
    assert "a sample" in failure(ckmeans.silhouette, model, chunked(X))[1]


def test_an_identifier_is_refused_before_its_values_gather():
    rows = da.arange(MOST_VALUES + 1, chunks=100_000)
    with pytest.raises(ValueError, match=r"Column 1 has more than 262,144 categories.*Drop it"):
        KModes(K).fit(da.stack([rows % 3, rows], axis=1))


def told(call, X):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(X)
    return [str(warning.message) for warning in caught if warning.category is UserWarning]


@pytest.mark.parametrize("estimator", [AdaptiveKMeans, BeliefKModes])
def test_blank_rows_get_one_warning_from_fit_and_the_same_labels(scheduler, estimator):
    X = frame(estimator)
    X.iloc[[303, 310, 599]] = None  # the first is a whole chunk
    expected, found = started(estimator, X), started(estimator, X)
    (message,) = told(expected.fit, X)
    assert message.startswith("3 rows have no information")
    assert told(lambda rows: found.fit(rows).labels_.compute(), chunked(X)) == [message]
    np.testing.assert_array_equal(found.labels_.compute(), expected.labels_)


def test_identifiers_are_judged_by_the_whole_column():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(3000), "y": rng.random(3000), "no": rng.permutation(3000)})
    X["step"] = np.arange(3000) % 1500  # it only begins like a row number
    fit = KPrototypes(2, n_init=1, random_state=0).fit
    (message,) = told(fit, X)
    assert "'no'" in message
    assert told(fit, chunked(X, (5, 2995))) == [message]


def test_sets_that_dask_has_turned_into_text_are_noticed():
    with dask.config.set({"dataframe.convert-string": True}):
        lazy = dd.from_pandas(frame(BeliefKModes)[["c0", "c2"]], 2)
        with pytest.warns(UserWarning, match=r"Column 'c0' has the text.*convert-string"):
            BeliefKModes(K, random_state=0).fit(lazy)
