"""Both MATLAB functions give the original's numbers on every case, way and instruction set."""

from dataclasses import replace
from operator import attrgetter

import numpy as np
import pytest

from .cases import CASES, FAMILIES
from .running import case_findings

NAME = attrgetter("name")


@pytest.mark.parametrize("case", CASES, ids=NAME)
def test_both_functions_give_octaves_numbers(case, tally, expected):
    assert expected[case].entropy is not None
    assert case_findings(case.call, expected[case]) == []


@pytest.mark.parametrize("case", FAMILIES["large"], ids=NAME)
def test_one_thread_and_column_order_give_them_too(case, recorded, monkeypatch):
    monkeypatch.setenv("CKMEANS_NUM_THREADS", "1")
    assert case_findings(replace(case.call, X=np.asfortranarray(case.X)), recorded[case]) == []


@pytest.mark.parametrize("case", FAMILIES["float32 values"], ids=NAME)
def test_float32_is_computed_as_double(case, recorded):
    assert case_findings(replace(case.call, X=case.X.astype(np.float32)), recorded[case]) == []


@pytest.mark.parametrize(
    "shows",
    [
        pytest.param(lambda case, out: len(set(out.labels)) < case.K, id="an empty cluster"),
        pytest.param(
            lambda case, out: 1 in np.bincount(out.labels.astype(int)), id="a one-row cluster"
        ),
        pytest.param(lambda case, out: len(out.history) == case.iter_max, id="a run cut short"),
        pytest.param(lambda case, out: (np.diff(out.history) > 0).any(), id="a rising history"),
        pytest.param(lambda case, out: len(out.labels) >= 50_000, id="50,000 rows"),
    ],
)
def test_ten_cases_or_more_really_reach(shows, recorded):
    assert sum(shows(case, outputs) for case, outputs in recorded.items()) >= 10
