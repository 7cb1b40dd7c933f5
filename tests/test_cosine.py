"""The cosine metric, and the rule by which "auto" takes it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import numbers
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.preprocessing import normalize

from benchmarks.datasets import blobs, topics
from ckmeans import AdaptiveKMeans, load, save

TABLES = {"dense": numbers(90, 6), "sparse": topics(90, 400, 3, 20, 0, 0.6)[0].toarray()}
each_table = pytest.mark.parametrize("X", TABLES.values(), ids=TABLES)


def fitted(X, k=3, **settings):
    return AdaptiveKMeans(k, **{"metric": "cosine", "random_state": 0} | settings).fit(X)


def spherical_k_means(X, centres):
    labels = None
    while labels is None or (labels != cdist(X, centres, "cosine").argmin(axis=1)).any():
        labels = cdist(X, centres, "cosine").argmin(axis=1)
        centres = normalize([normalize(X[labels == c]).sum(axis=0) for c in range(len(centres))])
    return labels, centres


@given(name=st.sampled_from(list(TABLES)), seed=st.integers(0, 10**6))
def test_it_is_spherical_k_means_whatever_the_rows_lengths(name, seed):
    rng = np.random.default_rng(seed)
    X = TABLES[name] * 10 ** rng.uniform(-5, 5, (90, 1))
    start = X[rng.choice(90, 3, replace=False)] + rng.normal(0, 1e-9, (3, X.shape[1]))
    labels, centres = spherical_k_means(X, start)
    model = fitted(X, init=start, tol=0)
    assert_array_equal(model.labels_, labels)
    assert_allclose(model.cluster_centers_, centres, atol=1e-12)
    distances = cdist(X, centres, "cosine")
    assert_allclose(model.transform(sparse.csr_array(X)), distances, atol=1e-12)
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum())


@pytest.mark.parametrize("factor", [1e-250, 1e250])
def test_rows_too_long_or_short_to_square_keep_their_direction(factor):
    X = TABLES["dense"]
    assert_allclose(fitted(X * factor).transform(X), fitted(X).transform(X), atol=1e-12)


@each_table
@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_auto_takes_it_only_if_every_row_has_length_1(X, container):
    X = normalize(X)
    assert fitted(container(X), metric="auto").metric_ == "cosine"
    assert fitted(container(X.astype(np.float32).round(4)), metric="auto").metric_ == "cosine"
    assert fitted(container(X), metric="auto", scale=True).metric_ == "euclidean"
    X[-1] *= 1.1
    assert fitted(container(X), metric="auto").metric_ == "euclidean"


def test_rows_of_flags_are_not_directions():
    X = np.eye(3)[np.arange(30) % 3, 1:]  # the first category is a row of zeros
    model = fitted(X, metric="auto")
    assert model.metric_ == "euclidean" and ari(np.arange(30) % 3, model.labels_) == 1


def counts_of_words(longest):
    """Three topics of 100 words each, in documents of many lengths."""
    rng = np.random.default_rng(0)
    truth, chances = np.arange(150) % 3, rng.dirichlet(np.full(100, 0.1), 3)
    X = np.zeros((150, 300))
    for row, topic in zip(X, truth, strict=True):
        length = int(np.exp(rng.uniform(np.log(12), np.log(longest))))
        row[100 * topic : 100 * topic + 100] = rng.multinomial(length, chances[topic])
    return X, truth


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("longest", "factor"), [(20, 1), (2000, 1), (2000, 0.37)])
def test_raw_counts_are_clustered_by_topic_and_not_by_length(container, longest, factor):
    X, truth = counts_of_words(longest)
    model = fitted(container(factor * X), metric="auto")
    assert model.metric_ == "cosine" and ari(truth, model.labels_) == 1


def test_counts_stay_euclidean_if_they_have_signs_or_keep_their_units():
    X = counts_of_words(2000)[0]
    assert fitted(X, metric="auto", scale=False).metric_ == "euclidean"
    assert fitted(X * (-1) ** np.arange(300), metric="auto").metric_ == "euclidean"


@each_table
def test_a_row_of_zeros_takes_no_part_and_goes_to_the_largest_cluster(X):
    X = normalize(X[:80])
    with pytest.warns(UserWarning, match="no information in row 0"):
        model = fitted(np.vstack([0 * X[:1], X]), metric="auto")
    assert model.labels_[0] == model.cluster_sizes_.argmax()
    assert_allclose(model.cluster_centers_, fitted(X).cluster_centers_, atol=1e-15)
    distances = model.transform(np.vstack([0 * X[:1], X]))[0]
    assert_allclose(distances, 1)
    assert distances.argmin() == model.labels_[0]
    with pytest.raises(ValueError, match="Every row of X is zero"):
        fitted(0 * X)


@each_table
def test_a_column_of_weight_c_counts_as_c_copies(X):
    counts = np.arange(X.shape[1]) % 3
    start = X[:3] + 0.01
    weighed = fitted(X, init=start, column_weights=counts)
    copied = fitted(X.repeat(counts, axis=1), init=start.repeat(counts, axis=1))
    assert_allclose(weighed.transform(X), copied.transform(X.repeat(counts, axis=1)), atol=1e-12)


@each_table
def test_it_survives_saving_and_assigned_centres_are_directions(X, tmp_path):
    save(model := fitted(X), tmp_path / "model.ckm")
    loaded = load(tmp_path / "model.ckm")
    assert_array_equal(loaded.transform(5 * X), model.transform(5 * X))
    loaded.cluster_centers_ = 7 * X[:3]
    assert_allclose(loaded.transform(X), cdist(X, X[:3], "cosine"), atol=1e-12)


@pytest.mark.parametrize(("n", "d", "k"), [(240, 768, 8), (1500, 32, 30)])
def test_the_default_finds_the_clusters_of_embeddings(n, d, k):
    X, truth = blobs(n, d, k, seed=0, apart=14)
    assert ari(truth, AdaptiveKMeans(k, random_state=0).fit(normalize(X)).labels_) > 0.99


def test_bad_settings_and_cells_are_named():
    X = TABLES["dense"].copy()
    with pytest.raises(ValueError, match="metric must be"):
        fitted(X, metric="manhattan")
    with pytest.raises(ValueError, match="StandardScaler"):
        fitted(X, scale=True)
    X[4, 2] = np.inf
    with pytest.raises(ValueError, match="row 4, column 2, is infinite"):
        fitted(X)
