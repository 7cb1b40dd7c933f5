"""`classify`, `to_estimator`, and the guide's ported script."""

import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat, savemat

import ckmeans
from ckmeans.matlab import classify, kmeans_adaptatif_pondere, to_estimator
from ckmeans.parity.octave import REFERENCE

from .cases import CASES, FAMILIES
from .originals import originals_are_named, originals_folder
from .running import quoted, run_script
from .tables import table

IRIS = table("iris")
RUN = kmeans_adaptatif_pondere(IRIS, 3)
GUIDE = Path(__file__).parents[2] / "docs" / "matlab.md"


def nearest(X, centroids, weights, beta):
    """The original's assignment, adding the columns from left to right."""
    factors = [[w * w * w if beta == 3 else w**beta for w in row] for row in weights.tolist()]
    terms = (X[:, None] - centroids) ** 2 * factors
    return terms.cumsum(axis=2)[:, :, -1].argmin(axis=1) + 1


def new_rows(X):
    """Rows that mix the table's cells, so that ties stay likely, and some that lie outside it."""
    mixed = np.random.default_rng(0).permuted(X[:100], axis=0)
    return np.vstack([X, mixed, 1.5 * mixed + X.std()])


def test_classify_gives_the_labels_of_the_originals_next_step(recorded):
    runs = {
        (case.table, case.beta, case.iter_max): recorded[case] for case in FAMILIES["cut short"]
    }
    pairs = [(key, runs.get((*key[:2], key[2] + 1))) for key in runs]
    pairs = [(key, following) for key, following in pairs if following]
    assert len(pairs) >= 4
    for (name, beta, steps), following in pairs:
        run = runs[name, beta, steps]
        assert_array_equal(
            classify(table(name), run.centroids, run.weights, beta), following.labels
        )


def test_classify_is_the_plain_assignment_ties_included(recorded, instruction_set):
    for case in filter(lambda case: case.is_small, CASES):
        X, (_, centroids, weights, *_) = new_rows(case.X), recorded[case]
        expected = nearest(X, centroids, weights, case.beta)
        assert_array_equal(classify(X, centroids, weights, case.beta), expected, err_msg=case.name)


def test_classify_takes_one_row_and_what_loadmat_has_squeezed():
    assert classify(IRIS[7], *RUN[1:3]).tolist() == [RUN[0][7]]
    assert classify([1, 9, 4], [0, 10], [1, 1]).tolist() == [1, 2, 1]
    assert classify(IRIS[:2], RUN[1][0], RUN[2][0]).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"X": IRIS[:, :3]}, "X has 3 columns"),
        ({"X": np.where(np.arange(150)[:, None] == 7, np.nan, IRIS)}, "row 7.*NaN"),
        ({"X": np.where(np.arange(150)[:, None] == 7, np.inf, IRIS)}, "row 7.*Inf"),
        ({"poids": RUN[2][:2]}, "centroids and poids"),
        ({"poids": -RUN[2]}, "negative"),
        ({"centroids": RUN[1] * np.nan}, "centroids"),
        ({"beta": 1}, "beta"),
    ],
)
def test_classify_refuses_bad_input_by_name(change, cause):
    with pytest.raises(ValueError, match=cause):
        classify(**{"X": IRIS, "centroids": RUN[1], "poids": RUN[2]} | change)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "large"])
def test_the_estimator_predicts_as_classify_does_after_saving_too(family, recorded, tmp_path):
    # An estimator refuses a table whose squares vanish.
    for case in (case for case in FAMILIES[family] if "1e-170" not in case.table):
        outputs, X = recorded[case], new_rows(case.X)
        model = to_estimator(case.X, *outputs[:4], case.beta)
        ckmeans.save(model, tmp_path / "model.ckm")
        expected = classify(X, outputs.centroids, outputs.weights, case.beta) - 1
        assert_array_equal(model.labels_, expected[: len(case.X)], err_msg=case.name)
        for each in model, ckmeans.load(tmp_path / "model.ckm"):
            assert_array_equal(each.predict(X), expected, err_msg=case.name)


def test_the_estimator_serves_the_librarys_tools_under_a_frames_names():
    frame = pd.DataFrame(IRIS, columns=["sepal", "width", "petal", "tip"])
    with warnings.catch_warnings(action="error"):
        model = to_estimator(frame, *RUN)
    assert_array_equal(model.labels_, RUN[0] - 1)
    assert_array_equal(model.cluster_centers_, RUN[1])
    assert_array_equal(model.feature_weights_, RUN[2])
    assert_array_equal(model.objective_history_, RUN[3])
    assert_array_equal(model.cluster_sizes_, np.bincount(RUN[0])[1:])
    assert "petal" in str(model.describe())
    assert ckmeans.silhouette(model, frame) > 0.4
    assert ckmeans.plot.clusters(model, frame, Figure().subplots()).collections


@pytest.mark.filterwarnings("ignore:.*as in the original")
def test_a_column_that_looks_like_an_identifier_is_kept():
    frame = pd.DataFrame({"id": np.arange(150), "petal": IRIS[:, 2]})
    outputs = kmeans_adaptatif_pondere(frame, 3)
    assert_array_equal(to_estimator(frame, *outputs).feature_weights_, outputs[2])


def test_a_run_cut_short_warns_that_its_labels_have_moved():
    outputs = kmeans_adaptatif_pondere(IRIS, 3, 1)
    following = kmeans_adaptatif_pondere(IRIS, 3, 2)[0]
    with pytest.warns(UserWarning, match=f"put {(following != outputs[0]).sum()} of 150 rows"):
        assert_array_equal(to_estimator(IRIS, *outputs).labels_, following - 1)


def test_outputs_of_another_x_or_beta_are_refused():
    with pytest.raises(ValueError, match="Pass the X that the run was given"):
        to_estimator(IRIS - IRIS.mean(axis=0), *RUN)
    with pytest.raises(ValueError, match=r"Pass beta=3\."):
        to_estimator(IRIS, *kmeans_adaptatif_pondere(IRIS, 3, beta=3))


def test_outputs_may_come_from_a_struct_in_single_precision(tmp_path):
    savemat(tmp_path / "r.mat", {"r": dict(zip("abcd", map(np.float32, RUN), strict=True))})
    saved = loadmat(tmp_path / "r.mat")["r"]
    assert_array_equal(to_estimator(IRIS, *(saved[name] for name in "abcd")).labels_, RUN[0] - 1)


def test_the_guides_port_gives_what_its_script_gives_in_octave(tmp_path, monkeypatch):
    section = GUIDE.read_text().split("## A whole script")[1].split("\n## ")[0]
    script, data, port = re.findall(r"^```\w+\n(.*?)^```", section, re.DOTALL | re.MULTILINE)
    monkeypatch.chdir(tmp_path)
    exec(data, {"savemat": savemat})
    ported = {}
    exec(port.replace('start = "matlab"', 'start = "octave"'), ported)
    folder = originals_folder() if originals_are_named() else REFERENCE
    paths = f"addpath({quoted(folder)}, {quoted(REFERENCE / 'stand_ins')});"
    run_script(f"{paths}\n{script}\nsave -v7 all.mat", tmp_path)
    expected = loadmat("all.mat", squeeze_me=True)
    for name in "K", "beta", "etiquettes", "affectation":
        assert_array_equal(ported[name], expected[name], err_msg=name)
    for name in "accord", "centroids", "poids", "historique", "poids_entropiques":
        assert_allclose(ported[name], expected[name], rtol=1e-10, err_msg=name)


@pytest.mark.parametrize("other", [{"beta": "auto"}, {"scale": "auto"}, {"smoothing": 0.2}])
def test_assigning_the_outputs_to_an_estimator_is_right_or_warned_of(other):
    plain = {"n_clusters": 3, "beta": 2, "scale": False, "smoothing": 0}
    model = ckmeans.AdaptiveKMeans(**plain).fit(IRIS)
    model.cluster_centers_, model.feature_weights_ = RUN[1:3]
    assert_array_equal(model.predict(new_rows(IRIS)), classify(new_rows(IRIS), *RUN[1:3]) - 1)
    model = ckmeans.AdaptiveKMeans(**plain | other).fit(IRIS)
    with pytest.warns(UserWarning, match="to_estimator"):
        model.cluster_centers_, model.feature_weights_ = RUN[1:3]
