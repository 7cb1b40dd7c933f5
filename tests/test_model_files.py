"""save and load: exact round trips, and clear refusals."""

import datetime as dt
import json
import pickle
import uuid
import zipfile
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from samples import T, column, each_estimator, numbers, table_for

from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes, KPrototypes, load, save


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.ckm"


def reloaded(model, path):
    save(model, path)
    return load(path)


def assert_same(a, b, X):
    assert type(a) is type(b)
    assert a.transform(X).tobytes() == b.transform(X).tobytes()
    assert (a.score(X), a.n_iter_, str(a.describe())) == (b.score(X), b.n_iter_, str(b.describe()))
    assert_array_equal(a.predict(X), b.predict(X))
    assert_array_equal(a.labels_, b.labels_)


@each_estimator
@pytest.mark.parametrize("container", [np.asarray, lambda X: pd.DataFrame(X).add_prefix("é")])
def test_a_loaded_model_predicts_and_goes_on_learning_bit_for_bit(cls, container, path):
    X, new = (container(table_for(cls, seed=seed, gaps=True)) for seed in (0, 1))
    model = cls(3, column_weights={1: 2.5}, random_state=0).fit(X)
    loaded = reloaded(model, path)
    assert loaded.get_params() == model.get_params()
    assert_same(loaded, model, new)
    assert_same(loaded.partial_fit(new), model.partial_fit(new), X)
    assert_same(reloaded(model, path), model, X)


@pytest.mark.parametrize(
    "model",
    [
        KPrototypes(2, gamma=0.5, init=T[::2]),
        KPrototypes(2, categorical=pd.Index(["c"]), category_costs={"c": {("a", "b"): 3}}),
        KPrototypes(2, frames={"c": T.c}, column_weights=pd.Series({"x": 2})),
        KModes(2, weighting="power", category_costs={"c": pd.Series(list("bza"))}),
        BeliefKModes(2, ignorance="compare", frames=[set("abz"), range(12)]),
        AdaptiveMixture(2, covariance="own", scale=False, init=T[::2]),
        AdaptiveMixture(2, category_costs={"c": list("bza")}),
        AdaptiveMixture(2, frames={"c": T.c}, column_weights=pd.Series({"x": 2})),
    ],
)
def test_settings_survive_for_a_new_fit(model, path):
    loaded = reloaded(model.set_params(random_state=0).fit(T), path)
    assert_same(loaded, model, T)
    assert_same(loaded.fit(T), model, T)


VALUES = [
    *(True, 2**70, 0.1, -np.inf, "", "é\0\ud800", b"\xff", (1, ("a", None)), np.float32(0.3)),
    *(Decimal("1.10"), Fraction(1, 3), uuid.UUID(int=5), dt.date(2020, 1, 2), dt.time(3, 4)),
    *(dt.datetime(2021, 1, 2, 3), dt.timedelta(1, 2, 3), np.datetime64("2022-01-02T03:04")),
    *(pd.Timestamp("2023-01-01", tz="Europe/Paris"), pd.Interval(0, 1.5), pd.Period("2020-03")),
]


@pytest.mark.parametrize("cls", [KModes, BeliefKModes])
def test_every_type_of_value_survives(cls, path):
    X = column(*VALUES, *VALUES)
    loaded = reloaded(cls(len(VALUES), init=X[: len(VALUES)]).fit(X), path)
    assert loaded.cluster_centroids_.ravel().tolist() == VALUES
    assert loaded.predict(X).tolist() == list(range(len(VALUES))) * 2


atoms = st.integers() | st.text() | st.binary() | st.floats(allow_nan=False) | st.dates()
categories = st.recursive(atoms, lambda x: st.tuples(x, x) | st.frozensets(x), max_leaves=4)


@pytest.mark.filterwarnings("ignore:Column")
@given(st.lists(categories, min_size=1, max_size=6, unique=True))
def test_any_categories_survive(path, values):
    X = column(*values)
    assert_array_equal(
        reloaded(KModes(len(X), init=X).fit(X), path).transform(X), 1 - np.eye(len(X))
    )


def test_notes_come_back_and_the_file_is_json_and_plain_arrays(path):
    save(KPrototypes(2).fit(T), path, notes={"or": "ou", "drop": ["id"]})
    assert load(path).notes_ == {"or": "ou", "drop": ["id"]}
    with zipfile.ZipFile(path) as archive:
        document = json.loads(archive.read("model.json"))
        for name, (dtype, *shape) in document["arrays"].items():
            assert len(archive.read(f"{name}.bin")) == np.dtype(dtype).itemsize * np.prod(shape)
        assert len(archive.namelist()) == 1 + len(document["arrays"])


def test_a_failed_save_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "model.ckm"
    path.write_text("old")
    for model in KModes(1).fit([[object()]]), KModes(), "model":
        with pytest.raises((TypeError, ValueError), match=r"cannot hold|fitted"):
            save(model, path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_truncated_or_foreign_file_is_refused(path, tmp_path):
    model = AdaptiveKMeans(2).fit(numbers())
    save(model, path)
    np.savez(tmp_path / "other.npz", a=[1])
    whole, other = path.read_bytes(), (tmp_path / "other.npz").read_bytes()
    cut = [whole[:size] for size in [*range(0, len(whole), 97), len(whole) - 1]]
    for content in *cut, pickle.dumps(model), b"a,b\n1,2\n", other:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a ckmeans model file"):
            load(path)


def test_a_newer_file_asks_for_an_upgrade(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "ckmeans-model", "version": 99}))
    with pytest.raises(ValueError, match=r"version 99.*Upgrade"):
        load(path)
