"""partial_fit recovers from a first batch that is unlike the rest, and otherwise only adds up."""

import numpy as np
import pytest
from samples import each_estimator, each_taker_of_numbers, few_starts, letters, uncertain
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

from ckmeans import AdaptiveKMeans, BeliefKModes, KModes, load, save

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
N = 450
TRUTH = np.arange(N) % 3
BY_CLASS = np.argsort(TRUTH, kind="stable")


def three_groups(cls, coins=False):
    rng = np.random.default_rng(0)
    numbers = (5 * np.eye(3, 4)[TRUTH] + rng.normal(size=(N, 4))) * [1, 10, 0.1, 3]
    words, flips = letters(N, 8, redrawn=0.3), rng.integers(0, 2, (N, 2 * coins))
    X = {AdaptiveKMeans: numbers, KModes: words, BeliefKModes: uncertain(N, 10)}.get(cls)
    return np.hstack([np.hstack([numbers, words[:, :3]]) if X is None else X, flips])


def new(cls):
    return cls(3, random_state=0, **few_starts(cls, 10))


def assert_as_good_as_fit(model, X):
    whole = adjusted_rand_score(TRUTH, new(type(model)).fit_predict(X))
    assert adjusted_rand_score(TRUTH, model.predict(X)) > whole - 0.08 > 0.85
    assert model.cluster_sizes_.sum() == pytest.approx(N)


@each_estimator
@pytest.mark.parametrize(
    ("n_batches", "coins"), [(9, False), (9, True), (7, False), (7, True), (30, False), (90, False)]
)
def test_batches_sorted_by_class_are_as_good_as_a_fit(cls, n_batches, coins):
    X, model = three_groups(cls, coins), new(cls)
    for rows in np.array_split(BY_CLASS, n_batches):
        model.partial_fit(X[rows])
    assert_as_good_as_fit(model, X)


@each_taker_of_numbers
@pytest.mark.parametrize("load_table", [load_iris, load_wine])
def test_real_classes_that_touch_are_found_as_by_a_fit(cls, load_table):
    X, classes = load_table(return_X_y=True)  # they come sorted
    model = new(cls)
    for batch in np.array_split(X, 9):
        model.partial_fit(batch)
    whole = adjusted_rand_score(classes, new(cls).fit_predict(X))
    assert adjusted_rand_score(classes, model.predict(X)) > whole - 0.05 > 0.8


@each_taker_of_numbers
def test_a_sorted_stream_longer_than_the_sample_is_as_good_as_a_fit(cls, monkeypatch):
    monkeypatch.setattr("ckmeans.explain.sample.MOST_ROWS", 100)
    X, model = three_groups(cls), new(cls)
    for rows in np.array_split(BY_CLASS, 4):
        model.partial_fit(X[rows])
    assert_as_good_as_fit(model, X)
    assert (model.cluster_sizes_ % 1 == 0).all()


@each_estimator
def test_a_model_recovers_although_it_is_saved_between_batches(cls, tmp_path):
    X, model = three_groups(cls), new(cls)
    for rows in np.array_split(BY_CLASS, 9):
        save(model.partial_fit(X[rows]), tmp_path / "model")
        model = load(tmp_path / "model")
    assert_as_good_as_fit(model, X)


@each_estimator
@pytest.mark.parametrize("size", [3, 10, 100])
def test_representative_batches_keep_the_first_ones_scaling(cls, size):
    X = three_groups(cls, coins=True)[np.random.default_rng(0).permutation(N)]
    model = new(cls).partial_fit(X[:100])
    metric = model.state_.metric
    for first in range(100, N, size):
        model.partial_fit(X[first : first + size])
    # A refit would have learned these anew.
    assert model.state_.metric.floor is metric.floor


@each_taker_of_numbers
@pytest.mark.parametrize("size", [1, 3, 50])
def test_a_typo_in_a_later_batch_takes_no_cluster(cls, size):
    X = three_groups(cls)
    spoiled = X.copy()
    spoiled[300, 0] = -999
    model = new(cls)
    for batch in np.split(spoiled, [300, 300 + size]):
        model.partial_fit(batch)
    assert_as_good_as_fit(model, X)
    centres = getattr(model, "cluster_centroids_", None)
    centres = model.cluster_centers_ if centres is None else centres
    assert np.sort(centres[:, 0]) == pytest.approx([0, 0, 5], abs=0.4)


@each_taker_of_numbers
@pytest.mark.parametrize("size", [3, 200])
@pytest.mark.parametrize("column", ["counted", "constant", "without weight"])
def test_an_infinite_cell_in_a_later_batch_is_named_wherever_it_is(cls, size, column):
    X = np.random.default_rng(0).normal(size=(400, 3))
    X[:, 1] *= column != "constant"
    model = cls(2, column_weights=[1, column != "without weight", 1]).partial_fit(X[:200])
    before, batch = model.state_, X[200 : 200 + size]
    batch[0], batch[2, 1] = np.nan, np.inf
    for rows, place in (batch, 2), (batch[1:], 1):
        with pytest.raises(ValueError, match=rf"(?i)row {place}, column 1.* is infinite"):
            model.partial_fit(rows)
    assert model.state_ is before
