"""A number is a code for a gap if it is spelt like one, repeated and cut off, and only then."""

import numpy as np
import pytest

from ckmeans.columns.gap_codes import gap_codes, holds_code

RNG = np.random.default_rng(0)
AGES = np.resize(np.arange(18, 66), 200)
ANSWERS = np.resize([1, 2, 3, 4, 5], 100)
INCOMES = RNG.lognormal(10, 1, 200).round()
HEIGHTS = RNG.normal(170, 10, 200).round(1)
SIGNED = RNG.normal(0, 5, 200).round(1)


def column(*parts):
    return np.concatenate(parts, dtype=float)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        *((HEIGHTS, [code]) for code in (-1, -9, -99, -999, -9999, 999, 9999, -999.9, 999.99)),
        *((SIGNED, [code]) for code in (-99, -99.9, -999.25, 99, -32768, 9.96921e36)),
        *((ANSWERS, [code]) for code in (-1, -9, 9, 88, 99)),
        (ANSWERS, [8, 9]),
        (ANSWERS, [97, 98, 99]),
        (ANSWERS, [-9, -8, -7]),
        (AGES, [99]),
        (AGES, [-2, -1]),
        (AGES, [-999, 777, 999]),
        (INCOMES, [-9]),
        (INCOMES, [9_999_999]),
        (np.arange(101), [999]),  # its own 97, 98 and 99 are real
        (np.arange(1950, 2000), [99]),
        (np.arange(1950, 2000), [9999]),
    ],
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_repeated_code_that_is_cut_off_is_found(values, codes, dtype):
    cells = column(values, np.repeat(codes, 4), [np.nan]).astype(dtype)
    (found,) = gap_codes([cells])
    assert np.flatnonzero(holds_code(cells, found)).tolist() == [
        *range(len(values), len(cells) - 1)
    ]
    assert found == codes


@pytest.mark.parametrize(
    "values",
    [
        column(HEIGHTS, [-999]),  # once is a typo, which the scaling pulls in
        column(HEIGHTS, [500] * 9),
        column(np.arange(40, 100), [99] * 9),
        column(np.arange(80, 93), [99] * 9),
        column(np.arange(0, 20), [-1] * 9),
        column(SIGNED.round(), [-9] * 9),
        np.resize([-1.0, 1.0], 60),
        np.resize([-1.0, 0.0, 1.0], 60),
        np.resize([-3.0, -2, -1, 1, 2, 3], 60),
        np.resize([0.0, 99], 60),
        np.resize([1.0, 3, 9], 60),
        np.resize([10.0, 20, 99], 60),
        np.resize([199.0, 499, 999], 60),
        column(np.arange(9, 300, 10), [999] * 9),
        column(np.arange(40) + 0.99, [99.99] * 9),
        np.resize([97.0, 98, 99, 0, 1, 2, 3], 70),  # years
        column([0] * 40, [1] * 20, [2] * 9, [3] * 3, [4, 9, 9]),  # the tail of a count
        column([]),
        column([np.nan] * 3),
    ],
)
def test_real_values_are_left_alone(values):
    assert gap_codes([values]) == [[]]


def test_whole_numbers_of_ordinary_shapes_are_hardly_ever_taken_for_codes():
    rng = np.random.default_rng(1)
    shapes = [
        lambda n: rng.poisson(rng.uniform(0.5, 90), n),
        lambda n: rng.geometric(rng.uniform(0.02, 0.6), n),
        lambda n: rng.lognormal(rng.uniform(0, 6), rng.uniform(0.3, 1.5), n),
        lambda n: rng.normal(rng.uniform(-10, 100), rng.uniform(1, 20), n),
        lambda n: rng.normal(np.resize(rng.uniform(-10, 100, 3), n), rng.uniform(0.5, 3)),
    ]
    columns = [draw(n).round().astype(float) for draw in shapes for n in (30, 300) * 100]
    assert sum(bool(gap_codes([cells])[0]) for cells in columns) <= len(columns) / 500


def test_a_code_of_one_column_is_a_code_of_those_that_it_is_far_from():
    table = [
        column(HEIGHTS, [9999] * 2),
        column(AGES, [9999]),
        column(AGES),
        column(INCOMES, [9999]),
    ]
    assert gap_codes(table) == [[9999], [9999], [9999], []]


def test_any_negative_number_is_a_code_if_it_lies_under_several_columns():
    table = [column(values, [-200] * 3) for values in (HEIGHTS, AGES, SIGNED)]
    assert gap_codes(table) == [[-200]] * 3
    assert gap_codes(table[:1]) == [[]]


def test_a_code_matches_its_own_rounding_and_no_neighbour():
    cells = np.array([-999.9, np.float32(-999.9), -999.901, 1e9, 999_999_999, -np.inf])
    assert holds_code(cells, [-999.9, 999_999_999.0, np.inf]).tolist() == [1, 1, 0, 0, 1, 1]
    assert holds_code(np.float32([999_999_999, 5]), [999_999_999.0]).tolist() == [1, 0]
