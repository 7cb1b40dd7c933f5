"""Uncertain cells, Jousselme's distance and BeliefKModes."""

import json
from pathlib import Path

import hdf5storage
import numpy as np
import oracles
import pandas as pd
import polars as pl
import pytest
import scipy.io
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from samples import column, letters, uncertain, with_gaps

from ckmeans import (
    AdaptiveKMeans,
    AdaptiveMixture,
    BeliefKModes,
    KPrototypes,
    belief,
    load,
    plot,
    save,
    weights,
)

PUBLISHED = json.loads((Path(__file__).parent / "data" / "jousselme.json").read_text())
FRAME = frozenset("abcde")
each_ignorance = pytest.mark.parametrize("ignorance", ["skip", "compare"])


def words(text):
    return np.array([list(word) for word in text.split()], object)


@pytest.mark.parametrize("case", PUBLISHED)
def test_jousselme_gives_the_published_distances(case):
    m1, m2 = ({frozenset(s): mass for s, mass in case[m]} for m in ("m1", "m2"))
    expected = pytest.approx(case["expected"], abs=case["abs_tol"])
    assert belief.jousselme(m1, m2) == expected
    assert oracles.jousselme(m1, m2) == expected


def test_the_slides_rows_are_as_far_apart_as_the_definition_says():
    rows = [["A", "H", set("FMC")], ["B", "L", "F"], ["C", "Av", set("MC")]]
    assert_allclose(
        belief.dissimilarity(rows)[[0, 0, 1], [1, 2, 2]], [2.8165, 2.5774, 3], atol=5e-5
    )


def test_dissimilarity_sums_jousselme_over_the_columns():
    X, Y = with_gaps(uncertain(70)), with_gaps(uncertain(9, seed=1))
    modes = [[oracles.masses(cell, FRAME) for cell in row] for row in Y]
    expected = oracles.belief_distances(X, modes, [FRAME] * 4, "compare")
    assert_allclose(belief.dissimilarity(X, Y, frames=[FRAME] * 4), expected, atol=1e-7)


@each_ignorance
def test_the_loop_is_plain_belief_kmodes(ignorance):
    X, start = with_gaps(uncertain(70)), letters(3, 4)
    model = BeliefKModes(3, ignorance=ignorance, frames=[FRAME] * 4, init=start).fit(X)
    modes = [[oracles.masses(cell, FRAME) for cell in row] for row in start]
    for _ in range(model.n_iter_):
        labels = oracles.belief_distances(X, modes, [FRAME] * 4, ignorance).round(9).argmin(axis=1)
        modes = [
            [oracles.belief_mode(cells, FRAME, ignorance) for cells in X[labels == k].T]
            for k in range(3)
        ]
    assert model.modes_ == [[pytest.approx(mode) for mode in row] for row in modes]
    new = np.vstack([X, with_gaps(uncertain(20, seed=2))])
    expected = oracles.belief_distances(new, modes, [FRAME] * 4, ignorance)
    assert_allclose(model.transform(new), expected, atol=1e-9)
    assert model.cost_ == pytest.approx(expected[:70].min(axis=1).sum())


def test_without_ignorance_the_two_settings_are_identical():
    a, b = (
        BeliefKModes(3, ignorance=i, random_state=0).fit(letters()) for i in ("skip", "compare")
    )
    assert_allclose(a.transform(letters()), b.transform(letters()))


def test_a_cluster_with_no_weight_in_a_column_takes_the_tables_mode():
    X = [["a", "x"], ["a", "x"], ["a", "x"], ["a", "y"], ["b", None]]
    model = BeliefKModes(2, init=[["a", "x"], ["b", "x"]]).fit(X)
    assert model.modes_[1][1] == pytest.approx({frozenset("x"): 0.75, frozenset("y"): 0.25})


def test_a_rise_in_cost_does_not_stop_the_fit():
    X = words("aa ab ac ba bb ca")
    assert BeliefKModes(2, init=X[[0, 4]]).fit(X).cost_ == pytest.approx(5.3333, abs=5e-5)


@pytest.mark.parametrize("repeats", [1, [9, 9, 10, 9, 9], [9, 9, 9, 10, 9]])
def test_a_cycle_ends_at_its_cheapest_state(repeats, recwarn):
    """With the rows as they are, both states cost the same. Repeats make one or the other win."""
    rows, frames = words("babaaa baaaba aaaaaa baabaa ababab"), [set("ab")] * 6
    X, start = rows.repeat(repeats, axis=0), rows[[3, 2]]
    modes, costs, firsts = [[oracles.masses(c, None) for c in row] for row in start], [], []
    for _ in range(6):
        distances = oracles.belief_distances(X, modes, frames, "compare")
        costs.append(distances.min(axis=1).sum())
        firsts.append(distances[0].argmin())
        members = [X[distances.round(9).argmin(axis=1) == k] for k in range(2)]
        modes = [[oracles.belief_mode(c, None, "compare") for c in rows.T] for rows in members]
    assert firsts[-4:] == [0, 1, 0, 1]
    assert (np.ptp(costs[-4:]) > 1e-3) == (repeats != 1)
    model = BeliefKModes(2, init=start).fit(X)
    assert model.cost_ == pytest.approx(min(costs[-4:]))
    assert_array_equal(model.labels_, model.predict(X))
    assert not recwarn


def test_the_frame_is_fixed_by_fit_or_given():
    for frames, size in (None, 2), ([list("abcd")], 4):
        model = BeliefKModes(2, ignorance="compare", frames=frames).fit(column(*"ab"))
        assert_allclose(model.transform(column(None, "new"))[0], (1 - 1 / size) ** 0.5)
        assert len(model.frames_[0]) == size


@each_ignorance
def test_a_frame_of_5000_values_works(ignorance):
    cells = ["k"] * 20 + [{"k", 0}, {"k": 0.5, None: 0.5}, set(range(4999))]
    frame = frozenset([*range(4999), "k"])
    model = BeliefKModes(1, ignorance=ignorance, n_init=1).fit(column(*cells))
    mode = oracles.belief_mode(cells, frame, ignorance)
    expected = oracles.belief_distances(column(*cells[19:]), [[mode]], [frame], ignorance)
    assert_allclose(model.transform(column(*cells[19:])), expected)


def test_a_column_whose_masses_all_differ_works():
    p = np.random.default_rng(0).dirichlet(np.full(4, 0.3), 6000)
    X = {"p": belief.from_probabilities(p, list("abcd"))}
    model = BeliefKModes(4, n_init=1, random_state=0).fit(X)
    means = np.array([p[model.labels_ == k].mean(axis=0) for k in range(4)])
    assert_allclose(model.transform(X), np.sqrt(((p[:, None] - means) ** 2).sum(axis=2) / 2))


def test_a_mode_prints_its_most_plausible_value():
    model = BeliefKModes(1).fit(column(set("ab"), set("bc"), set("bd"), "a"))
    assert "most plausible: b" in repr(model.modes_[0][0])
    assert model.cluster_centroids_.tolist() == [["b"]]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("F ou M ou C", frozenset("FMC")),
        ("rouge", "rouge"),
        ("Don't know or refused", "Don't know or refused"),
        ("10:30", "10:30"),
        ("F: 0.5; M ou C: 0,3; *: 20%", {"F": 0.5, frozenset("MC"): 0.3, None: 0.2}),
        ("*", None),
        (" ", None),
        (7, 7),
    ],
)
def test_text_is_read_as_a_cell(text, cell):
    assert belief.parse(text, "ou") == cell


def test_text_is_not_split_unless_asked():
    assert BeliefKModes(1).fit(column("F ou M", "F")).frames_ == [{"F ou M", "F"}]


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical, pl.Series])
def test_a_column_of_text_is_read_from_any_container(container):
    cells = belief.parse_column(container(["a|b", "a", "a: 0.5; *: 0.5", "a|b"]), "|")
    either, a = frozenset("ab"), frozenset("a")
    assert list(cells) == [{either: 1}, {a: 1}, {a: 0.5, None: 0.5}, {either: 1}]


def test_arrays_of_masses_are_the_same_as_dicts():
    masses = np.random.default_rng(0).dirichlet(np.ones(4), 30)
    focal = ["a", frozenset("bc"), "c", None]
    dicts = column(*(dict(zip(focal, row, strict=True)) for row in masses))
    found = belief.dissimilarity({0: belief.from_masses(masses, focal)})
    assert_allclose(found, belief.dissimilarity(dicts), atol=1e-7)


def test_discounting_moves_mass_to_the_frame():
    a = frozenset("a")
    assert belief.discount({"a": 0.5, None: 0.5}, 0.5) == {a: 0.25, None: 0.75}
    cells = belief.discount_column(["a", "a", "a", None], [1, 0.25, 0, 0.5])
    assert list(cells) == [{a: 1}, {a: 0.25, None: 0.75}, {None: 1}, {None: 1}]


@pytest.mark.filterwarnings("error")
def test_masses_may_be_short_floats():
    assert belief.discount({"a": np.float32(0.5), None: np.float16(0.5)}, 0.5)[None] == 0.75


def test_typed_rounding_is_rescaled():
    mode = BeliefKModes(1).fit([[dict.fromkeys("abc", 0.33)]]).modes_[0][0]
    assert list(mode.values()) == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ({"a": -0.5, "b": 1.5}, "negative"),
        ({"a": np.nan}, "NaN"),
        ({"a": 0.5, "b": 0.4}, "sum"),
        ({"a": np.inf}, "sum|mass"),
        ({"a": 10**400}, "sum|mass"),
        ({}, "sum"),
        ({frozenset(): 0.5, "a": 0.5}, "empty set"),
        (set(), "empty set"),
        ({"a": "1"}, "mass"),
        (["a", "b"], "unhashable"),
    ],
)
def test_a_bad_cell_is_named_by_row_and_column(cell, cause):
    with pytest.raises(ValueError, match=f"row 2, column 'job'.*({cause})"):
        BeliefKModes(2).fit({"site": list("xyxy"), "job": ["a", "a", cell, "b"]})


@pytest.mark.parametrize(
    "text", ["a: 0.5; b", "a: 0.5; a: 0.5", "a: 0.5; b: 0.1", "a | ", "a | b: 0.8"]
)
def test_bad_text_is_named_by_row_and_column(text):
    with pytest.raises(ValueError, match="row 2, column 'job'"):
        belief.parse_column(pd.Series(["a", "a", text], name="job"), "|")


@pytest.mark.parametrize("cell", ["F", {"F", "M"}, {"F": 0.5, None: 0.5}])
def test_a_distance_asks_for_a_frame_that_would_shrink_to_a_cells_own_set(cell):
    with pytest.raises(ValueError, match=r"frame=\["):
        belief.jousselme(cell, None)
    with pytest.raises(ValueError, match=r"frames=\{'job'"):
        belief.dissimilarity({"job": [cell]}, {"job": [None]})
    frame = frozenset("FMC")
    expected = oracles.jousselme(oracles.masses(cell, frame), {frame: 1})
    assert belief.jousselme(cell, None, frame=frame) == pytest.approx(expected)


def test_a_distance_that_no_frame_would_change_needs_none():
    assert belief.jousselme(None, None) == 0
    assert belief.jousselme({"F": 0.5, None: 0.5}, {"F": 0.5, None: 0.5}) == 0
    assert belief.jousselme({"F": 0.5, None: 0.5}, {"M": 0.5, None: 0.5}) == pytest.approx(0.5)


@pytest.mark.parametrize(
    "use",
    [
        lambda cell: BeliefKModes(1).fit(column("F", cell)),
        lambda cell: AdaptiveMixture(1).fit(column("F", cell)),
        lambda cell: BeliefKModes(1).fit(column("F", "C")).predict(column(cell)),
        lambda cell: belief.jousselme(cell, "F"),
        lambda cell: belief.discount(cell, 0.5),
        lambda cell: belief.combine([cell, "F"]),
        lambda cell: belief.pignistic(cell),
        lambda cell: belief.from_masses([list(cell.values())], list(cell)),
    ],
)
def test_a_tuple_is_not_taken_for_a_set(use):
    with pytest.raises(ValueError, match=r"frozenset\(\('F', 'M'\)\)"):
        use({("F", "M"): 0.5, "C": 0.5})


def test_a_tuple_that_is_a_value_of_the_column_may_have_a_mass():
    pair = "F", "M"
    cell, masses = {pair: 0.5, "C": 0.5}, {frozenset([pair]): 0.5, frozenset("C"): 0.5}
    for witness in pair, {pair}:
        assert BeliefKModes(1).fit({0: [cell, witness]}).frames_ == [{pair, "C"}]
    assert BeliefKModes(2, init=column(pair, "C")).fit({0: [pair, "C"]}).predict({0: [cell]}) == [0]
    assert BeliefKModes(1, frames=[[pair, "C"]]).fit({0: [cell]}).modes_ == [[masses]]
    assert belief.jousselme(cell, pair) == pytest.approx(0.5)
    assert belief.combine([cell, None], frame=[pair, "C"]) == masses
    assert belief.from_probabilities([[0.5, 0.5]], [pair, "C"])[0] == masses


def test_the_empty_set_may_have_a_column_of_zeros():
    subsets = [set(), {"a"}, {"b"}, {"a", "b"}]
    cells = belief.from_masses([[0, 1, 0, 0], [1e-17, 1, -1e-17, 0]], subsets)
    assert list(cells) == [{frozenset("a"): 1}] * 2
    assert BeliefKModes(1).fit(cells).frames_ == [{"a", "b"}]
    with pytest.raises(ValueError, match=r"row 2 puts a mass of 0\.25 on the empty set"):
        belief.from_masses([[0, 1, 0, 0], [0, 1, 0, 0], [0.25, 0.75, 0, 0]], subsets)


@pytest.mark.parametrize("n_rows", [1, 4, 8])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("version", ["7", "7.3"])
def test_a_mat_file_holds_masses_in_binary_order(tmp_path, version, transposed, n_rows):
    masses = np.tile([0, 0.125, 0, 0.25, 0, 0, 0.5, 0.125], (n_rows, 1))
    path, variables = tmp_path / "m.mat", {"m": masses.T if transposed else masses, "X": np.eye(2)}
    if version == "7":
        scipy.io.savemat(path, variables)
    else:
        hdf5storage.savemat(str(path), variables, format="7.3", store_python_metadata=False)
    cell = {frozenset("F"): 0.125, frozenset("FM"): 0.25, frozenset("MC"): 0.5, None: 0.125}
    assert list(belief.from_mat(path, "m", frame=list("FMC"))) == [cell] * n_rows
    assert belief.from_mat(str(path), "m")[0][frozenset([2, 3])] == 0.5
    for frame, message in (list("FMCXY"), r"2\*\*5 columns"), (set("FMC"), "order"):
        with pytest.raises(ValueError, match=message):
            belief.from_mat(path, "m", frame=frame)


@pytest.mark.parametrize("estimator", [BeliefKModes, KPrototypes, AdaptiveMixture])
def test_a_mode_shows_how_little_it_rests_on(estimator, tmp_path):
    X = {"site": ["x", "y"] * 10, "job": [{"F": 0.095, "M": 0.005, None: 0.9}] * 20}
    save(estimator(1).fit(X), tmp_path / "model.ckm")
    mode = load(tmp_path / "model.ckm").modes_[0][1]
    assert mode.commitment == pytest.approx(0.1)
    assert repr(mode) == "<F 0.95, M 0.05; most plausible: F; rests on 10% of the cells>"


def test_a_mode_that_skipped_nothing_says_nothing_of_it():
    for cells, ignorance in (["F", "M"], "skip"), (["F", "M", None], "compare"):
        model = BeliefKModes(1, ignorance=ignorance).fit(column(*cells))
        assert "rests" not in repr(model.modes_[0][0])


def test_the_plot_underlines_a_mode_by_what_it_rests_on():
    ax = Figure().subplots()
    plot.modes(BeliefKModes(1).fit({"site": list("xyxy"), "job": ["F", None, None, None]}), ax)
    (line,) = ax.lines
    assert np.ptp(line.get_xdata()) == pytest.approx(0.25)


def test_the_soft_rule_takes_a_mean_where_the_original_formula_has_a_sum():
    groups = np.random.default_rng(0).normal([[[0]], [[50]]], [0.1, 0.2, 0.3], (2, 40, 3))
    sums = np.square(groups - groups.mean(axis=1, keepdims=True)).sum(axis=1)
    original = np.exp(-1.5 * sums) / np.exp(-1.5 * sums).sum(axis=1, keepdims=True)
    assert_allclose(weights.soft(sums, momentum=0.25, sharpness=1.5), 0.25 / 3 + 0.75 * original)
    settings = {"weighting": "soft", "scale": False, "momentum": 0, "init": groups[:, 0]}
    model = AdaptiveKMeans(2, sharpness=1.5 * 40, **settings).fit(np.vstack(groups))
    assert_allclose(model.feature_weights_, original)
