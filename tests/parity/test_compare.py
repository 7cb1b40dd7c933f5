"""`compare` and `ckmeans parity` find each kind of difference, and name its cause."""

import json
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from ckmeans.cli.main import main
from ckmeans.cli.matlab_path import DROP_IN, RECORDER
from ckmeans.parity import compare
from ckmeans.parity.diagnosis import findings
from ckmeans.parity.octave import REFERENCE
from ckmeans.parity.sides import Call

from .running import quoted, run_script
from .tables import table

# Its small integers give ties, and columns that are constant within a cluster.
X = table("integers-130x3")
CALL = Call(X, K=4, iter_max=100, beta=2, alpha=0.1, start="octave")
IRIS = replace(CALL, X=table("iris"))
NAMES = "etiquettes", "centroids", "poids", "historique_critere", "poids_entropiques"
MAIN = "kmeans_adaptatif_pondere.m"
UPDATE = "criterion = criterion +"

# The change, the kinds found live and from saved outputs, and words of the live report.
CHANGES = {
    "mean": (
        (MAIN, UPDATE, f"centres(k, :) = median(X(labels == k, :), 1); {UPDATE}"),
        ("step mean", "step mean", "at step 1: centroids("),
    ),
    "a mean from step 3": (
        (MAIN, UPDATE, f"centres(k, 2) = centres(k, 2) + 1e-9 * (numel(history) > 1); {UPDATE}"),
        ("step mean", "step mean", "at step 3: centroids("),
    ),
    "floor": (
        (MAIN, "max(spread, eps)", "max(spread, 1e-6)"),
        ("step floor", "step floor", "above 1e-06"),
    ),
    "ties to the last": (
        (MAIN, "cost < lowest", "cost <= lowest"),
        ("step tie", "step tie", "goes to the last"),
    ),
    "ties to the even": (
        (MAIN, "cost < lowest", "cost < lowest | (cost == lowest & k == 2)"),
        ("step tie", "step start", "at step 1: labels"),
    ),
    "start": (
        (MAIN, "randperm(n, K)", "[5 6 7 8]"),
        ("start", "step start", "rows 5, 6, 7, 8 (neither"),
    ),
    "no reset": (
        (MAIN, "rng('default');", "global CALLS; CALLS(end + 1) = 0; rng(numel(CALLS));"),
        ("start", "step start", "at each call"),
    ),
    "a start on no row": (
        (MAIN, "X(randperm(n, K), :)", "X(randperm(n, K), :) + 0.3"),
        ("start", "step start", "not rows of X"),
    ),
    "distance": (
        (MAIN, "(gap .* gap)", "abs(gap)"),
        ("step distance", "step start", "plainly nearer"),
    ),
    "beta": ((MAIN, "1 / (beta - 1)", "1 / beta"), ("step beta", "step beta", "those of 3,")),
    "criterion": (
        (MAIN, "beta .* spread", "beta .* spread * 2"),
        ("step criterion", "step criterion", "at step 1: history(1)"),
    ),
    "stop": ((MAIN, "< 1e-6", "< 1e-1"), ("stop", "stop", "ends after step 3")),
    "alpha": (
        ("calcul_poids_entropie.m", "-alpha *", "alpha *"),
        ("entropy", "entropy", "calcul_poids_entropie differs"),
    ),
}


def kinds(found):
    return " ".join(finding.kind for finding in found)


@pytest.fixture
def save(tmp_path):
    def saved(outputs, **more):
        held = {name: part for name, part in zip(NAMES, outputs, strict=True) if part is not None}
        savemat(tmp_path / "saved.mat", held | more, oned_as="column")
        return tmp_path / "saved.mat"

    return saved


def command(*words):
    try:
        return main(["parity", *map(str, words)])
    except SystemExit as stop:
        return stop.code


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_rule_is_named_live_and_from_saved_outputs(change, mutate, octave, save):
    mutation, (live, from_saved, words) = CHANGES[change]
    with octave.using(mutate(*mutation)):
        other = octave.side(CALL)
        found = findings(CALL, other)
    assert kinds(found) == live
    assert words in " ".join(finding.text for finding in found)
    assert kinds(compare(X, against=save(other.outputs)).findings) == from_saved


@pytest.mark.parametrize("start", ["matlab", [9, 8, 7, 6]])
def test_live_code_can_be_made_to_take_any_start(start, octave):
    call = replace(CALL, start=start)
    with octave.using(REFERENCE):
        assert findings(call, octave.side(call)) == []


def test_the_command_exits_with_0_on_equal_code_and_1_on_changed_code(mutate, tmp_path, capfd):
    file = tmp_path / "table.csv"
    np.savetxt(
        file, np.column_stack([np.arange(130), X]), "%g", ";", header="id;a;b;c", comments=""
    )
    assert command(file, "-k", 4) == 0
    assert capfd.readouterr().out.startswith(
        "Equal: ckmeans against its own MATLAB code, in Octave"
    )
    talkative = mutate(MAIN, "X(randperm(n, K), :);", "X(5:8, :)")  # no semicolon, so it prints
    assert command(file, "-k", 4, "--drop", "id", "--against", talkative, "--json") == 1
    report = json.loads(capfd.readouterr().out)
    assert not report["equal"] and [found["kind"] for found in report["findings"]] == ["start"]


@pytest.mark.parametrize("name", ["x.csv", "x.npy", "x.mat", "x.parquet", "x.xlsx"])
def test_every_column_of_any_file_is_used(name, save, tmp_path):
    # `ckmeans fit` would leave out the first two.
    frame = pd.DataFrame({"id": np.arange(150), "unit": 1, "a": IRIS.X[:, 0], "b": IRIS.X[:, 1]})
    writers = {
        "x.csv": lambda path: frame.to_csv(path, sep=";", decimal=",", index=False),
        "x.npy": lambda path: np.save(path, frame),
        "x.mat": lambda path: savemat(path, {"mesures": frame.to_numpy()}),
        "x.parquet": frame.set_axis(np.arange(150) ** 2).to_parquet,
        "x.xlsx": lambda path: frame.to_excel(path, index=False),
    }
    writers[name](tmp_path / name)
    saved = save(replace(CALL, X=frame.to_numpy()).outputs)
    assert command(tmp_path / name, "--against", saved) == 0


def test_an_error_in_the_matlab_code_is_passed_on(mutate, octave):
    broken = mutate(MAIN, "rng('default');", "error('out of tea');")
    with octave.using(broken), pytest.raises(ValueError, match="out of tea"):
        octave.side(CALL)


@pytest.mark.parametrize("start", ["matlab", "octave"])
def test_saved_outputs_need_neither_octave_nor_their_start(start, save, monkeypatch):
    monkeypatch.setitem(sys.modules, "oct2py", None)
    monkeypatch.setenv("OCTAVE_EXECUTABLE", "no-such-octave")
    call = replace(CALL, start=start)
    result = compare(X, 4, against=save(call.outputs))
    assert result and result.settings["start"] == call.rows
    assert "calcul_poids_entropie is not compared" in str(result)
    assert ("pass start='octave'" in str(result)) == (start == "octave")


def test_a_wrong_start_that_was_asked_for_is_told_the_right_one(save):
    result = compare(X, against=save(CALL.outputs), start="matlab")
    assert kinds(result.findings) == "start" and "(Octave's). From those" in str(result)


def test_renumbered_labels_are_told_from_other_clusters(save):
    labels, centroids, weights, history, _ = IRIS.outputs
    order = np.array([2, 0, 3, 1])
    moved = np.argsort(order)[labels - 1] + 1, centroids[order], weights[order], history, None
    for outputs in moved, IRIS.outputs._replace(labels=labels - 1):
        result = compare(IRIS.X, against=save(outputs))
        assert kinds(result.findings) == "renumbered" and "All else is equal" in str(result)


@pytest.mark.parametrize("output", ["labels", "centroids", "weights", "history"])
@pytest.mark.parametrize("spoil", [lambda x: x * (1 + 1e-9), lambda x: np.nan], ids=["off", "NaN"])
def test_one_spoiled_cell_of_any_output_is_found(output, spoil, save):
    part = getattr(IRIS.outputs, output).astype(float)
    part.flat[-1] = spoil(part.flat[-1])
    result = compare(IRIS.X, against=save(IRIS.outputs._replace(**{output: part})))
    assert not result and f": {output}" in str(result)


def test_other_inputs_are_named(save):
    assert kinds(compare(X, 3, against=save(CALL.outputs)).findings) == "size"
    assert kinds(compare(X[1:], against=save(CALL.outputs)).findings) == "size"
    assert "saved X is not" in str(compare(IRIS.X + 1e-7, against=save(IRIS.outputs, X=IRIS.X)))
    singles = IRIS.outputs._replace(centroids=np.float32(IRIS.outputs.centroids))
    assert "single precision" in str(compare(IRIS.X, against=save(singles)))


def test_a_recorded_run_is_checked_with_its_own_settings_and_rows(tmp_path, capsys):
    savemat(tmp_path / "in.mat", {"X": X})
    printed = run_script(
        f"""
        addpath({quoted(RECORDER)}, {quoted(REFERENCE)}, {quoted(REFERENCE / "stand_ins")});
        load in.mat
        global START_ROWS
        START_ROWS = [3 1 4 15];
        ckmeans_record('my run.mat', X, 4, 3, 2.5, -1);
        addpath({quoted(DROP_IN)});
        try, ckmeans_record('not.mat', X, 4); catch failure, disp(failure.identifier); end
        """,
        tmp_path,
    )
    assert printed == "ckmeans:record\n"
    assert command(tmp_path / "my run.mat", "--against", tmp_path / "my run.mat") == 0
    report = capsys.readouterr().out
    assert "K=4, iter_max=3, beta=2.5, alpha=-1" in report and "start=[3, 1, 4, 15]" in report
    assert "not compared" not in report


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("x.npy -k 4", "needs oct2py"),
        ("x.npy", "-k"),
        ("x.npy -k 500", "only 130 rows"),
        ("x.npy -k 4 --beta 1", "beta"),
        ("x.npy -k 4 --against .", "no kmeans_adaptatif_pondere.m"),
        ("x.npy -k 4 --against nowhere", "does not exist"),
        ("x.npy -k 4 --against x.mat", "no matrix named etiquettes"),
        ("x.npy -k 4 --against x.npy", "cannot be read as a MATLAB file"),
        ("words.csv -k 1", "'b'"),
        ("words.csv -k 2 --drop b --sep , --skip 3", "only 1 rows"),
        (". -k 4", "is a folder"),
        ("none.csv -k 4", "none.csv"),
    ],
)
def test_what_is_missing_or_wrong_is_named(words, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "oct2py", None)
    np.save("x.npy", X)
    savemat("x.mat", {"X": X})
    (tmp_path / "words.csv").write_text("a,b\n1,red\n2,blue\n")
    assert command(*words.split()) == 1
    printed = capsys.readouterr()
    assert cause in printed.err and not printed.out
