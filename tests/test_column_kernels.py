"""The kernels that survey and code columns, against their plain definitions."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from ckmeans import AdaptiveKMeans, KModes
from ckmeans.columns.raw import RawTable
from ckmeans.columns.sparse import from_scipy
from ckmeans.kernels.distinct import FEW_VALUES, count_values
from ckmeans.kernels.recoding import recode
from ckmeans.kernels.sorted_cells import SortedCells

# Every length around the words that a text is read in, with twins that differ in a single byte.
TEXTS = [
    *(
        "a" * at + "b" + "a" * (n - at - 1)
        for n in (1, 2, 3, 4, 7, 8, 9, 16, 17, 33)
        for at in range(n)
    ),
    *("a" * n for n in range(20)),
    *("\0", "a\0", "é", "日本語のとても長い言葉", None),
]


def in_chunks(cells, kind):
    """With an offset into the first chunk, and an empty one."""
    first = pa.array(["unseen", None, "unseen", *cells[:100]], kind)[3:]
    return pa.chunked_array([first, pa.array([], kind), pa.array(cells[100:], kind)])


TEXT_COLUMNS = {
    "pandas": lambda cells: pd.Series(cells, dtype="string[pyarrow]"),
    "pandas, in Python": lambda cells: pd.Series(cells, dtype="string[python]"),
    "short offsets": lambda cells: pd.Series(
        pd.arrays.ArrowExtensionArray(in_chunks(cells, pa.string()))
    ),
    "long offsets": lambda cells: pd.Series(
        pd.arrays.ArrowExtensionArray(in_chunks(cells, pa.large_string()))
    ),
    "polars": lambda cells: pl.Series(cells, dtype=pl.String),
    "polars, in chunks": lambda cells: pl.concat(
        [pl.Series(["unseen", None, *cells[:100]])[2:], pl.Series(cells[100:], dtype=pl.String)],
        rechunk=False,
    ),
}


@pytest.mark.parametrize("container", TEXT_COLUMNS)
@pytest.mark.parametrize("n_values", [len(TEXTS), FEW_VALUES, FEW_VALUES + 1, 2000])
def test_text_is_coded_by_its_first_appearance_in_any_container(container, n_values):
    values = [*TEXTS, *map("word {}".format, range(n_values - len(TEXTS)))]
    rng = np.random.default_rng(0)
    columns = [[values[i] for i in rng.permutation(9000) % n_values] for _ in range(3)]
    table = RawTable({j: TEXT_COLUMNS[container](cells) for j, cells in enumerate(columns)})
    for cells, (codes, found) in zip(columns, table.factors(range(3), 2), strict=True):
        assert found == list(dict.fromkeys(cells))
        assert [found[code - 1] for code in codes.tolist()] == cells


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_values_are_counted_exactly_until_they_are_many(dtype):
    wanted = np.array([1, 2, 254, 255, 256, 257, 300, 1000])
    X = (np.arange(1000)[:, None] % wanted).astype(dtype)
    X = np.vstack([np.full((1, 8), -0.0, dtype), np.full((1, 8), np.nan, dtype), X])
    n_values, low, high = count_values(X, 1)
    assert_array_equal(n_values, np.minimum(wanted, FEW_VALUES + 1))
    assert not low.any()
    assert_array_equal(high[:4], wanted[:4] - 1)


def test_recoding_mixes_narrow_and_wide_codes_and_refuses_strays():
    narrow, wide = np.array([1, 2, 1], np.uint8), np.array([2, 2, 1], np.int32)
    for largest, dtype in (255, np.uint8), (256, np.int32):
        codes = recode([narrow, wide], [[0, 5, 6], [0, largest, 0]], 1)
        assert codes.dtype == dtype
        assert_array_equal(codes, [[5, 6, 5], [0, 0, largest]])
    for stray in narrow + 1, -wide:
        with pytest.raises(ValueError, match="outside"):
            recode([stray], [[0, 5, 6]], 1)


def test_sorted_cells_pool_ties_and_skip_gaps():
    rising = np.array([[1, 1, 2, np.nan], [np.nan] * 4])
    cells = SortedCells(rising, np.array([[1.0, 2, 1, 9]] * 2))
    assert_array_equal(cells.heaviest_shares(), [0.75, 0])
    assert_array_equal(cells.extremes(), [[1, np.inf], [2, -np.inf]])


def transform_of(column):
    return AdaptiveKMeans(1).fit(column[:, None]).transforms_.get(0, {})


@pytest.mark.parametrize("sign, side", [(1, "high"), (-1, "low")])
@pytest.mark.parametrize(
    "beyond, limit",
    [
        ([2.4], None),  # the stretch is under 1.5 times the rest
        ([2.6], 1),
        ([2.4, 1e6], 2.4),
        ([50, 1e6], 1),
        ([50] * 8, 1),  # one code, however often
        ([50, 50.1, 50.2, 50.3, 50.4, 50, 50, 50], None),  # a small cluster
        ([50, 50.1, 50.2, 50.3, 50.4, 50, 50, 50, 1e6], 50.4),
        ([50] * 30, None),  # over 2% of the cells
    ],
)
def test_far_cells_are_those_few_beyond_a_wide_stretch(sign, side, beyond, limit):
    column = sign * np.concatenate([np.arange(1000) % 5 / 4, beyond])
    assert transform_of(column).get(side) == (limit and sign * limit)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_logarithm_makes_a_long_tail_symmetric(sign):
    rng = np.random.default_rng(0)
    column = sign * np.exp(rng.normal(size=600) / 2 + 2 * (np.arange(600) % 3))
    pole = AdaptiveKMeans(3, random_state=0).fit(column[:, None]).transforms_[0]["log_from"]
    assert abs(stats.skew(np.log(sign * (column - pole)))) <= 0.3


@pytest.mark.parametrize("n_columns", [16, 255, 256, 600])
@pytest.mark.parametrize("with_gaps", [False, True])
def test_mismatches_are_counted_for_any_number_of_clusters(instruction_set, n_columns, with_gaps):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 30, (200, n_columns)).astype(float)
    X[rng.random(X.shape) < 0.1 * with_gaps] = np.nan
    for k in 1, 4, 7:
        model = KModes(k, init="cao").fit(X)
        differs = (X[:, None] != model.cluster_centroids_) & ~np.isnan(X[:, None])
        assert_allclose(model.transform(X), differs.sum(axis=2))


@pytest.mark.parametrize(
    "columns, values",
    [
        ([0, 2, 1], [1, 2, 3]),
        ([2, 0, 1], [1, 2, 3]),
        ([2, 2, 1], [1, 2, 3]),
        ([0, 2, 1], [1, 0, 3]),
    ],
)
def test_compressed_rows_are_put_in_order_only_where_they_are_not(columns, values):
    X = sparse.csr_array(
        (np.array(values, float), np.int32(columns), np.int32([0, 2, 2, 3])), (3, 3)
    )
    matrix, tidy = from_scipy(X, "X"), sparse.csr_array(X.toarray())
    assert_array_equal(matrix.columns, tidy.indices)
    assert_array_equal(matrix.values, tidy.data)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_spans_are_those_of_the_dense_columns(n_threads):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(200, 6)) + 2) * (rng.random((200, 6)) < [0, 0.01, 0.3, 0.5, 1, 1])
    spans = from_scipy(sparse.csr_array(X), "X").spans(n_threads)
    assert_array_equal(spans, [np.count_nonzero(X, axis=0), X.min(axis=0), X.max(axis=0)])
