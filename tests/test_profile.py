"""profile(), against pandas."""

import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import each_estimator, table_for
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ckmeans import AdaptiveKMeans, AdaptiveMixture, KPrototypes, profile
from ckmeans.explain import sample
from ckmeans.sources import mapped_input

CLUSTERED = ["spend", "plan", "age"]


@pytest.fixture(scope="module")
def X():
    rng, group = np.random.default_rng(0), np.arange(900) % 3
    X = pd.DataFrame(
        {
            "churn": np.where(rng.random(900) < 0.1 + 0.3 * group, "yes", "no"),
            "spend": np.exp(rng.normal(5 + group, 0.4)),
            "plan": np.where(rng.random(900) < 0.8, np.array(list("abc"))[group], "d"),
            "age": rng.normal(30 + 15 * group, 4),
            "revenue": rng.normal(100 * group, 20),
        }
    )
    X.loc[::11, "age"] = X.loc[::13, "plan"] = X.loc[::17, "churn"] = None
    return X


@pytest.fixture(scope="module")
def model(X):
    return KPrototypes(3, random_state=0).fit(X[CLUSTERED])


def assert_matches_pandas(found, X, labels):
    assert found.sizes == np.bincount(labels).tolist()
    for column in found.columns:
        groups = [X[column.name], *(cells for _, cells in X[column.name].groupby(labels))]
        for figures, cells in zip([column.overall, *column.clusters], groups, strict=True):
            assert figures.missing == pytest.approx(cells.isna().mean())
            if column.kind == "number":
                assert_allclose([figures.median, figures.mean], [cells.median(), cells.mean()])
                assert_allclose(figures.quartiles, cells.quantile([0.25, 0.75]))
            else:
                shares = cells.value_counts(normalize=True).reindex(column.values, fill_value=0)
                assert_allclose(figures.shares, shares)


@pytest.mark.parametrize("cls", [KPrototypes, AdaptiveMixture])
@pytest.mark.parametrize(
    "container",
    [
        lambda X: X,
        lambda X: pl.DataFrame(X.astype(object).where(X.notna(), None).to_dict("list")),
        lambda X: X.to_dict("list"),
        lambda X: dd.from_pandas(X, npartitions=3),
    ],
)
def test_every_figure_is_that_of_pandas(cls, container, X):
    model = cls(3, random_state=0).fit(X[CLUSTERED])
    found = profile(model, container(X), also=["churn", "revenue"])
    assert [column.name for column in found.columns] == [*CLUSTERED, "churn", "revenue"]
    assert [column.clustered for column in found.columns] == [True] * 3 + [False] * 2
    assert found.exact
    assert_matches_pandas(found, X, model.labels_)


def test_also_may_be_a_name_a_series_a_frame_or_a_dict(model, X):
    expected = profile(model, X, "churn").to_dict()
    lazy = dd.from_pandas(X[["churn"]], npartitions=4)
    for also in X.churn, X[["churn"]], {"churn": X.churn.tolist()}, lazy:
        assert profile(model, X[CLUSTERED], also).to_dict() == expected


def test_differences_are_in_standard_deviations_of_the_table(model, X):
    names, matrix = profile(model, X).differences()
    assert names == ["spend", "plan: a", "plan: b", "plan: c", "plan: d", "age"]
    age = X.age.clip(*X.age.quantile([0.01, 0.99]))
    expected = (age.groupby(model.labels_).mean() - age.mean()) / age.std(ddof=0)
    assert_allclose(matrix[-1], expected)


@each_estimator
def test_it_prints_and_is_ready_for_json_even_with_empty_clusters(cls):
    X = table_for(cls, gaps=True)
    model = cls(3, random_state=0).fit(X)
    for rows in X, X[:1]:
        found = profile(model, rows, {"blank": np.full(len(rows), np.nan)})
        assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["sizes"] == found.sizes
        assert "Cluster 2" in str(found) and "nan" not in str(found)
        assert set(found.to_frame()["name"]) == {*range(X.shape[1]), "blank"}


def test_a_pipeline_takes_extra_columns(X):
    steps = StandardScaler(), AdaptiveKMeans(3, random_state=0)
    pipeline = make_pipeline(*steps).fit(X[["spend", "age"]])
    found = profile(pipeline, X, ["spend", "churn"])
    assert found["spend"].overall.median == pytest.approx(X.spend.median())


def test_a_large_map_is_sampled_and_stays_in_step_with_also(X, tmp_path, monkeypatch):
    monkeypatch.setattr(mapped_input, "BLOCK_CELLS", 500)
    monkeypatch.setattr(sample, "MOST_ROWS", 200)
    np.save(tmp_path / "X.npy", X[["spend", "revenue"]].to_numpy())
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    model = AdaptiveKMeans(3, random_state=0).fit(mapped)
    found = profile(model, mapped, {"label": model.labels_})
    assert not found.exact and found.sizes == model.cluster_sizes_.tolist()
    assert_allclose([figures.mean for figures in found["label"].clusters], [0, 1, 2])


def test_mistakes_are_named(model, X):
    with pytest.raises(ValueError, match="'chrun'"):
        profile(model, X, ["chrun"])
    with pytest.raises(ValueError, match="also has 5 rows, but X has 900"):
        profile(model, X, X[["churn"]][:5])
    with pytest.raises(ValueError, match=r"now missing:\n- age\n"):
        profile(model, X.drop(columns="age"))
