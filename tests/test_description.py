"""describe() and the columns' importances."""

import json
import operator
import pickle
import zipfile

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import each_estimator, table_for
from sklearn.datasets import load_iris
from sklearn.feature_selection import SelectFromModel

from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes, KPrototypes, load, save
from ckmeans.explain import sample
from ckmeans.explain.quantiles import QUARTILES, SortedColumn

OPERATORS = {
    ">": operator.gt,
    "<=": operator.le,
    "in": pd.Series.isin,
    "not in": lambda cells, values: cells.notna() & ~cells.isin(values),
}


def customers(n=600, seed=0):
    """Three groups, with a long tail, a typo, gaps and a category."""
    rng, group = np.random.default_rng(seed), np.arange(n) % 3
    X = pd.DataFrame(
        {
            "spend": np.exp(rng.normal(5 + group, 0.4)).round(2),
            "age": rng.normal(np.array([30, 55, 40])[group], 6).round(),
            "plan": np.where(rng.random(n) < 0.8, np.array(list("abc"))[group], "d"),
        }
    )
    X.loc[5, "age"] = 4000
    X.loc[::11, "age"] = X.loc[::13, "plan"] = None
    return X


def counts_of(rule, X, is_own):
    passed = np.all([OPERATORS[c.operator](X[c.name], c.value) for c in rule.conditions], axis=0)
    return (passed & is_own).sum(), (passed & ~is_own).sum()


def assert_matches_pandas(description, X, labels):
    for cluster in description.clusters:
        is_own = labels == cluster.label
        assert cluster.rule.exact
        assert (cluster.rule.covered, cluster.rule.let_in) == counts_of(cluster.rule, X, is_own)
        sides = [(trait, ~is_own) for trait in cluster.columns]
        sides += [(trait, labels == cluster.nearest.label) for trait in cluster.nearest.columns]
        for trait, is_other in sides:
            here, there = X[trait.name][is_own].dropna(), X[trait.name][is_other].dropna()
            if trait.kind == "category":
                assert_allclose(trait.shares, [(s == trait.typical).mean() for s in (here, there)])
                assert trait.typical != trait.elsewhere
                continue
            assert_allclose([trait.typical, trait.elsewhere], [here.median(), there.median()])
            assert_allclose(trait.quartiles, here.quantile([0.25, 0.75]))
            assert_allclose(trait.elsewhere_quartiles, there.quantile([0.25, 0.75]))


def reloaded(model, tmp_path):
    save(model, tmp_path / "model")
    return load(tmp_path / "model")


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["model.json"])
    change(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, content)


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
    assert found["pay"].typical == pytest.approx(X.pay[rich].median())
    assert found["pay"].elsewhere == pytest.approx(X.pay[~rich].median())
    assert found["pay"].weight == model.feature_weights_[1, 2]
    assert "pilot in 100% (elsewhere 0%)" in str(model.describe())


@pytest.mark.parametrize("k", [2, 3, 5, 9])
def test_elsewhere_is_the_median_of_all_other_rows(k):
    X = table_for(AdaptiveKMeans, gaps=True)
    model = AdaptiveKMeans(k, random_state=0).fit(X)
    told = [(c.label, column) for c in model.describe().clusters for column in c.columns]
    expected = [np.nanmedian(X[model.labels_ != label, column.name]) for label, column in told]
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


@pytest.mark.parametrize("cls", [AdaptiveKMeans, AdaptiveMixture, KModes, KPrototypes])
def test_figures_and_rule_counts_are_those_of_pandas(cls, tmp_path):
    X = customers()
    if cls is AdaptiveKMeans:
        X = X[["spend", "age"]]
    elif cls is KModes:
        X = pd.DataFrame(table_for(cls, gaps=True))
    model = cls(3, random_state=0).fit(X)
    assert_matches_pandas(model.describe(), X, model.labels_)
    for copy in reloaded(model, tmp_path), pickle.loads(pickle.dumps(model)):
        assert copy.describe().to_dict() == model.describe().to_dict()


def test_weights_count_as_repeated_rows():
    X, weights = customers(), np.arange(600) % 4
    model = KPrototypes(3, random_state=0).fit(X, sample_weight=weights)
    repeated = X.loc[X.index.repeat(weights)]
    assert_matches_pandas(model.describe(), repeated, model.labels_.repeat(weights))


def test_quantiles_inside_and_outside_are_numpys_despite_ties():
    rng = np.random.default_rng(0)
    cells, labels, repeats = rng.integers(1, [[9], [6], [4]], (3, 40))
    column = SortedColumn(cells * 1.0, labels, repeats * 1.0, 6)
    assert np.isnan(column.inside(QUARTILES)[0]).all()
    for k in range(1, 6):
        for found, rows in (column.inside, labels == k), (column.outside, labels != k):
            expected = np.quantile(cells[rows].repeat(repeats[rows]), QUARTILES)
            assert_allclose(found(QUARTILES)[k], expected)


def test_a_rule_has_round_thresholds_and_the_users_words():
    X = pd.DataFrame({"price": np.tile([1234.0, 8765.0, 9321.0, 9876.0], 20)})
    X["cut"] = np.tile(["Ideal", "Ideal", "Ideal", "Fair"], 20)
    cluster = KPrototypes(4, init=X[:4]).fit(X).describe().clusters[2]
    assert cluster.rule.text.startswith("price above 9,000 ")
    assert cluster.coverage() == "covers 20 of its 20 rows (100%) and lets in no others"


def test_copies_of_a_column_are_named_and_leave_room_for_what_parts_neighbours():
    rng, group = np.random.default_rng(0), np.arange(600) % 3
    size = 20 * (group == 0) + rng.normal(size=600)
    X = pd.DataFrame({f"size{i}": size + rng.normal(0, 0.1, 600) for i in range(6)})
    X["age"] = 9 * (group == 1) - 9 * (group == 2) + rng.normal(size=600)
    clusters = AdaptiveKMeans(3, init=X[:3]).fit(X).describe().clusters
    (told,) = (trait for trait in clusters[0].columns if trait.name != "age")
    assert len(told.goes_with) == 5
    assert [cluster.nearest.label for cluster in clusters[1:]] == [2, 1]
    assert [cluster.nearest.columns[0].name for cluster in clusters[1:]] == ["age", "age"]


def test_a_tight_column_is_told_by_its_band_and_not_by_two_like_medians():
    rng, tight = np.random.default_rng(0), np.arange(600) % 2 == 0
    X = pd.DataFrame({"x": 30 * tight + rng.normal(size=600)})
    X["rating"] = rng.normal(355, np.where(tight, 3, 100))
    trait = AdaptiveKMeans(2, init=X[:2]).fit(X).describe().clusters[0].columns[1]
    inside = X.rating.between(*trait.band, inclusive="right")
    assert_allclose(trait.shares, [inside[tight].mean(), inside[~tight].mean()])


def test_a_mostly_unknown_column_says_how_little_it_rests_on():
    X = {"sure": list("a" * 10 + "b" * 10), "vague": ["x", *[None] * 9, *"y" * 9, {"x", "y"}]}
    model = BeliefKModes(2, init=[list("ax"), list("by")]).fit(X)
    assert "only 10% known" in str(model.describe())


def test_a_later_edit_of_the_table_changes_nothing():
    X = table_for(AdaptiveKMeans)
    model, twin = (AdaptiveKMeans(3, random_state=0).fit(rows) for rows in (X, X.copy()))
    X[:] = 0
    assert str(model.describe()) == str(twin.describe())


def test_no_file_holds_the_rows(tmp_path):
    X = table_for(AdaptiveKMeans, 2000)
    model = AdaptiveKMeans(3, random_state=0).fit(X)
    pickled = pickle.dumps(model)
    save(model, tmp_path / "model")
    for content in pickled, (tmp_path / "model").read_bytes():
        assert sum(cell.tobytes() in content for cell in X.flat) < 0.02 * X.size


@pytest.mark.parametrize("container", [np.asarray, lambda X: da.from_array(X, (2000, 2))])
def test_a_large_table_is_sampled_with_its_small_cluster(container, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 1000)
    X = np.random.default_rng(0).normal(size=(6000, 2)) + 6 * (np.arange(6000) % 2)[:, None]
    X[100:120] += 50
    model = AdaptiveKMeans(3, init=X[[0, 1, 100]]).fit(container(X))
    large, _, small = model.describe().clusters
    assert "covers about" in large.coverage()
    assert large.rule.covered == pytest.approx(large.size, rel=0.02)
    assert small.columns[0].typical == pytest.approx(np.median(X[100:120, small.columns[0].name]))


@pytest.mark.parametrize("saved", [False, True])
def test_a_stream_is_described_whole(saved, tmp_path):
    X = customers(1200)
    X.loc[900::7, "plan"] = "new"
    model = KPrototypes(3, random_state=0).fit(X[:600])
    model = reloaded(model, tmp_path) if saved else model
    for first in range(600, 1200, 8):
        model.partial_fit(X[first : first + 8])
    labels = model.predict(X)
    for cluster in model.describe().clusters:
        is_own = labels == cluster.label
        assert_allclose(cluster.rule.covered, counts_of(cluster.rule, X, is_own)[0], rtol=0.1)
        for trait in (trait for trait in cluster.columns if trait.kind != "category"):
            assert trait.typical == pytest.approx(X[trait.name][is_own].median(), rel=0.1)


def test_a_file_without_a_portrait_gives_means_and_says_so(tmp_path):
    X = [[-0.1], [-0.2], [0.3], [10.0], [11.0], [15.0]]
    save(AdaptiveKMeans(2, init=[[0], [10]]).fit(X), tmp_path / "model")
    rewrite(tmp_path / "model", lambda document: document.update(portrait=None))
    model = load(tmp_path / "model")
    assert "0 (elsewhere 12)" in str(model.describe())
    description = model.partial_fit(X).describe()
    assert description.clusters[0].rule is None and "Numbers are means" in str(description)


@pytest.mark.parametrize("change", [{"column": 9}, {"operator": "in"}, {"operand": "1"}])
def test_a_rule_that_does_not_fit_its_model_is_refused(change, tmp_path):
    save(AdaptiveKMeans(3, random_state=0).fit(table_for(AdaptiveKMeans)), tmp_path / "model")
    rewrite(tmp_path / "model", lambda d: d["portrait"]["rules"][0]["tests"][0].update(change))
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "model")


def test_a_wide_table_is_described_by_its_telling_columns():
    X = np.random.default_rng(0).normal(size=(40, 1500))
    X[::2, [700, 1400]] += 30
    cluster = (
        AdaptiveKMeans(2, init=[X[::2].mean(0), X[1::2].mean(0)]).fit(X).describe().clusters[0]
    )
    assert {cluster.columns[0].name, cluster.rule.conditions[0].name} <= {700, 1400}
