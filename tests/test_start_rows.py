"""The rows that a fixed start chose."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import letters

from ckmeans import AdaptiveKMeans, BeliefKModes, KModes, KPrototypes, load, save


@pytest.mark.filterwarnings("ignore:.*no information")
@pytest.mark.parametrize("container", [np.array, lambda X: da.from_array(X, chunks=2)])
def test_they_count_the_rows_that_took_no_part(container, tmp_path):
    X = container(np.array([[np.nan], [500], [4], [0], [np.nan], [4], [10]]))
    model = AdaptiveKMeans(3, init="farthest", scale=False)
    save(model.fit(X, sample_weight=[1, 0, 1, 1, 1, 1, 1]), tmp_path / "model.ckm")
    assert load(tmp_path / "model.ckm").start_rows_.tolist() == [3, 6, 2]


@pytest.mark.parametrize("estimator", [KModes, BeliefKModes, KPrototypes])
@pytest.mark.parametrize("init", ["farthest", "cao"])
def test_starting_from_them_gives_the_same_fit(estimator, init):
    X = letters()
    model = estimator(4, init=init).fit(X)
    assert_array_equal(estimator(4, init=X[model.start_rows_]).fit_predict(X), model.labels_)
    assert not hasattr(model.set_params(init="auto").fit(X), "start_rows_")
