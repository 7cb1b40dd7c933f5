"""`init` as a function, called as scikit-learn calls it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from samples import each_of_the_kmeans_family, numbers, table_for
from scipy import sparse

from ckmeans import AdaptiveKMeans, load, save


@each_of_the_kmeans_family
def test_the_cheapest_of_its_starts_wins(cls, tmp_path):
    X, starts = table_for(cls), []

    def some_rows(X, n_clusters, random_state):
        starts.append(X[random_state.permutation(len(X))[:n_clusters]])
        return starts[-1]

    settings = {"scale": True} if "scale" in cls().get_params() else {}
    model = cls(5, init=some_rows, n_init=4, random_state=0, **settings).fit(X)
    runs = [cls(5, init=start, **settings).fit(X) for start in starts]
    assert len({run.score(X) for run in runs}) > 1 and len(runs) == 4
    assert_array_equal(model.labels_, max(runs, key=lambda run: run.score(X)).labels_)
    save(model, tmp_path / "model.ckm")
    assert_array_equal(load(tmp_path / "model.ckm").predict(X), model.labels_)


@pytest.mark.parametrize(
    ("container", "received"),
    [
        (np.ndarray.tolist, np.ndarray),
        (pd.DataFrame, np.ndarray),
        (sparse.coo_matrix, sparse.csr_matrix),
    ],
)
def test_it_gets_numbers_in_a_form_that_has_rows(container, received):
    def first_rows(X, n_clusters, random_state):
        assert type(X) is received
        return X[:n_clusters]

    X = numbers()
    model = AdaptiveKMeans(3, init=first_rows, n_init=1).fit(container(X))
    assert_array_equal(model.labels_, AdaptiveKMeans(3, init=X[:3]).fit(X).labels_)


def test_centres_of_the_wrong_shape_are_refused():
    with pytest.raises(ValueError, match=r"init has shape \(2, 4\)"):
        AdaptiveKMeans(3, init=lambda X, k, random_state: X[:2]).fit(numbers())
