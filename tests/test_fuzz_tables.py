"""Seeded fuzzing of what reaches the kernels. CKMEANS_FUZZ_EXAMPLES sets how many examples."""

import random
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from samples import FUZZ_EXAMPLES

from ckmeans import AdaptiveKMeans, AdaptiveMixture, KModes, belief, load, save

pytestmark = pytest.mark.filterwarnings("ignore")
INDICES = 0, 1, -1, 7, 119, 120, 121, 10**6, 2**31 - 1, -(2**31), 2**32 + 1
ODD_NUMBERS = 0, -1, 1e-320, 1e-200, 1e-30, 1e30, 1e99, 1e200, -1.7e308, np.nan, np.inf
SIZES = 2, 3, 7, 15, 16, 17, 63, 64, 65, 129, 257  # around the widths of a vector and of a tile


def assert_sound(model, X):
    assert 0 <= model.labels_.min() <= model.labels_.max() < model.n_clusters_
    assert 0 <= model.predict(X).min() <= model.predict(X).max() < model.n_clusters_
    assert not np.isnan(model.transform(X)).any()
    assert np.isfinite(model.feature_importances_).all()
    assert not re.search(r"\bnan\b", str(model.describe()))


def malformed(rng):
    """A sparse matrix in any of SciPy's formats, with one of its arrays edited."""
    X = scipy.sparse.random(12, 120, 0.05, random_state=rng.randrange(9))
    X = X.asformat(form := rng.choice(["csr", "csc", "coo", "bsr", "dia", "lil"]))
    if form == "lil":
        rng.choice([X.rows, X.data])[rng.randrange(12)].append(rng.choice(INDICES))
        if rng.random() < 0.5:
            X.data[:] = [[1.0] * len(row) for row in X.rows]
        return X
    parts = {"coo": ["row", "col"], "dia": ["offsets"]}.get(form, ["indices", "indptr"])
    array = getattr(X, part := rng.choice([*parts, *parts, "data"])).copy()
    if part != "data" and rng.random() < 0.3:
        array = array.astype(rng.choice(["i8", "u4", "i2", "f8"]))
    if rng.random() < 0.3:
        array = rng.choice([array[:-1], array[:0], array[::-1], np.concatenate([array, array])])
    else:
        value = rng.choice(ODD_NUMBERS if part == "data" else INDICES)
        array.flat[rng.choice([0, -1, rng.randrange(array.size)])] = np.array(value).astype(
            array.dtype
        )
    if part in ("row", "col"):
        X.coords = (array, X.col) if part == "row" else (X.row, array)
    else:
        setattr(X, part, array)
    return X


def test_a_malformed_sparse_matrix_is_refused_or_assigned():
    good = scipy.sparse.random(12, 120, 0.05, "csr", random_state=0)
    model, refused = AdaptiveKMeans(2, random_state=0).fit(good), 0
    for seed in range(FUZZ_EXAMPLES):
        try:
            distances = model.transform(malformed(random.Random(seed)))
        except ValueError as error:
            assert re.search(r"^X is a malformed|row \d+, column \d+", str(error)), seed
            refused += 1
        else:
            assert distances.shape == (12, 2) and not np.isnan(distances).any(), seed
    assert 0 < refused < FUZZ_EXAMPLES


def odd_numbers(rng, n, d):
    """Columns of any scale, some constant, repeated, coarse or skewed, with a few odd cells."""
    X = rng.normal(size=(n, d)) + 4 * (np.arange(n) % 3)[:, None]
    for j in rng.choice(d, rng.integers(3)):
        forms = 0 * X[:, j], X[:, 0], X[:, j].round(), np.exp(X[:, j].clip(-9, 9)), X[:, j] + 1e12
        X[:, j] = forms[rng.integers(5)] * 10.0 ** rng.choice([0, 0, -140, -20, 20, 140])
    X.flat[rng.choice(X.size, rng.integers(3))] = rng.choice(ODD_NUMBERS)
    return X


def mixture_case(rng):
    n, d = rng.choice(SIZES), rng.choice(SIZES[:6])
    X = pd.DataFrame(odd_numbers(rng, n, d)).mask(rng.random((n, d)) < rng.choice([0, 0.1, 0.6]))
    for j in range(d, d + rng.integers(4)):
        X[j] = rng.choice([None, *map("v{}".format, range(rng.choice(SIZES)))], n)
    covariance = str(rng.choice(["auto", "diagonal", "shared", "own"]))
    return AdaptiveMixture([1, 2, 5, "auto"][rng.integers(4)], covariance=covariance), X


def wide_case(rng):
    n, d = rng.choice(SIZES), rng.choice([5, 101, 128, 1025])
    X = odd_numbers(rng, n, d) * (rng.random((n, d)) < rng.choice([0.002, 0.05, 0.3]))
    X = X.astype(rng.choice(["f8", "f4"]))
    groups = {"a": range(d // 2), "b": [d - 1]} if rng.random() < 0.3 else None
    metric = str(rng.choice(["auto", "euclidean", "cosine"]))
    model = AdaptiveKMeans(rng.choice([1, 2, 9, 17]), metric=metric, column_groups=groups, n_init=2)
    return model, scipy.sparse.csr_array(X) if rng.random() < 0.8 else X


@pytest.mark.parametrize("case", [mixture_case, wide_case])
def test_an_odd_table_is_refused_or_gives_a_model_that_can_be_saved(case, tmp_path):
    fitted = 0
    for seed in range(n_examples := FUZZ_EXAMPLES // 15):
        model, X = case(rng := np.random.default_rng(seed))
        weights = rng.choice([0, 1e-9, 1, 1, 1e9], X.shape[0]) if rng.random() < 0.2 else None
        print("seed", seed)
        try:
            model.set_params(random_state=0).fit(X, sample_weight=weights)
        except ValueError as error:
            assert re.search(r"(?i)column|row|n_clusters|sample_weight", str(error))
            continue
        fitted += 1
        assert_sound(model, X)
        if isinstance(model, AdaptiveMixture):
            assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)
        save(model, tmp_path / "model.ckm")
        assert_array_equal(load(tmp_path / "model.ckm").predict(X), model.predict(X))
    assert fitted > n_examples / 4


def in_any_container(cells, rng):
    """Whole, or as a slice of a longer column of several chunks."""
    if not isinstance(next(filter(None, cells), ""), str):
        return np.repeat(np.array(cells, rng.choice(["i8", ">i4", "u2", "f4", "f8"])), 2)[::2]
    cut, padded = rng.randrange(len(cells)), [None, "pad", None, *cells]
    if rng.random() < 0.4:
        parts = pl.Series(padded[: cut + 3], dtype=str), pl.Series(padded[cut + 3 :], dtype=str)
        return pl.concat(parts, rechunk=False)[3:]
    kind = rng.choice([pa.string(), pa.large_string()])
    chunks = pa.chunked_array([padded[: cut + 3], [], padded[cut + 3 :]], kind)
    return pd.Series(pd.arrays.ArrowExtensionArray(chunks[3:]))


def test_categories_are_the_same_in_any_container():
    for seed in range(FUZZ_EXAMPLES // 10):
        rng = random.Random(seed)
        n_values = rng.choice([2, 5, 254, 255, 256, 257])
        # Texts that differ in one letter, at any place, around each length that a kernel tells.
        lengths = rng.choices([0, 1, 2, 3, 6, 7, 8, 11, 12, 15, 16, 17, 40], k=n_values)
        texts = [
            f"{'x' * (n // 2)}{chr(65 + i)}{'x' * (n - n // 2)}" for i, n in enumerate(lengths)
        ]
        values = rng.choice([[*texts[1:], None], texts, rng.sample(range(1, 2**16), n_values)])
        cells = rng.sample(values * 3, 3 * n_values)
        other = rng.choices("ab", k=len(cells))
        plain, packed = ({"a": a, "b": other} for a in (cells, in_any_container(cells, rng)))
        expected = KModes(2, n_init=1, random_state=0).fit(plain)
        model = KModes(2, n_init=1, random_state=0).fit(packed)
        assert_array_equal(model.transform(plain), expected.transform(packed), str(seed))


def any_cell(rng):
    subsets = [frozenset(rng.sample("abcde", rng.randint(1, 5))) for _ in range(rng.randint(1, 6))]
    masses = {s: rng.choice([1e-320, 1e-170, 1e-17, 0.3, 1]) for s in [*subsets, None][::-1]}
    masses = dict(rng.sample(list(masses.items()), rng.randint(1, len(masses))))
    total = sum(masses.values())
    forms = None, "a", set(subsets[0]), *[{s: mass / total for s, mass in masses.items()}] * 5
    return rng.choice(forms)


def test_any_sources_combine_into_mass_functions_or_are_in_total_conflict():
    refused = 0
    for seed in range(n_examples := FUZZ_EXAMPLES // 2):
        rng = random.Random(seed)
        n_rows, rule = rng.randint(1, 4), rng.choice(["dempster", "yager", "pcr6", "mean"])
        sources = [[any_cell(rng) for _ in range(n_rows)] for _ in range(rng.randint(1, 5))]
        settings = {
            "reliability": rng.choice([None, rng.choices([0, 1e-100, 0.5, 1], k=len(sources))]),
            "frame": rng.choice([None, list("abcde")]),
        }
        conflict = belief.conflict(sources, **settings)
        assert ((conflict >= 0) & (conflict <= 1)).all(), seed
        try:
            combined = belief.combine(sources, rule, **settings)
        except ValueError as error:
            assert rule == "dempster" and "total conflict" in str(error), seed
            assert conflict.max() == 1, seed
            refused += 1
            continue
        for masses in (combined[row].values() for row in range(n_rows)):
            assert min(masses) > 0 and sum(masses) == pytest.approx(1), seed
    assert 0 < refused < n_examples
