"""What the two functions return, and when two such results agree."""

from typing import NamedTuple

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

# Below the smallest normal number a float has too few digits for a relative tolerance.
UNDERFLOW = np.finfo(float).tiny


class Outputs(NamedTuple):
    labels: np.ndarray
    centroids: np.ndarray
    weights: np.ndarray
    history: np.ndarray
    entropy: np.ndarray

    @classmethod
    def from_struct(cls, struct, case):
        """Restore the shapes that MAT files lose: a 1 x 1 matrix comes back as a scalar."""
        matrix = (case.K, case.X.shape[1])
        shapes = (-1, matrix, matrix, -1, matrix)
        pairs = zip(cls._fields, shapes, strict=True)
        return cls(*(np.reshape(struct[field], shape) for field, shape in pairs))


def assert_close(actual, expected, rtol, what):
    assert actual.shape == expected.shape, f"{what}: shape {actual.shape}, not {expected.shape}"
    assert_allclose(actual, expected, rtol=rtol, atol=UNDERFLOW, equal_nan=False, err_msg=what)


def assert_same_clustering(actual, expected, X):
    labels, centroids, weights, history = actual
    assert len(history) == len(expected.history), "number of steps"
    assert_array_equal(labels, expected.labels, err_msg="labels")
    assert centroids.shape == expected.centroids.shape
    # A mean near zero is a difference of large terms, so the column's size sets the scale.
    assert np.all(abs(centroids - expected.centroids) <= 1e-12 * abs(X).max(axis=0)), "centroids"
    assert_close(weights, expected.weights, 1e-10, "weights")
    assert_close(history, expected.history, 1e-10, "history")


def assert_same_entropy_weights(actual, expected):
    assert_close(actual, expected.entropy, 1e-12, "entropy weights")
