"""Small tables with overlapping clusters, so that a fit takes several iterations."""

from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from sklearn.base import clone

from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes, KPrototypes

N, K = 600, 3
UNEVEN = (0, 2, 301, 0, 1, 296, 0)
ESTIMATORS = AdaptiveKMeans, KModes, BeliefKModes, KPrototypes, AdaptiveMixture
MIXED = KPrototypes, AdaptiveMixture


def numbers(n=N, d=4, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=(n, d)) + 1.5 * (np.arange(n) % K)[:, None]) * np.arange(1, d + 1)


def codes(n=N, d=6, seed=0):
    rng = np.random.default_rng(seed)
    return np.where(
        rng.random((n, d)) < 0.5, (np.arange(n) % K)[:, None], rng.integers(0, 5, (n, d))
    )


def frame(estimator):
    """Gaps, a value that only the last rows have, and late uncertain cells where they are taken."""
    rng = np.random.default_rng(1)
    floats = numbers()
    floats[:, 1:][rng.random((N, 3)) < 0.05] = np.nan
    words = np.array(list("vwxyz"), object)[codes()]
    words[:, 1:][rng.random((N, 5)) < 0.05] = None
    words[-4:, 2] = "a rare one"
    if estimator in (BeliefKModes, *MIXED):
        for row in range(400, N, 7):
            share = rng.uniform(0.1, 0.8)
            words[row, 0] = {"v", "w"}
            words[row, 1] = {"x": share, frozenset("yz"): 0.9 - share, None: 0.1}
    numeric = pd.DataFrame(floats).add_prefix("x")
    coded = pd.DataFrame(words, dtype=object).add_prefix("c")
    if estimator in MIXED:
        return pd.concat([coded.iloc[:, :3], numeric, coded.iloc[:, 3:]], axis=1)
    return numeric if estimator is AdaptiveKMeans else coded


def array(estimator):
    return numbers() if estimator is AdaptiveKMeans else codes()


def started(estimator, X, **settings):
    """An estimator that starts from the first rows."""
    if estimator in MIXED and isinstance(X, np.ndarray):
        settings["categorical"] = [0, 2]
    return estimator(K, init=X[:K], **settings)


def chunked(X, lengths=UNEVEN):
    if isinstance(X, np.ndarray):
        return da.from_array(X, (lengths, *X.shape[1:]))
    parts = [dask.delayed(X.iloc[a:b]) for a, b in pairwise(np.cumsum([0, *lengths]))]
    return dd.from_delayed(parts, meta=X.iloc[:0], verify_meta=False)


def assert_same_fit(model, X, lazy, weights=None, lazy_weights=None):
    """Returns the two fitted models."""
    expected = clone(model).fit(X, sample_weight=weights)
    found = clone(model).fit(lazy, sample_weight=weights if lazy_weights is None else lazy_weights)
    np.testing.assert_array_equal(np.asarray(found.labels_), expected.labels_)
    assert found.n_iter_ == expected.n_iter_
    np.testing.assert_allclose(found.cluster_sizes_, expected.cluster_sizes_)
    np.testing.assert_allclose(found.feature_weights_, expected.feature_weights_, rtol=1e-9)
    cost = {AdaptiveKMeans: "inertia_", AdaptiveMixture: "objective_history_"}.get(
        type(model), "cost_"
    )
    np.testing.assert_allclose(getattr(found, cost), getattr(expected, cost), rtol=1e-9)
    return expected, found
