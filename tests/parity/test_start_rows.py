"""`randperm` draws the rows that Octave and MATLAB draw after rng('default')."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ckmeans.matlab import randperm

from .cases import START_ROWS

SIZES = [(n, k) for n in range(1, 41) for k in range(1, n + 1)]
SIZES += [(1000, 249), (1000, 250), (1000, 1000), (65_537, 300), (3_000_000, 50)]


@pytest.mark.parametrize(
    ("flavour", "seen"),
    [
        pytest.param(flavour, seen, id=f"{flavour}-{seen['k']}of{seen['n']}")
        for flavour in ("octave", "matlab")
        for seen in START_ROWS[flavour]
    ],
)
def test_rows_are_the_recorded_ones(flavour, seen):
    assert list(randperm(seen["n"], seen["k"], flavour)) == seen["rows"]


def test_rows_are_those_of_a_live_octave(octave):
    drawn = octave.batch("run_randperm", [np.array(size, dtype=np.float64) for size in SIZES])
    for (n, k), rows in zip(SIZES, drawn, strict=True):
        assert_array_equal(randperm(n, k, "octave"), np.ravel(rows), err_msg=f"{k} of {n}")


def test_matlabs_rows_are_distinct_and_in_range():
    for n, k in SIZES:
        rows = randperm(n, k, "matlab")
        assert len(set(rows)) == len(rows) == k
        assert min(rows) >= 1 and max(rows) <= n


def test_a_few_of_matlabs_rows_come_from_a_shrinking_list():
    for n, k in [(n, k) for n, k in SIZES if 4 * k < n <= 100_000]:
        slots, rows = list(range(1, n + 1)), []
        for u in np.random.RandomState(5489).random_sample(k):
            place = int(u * len(slots))
            rows.append(slots[place])
            slots[place] = slots[-1]
            slots.pop()
        assert list(randperm(n, k, "matlab")) == rows
