"""describe() and the columns' importances."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import each_estimator, table_for
from sklearn.datasets import load_iris
from sklearn.feature_selection import SelectFromModel

from ckmeans import AdaptiveKMeans, KModes, KPrototypes


def test_clusters_are_described_in_the_users_names_and_units():
    rng, rich = np.random.default_rng(0), np.arange(400) >= 300
    X = pd.DataFrame(
        {
            "noise": rng.normal(size=400),
            "job": np.where(rich, "pilot", "clerk"),
            "pay": np.where(rich, 9e4, 3e4) + rng.normal(0, 2000, 400),
            "coin": rng.choice(["heads", "tails"], 400),
        }
    )
    model = KPrototypes(2, init=X.iloc[[0, -1]]).fit(X)
    cluster = model.describe(top=2).clusters[1]
    found = {column.name: column for column in cluster.columns}
    assert (cluster.label, cluster.size, cluster.share) == (1, 100, 0.25)
    assert set(found) == {"job", "pay"}
    assert (found["job"].typical, found["job"].elsewhere) == ("pilot", "clerk")
    assert found["pay"].typical == pytest.approx(X.pay[rich].mean())
    assert found["pay"].elsewhere == pytest.approx(X.pay[~rich].mean())
    assert found["pay"].weight == model.feature_weights_[1, 2]
    assert "pilot in 100% (elsewhere 0%)" in str(model.describe())


@pytest.mark.parametrize("k", [2, 3, 5, 9])
def test_elsewhere_is_the_mean_of_all_other_rows(k):
    X = table_for(AdaptiveKMeans, gaps=True)
    model = AdaptiveKMeans(k, random_state=0).fit(X)
    told = [(c.label, column) for c in model.describe().clusters for column in c.columns]
    expected = [np.nanmean(X[model.labels_ != label, column.name]) for label, column in told]
    assert len(told) >= k
    assert_allclose([column.elsewhere for _, column in told], expected)


@each_estimator
def test_a_description_is_ranked_and_ready_for_json(cls):
    model = cls(3, random_state=0).fit(table_for(cls, gaps=True))
    for cluster in json.loads(json.dumps(model.describe(3).to_dict(), allow_nan=False))["clusters"]:
        contrasts = [column["contrast"] for column in cluster["columns"]]
        assert 0 < len(contrasts) <= 3 and contrasts == sorted(contrasts, reverse=True)
    assert model.feature_importances_.sum() == pytest.approx(1)


@each_estimator
def test_one_cluster_has_nothing_to_set_it_apart(cls):
    model = cls(1).fit(table_for(cls))
    assert model.describe().clusters[0].columns == []
    assert not model.feature_importances_.any()


@pytest.mark.parametrize("kind", ["outlier", "flag"])
@pytest.mark.parametrize("k", [2, 3, 4])
def test_a_nearly_constant_column_is_not_important(kind, k):
    extra = np.random.default_rng(0).normal(size=150) if kind == "outlier" else np.zeros(150)
    extra[7] = 9999 if kind == "outlier" else 1
    X = np.column_stack([load_iris().data, extra])
    model = AdaptiveKMeans(k, random_state=0).fit(X)
    assert model.feature_importances_[4] < model.feature_importances_[:4].min()
    large = [cluster for cluster in model.describe(top=2).clusters if cluster.size > 10]
    assert 4 not in [column.name for cluster in large for column in cluster.columns]


@pytest.mark.parametrize("cls", [AdaptiveKMeans, KModes])
def test_select_from_model_keeps_the_telling_columns(cls):
    rng, truth = np.random.default_rng(0), np.arange(300) % 3
    X = rng.integers(0, 5, (300, 8))
    X[:, [1, 4, 6]] = 10 * truth[:, None] + (rng.random((300, 3)) < 0.1)
    selector = SelectFromModel(cls(3, random_state=0)).fit(X)
    assert selector.get_support(indices=True).tolist() == [1, 4, 6]


def test_the_frame_has_a_row_per_cluster_and_column_with_the_shares_of_a_category():
    rows = {"a": list("xxxxyyyy"), "b": list("pppqqqqq"), "c": list("uuuuvvvv")}
    frame = KModes(2, init=[list("xpu"), list("yqv")]).fit(rows).describe().to_frame()
    assert frame[["cluster", "name"]].to_numpy().tolist() == [[k, j] for k in (0, 1) for j in "acb"]
    assert frame["shares"].tolist()[2::3] == [[0.75, 0.0], [1.0, 0.25]]
