"""Tables with too little in them, or at the ends of float64, still give a usable model."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from samples import letters, numbers, with_gaps

from ckmeans import AdaptiveKMeans, AdaptiveMixture, KPrototypes, load, save

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
MODELS = {
    **{c: (AdaptiveMixture, {"covariance": c}) for c in ("auto", "diagonal", "shared", "own")},
    "AdaptiveKMeans": (AdaptiveKMeans, {"n_init": 2}),
    "KPrototypes": (KPrototypes, {"n_init": 2}),
}
X, RNG = numbers(60), np.random.default_rng(0)
TABLES = {
    "duplicate rows": (X[:5].repeat(12, axis=0), 4),
    "as many clusters as distinct rows": (X[:5].repeat([40, 9, 2, 1, 1], axis=0), 5),
    "collinear columns": (np.c_[X[:, :2], X[:, 0], 3 * X[:, 1] - X[:, 0]], 3),
    "collinear columns with gaps": (with_gaps(X[:, :1] * [1, 2, -3, 4]), 3),
    "a constant column": (np.c_[X, np.full(60, 0.1)], 3),
    "a column with one cell": (np.c_[X, [1] + [np.nan] * 59], 3),
    "columns never seen together": (np.where(np.indices(X.shape).sum(axis=0) % 2, X, np.nan), 3),
    "constant within clusters": (np.c_[X, np.arange(60) % 3 * 1e3], 3),
    "zero-inflated counts": (RNG.geometric(0.1, (90, 4)) * (RNG.random((90, 4)) < 0.15), 4),
    "one-hot": (np.eye(4)[np.arange(60) % 4], 3),
    "more columns than rows": (numbers(8, 50), 3),
    "more columns than a covariance takes": (numbers(9, 230, apart=9), 3),
    "K near n": (X[:12], 11),
    "K equal to n": (X[:12], 12),
    "one row": (X[:1], 1),
    "two rows": (X[:2], 2),
    "one column": (X[:, :1], 3),
    "all constant": (np.ones((30, 3)), 1),
    "all constant, with too many clusters": (np.zeros((30, 3)), 3),
    "huge": (X * 1e150, 3),
    "tiny": (X * 1e-150, 3),
    "huge and tiny, with long tails": (np.exp(X) * [1e150, 1e-150, -1e150, -1e-150], 3),
    "many orders of magnitude": (10 ** RNG.uniform(-150, 150, (60, 2)), 3),
    "a large offset": (X + 1e12, 3),
    "groups very far apart": (X + 1e9 * (np.arange(60) % 2)[:, None], 2),
    "a huge cell": (np.r_[X, [[1e200, 0, 0, -1e200]]], 3),
}


def assert_usable(model, X, n_filled):
    distances = model.transform(X)
    assert len(set(model.labels_)) == n_filled
    assert_array_equal(model.labels_, model.predict(X))
    assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert np.isfinite(distances).all() and np.isfinite(model.feature_importances_).all()
    assert np.isfinite(model.feature_weights_).all() and str(model.describe())
    if isinstance(model, AdaptiveMixture):
        assert_allclose(model.predict_proba(X).sum(axis=1), 1)
        assert np.isfinite(model.score_samples(X)).all()
        assert all(np.linalg.eigvalsh(c).min() > 0 for c in model.state_.components.covariances)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("table", TABLES)
def test_a_degenerate_table_gives_a_usable_model(kind, table, tmp_path):
    (cls, settings), (X, k) = MODELS[kind], TABLES[table]
    model = cls(k, random_state=0, **settings).fit(X)
    assert_usable(model, X, min(k, len(pd.DataFrame(X).drop_duplicates())))
    save(model, tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").transform(X), model.transform(X))
    assert np.isfinite(model.partial_fit(X).transform(X)).all()


@pytest.mark.parametrize("kind", [kind for kind in MODELS if kind != "AdaptiveKMeans"])
@pytest.mark.parametrize("with_numbers", [False, True])
def test_blank_and_constant_columns_of_categories_change_nothing(kind, with_numbers):
    cls, settings = MODELS[kind]
    plain = pd.DataFrame(np.c_[letters(60), X] if with_numbers else letters(60)).add_prefix("v")
    ordered = pd.CategoricalDtype(["low", "high"], ordered=True)
    padded = plain.assign(
        blank=pd.Categorical([None] * 60),
        constant="a",
        unknown=[{None: 1.0}] * 60,
        blank_order=pd.Series([None] * 60, dtype=ordered),
        constant_order=pd.Series(["low"] * 60, dtype=ordered),
    )
    found, expected = (cls(3, init=T[:3], **settings).fit(T) for T in (padded, plain))
    assert_allclose(found.transform(padded), expected.transform(plain), atol=1e-6)
    assert_usable(cls(3, random_state=0, **settings).fit(padded), padded, 3)


cells = st.sampled_from([0.0, 1, 2, -3, 0.5, 999, 1e6]) | st.integers(-50, 50).map(float)
tables = arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=25), elements=cells)


@hypothesis_settings(max_examples=100)
@given(
    st.sampled_from(list(MODELS)),
    tables,
    st.integers(1, 6),
    st.sampled_from([1, 1e-150, 1e140]),
    st.booleans(),
)
def test_any_small_table_gives_a_usable_model(kind, X, k, unit, gaps):
    cls, settings = MODELS[kind]
    X, k = np.r_[X[:1], with_gaps(X, 0.3 * gaps)[1:]] * unit, min(k, len(X))
    model = cls(k, random_state=0, **settings).fit(X)
    # Rows that differ only by a gap, or by a cell that was pulled in, count as equal.
    exact = not (gaps or model.transforms_)
    assert_usable(model, X, min(k, len(np.unique(X, axis=0))) if exact else len(set(model.labels_)))
