"""Floors on the mean ARI of the default settings, on the quality benchmark's groups, K given."""

import os

import numpy as np
import pandas as pd
import pytest

from benchmarks.quality import damage, groups
from benchmarks.quality.methods import ours
from benchmarks.quality.sections import BELIEF, KMEANS, MIXTURE, calibration

# Each floor is a little under the figure in docs/quality.md. On tables with categories, KMEANS
# means KPrototypes.
GENERATED_FLOORS = {
    "overlapping": {MIXTURE: 0.65, KMEANS: 0.65},
    "correlated": {MIXTURE: 0.98, KMEANS: 0.8},
    "unequal": {MIXTURE: 0.98, KMEANS: 0.98},
    "skewed": {MIXTURE: 0.98, KMEANS: 0.98},
    "far_cells": {MIXTURE: 0.98, KMEANS: 0.98},
    "separated": {MIXTURE: 0.98, KMEANS: 0.98},
    "subspace": {MIXTURE: 0.935, KMEANS: 0.93},
    "baskets": {MIXTURE: 0.92},
}
REAL_FLOORS = {
    "numeric": {MIXTURE: 0.335, KMEANS: 0.32},
    "categorical": {MIXTURE: 0.39, BELIEF: 0.22},
    "mixed": {MIXTURE: 0.38, KMEANS: 0.37},
}
needs_real_tables = pytest.mark.skipif(
    not os.environ.get("CKMEANS_DATA"), reason="CKMEANS_DATA names no real tables"
)


def cases(floors):
    return [(group, name, floor) for group, row in floors.items() for name, floor in row.items()]


def scores(name, tables, **settings):
    fit = ours(name, seed=0, **settings)
    return pd.Series(
        {key: groups.ari(y, fit(X, groups.true_k(y)).labels) for key, (X, y) in tables.items()}
    )


@pytest.mark.parametrize(("group", "name", "floor"), cases(GENERATED_FLOORS))
def test_generated_groups(group, name, floor):
    found = scores(name, groups.load(group))
    assert found.mean() >= floor, found.to_string()


@needs_real_tables
@pytest.mark.parametrize(("group", "name", "floor"), cases(REAL_FLOORS))
def test_real_groups(group, name, floor):
    found = scores(name, groups.load(group, os.environ["CKMEANS_DATA"]))
    assert found.mean() >= floor, found.to_string()


@needs_real_tables
@pytest.mark.parametrize("seed", range(3))
def test_faint_classes_are_found_beside_a_stronger_split(seed):
    X, y = groups.load("categorical", os.environ["CKMEANS_DATA"])["splice"]
    found = scores(MIXTURE, {"splice": (damage.blank_rows(X, seed), y)})
    assert found.mean() > 0.6  # the split by the share of G and C gives 0.3


@needs_real_tables
def test_a_hundred_tight_clusters_along_a_curve_are_found():
    X, y = groups.load("compact", os.environ["CKMEANS_DATA"])["sipu_birch2"]
    assert groups.ari(y, ours(MIXTURE, seed=1)(X, 100).labels) > 0.9  # k-means has 0.75


def test_probabilities_are_honest_where_clusters_overlap():
    tables = groups.load("overlapping").values()
    facts = pd.DataFrame([calibration(X, y, seed=0) for X, y in tables]).mean()
    assert facts["Confidence"] == pytest.approx(facts["Accuracy"], abs=0.05)
    assert facts["In the 80% set"] >= 0.8
    assert facts["In the 95% set"] >= 0.93


def test_gaps_are_better_left_than_filled():
    tables = damage.applied(damage.blank_cells, groups.load("skewed"), seed=0)
    assert scores(MIXTURE, tables).mean() > scores(MIXTURE, tables, impute=True).mean()


def test_a_folder_of_tables_is_read_as_documented(tmp_path):
    (tmp_path / "mixed").mkdir()
    (tmp_path / "mixed" / "tiny.csv").write_text("n_0,c_1,label\n1,7,5\n,8,-1\n3,,2\n")
    X, labels = groups.load("mixed", tmp_path)["tiny"]
    assert [dtype.name for dtype in X.dtypes] == ["float64", "category"]
    assert np.array_equal(labels, [1, -1, 0])
    with pytest.raises(FileNotFoundError, match="numeric"):
        groups.load("numeric", tmp_path)
