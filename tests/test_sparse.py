"""Sparse rows, against their dense copies, a plain oracle and scikit-learn."""

import pickle
import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score as ari

import ckmeans
from benchmarks.datasets import topics
from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes, KPrototypes
from ckmeans.sources import sparse_input

TEXT, TOPIC = topics(300, 900, 4, 30, seed=0, topical=0.5)
PLAIN = {"metric": "euclidean", "weighting": "none", "scale": False}
SETTINGS = [{}, PLAIN, {"metric": "euclidean"}, {"beta": 2}, {"beta": 3, "scale": True}]


def fitted(X, k=4, sample_weight=None, **settings):
    return AdaptiveKMeans(k, random_state=0, **settings).fit(X, sample_weight=sample_weight)


def scattered(n=60, d=150, seed=0):
    """Signed entries, with no two rows at the same distance from a third."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) * (rng.random((n, d)) < 0.06)
    X[:, 0] = rng.normal(3, 1, n)
    return X


def untidy(X):
    """Unsorted, with each entry in two halves, stored zeros and 64-bit indices."""
    X = X.tocsr()
    columns = [np.r_[row.indices[::-1], 5, row.indices] for row in X]
    values = [np.r_[row.data[::-1] / 2, 0, row.data / 2] for row in X]
    out = sparse.csr_matrix(X.shape)
    out.data, out.indices = np.concatenate(values), np.concatenate(columns).astype(np.int64)
    out.indptr = np.cumsum([0, *map(len, columns)])
    return out


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize(
    "container",
    [
        *(getattr(sparse, f"{form}_array") for form in ("csr", "csc", "coo", "lil", "dok", "bsr")),
        sparse.dia_matrix,
        untidy,
        lambda X: X.toarray(),
        lambda X: pd.DataFrame(X.toarray()),
        lambda X: pd.DataFrame(X.toarray()).astype(pd.SparseDtype(float, 0)),
        lambda X: da.from_array(X.toarray(), chunks=(100, -1)),
    ],
)
def test_the_container_changes_nothing(container):
    expected, X = fitted(TEXT), container(TEXT)
    model = fitted(X)
    assert ari(TOPIC, expected.labels_) == 1
    assert_array_equal(np.asarray(model.labels_), expected.labels_)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_, rtol=1e-12, atol=1e-15)
    assert_allclose(np.asarray(model.transform(X)), expected.transform(TEXT), rtol=1e-12)


def test_the_callers_matrix_is_left_as_it_was():
    X = untidy(3 * TEXT)
    before = [part.copy() for part in (X.data, X.indices, X.indptr)]
    fitted(X, metric="cosine").predict(X)
    for part, kept in zip((X.data, X.indices, X.indptr), before, strict=True):
        assert_array_equal(part, kept)


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("density", [0.05, 0.4])
def test_sparse_and_dense_copies_give_the_same_labels(settings, density):
    X = sparse.random(80, 130, density, random_state=0, data_rvs=np.ones, dtype=np.int8)
    assert_array_equal(fitted(X, **settings).labels_, fitted(X.toarray(), **settings).labels_)


@given(
    seed=st.integers(0, 10**6),
    k=st.sampled_from([1, 2, 3, 5, 9, 17, 35]),
    beta=st.sampled_from([None, 2, 2.5]),
    scale=st.booleans(),
    dtype=st.sampled_from([np.float64, np.float32]),
)
def test_a_fit_ends_where_the_formulas_say(seed, k, beta, scale, dtype):
    X = scattered(seed=seed).astype(dtype).astype(float)
    counts = np.random.default_rng(seed).integers(1, 4, len(X))
    settings = {"beta": beta} if beta else {"weighting": "none"}
    model = fitted(
        sparse.csr_array(X.astype(dtype)), k, counts, init=X[:k], scale=scale, tol=0, **settings
    )
    assert model.state_.schema.sparse

    repeated, labels = X.repeat(counts, axis=0), model.labels_.repeat(counts)
    std = repeated.std(axis=0)
    unit = np.where(std > 0, std, 1) if scale else np.ones_like(std)
    steps = np.ptp(X, axis=0) / np.maximum([len(set(column)) - 1 for column in X.T], 1)
    floor = 0.2 * np.mean((std / unit)[std > 0] ** 2) + (steps / unit) ** 2 / 12
    members = [repeated[labels == c] for c in range(k)]
    centres = np.array([rows.mean(axis=0) for rows in members])
    assert_allclose(model.cluster_centers_, centres, atol=1e-13)
    terms = ((X[:, None] - centres) / unit) ** 2
    if beta:
        dispersions = np.array([rows.var(axis=0) for rows in members]) / unit**2
        weights = (dispersions + floor) ** (-1 / (beta - 1)) * (std > 0)
        weights /= weights.sum(axis=1, keepdims=True)
        assert_allclose(model.feature_weights_, weights, rtol=1e-9)
        distances = (weights**beta * (terms + floor)).sum(axis=2)
    else:
        smoothing = 0.2 * np.mean((std / unit) ** 2)
        distances = (terms + smoothing).sum(axis=2) / X.shape[1] ** 2
    assert_allclose(model.transform(sparse.csr_array(X)), distances, rtol=1e-9)
    assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert model.inertia_ == pytest.approx(distances.min(axis=1) @ counts)


@pytest.mark.parametrize("k", [2, 4, 7, 20, 41])
def test_plain_settings_follow_scikit_learn_on_every_instruction_set(k, instruction_set):
    X = sparse.csr_matrix(scattered(400))
    start = X[:k].toarray()
    theirs, ours = KMeans(k, init=start, tol=0).fit(X), fitted(X, k, init=start, tol=0, **PLAIN)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-13)


@pytest.mark.parametrize("settings", SETTINGS)
def test_threads_change_no_bit(settings):
    X, _ = topics(1500, 3000, 6, 20, seed=1, topical=0.2)
    one, many = (fitted(X, 6, n_jobs=n, n_init=3, **settings) for n in (1, 3))
    assert_array_equal(one.transform(X), many.transform(X))


@pytest.mark.parametrize("init", ["k-means++", "random", "farthest", "cao", "huang", TEXT[:4]])
def test_every_start_takes_sparse_rows(init):
    model = fitted(TEXT, init=init, n_init=2)
    assert_array_equal(model.labels_, model.predict(TEXT))
    assert model.score(TEXT) == pytest.approx(-model.inertia_)


def test_small_topics_are_found_beside_large_ones():
    X, topic = topics(3000, 8000, 12, 40, seed=2)
    kept = (topic < 3) | (np.arange(len(topic)) < 600)
    assert ari(topic[kept], fitted(X[kept], 12).labels_) > 0.98


def test_a_measurement_in_large_units_does_not_drown_the_flags():
    income = np.random.default_rng(0).normal(40_000, 9000, (len(TOPIC), 1))
    X = sparse.hstack([TEXT > 0, income])
    assert ari(TOPIC, fitted(X).labels_) > 0.95


def test_memory_follows_the_entries():
    X, topic = topics(20_000, 100_000, 3, 20, seed=0, topical=0.6)  # 16 GB if it were dense
    tracemalloc.start()
    model = fitted(X, 3, n_init=2)
    model.describe(), model.transform(X), ckmeans.scorer(model, X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 120e6 and ari(topic, model.labels_) > 0.95


def test_a_large_ordinary_table_is_filled_in_a_block_at_a_time(monkeypatch):
    X = np.maximum(np.random.default_rng(0).normal(size=(500, 8)), 0)
    expected = fitted(X, init=X[:4])
    monkeypatch.setattr(sparse_input, "MOST_WHOLE_CELLS", 0)
    monkeypatch.setattr("ckmeans.sources.mapped_input.BLOCK_CELLS", 1000)
    monkeypatch.setattr("ckmeans.columns.sparse.MOST_DENSE_CELLS", 1000)
    model = fitted(sparse.csr_array(X), init=X[:4])
    assert_array_equal(model.labels_, expected.labels_)
    assert_array_equal(expected.predict(sparse.csc_array(X)), expected.labels_)


def test_batches_sorted_by_topic_end_with_every_topic_and_exact_means():
    model = AdaptiveKMeans(4, random_state=0)
    for rows in np.array_split(np.argsort(TOPIC, kind="stable"), 9):
        model.partial_fit(TEXT[rows])
    assert ari(TOPIC, labels := model.predict(TEXT)) > 0.95
    assert model.cluster_sizes_.sum() == len(labels)
    pooled = model.cluster_sizes_ @ model.state_.stats.reference
    assert_allclose(pooled, np.ravel(TEXT.sum(axis=0)), atol=1e-12)


def test_a_description_lists_each_clusters_top_terms():
    model, X = fitted(TEXT), TEXT.toarray()
    names = [f"word{j}" for j in range(X.shape[1])]
    description = model.describe(3, names=names)
    for card in description.clusters:
        own = model.labels_ == card.label
        best = np.argsort(X[~own].mean(axis=0) - X[own].mean(axis=0))[:3]
        assert [term.name for term in card.columns] == [names[j] for j in best]
        assert_allclose([term.typical for term in card.columns], X[own][:, best].mean(axis=0))
        assert names[best[0]] in str(description)
    with pytest.raises(ValueError, match="each of the 900 columns"):
        model.describe(names=names[1:])


def test_choose_k_finds_the_topics_and_no_structure_in_noise():
    model = AdaptiveKMeans(random_state=0, n_init=3)
    choice = ckmeans.choose_k(model, TEXT, range(2, 8))
    assert choice.best_k == 4 and choice.has_structure
    with pytest.warns(UserWarning, match="no clear structure"):
        ckmeans.choose_k(model, topics(300, 900, 4, 30, seed=0, topical=0)[0], range(2, 5))


def test_the_tools_take_a_model_of_sparse_rows():
    model = fitted(TEXT)
    assert ckmeans.stability(model, TEXT, n_refits=2).verdict == "stable"
    assert ckmeans.silhouette(model, TEXT) == ckmeans.silhouette(model, TEXT.toarray()) > 0
    assert_array_equal(ckmeans.outliers(model, TEXT), ckmeans.outliers(model, TEXT.toarray()))
    assert ckmeans.profile(model, TEXT).sizes == model.cluster_sizes_.tolist()
    assert ckmeans.plot.discriminants(model, TEXT).collections


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_saved_or_pickled_model_goes_on_alike(settings, tmp_path):
    model = fitted(TEXT, **settings)
    ckmeans.save(model, tmp_path / "model.ckm")
    copies = ckmeans.load(tmp_path / "model.ckm"), pickle.loads(pickle.dumps(model))
    description, after = str(model.describe()), model.partial_fit(TEXT[:50]).transform(TEXT)
    for copy in copies:
        assert str(copy.describe()) == description
        assert_array_equal(copy.partial_fit(TEXT[:50]).transform(TEXT), after)


def test_a_model_of_sparse_rows_takes_dense_ones_with_gaps():
    model, X = fitted(TEXT), TEXT.toarray()
    X[::2, :100] = np.nan
    assert np.mean(model.predict(X) == model.labels_) > 0.98
    assert np.isfinite(model.partial_fit(X).cluster_centers_).all()


@pytest.mark.parametrize("cls", [AdaptiveMixture, KModes, BeliefKModes, KPrototypes])
def test_the_other_estimators_say_which_one_can(cls):
    with pytest.raises(TypeError, match=r"sparse.*AdaptiveKMeans"):
        cls(2).fit(TEXT)


@pytest.mark.parametrize(
    ("value", "word"), [(np.nan, "NaN"), (-np.inf, "Inf"), (1e200, r"1e\+200")]
)
def test_a_bad_entry_is_named(value, word):
    X = TEXT.tolil()
    X[7, 33] = value
    for call in fitted, fitted(TEXT).predict:
        with pytest.raises(ValueError, match=f"row 7, column 33, .*{word}"):
            call(X)


def test_a_column_that_sparse_arithmetic_would_lose_is_refused_or_kept_dense():
    X = scattered()
    X[:, 0] = 1e12 + 100 * (np.arange(len(X)) % 2)
    with pytest.raises(ValueError, match=r"Column 0 .* Subtract its mean"):
        fitted(sparse.csr_array(X), 2, **PLAIN)
    assert ari(X[:, 0], fitted(X, 2, **PLAIN).labels_) == 1


@pytest.mark.parametrize("part", ["indices", "indptr"])
@pytest.mark.parametrize("value", [-1, 10**6])
@pytest.mark.parametrize("form", ["csr", "csc"])
def test_a_malformed_matrix_is_refused(part, value, form):
    X = TEXT.asformat(form, copy=True)
    getattr(X, part)[5] = value
    with pytest.raises(ValueError, match="malformed"):
        fitted(X)


@pytest.mark.filterwarnings("ignore:Only . of the")
@pytest.mark.parametrize("n_distinct", [1, 2, 3])
def test_few_distinct_rows_give_valid_labels(n_distinct):
    X = TEXT[np.arange(3 * n_distinct) % n_distinct]
    model = fitted(X, 3)
    assert len(set(model.labels_)) == n_distinct and model.inertia_ < 1e-12
    assert set(fitted(sparse.csr_array((5, 200)), 3).labels_) == {0}
