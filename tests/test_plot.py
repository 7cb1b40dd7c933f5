"""Each plot draws the model's own numbers, and stays legible on large models."""

import itertools
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

import ckmeans
from ckmeans import plot


@pytest.fixture(autouse=True)
def no_window():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def frame():
    """Two groups that differ in `far` and `near`, and not in the noise before them."""
    rng = np.random.default_rng(0)
    group = np.arange(80) % 2
    X = rng.normal(size=(80, 3)) + np.outer(group, [0, 6, 20])
    return pd.DataFrame(X, columns=["noise", "near", "far"])


@pytest.fixture(scope="module")
def model(frame):
    return ckmeans.AdaptiveKMeans(2, random_state=0).fit(frame)


@pytest.fixture(scope="module")
def large():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 200))[np.arange(600) % 30] * 3 + rng.normal(size=(600, 200))
    X = pd.DataFrame(X).add_prefix("a rather long column name number ")
    return ckmeans.AdaptiveKMeans(30, n_init=1, random_state=0).fit(X), X


def test_the_matlab_figure_is_new_and_has_the_originals_style():
    first, ax = plot.matlab_convergence([1]), plot.matlab_convergence([3.0, 2.0, 1.5])
    assert ax.figure is not first.figure
    assert_array_equal(ax.lines[0].get_xydata(), [[1, 3], [2, 2], [3, 1.5]])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Itération", "Valeur du critère")
    assert ax.get_title() == "Convergence de la fonction objectif"
    assert ax.lines[0].get_linewidth() == 1.5
    assert ax.get_xgridlines()[0].get_visible()


def test_importing_the_plots_does_not_import_scikit_learn():
    code = "import sys, ckmeans.plot; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_convergence_takes_a_model_or_a_vector(model):
    assert_array_equal(plot.convergence(model).lines[0].get_ydata(), model.objective_history_)
    assert_array_equal(plot.convergence([[3], [2]]).lines[0].get_xydata(), [[1, 3], [2, 2]])


def test_given_axes_are_drawn_on_and_returned(model, frame):
    choice = ckmeans.choose_k(model, frame, [2, 3])
    beliefs = ckmeans.BeliefKModes(2, random_state=0).fit([["a"], ["b"]])
    for draw, *arguments in [
        (plot.convergence, model),
        (plot.weights, model),
        (plot.clusters, model, frame),
        (plot.modes, beliefs),
        (plot.scores, choice),
    ]:
        ax = Figure().subplots()
        assert draw(*arguments, ax=ax) is ax
        assert ax.has_data()
    assert not plt.get_fignums()
    assert_array_equal(ax.lines[0].get_xydata(), np.c_[[2, 3], choice.scores])
    assert ax.lines[1].get_xdata() == [2]


def test_the_heat_map_shows_the_weights_of_the_telling_columns(model):
    ax = plot.weights(model, max_columns=2)
    assert_array_equal(ax.images[0].get_array(), model.feature_weights_[:, 1:])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["near", "far"]
    assert "2 most telling of 3" in ax.get_title()


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, np.asarray])
def test_each_cluster_is_drawn_on_the_telling_columns(frame, convert):
    X = convert(frame.set_axis(frame.index[::-1]))
    model = ckmeans.AdaptiveKMeans(2, random_state=0).fit(X)
    for k, points in enumerate(plot.clusters(model, X).collections):
        expected = frame[["far", "near"]][model.labels_ == k]
        assert_array_equal(np.sort(points.get_offsets(), axis=0), np.sort(expected, axis=0))
    assert k == 1


def test_thinning_keeps_a_small_cluster():
    X = np.r_[np.linspace(0, 1, 5000), 50, 51, 52][:, None]
    model = ckmeans.AdaptiveKMeans(2, scale=True, random_state=0).fit(X)
    ax = plot.clusters(model, X, max_points=100)
    assert sorted(len(points.get_offsets()) for points in ax.collections) == [3, 50]


def test_gaps_and_uncertain_cells_have_a_place_on_the_axis():
    X = pd.DataFrame({"c": ["a", {"a", "b"}, None, {"b": 0.8, None: 0.2}], "x": [0, 1, 9, None]})
    ax = plot.clusters(ckmeans.KPrototypes(2, random_state=0).fit(X), X, columns=["c", "x"])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["(unknown)", "a", "a | b", "b"]
    assert sum(len(points.get_offsets()) for points in ax.collections) == 3


def test_a_mode_is_a_stack_of_its_masses():
    ax = plot.modes(ckmeans.BeliefKModes(1).fit([["F"], ["F"], ["F"], [{"M", "C"}]]))
    assert_allclose(
        [(bar.get_x(), bar.get_width()) for bar in ax.patches], [(0, 0.75), (0.75, 0.25)]
    )
    assert [bool(bar.get_hatch()) for bar in ax.patches] == [False, True]
    assert [text.get_text() for text in ax.texts] == ["F", "C | M"]


def test_dollar_signs_are_not_typeset():
    # Matplotlib would fail on drawing this as mathematics.
    X = pd.DataFrame({r"$\oops$": [r"$\a$", r"$\b$"], r"$\x$": [r"$\c$", r"$\d$"]})
    model = ckmeans.BeliefKModes(2, random_state=0).fit(X)
    for ax in (plot.clusters(model, X), plot.modes(model), plot.weights(model)):
        ax.figure.canvas.draw()
        assert r"$\oops$" in [ax.get_xlabel(), *(t.get_text() for t in ax.get_xticklabels())]


def test_thirty_clusters_differ_in_colour_or_shape_and_are_numbered_apart(large):
    ax = plot.clusters(*large)
    looks = {
        (c.get_facecolor().tobytes(), c.get_paths()[0].vertices.tobytes()) for c in ax.collections
    }
    assert len(looks) == 30
    assert [text.get_text() for text in ax.texts] == [str(k) for k in range(30)]
    ax.figure.canvas.draw()
    places = ax.transAxes.transform([text.get_position() for text in ax.texts])
    assert pdist(places).min() / ax.figure.dpi * 72 > 2 * ax.texts[0].get_size()


def test_labels_of_a_large_heat_map_are_distinct_and_do_not_collide(large):
    ax = plot.weights(large[0])
    ax.figure.canvas.draw()
    assert len({label.get_text() for label in ax.get_xticklabels()}) == 40
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))
    points_per_column = ax.bbox.width / ax.figure.dpi * 72 / 40
    assert points_per_column > 1.3 * ax.get_xticklabels()[0].get_size()


def places(ax):
    return [np.asarray(points.get_offsets()) for points in ax.collections]


def test_the_discriminant_parts_clusters_that_no_one_column_does():
    rng = np.random.default_rng(0)
    size, group = rng.normal(0, 5, 400), np.arange(400) % 2
    X = pd.DataFrame(rng.normal(0, 0.2, (400, 3)), columns=["long", "wide", "noise"])
    X += np.c_[size + 2 * group, size - 2 * group, 0 * size]
    ax = plot.discriminants(ckmeans.AdaptiveMixture(2, random_state=0).fit(X), X)
    left, right = sorted((points[:, 0] for points in places(ax)), key=np.mean)
    assert np.quantile(left, 0.99) < np.quantile(right, 0.01)
    assert "long" in ax.get_xlabel() and "noise" not in ax.get_xlabel()


def test_an_axis_is_named_by_its_columns_and_points_their_way(model, frame):
    ax = plot.discriminants(model, frame)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("higher far, higher near →", "higher noise →")
    assert places(ax)[model.labels_[frame["far"].argmax()]][:, 0].min() > 0


def test_one_column_needs_no_blend(frame):
    X = frame[["far"]]
    assert plot.discriminants(ckmeans.AdaptiveMixture(2).fit(X), X).get_xlabel() == "far"


def test_transformed_columns_keep_the_users_units():
    rng = np.random.default_rng(0)
    group = np.arange(300) % 3
    spend = 10.0 ** (group + 1) * rng.lognormal(0, 0.3, 300)
    X = pd.DataFrame({"spend": spend, "height": 150 + 15 * group + rng.normal(size=300)})
    X.loc[0, "height"] = 99999
    ax = plot.clusters(ckmeans.AdaptiveMixture(3, random_state=0).fit(X), X, columns=list(X))
    assert ax.get_xscale() == "log"
    assert_allclose(np.sort(np.vstack(places(ax))[:, 0]), np.sort(spend))
    assert ax.get_ylim()[1] < 300 and "far cells" in ax.get_ylabel()


def test_every_plot_takes_a_mixture(frame):
    X = frame.assign(size=np.where(frame["far"] > 10, "L", "S"))
    mixture = ckmeans.AdaptiveMixture(category_costs={"size": ["S", "L"]}).fit(X)
    assert_array_equal(plot.scores(mixture).lines[0].get_xdata(), list(mixture.scores_))
    for draw in plot.convergence, plot.weights, plot.modes:
        assert draw(mixture).has_data()
    ax = plot.clusters(mixture, X, columns=["size"])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["S", "L"]


def test_the_profile_prints_medians_and_shares_over_their_differences():
    X = {"spend": [1.0, 2.0, 3.0, 50.0, 60.0]}
    model = ckmeans.AdaptiveKMeans(2, random_state=0).fit(X)
    found = ckmeans.profile(model, X, also={r"$\left$": ["no", "no", "no", "no", "yes"]})
    ax = plot.profile(found)
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["spend", r"$\left$: yes"]
    assert [text.get_text() for text in ax.texts] == ["3", "2", "55", "20%", "0%", "50%"]
    assert_allclose(ax.images[0].get_array()[:, 1:], found.differences()[1][[0, 2]])
    assert "1 of 2 lines" in plot.profile(found, max_lines=1).get_title()


def test_a_plot_that_cannot_be_drawn_says_why(model, frame):
    with pytest.raises(ValueError, match="fitted model"):
        plot.weights(ckmeans.AdaptiveKMeans())
    with pytest.raises(ValueError, match="modes_"):
        plot.modes(model)
    with pytest.raises(ValueError, match="'fur'"):
        plot.clusters(model, frame, columns=["fur"])
    with pytest.raises(ValueError, match="vector"):
        plot.convergence(np.ones((2, 2)))
