"""Both MATLAB functions give the original's numbers on every case, way and instruction set."""

from operator import attrgetter

import numpy as np
import pytest

from . import library
from .cases import CASES, FAMILIES
from .outputs import assert_same_clustering, assert_same_entropy_weights
from .recording import recorded_outputs

NAME = attrgetter("name")


@pytest.fixture(scope="module")
def recorded():
    return recorded_outputs()


@pytest.mark.parametrize("case", CASES, ids=NAME)
def test_both_functions_give_octaves_numbers(case, tally, expected):
    assert_same_clustering(library.clustering(case), expected[case], case.X)
    assert_same_entropy_weights(library.entropy_weights(case, expected[case]), expected[case])


@pytest.mark.parametrize("case", FAMILIES["large"], ids=NAME)
def test_one_thread_and_column_order_give_them_too(case, recorded, monkeypatch):
    monkeypatch.setenv("CKMEANS_NUM_THREADS", "1")
    actual = library.clustering(case, np.asfortranarray(case.X))
    assert_same_clustering(actual, recorded[case], case.X)


@pytest.mark.parametrize("case", FAMILIES["float32 values"], ids=NAME)
def test_float32_is_computed_as_double(case, recorded):
    actual = library.clustering(case, case.X.astype(np.float32))
    assert_same_clustering(actual, recorded[case], case.X)


@pytest.mark.parametrize(
    "shows",
    [
        pytest.param(lambda case, out: len(set(out.labels)) < case.K, id="an empty cluster"),
        pytest.param(lambda case, out: 1 in np.bincount(out.labels), id="a one-row cluster"),
        pytest.param(lambda case, out: len(out.history) == case.iter_max, id="a run cut short"),
        pytest.param(lambda case, out: (np.diff(out.history) > 0).any(), id="a rising history"),
        pytest.param(lambda case, out: len(out.labels) >= 50_000, id="50,000 rows"),
    ],
)
def test_ten_cases_or_more_really_reach(shows, recorded):
    assert sum(shows(case, outputs) for case, outputs in recorded.items()) >= 10
