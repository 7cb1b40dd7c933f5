"""Combining sources, and belief, plausibility and pignistic probability."""

import numpy as np
import pandas as pd
import polars as pl
import power_set_oracle as oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from benchmarks import datasets
from ckmeans import AdaptiveMixture, BeliefKModes, belief
from ckmeans.belief import rules

FRAME = "abcd"
SUBSETS = [frozenset(v for i, v in enumerate(FRAME) if bits >> i & 1) for bits in range(16)]
KEYS = [*SUBSETS[:-1], None]
A, B, C = map(frozenset, "abc")
each_rule = pytest.mark.parametrize("rule", ["dempster", "yager", "pcr6", "mean"])


def random_masses(rng, *shape):
    masses = rng.random((*shape, 16)) * (rng.random((*shape, 16)) < 0.3)
    masses[..., 0] = 0
    masses[..., 1] += ~masses.any(axis=-1)
    return masses / masses.sum(axis=-1, keepdims=True)


def dense(cell):
    assert cell.keys() <= set(KEYS[1:])
    return [cell.get(key, 0) for key in KEYS]


def test_zadehs_example_gives_the_known_values():
    cells = [{"a": 0.99, "b": 0.01}, {"c": 0.99, "b": 0.01}]
    assert belief.conflict(cells) == pytest.approx(0.9999)
    assert belief.combine(cells) == {B: 1}
    assert belief.combine(cells, "yager") == pytest.approx({B: 0.0001, None: 0.9999})
    assert belief.combine(cells, "pcr6") == pytest.approx({A: 0.499851, C: 0.499851, B: 0.000298})
    assert belief.combine(cells, "mean") == pytest.approx({A: 0.495, C: 0.495, B: 0.01})


def test_three_sources_are_taken_at_once_and_not_in_pairs():
    # In pairs, Yager's rule would give c everything, and PCR6 would give it two thirds.
    assert belief.combine(list("abc"), "yager") == {None: 1}
    assert belief.combine(list("abc"), "pcr6") == pytest.approx(dict.fromkeys([A, B, C], 1 / 3))


@each_rule
@pytest.mark.parametrize("n_sources", [1, 2, 3, 4])
def test_columns_and_cells_combine_as_the_definitions_say(rule, n_sources):
    rng = np.random.default_rng(n_sources)
    masses = random_masses(rng, n_sources, 8)[:, rng.integers(8, size=12)]
    trust = [0.9, rng.choice([0, 0.5, 0.99], 12), 1, rng.random(12)][:n_sources]
    columns = [belief.from_masses(source, KEYS) for source in masses]
    before = [list(column) for column in columns]
    found = belief.combine(columns, rule, reliability=trust)
    conflicts = belief.conflict(columns, reliability=trust)
    for row in range(12):
        shares = [np.broadcast_to(share, 12)[row] for share in trust]
        expected, conflict = oracle.combined(
            [*map(oracle.discounted, masses[:, row], shares)], rule
        )
        cells = [column[row] for column in columns]
        assert_allclose(dense(found[row]), expected, atol=1e-13)
        assert_allclose(
            dense(belief.combine(cells, rule, reliability=shares)), expected, atol=1e-13
        )
        assert conflicts[row] == pytest.approx(conflict, abs=1e-13)
    assert [list(column) for column in columns] == before


@each_rule
def test_a_given_frame_is_the_same_as_none(rule):
    masses = random_masses(np.random.default_rng(0), 2, 10)
    columns = [belief.from_masses(source, SUBSETS) for source in masses]
    found = belief.combine(columns, rule, reliability=0.8, frame=list(FRAME))
    for row in range(10):
        expected, _ = oracle.combined([oracle.discounted(m, 0.8) for m in masses[:, row]], rule)
        assert_allclose(dense(found[row]), expected, atol=1e-13)


@pytest.mark.parametrize("name", ["belief", "plausibility", "pignistic"])
def test_the_measures_are_as_defined(name):
    masses = random_masses(np.random.default_rng(1), 9)[[*range(9), 0, 3]]
    column, measure, defined = (
        belief.from_masses(masses, KEYS),
        *(getattr(module, name) for module in (belief, oracle)),
    )
    for bits, subset in [*enumerate(SUBSETS), (15, None)]:
        expected = [defined(m, bits) for m in masses]
        assert_allclose(measure(column, subset, frame=list(FRAME)), expected, atol=1e-14)
        assert measure(column[2], subset, frame=list(FRAME)) == pytest.approx(expected[2])
    by_value = measure({"job": column})["job"]
    assert list(by_value) == list(FRAME)
    expected = [[defined(m, 1 << i) for m in masses] for i in range(4)]
    assert_allclose(list(by_value.values()), expected, atol=1e-14)


def test_unknown_reaches_beyond_the_values_that_a_cell_names():
    cell = {"a": 0.6, None: 0.4}
    assert belief.belief(cell, "a") == 0.6
    assert belief.plausibility(cell, "z") == 0.4
    assert belief.belief(None, "a") == 0 and belief.plausibility(None) == {}
    assert belief.pignistic({"a", "b"}) == {"a": 0.5, "b": 0.5}
    for cells in cell, None, ["a", None], [None, None]:
        with pytest.raises(ValueError, match=r"frame=\["):
            belief.pignistic(cells, "a")


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical, pl.Series])
def test_a_source_is_a_column_in_any_container(container):
    found = belief.combine([container(["a", "b", None]), container(["a", None, None])])
    assert list(found) == [{A: 1}, {B: 1}, {None: 1}]


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame])
def test_tables_are_matched_by_column_name(container):
    first, second = container({"x": ["a"], "y": ["a"]}), container({"y": ["b"], "x": ["a"]})
    found = belief.combine([first, second], reliability=[{"y": 0.5}, 0.75])
    assert found["x"][0] == {A: 1}
    assert found["y"][0] == pytest.approx({A: 0.2, B: 0.6, None: 0.2})
    assert belief.conflict([first, second]) == {"x": [0], "y": [1]}


@pytest.mark.parametrize("estimator", [BeliefKModes, AdaptiveMixture])
def test_combined_tables_cluster_better_than_their_vote_shares(estimator):
    X, truth = datasets.categorical(400, 8, 4, seed=0, levels=3, redrawn=0.1)
    rng, trust = np.random.default_rng(0), [0.9, 0.1, 0.1]
    sources = [np.where(rng.random(X.shape) < r, X, rng.integers(3, size=X.shape)) for r in trust]
    combined, votes = (
        adjusted_rand_score(truth, estimator(4, random_state=0).fit_predict(table))
        for table in (belief.combine(sources, reliability=trust), belief.combine(sources, "mean"))
    )
    assert combined > max(votes, 0.8)


def test_equal_results_are_one_cell_and_keep_every_value_of_the_sources():
    found = belief.combine([[{"a", "b"}, "a", "c"], ["a", {"a", "d"}, "c"]])
    assert repr(found) == "BeliefColumn(3 rows, 2 distinct cells)"
    assert BeliefKModes(2).fit(found).frames_ == [set("abcd")]


def test_total_conflict_names_its_first_row():
    first, second = (pd.Series(list(text), name="job") for text in ("aaabab", "aaacac"))
    with pytest.raises(ValueError, match=r"row 3, column 'job'.*total conflict.*reliability"):
        belief.combine([first, second])
    with pytest.raises(ValueError, match="The cell has sources in total conflict"):
        belief.combine([{"a": 0.1, "b": 0.9}, {"c": 0.7, "d": 0.3}, None])
    assert_array_equal(belief.conflict([first, second]), [0, 0, 0, 1, 0, 1])


def test_conflict_that_is_nearly_total_keeps_its_digits():
    cells = [{"a": 1, "b": 1e-100}, {"c": 1, "b": 1e-100}]
    assert belief.combine(cells) == {B: 1}
    found = belief.combine(["a"] * 200 + ["b"] * 201, reliability=0.9)
    assert [found[A], found[B]] == pytest.approx([1 / 11, 10 / 11])


def test_a_million_rows_of_few_cells_are_combined_once_each():
    sources = np.random.default_rng(0).integers(3, size=(3, 10**6), dtype=np.uint8)
    found = belief.combine(list(sources), reliability=[0.9, 0.6, 0.3])
    assert repr(found) == "BeliefColumn(1000000 rows, 27 distinct cells)"
    assert found[-1] == belief.combine(sources[:, -1].tolist(), reliability=[0.9, 0.6, 0.3])


def test_classifiers_cost_products_in_proportion_to_their_classes(monkeypatch):
    n, k = 2100, 1000  # enough masses for a second block
    monkeypatch.setattr(rules, "MAX_PRODUCTS", 3 * n * k)
    p, q = np.random.default_rng(0).dirichlet(np.ones(k), (2, n))
    found = belief.combine([belief.from_probabilities(each, range(k)) for each in (p, q)])
    expected = p * q / (p * q).sum(axis=1, keepdims=True)
    assert np.allclose(list(belief.pignistic(found).values()), expected.T, rtol=1e-12, atol=0)


def test_a_frame_of_5000_values_works():
    low, high = frozenset(range(3000)), frozenset(range(2000, 5000))
    found = belief.combine([low, high], reliability=0.5)
    assert found == dict.fromkeys([low & high, low, high, None], 0.25)
    assert belief.pignistic(found, 0, frame=range(5000)) == pytest.approx(0.25 / 3000 + 0.25 / 5000)


def test_more_sets_than_the_cache_holds_are_intersected_rightly():
    everything = frozenset(range(12))
    found = belief.combine([everything - {i} for i in range(12)] * 2, reliability=0.5)
    assert len(found) == 2**12 - 1
    for subset, mass in found.items():
        size = len(subset or everything)
        assert mass == pytest.approx(0.25**size * 0.75 ** (12 - size) / (1 - 0.75**12))


def test_an_explosion_is_refused_with_its_limit(monkeypatch):
    everything = frozenset(range(3000))
    with pytest.raises(ValueError, match="new focal sets that hold more than 2,000,000"):
        belief.combine([everything - {i} for i in range(40)], reliability=0.5)
    with pytest.raises(ValueError, match="row 1 needs more than 10,000,000 products"):
        belief.combine([[None, "a"]] * 40, "pcr6", reliability=0.5)
    p = belief.from_probabilities(np.random.default_rng(0).dirichlet([1] * 200, 700), range(200))
    with pytest.raises(ValueError, match="products of masses, and the limit is 5,000,000,000"):
        belief.combine([p, p, p], "pcr6")
    monkeypatch.setattr(rules, "MAX_NEW_MASSES", 10)
    with pytest.raises(ValueError, match="masses in the result"):
        belief.combine([[everything - {i}] for i in range(5)], reliability=0.5)


def test_a_source_with_other_spellings_is_pointed_out():
    with pytest.warns(UserWarning, match="Source 2 shares no value.*'1'.* 1"):
        belief.combine([[1, 2] * 10, [1.0, 2.0] * 10, ["1", "2"] * 10], reliability=0.9)


@pytest.mark.parametrize(
    ("cells", "settings", "message"),
    [
        ([], {}, "cells must be a list"),
        ({"a": 1.0}, {}, "cells must be a list"),
        ([[], []], {}, "no rows in source 0"),
        (["a", "b"], {"rule": "pcr5"}, "rule must be one of"),
        (["a", ["a"]], {}, "Source 0 is a cell, but source 1 is a column"),
        ([["a"], ["a", "b"]], {}, "1 rows, but source 1 has 2"),
        ([{"x": ["a"]}, {"y": ["a"]}], {}, r"source 1 has \['y'\]"),
        ([pd.DataFrame([["a", "b"]], columns=["x", "x"])], {}, "same name"),
        ([pd.Series(["a", "b"]), pd.Series(["b", "a"], [1, 0])], {}, "index of source 1"),
        ([pd.Series(["a", "b"])], {"reliability": [pd.Series([1, 0], [1, 0])]}, "index of reliab"),
        ([np.full((3, 2), 0.5)] * 2, {}, "0.5 in column 0 of source 0.*from_probabilities"),
        (["a", {"a": 0.5}], {}, "In source 1: The cell has masses that sum to 0.5"),
        ([["a", "a"], ["a", set()]], {}, "In source 1: The cell in row 1 puts mass on the empty"),
        ([["a", "a"], ["a", "z"]], {"frame": ["a", "b"]}, "source 1.*row 1 has 'z'"),
        (["a", "a"], {"frame": "ab"}, "frame must be a list"),
        (["a", "a"], {"reliability": [1]}, "each of the 2 sources"),
        (["a", "a"], {"reliability": [1, 90]}, "source 1 must lie between 0 and 1"),
        (["a", "a"], {"reliability": [np.nan, 1]}, "source 0 is nan"),
        ([["a"] * 3] * 2, {"reliability": [1, [1, 1]]}, "source 1 has shape"),
        ([{"x": ["a"]}], {"reliability": [{"y": 1}]}, "'y', which is no column"),
    ],
)
def test_bad_sources_are_refused(cells, settings, message):
    with pytest.raises(ValueError, match=message):
        belief.combine(cells, **settings)


@pytest.mark.parametrize(
    ("subset", "message"),
    [
        ("z", "'z', which is not in the frame"),
        (["a"], "must be a value"),
        (("a", "b"), "frozenset"),
    ],
)
def test_a_bad_subset_is_refused(subset, message):
    with pytest.raises(ValueError, match=f"subset .*{message}"):
        belief.plausibility("a", subset, frame=["a", "b"])
