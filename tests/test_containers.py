"""Every container, dtype and layout gives the result of the plain one, and is left untouched."""

import copy
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import each_estimator, few_starts, letters, numbers, table_for

from ckmeans import AdaptiveKMeans, BeliefKModes, KModes, KPrototypes

WHOLE = np.abs(numbers(150, apart=4)).round()
AMOUNTS = [None if i % 9 == 4 else int(x) for i, x in enumerate(WHOLE[:, 0])]
WORDS = [None if i % 7 == 5 else x for i, x in enumerate(letters(150)[:, 0])]


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "big-endian": lambda X: X.astype(X.dtype.newbyteorder(">")),
    "masked": np.ma.masked_array,
    "lists": np.ndarray.tolist,
    "tuples": lambda X: tuple(map(tuple, X)),
    "pandas": pd.DataFrame,
    "polars": lambda X: pl.DataFrame(X, orient="row"),
    "dict": lambda X: dict(enumerate(X.T)),
}


def distances(cls, X):
    return cls(3, random_state=0, **few_starts(cls, 2)).fit_transform(X)


@each_estimator
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_same_result(cls, layout):
    for dtype in np.float64, np.float32, np.int16:
        found = distances(cls, LAYOUTS[layout](WHOLE.astype(dtype)))
        assert_allclose(found, distances(cls, WHOLE), rtol=1e-12)


@pytest.mark.parametrize("cls", [AdaptiveKMeans, KModes])
@pytest.mark.parametrize("dtype", ["f2", "g", "i1", "u1", "u2", "i4", "u8", "O"])
def test_any_numeric_dtype_gives_the_same_result(cls, dtype):
    assert_allclose(distances(cls, WHOLE.astype(dtype)), distances(cls, WHOLE), rtol=1e-12)


@pytest.mark.parametrize("dtype", ["U1", "U9", "S3"])
def test_arrays_of_strings_are_categories(dtype):
    assert_array_equal(distances(KModes, letters().astype(dtype)), distances(KModes, letters()))


def assert_as_plain(cls, frame):
    plain = {"x": AMOUNTS, "c": WORDS, "y": WHOLE[:, 1]}
    model = cls(3, random_state=0, **few_starts(cls, 2)).fit(frame)
    for X in frame, plain:
        assert_allclose(model.transform(X), distances(cls, plain), rtol=1e-12)


@pytest.mark.parametrize("cls", [KModes, BeliefKModes, KPrototypes])
@pytest.mark.parametrize(
    ("amounts", "words"),
    [
        ("float64", "object"),
        ("float32", "str"),
        ("Int64", "string[python]"),
        ("UInt8", "string[pyarrow]"),
        ("Float32", "category"),
        ("int16[pyarrow]", pd.CategoricalDtype(list("zedcba"))),
        ("double[pyarrow]", "large_string[pyarrow]"),
        ("Sparse[float]", "object"),
        ("object", "object"),
    ],
    ids=str,
)
def test_pandas_dtypes_give_the_same_result(cls, amounts, words):
    frame = pd.DataFrame(
        {"x": pd.Series(AMOUNTS, dtype=amounts), "c": pd.Series(WORDS, dtype=words)}
    )
    assert_as_plain(cls, frame.assign(y=WHOLE[:, 1]).set_axis(np.arange(150)[::-1] // 2))


@pytest.mark.parametrize("cls", [KModes, BeliefKModes, KPrototypes])
@pytest.mark.parametrize(
    ("amounts", "words"),
    [
        (pl.Float64, pl.String),
        (pl.Float32, pl.Categorical),
        (pl.UInt8, pl.Enum(list("zedcba"))),
        (pl.Int128, pl.String),
        (pl.Decimal(10, 2), pl.String),
    ],
    ids=str,
)
def test_polars_dtypes_give_the_same_result(cls, amounts, words):
    frame = pl.DataFrame({"x": AMOUNTS, "c": WORDS, "y": WHOLE[:, 1]})
    frame = frame.cast({"x": amounts, "c": words})
    assert_as_plain(cls, pl.concat([frame[:70], frame[70:]], rechunk=False))


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"b": [True, False, True], "c": pd.Categorical([1, 2, 2]), "x": [1, 2, 4]}),
        pd.DataFrame(
            {"b": pd.array([True, None, False]), "c": [True, None, False], "x": [1, 2, 4]}
        ),
        pl.DataFrame({"b": [True, None, False], "c": [b"1", b"2", None], "x": [1, 2, 4]}),
    ],
)
def test_booleans_and_declared_categories_are_categorical(frame):
    assert KPrototypes(2).fit(frame).categorical_.tolist() == [True, True, False]


@pytest.mark.parametrize("cls", [AdaptiveKMeans, KModes])
def test_masked_cells_and_decimal_nan_are_gaps(cls):
    mask = np.zeros(WHOLE.shape, bool)
    mask[::5, 1] = True
    expected = distances(cls, np.where(mask, np.nan, WHOLE))
    assert_allclose(distances(cls, np.ma.masked_array(WHOLE.astype(int), mask)), expected)
    assert_allclose(distances(cls, np.where(mask, Decimal("NaN"), WHOLE)), expected)


@each_estimator
def test_input_is_never_written_to_or_kept(cls):
    X, counts = table_for(cls, gaps=True), np.arange(120.0) % 3
    given = X, X[:3].copy(), counts, np.ones(X.shape[1])
    before = copy.deepcopy(given)
    model = cls(3, init=given[1], column_weights=given[3])
    model.fit(X, sample_weight=counts).partial_fit(X, sample_weight=counts)
    model.score(X, sample_weight=counts)
    expected = model.transform(X)
    for array, original in zip(given, before, strict=True):
        assert pd.DataFrame(array).equals(pd.DataFrame(original))
        array[:] = 7
    assert_array_equal(model.transform(before[0]), expected)
