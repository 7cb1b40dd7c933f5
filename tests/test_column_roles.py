"""Every estimator gives a column the same role, and works with one that it left out."""

import warnings
import zipfile

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from sklearn import datasets
from sklearn.base import clone

import ckmeans
from ckmeans import AdaptiveKMeans, BeliefKModes, KModes, KPrototypes, plot

pytestmark = pytest.mark.filterwarnings("ignore:Column .* looks like")

N = 90
GROUPS = np.arange(N) % 3
NOISE = np.random.default_rng(0).integers(0, 2, (2, N))
PLAIN = pd.DataFrame({"a": 5 * GROUPS + NOISE[0], "b": 9 - 3 * GROUPS, "c": NOISE[1]})
NAMING = {
    "counter": ("key", np.arange(N) + 770_000),
    "codes": ("matricule", np.arange(N) ** 2 + 770_000),
    "text": ("who", [f"770{i:03}-x" for i in range(N)]),
}
CONTAINERS = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "dict": lambda frame: frame.to_dict("list"),
    "dask": lambda frame: dask.dataframe.from_pandas(frame, npartitions=3),
}
every_estimator = pytest.mark.parametrize(
    "cls", [AdaptiveKMeans, KModes, BeliefKModes, KPrototypes]
)
every_container = pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)


@pytest.fixture(params=NAMING)
def table(request):
    """`PLAIN`, with an identifier as its second column."""
    frame = PLAIN.copy()
    frame.insert(1, *NAMING[request.param])
    return frame


def fitted(cls, X, **settings):
    return cls(3, random_state=0, n_init=2, **settings).fit(X)


def centres(model):
    return getattr(model, "cluster_centers_" if type(model) is AdaptiveKMeans else "modes_")


def said(action):
    with warnings.catch_warnings(record=True, action="always") as notes:
        result = action()
    return result, [str(note.message) for note in notes]


@every_estimator
@every_container
def test_an_identifier_is_left_out_aloud_and_changes_nothing(cls, container, table):
    name, X, plain = table.columns[1], container(table), container(PLAIN)
    model, notes = said(lambda: fitted(cls, X))
    without = fitted(cls, plain)
    assert model.column_roles_[name] == "identifier"
    (note,) = notes
    assert repr(name) in note and "column_weights" in note and "--" not in note
    assert_array_equal(np.asarray(model.labels_), np.asarray(without.labels_))
    assert_array_equal(np.asarray(model.transform(X)), np.asarray(without.transform(plain)))
    assert_array_equal(model.feature_weights_, np.insert(without.feature_weights_, 1, 0, axis=1))


@every_estimator
def test_the_tools_give_what_they_give_without_the_column(cls, table):
    model, without = fitted(cls, table), fitted(cls, PLAIN)
    assert model.describe().to_dict() == without.describe().to_dict()
    assert model.score(table) == without.score(PLAIN)
    assert ckmeans.silhouette(model, table) == ckmeans.silhouette(without, PLAIN)
    scores = [ckmeans.choose_k(model, X, [2, 3]).scores for X in (table, PLAIN)]
    assert_array_equal(*scores)
    again = clone(model).set_params(init=centres(model)).fit(table)
    assert_array_equal(again.labels_, model.labels_)
    _, notes = said(lambda: model.partial_fit(table[:40]))
    assert notes == []
    assert_array_equal(model.transform(table), without.partial_fit(PLAIN[:40]).transform(PLAIN))


@every_estimator
def test_a_saved_model_keeps_the_role_and_none_of_the_values(cls, table, tmp_path):
    model = fitted(cls, table)
    ckmeans.save(model, tmp_path / "m")
    loaded = ckmeans.load(tmp_path / "m")
    assert loaded.column_roles_ == model.column_roles_
    assert_array_equal(loaded.transform(table), model.transform(table))
    with zipfile.ZipFile(tmp_path / "m") as archive:
        assert b"7700" not in archive.read("model.json")


@every_estimator
def test_plots_show_a_left_out_column_only_when_asked(cls, table):
    model, name = fitted(cls, table), table.columns[1]
    ax = plot.weights(model, Figure().subplots())
    assert [label.get_text() for label in ax.get_xticklabels()] == list(PLAIN)
    assert ax.get_title() == "Column weights"
    ax = plot.clusters(model, table, Figure().subplots())
    assert {ax.get_xlabel(), ax.get_ylabel()} <= set(PLAIN)
    assert plot.clusters(model, table, Figure().subplots(), columns=[name]).get_xlabel() == name
    if cls in (KModes, BeliefKModes):
        ax = plot.modes(model, Figure().subplots())
        assert {label.get_text() for label in ax.get_xticklabels()} == set(PLAIN)


def test_the_setters_take_what_the_getters_give(table):
    model = fitted(AdaptiveKMeans, table)
    before = model.transform(table)
    model.cluster_centers_ = model.cluster_centers_[::-1]
    model.feature_weights_ = model.feature_weights_[::-1]
    assert_array_equal(model.predict(table), 2 - before.argmin(axis=1))


@every_estimator
@pytest.mark.parametrize("kind", ["counter", "codes"])
def test_a_weight_keeps_a_column_in_silence(cls, kind):
    name, cells = NAMING[kind]
    model, notes = said(
        lambda: fitted(cls, PLAIN.assign(**{name: cells}), column_weights={name: 1})
    )
    assert model.column_roles_[name] in ("number", "category")
    assert model.feature_weights_[:, -1].all() and notes == []


@pytest.mark.parametrize("cls", [KModes, BeliefKModes])
@pytest.mark.parametrize("n_dates", [3, 10])
@every_container
def test_a_few_typed_dates_are_categories(cls, n_dates, container):
    X = PLAIN[:10].assign(day=pd.to_datetime(np.arange(10) % n_dates, unit="D"))
    model, notes = said(lambda: fitted(cls, container(X)))
    assert model.column_roles_["day"] == "category" and notes == []


@every_estimator
@every_container
def test_many_typed_dates_are_left_out(cls, container):
    X = container(PLAIN.assign(day=pd.date_range("2024", periods=N)))
    assert fitted(cls, X).column_roles_["day"] == "date"


def test_dotted_dates_in_an_array_of_text_are_no_numbers():
    X = np.array([[str(i % 3), f"{1 + i % 28:02}.03.2024"] for i in range(N)])
    assert fitted(KPrototypes, X).column_roles_ == {0: "number", 1: "date"}


def test_codes_are_left_out_where_they_would_be_read_as_numbers():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=400)
    X = pd.DataFrame({"size": rng.normal(5 * groups), "zip": rng.choice([25000, 45000], 400)})
    model, (note,) = said(lambda: AdaptiveKMeans(2, random_state=0).fit(X))
    assert note.startswith("Column 'zip' looks like an identifier, and is left out")
    assert abs(np.corrcoef(groups, model.labels_)[0, 1]) > 0.95
    weighed = AdaptiveKMeans(2, column_weights={"zip": 1}, random_state=0).fit(X)
    assert weighed.column_roles_["zip"] == "number"


@every_container
def test_numbers_with_a_stray_word_are_not_taken_for_an_identifier(container):
    pay = pd.Series([*(f"{i / 7:.2f}" for i in range(N - 1)), "none"], dtype=object)
    with pytest.raises(ValueError, match="'pay' holds numbers stored as text"):
        fitted(KPrototypes, container(PLAIN.assign(pay=pay)))


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "linnerud"])
def test_real_measurements_are_numbers(name):
    X = getattr(datasets, f"load_{name}")(as_frame=True).data
    assert set(fitted(KPrototypes, X).column_roles_.values()) == {"number"}


@pytest.mark.parametrize("n_rows", [10, 30, 300])
def test_whole_measurements_that_happen_to_all_differ_are_numbers(n_rows):
    counts = np.random.default_rng(0).lognormal(11, 1, (n_rows, 200)).astype(int)
    X = pd.DataFrame(counts).add_prefix("town ")
    assert set(fitted(AdaptiveKMeans, X).column_roles_.values()) == {"number"}


COUNTS = np.arange(N) % 12
SHUFFLED = np.random.default_rng(0).permutation(N) + 1


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        *(
            (name, COUNTS, "number")
            for name in ("phone_calls", "phone", "lines_of_code", "codeReviews", "id_count", "n_id")
        ),
        ("zip_population", 1000 * COUNTS, "number"),
        ("sales_to_date", 20_000 + COUNTS, "number"),
        *((name, COUNTS, "category") for name in ("StoreID", "id_client", "code_pays", "AreaCode")),
        ("home_phone_number", 5_550_000 + COUNTS, "category"),
        ("date_key", 20_240_101 + COUNTS, "date"),
        ("ZIP", 75_000 + COUNTS, "category"),
        ("world_rank", SHUFFLED, "number"),
        ("finish_time", 7000 + np.cumsum(1 + np.arange(N) % 4), "number"),
        ("time", np.arange(N), "identifier"),
        ("bird", SHUFFLED, "identifier"),
        ("Patient No", SHUFFLED**2, "identifier"),
        ("patients", SHUFFLED**2, "number"),
        ("ID", [*map(str, range(N - 1)), "15A"], "identifier"),
        ("Unnamed: 0", np.arange(N) % 15, "identifier"),  # six tables, stacked
        ("Unnamed: 0.1", np.random.default_rng(0).integers(0, 500, N), "identifier"),
        ("...1", SHUFFLED**2, "identifier"),
    ],
)
def test_a_name_and_its_cells_give_the_role_together(name, cells, role):
    assert fitted(KPrototypes, PLAIN.assign(**{name: cells})).column_roles_[name] == role


def test_two_orders_of_the_rows_are_ranks_but_one_order_twice_is_a_counter():
    ranks = fitted(KPrototypes, PLAIN.assign(wealth=SHUFFLED, crime=SHUFFLED[::-1]))
    counters = fitted(KPrototypes, PLAIN.assign(case=SHUFFLED, bird=SHUFFLED))
    assert [*ranks.column_roles_.values()][-2:] == ["number"] * 2
    assert [*counters.column_roles_.values()][-2:] == ["identifier"] * 2
