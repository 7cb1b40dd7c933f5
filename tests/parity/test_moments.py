"""Means and variances are summed in row order, whichever way the table is walked."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ckmeans.kernels.original import RowOrderMoments
from ckmeans.matlab.arguments import matrix

N_ROWS, K = 3001, 40


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("width", [1, 7, 18, 259])
def test_every_layout_rounds_as_a_running_sum_does(width, order, dtype):
    rng = np.random.default_rng(0)
    X = np.asarray(rng.normal(5, 1, (N_ROWS, width)), dtype, order)
    moments = RowOrderMoments(matrix(X).rows, K, 3)
    labels = rng.integers(0, K, N_ROWS, dtype=np.int32)
    moments.update(labels)
    labels[0] = (labels[0] + 1) % K  # Two clusters are counted again, and the others are kept.
    sizes, means, variances = moments.update(labels)
    for k in range(K):
        own = X[labels == k].astype(np.float64)
        mean = own.cumsum(axis=0)[-1] / len(own)
        assert sizes[k] == len(own)
        assert_array_equal(means[k], mean)
        assert_array_equal(variances[k], ((own - mean) ** 2).cumsum(axis=0)[-1] / (len(own) - 1))
