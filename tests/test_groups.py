"""Weights for groups of columns."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import letters, numbers, table_for, with_gaps
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks.datasets import topics
from ckmeans import AdaptiveKMeans, KPrototypes, load, plot, save

GROUPS = {"telling": range(5), "irrelevant": slice(5, None)}
TRUTH = np.arange(300) % 3
each_taker = pytest.mark.parametrize("cls", [AdaptiveKMeans, KPrototypes])


def irrelevant(n_factors, n_columns=500):
    rng = np.random.default_rng(n_factors)
    factors = rng.normal(size=(300, n_factors)) @ rng.normal(size=(n_factors, n_columns))
    return factors + 0.3 * rng.normal(size=factors.shape)


def telling():
    return np.random.default_rng(0).normal(size=(300, 5)) + 5 * np.eye(5)[TRUTH]


@each_taker
@pytest.mark.parametrize("n_factors", [1, 4])
def test_five_telling_columns_are_heard_beside_500_correlated_ones(cls, n_factors):
    X = np.hstack([telling(), irrelevant(n_factors)])
    grouped = cls(3, column_groups=GROUPS, random_state=0).fit(X)
    assert ari(TRUTH, grouped.labels_) > 0.97
    assert (grouped.group_weights_[:, 0] > grouped.group_weights_[:, 1]).all()
    assert ari(TRUTH, cls(3, random_state=0).fit(X).labels_) < 0.1


def test_groups_may_hold_categories_and_gaps():
    answers = np.where(irrelevant(1, 120) > 0, "yes", "no")
    X = pd.DataFrame(with_gaps(np.hstack([letters(300, 5, redrawn=0.1), answers]), 0.05))
    model = KPrototypes(3, column_groups=GROUPS, random_state=0).fit(X)
    assert ari(TRUTH, model.labels_) > 0.9


def test_a_partitioned_table_gives_the_same_clusters():
    X = np.hstack([telling(), irrelevant(2, 40)])
    model = AdaptiveKMeans(3, column_groups=GROUPS, random_state=0)
    assert_array_equal(model.fit_predict(da.from_array(X, (100, -1))), model.fit_predict(X))


@each_taker
def test_one_column_a_group_changes_nothing(cls):
    X = table_for(cls)
    groups = {f"g{j}": [j] for j in range(X.shape[1])}
    grouped, plain = (cls(3, column_groups=g, random_state=0).fit(X) for g in (groups, None))
    assert_array_equal(grouped.transform(X), plain.transform(X))
    assert_array_equal(grouped.group_weights_, plain.feature_weights_)


def test_a_groups_weight_follows_the_mean_precision_of_its_columns():
    X = np.array([[-1.0, -1, -2, -2], [1, 1, 2, 2]])  # dispersions 1, and then 1, 4 and 4
    model = AdaptiveKMeans(1, column_groups={"rest": [1, 2, 3]}, smoothing=0, scale=False).fit(X)
    assert model.group_names_ == ["rest", 0]
    assert_allclose(model.group_weights_, [[1 / 3, 2 / 3]])
    assert_allclose(model.feature_weights_, [[2 / 3, 2 / 9, 1 / 18, 1 / 18]])


def test_copies_of_a_column_in_one_group_count_as_that_column():
    X, settings = numbers(), {"beta": 2, "scale": True}
    copies = X[:, [0, 1, 2, 3, 3, 3]]
    grouped = AdaptiveKMeans(3, column_groups={"same": [3, 4, 5]}, init=copies[:3], **settings)
    plain = AdaptiveKMeans(3, init=X[:3], **settings)
    assert_allclose(grouped.fit_transform(copies), plain.fit_transform(X))


def test_sparse_rows_take_groups():
    X, topic = topics(200, 600, 3, 30, 0, 0.6)
    model = AdaptiveKMeans(3, column_groups={"a": slice(300), "b": slice(300, 600)}, random_state=0)
    assert ari(topic, model.fit_predict(X)) > 0.95
    assert_allclose(model.group_weights_.sum(axis=1), 1)


def test_groups_are_described_drawn_and_saved(tmp_path):
    X = pd.DataFrame(np.hstack([telling(), irrelevant(1, 30)])).add_prefix("x")
    groups = {"telling": X.columns[:5], "irrelevant": slice(5, None)}
    model = AdaptiveKMeans(3, column_groups=groups, random_state=0).fit(X)
    save(model, tmp_path / "model.ckm")
    for each in model, load(tmp_path / "model.ckm"):
        description = each.describe()
        assert [list(card.groups.values()) for card in description.clusters] == (
            model.group_weights_.tolist()
        )
        assert "Weights of the groups: telling" in str(description)
        ax = plot.groups(each)
        assert [label.get_text() for label in ax.get_xticklabels()] == list(groups)
        assert_array_equal(ax.images[0].get_array(), model.group_weights_)
    assert_array_equal(each.fit_predict(X), model.labels_)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([[0, 1], [2, 3]], "must be a dict"),
        ({"a": [0, 1], "b": [1]}, "Column 1 is in both 'a' and 'b'"),
        ({"a": []}, r"\['a'\] has no columns"),
        ({"a": [9]}, r"\['a'\] has 9, which is no column"),
        ({"a": slice("x", "y")}, "a slice takes column numbers"),
    ],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        AdaptiveKMeans(3, column_groups=groups).fit(numbers())
