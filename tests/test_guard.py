"""`predict` names the columns that have changed since the fit, and is quiet on ordinary rows."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest

from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes, KPrototypes
from ckmeans._messages import for_command
from ckmeans.sources import mapped_input

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def customers(n, seed):
    rng = np.random.default_rng(seed)
    group = rng.integers(3, size=n)
    return pd.DataFrame(
        {
            "price": np.exp(3 + group + 0.4 * rng.normal(size=n)),
            "age": 30 + 15 * group + 3 * rng.normal(size=n),
            "refund": np.where(rng.random(n) < 0.1, 20 + rng.random(n), 0),
            "town": np.array(["ayr", "bath", "cork"])[group],
            "plan": pd.Categorical(rng.integers(1, 4, size=n)),
        }
    )


OLD, NEW = customers(600, 0), customers(300, 1)


@pytest.fixture(scope="module", params=[KPrototypes, AdaptiveMixture])
def model(request):
    return request.param(3, random_state=0).fit(OLD)


@pytest.mark.parametrize(
    ("name", "cells", "words"),
    [
        ("price", NEW.price * 100, "unit"),
        ("price", NEW.price / 100, "unit"),
        ("age", NEW.age * 12, "unit"),
        ("refund", NEW.refund * 100, "unit"),
        ("age", np.nan, "blank"),
        ("town", None, "blank"),
        ("town", NEW.town.str.upper(), "spelling"),
        ("plan", NEW.plan.astype(str), "spelling"),
        ("town", NEW.town + "shire", "never saw"),
    ],
)
def test_a_changed_column_is_named_alone(model, name, cells, words):
    with pytest.warns(UserWarning, match=f"Column '{name}' .*{words}") as caught:
        model.predict(NEW.assign(**{name: cells}))
    assert len(caught) == 1
    assert [c for c in NEW if repr(c) in str(caught[0].message)] == [name]


@pytest.mark.parametrize("method", ["predict", "transform", "predict_proba", "predict_sets"])
def test_one_warning_names_every_changed_column(method):
    model = AdaptiveMixture(3, random_state=0).fit(OLD[:150])
    with pytest.warns(UserWarning, match="'price'.*'age'.*'town'") as caught:
        getattr(model, method)(NEW.assign(price=NEW.price * 100, age=np.nan, town="AYR"))
    assert len(caught) == 1

    assert "ckmeans fit" in for_command(caught[0].message)


def test_ordinary_rows_pass_in_silence(model):
    labels = model.predict(NEW)
    batches = [OLD, *(NEW[labels == c] for c in range(3))]
    for name in "price", "age", "refund":
        batches += [NEW.nlargest(10, name), NEW.nsmallest(10, name)]
    batches.append(NEW.assign(town=NEW.town.mask(NEW.index % 4 == 0, "derby")))
    batches.append(NEW.assign(age=NEW.age.mask(NEW.index % 2 == 0)))
    wild = NEW.assign(price=1e9, age=np.nan, town="derby")
    for batch in *batches, wild[:1], wild[:5]:
        model.predict(batch)


def test_a_cluster_that_always_lacked_a_column_may_lack_it():
    X = OLD.assign(refund=OLD.age.where(OLD.town != "ayr"))
    KPrototypes(3, random_state=0).fit(X).predict(X[X.town == "ayr"])


@pytest.mark.parametrize("estimator", [KModes, BeliefKModes, KPrototypes, AdaptiveMixture])
def test_no_recognised_column_is_an_error(estimator):
    X = pd.DataFrame({"a": pd.Categorical([1, 2, 3] * 4), "b": list("xyz") * 4})
    model = estimator(3, random_state=0).fit(X)
    respelt = pd.DataFrame({"a": X.a.astype(str), "b": X.b.str.upper()})
    with pytest.raises(ValueError, match=r"recognises no column.*'a', 'b'.*spelling"):
        model.predict(respelt)
    model.predict(respelt[:1])


@pytest.fixture(scope="module")
def numeric():
    X = OLD[["price", "age"]].to_numpy()
    return AdaptiveKMeans(3, random_state=0).fit(X), X


def test_a_memory_map_gets_one_warning_and_none_for_one_block(numeric, tmp_path, monkeypatch):
    model, X = numeric
    monkeypatch.setattr(mapped_input, "BLOCK_CELLS", 60)
    mapped = np.memmap(tmp_path / "rows", float, "w+", shape=X.shape)
    mapped[:] = X
    mapped[:30, 1] *= 100
    model.predict(mapped)
    mapped[30:, 1] *= 100
    with pytest.warns(UserWarning, match="Column 1 .*unit") as caught:
        model.predict(mapped)
    assert len(caught) == 1


def test_dask_warns_when_the_labels_are_computed(numeric):
    model, X = numeric
    labels = model.predict(da.from_array(X * [1, 100], (200, 2)))
    with pytest.warns(UserWarning, match="Column 1 .*unit"):
        labels.compute(scheduler="synchronous")
