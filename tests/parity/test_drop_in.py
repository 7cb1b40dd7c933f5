"""An unchanged script gets the same from the drop-in functions as from the originals."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal
from scipy.io import loadmat, savemat

from ckmeans.cli import matlab_path
from ckmeans.cli.main import main
from ckmeans.parity.octave import REFERENCE
from ckmeans.parity.outputs import Outputs

from .cases import FAMILIES
from .originals import originals_are_named, originals_folder
from .running import case_findings, quoted, run_script

AWKWARD = "l'été $HOME & `more` 100% a=b"
# One row, one column and one cluster are where a matrix could lose its shape.
CASES = [FAMILIES[name][0] for name in ("one cluster", "one column", "ties", "large")]
SHOWS_PLOTTING = "\n".join(
    f"function {name}(varargin), disp('{name}'); cellfun(@disp, varargin); end"
    for name in ("figure", "plot", "xlabel", "ylabel", "title", "grid")
)
FIGURE = ["figure", "plot", "0", "LineWidth", "1.5000", "xlabel", "Itération", "ylabel"]
FIGURE += ["Valeur du critère", "title", "Convergence de la fonction objectif", "grid", "on"]


@pytest.fixture
def drop_in(tmp_path):
    """A copy of the functions where a wheel puts them, in an environment that holds no Python."""
    folder = tmp_path / AWKWARD / "lib/python3.11/site-packages/ckmeans/matlab/drop_in"
    return shutil.copytree(matlab_path.DROP_IN, folder, ignore=shutil.ignore_patterns("*.txt"))


@pytest.fixture
def run(tmp_path, drop_in):
    """Run a script with the copy on its path, and check that it leaves no temporary file."""
    scratch = tmp_path / f"temporary {AWKWARD}"
    scratch.mkdir()

    def printed(code, folder=drop_in, **environment):
        environment = {"CKMEANS_PYTHON": sys.executable, "TMPDIR": str(scratch)} | environment
        code = f"addpath({quoted(REFERENCE / 'stand_ins')}, {quoted(folder)});\n{code}"
        text = run_script(code, tmp_path, **environment)
        assert not list(scratch.iterdir())
        return text

    return printed


def caught(calls):
    """A script that prints each call's error on a line."""
    report = r"printf('%s %s\n', e.identifier, strrep(e.message, char(10), ' '))"
    return "\n".join(f"try, {call}; disp('no error'); catch e, {report}; end" for call in calls)


def fake_python(path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\nexit 1\n")
    path.chmod(0o755)
    return path


def test_outputs_are_the_originals_in_value_and_shape(run, recorded, tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit('a file in the current folder ran')")
    script = ""
    for i, case in enumerate(CASES):
        savemat(tmp_path / f"{i}.mat", {"X": case.X})
        script += f"""
            load {i}.mat
            [labels, centroids, weights, history] = ...
                kmeans_adaptatif_pondere(X, {case.K}, {case.iter_max}, {case.beta});
            entropy = calcul_poids_entropie(X, centroids, labels, {case.K}, {case.alpha});
            save -v6 {i}.mat labels centroids weights history entropy
        """
    assert run(script) == ""
    for i, case in enumerate(CASES):
        got, d = loadmat(tmp_path / f"{i}.mat", mat_dtype=True), case.X.shape[1]
        assert case_findings(case.call, Outputs.from_matlab(got, d)) == []
        assert_array_equal(got["labels"], recorded[case].labels[:, None], strict=True)
        assert got["history"].shape == (len(recorded[case].history), 1)
        assert got["centroids"].shape == got["entropy"].shape == (case.K, d)


def test_the_figure_and_the_random_state_are_the_originals(run):
    call = "rand(3); kmeans_adaptatif_pondere([1 2; 3 5], 2, 1, 2);"
    script = f"{SHOWS_PLOTTING}\n{call} printf('%.17g', rand());"
    *figure, next_draw = run(script).splitlines()
    assert figure == FIGURE
    assert next_draw == run("rng('default'); randperm(2, 2); printf('%.17g', rand());")
    if originals_are_named():
        assert run(script, originals_folder()).splitlines() == [*figure, next_draw]


def test_other_types_are_read_as_doubles(run):
    run("""
        X = [0 1; 1 1; 1 0; 0 0; 1 1];
        expected = calcul_poids_entropie(X, [], [1 1 1 2 2], 2, 1);
        labels = int8([1; 1; 1; 2; 2]);
        assert(calcul_poids_entropie(sparse(X > 0), {}, labels, single(2), 1), expected);
    """)


def test_bad_input_arrives_as_an_error_that_names_it(run):
    causes = {
        "kmeans_adaptatif_pondere([1 2; NaN 3], 1, 5, 2)": "X must be finite",
        "kmeans_adaptatif_pondere(magic(3), 4, 5, 2)": "K is 4, but X has only 3 rows",
        "kmeans_adaptatif_pondere(magic(3), 2, 5, 1)": "beta must be",
        "kmeans_adaptatif_pondere([], 1, 5, 2)": "X is empty",
        "kmeans_adaptatif_pondere({1, 2}, 1, 5, 2)": "X must be real numbers",
        "kmeans_adaptatif_pondere(magic(3), 2, 5, 2i)": "beta must be real numbers",
        "calcul_poids_entropie(magic(3), [], [0 1 1], 2, 0.1)": "0-based",
    }
    for line, cause in zip(run(caught(causes)).splitlines(), causes.values(), strict=True):
        assert line.startswith("ckmeans:input") and cause in line


def test_python_is_found_with_no_help_from_the_path(run, drop_in, tmp_path, monkeypatch, capsys):
    def failure(**environment):
        call = caught(["calcul_poids_entropie(1, [], 1, 1, 0)"])
        return run(call, **{"CKMEANS_PYTHON": ""} | environment)

    on_path = fake_python(tmp_path / "bin/python3", "echo from the path >&2").parent
    path = f"{on_path}{os.pathsep}{os.environ['PATH']}"
    line = failure(PATH=path)
    assert (
        line.startswith("ckmeans:python") and "CKMEANS_PYTHON" in line and "from the path" in line
    )

    fake_python(tmp_path / AWKWARD / "bin/python3.11", "echo from the environment")
    assert "from the environment" in failure(PATH=path)

    monkeypatch.setattr(matlab_path, "DROP_IN", drop_in)
    assert main(["matlab-path"]) == 0
    assert capsys.readouterr() == (f"{drop_in}\n", "")
    assert failure(PATH=path) == "no error\n"


@pytest.mark.parametrize("python", ["Scripts/python.exe", "python.exe"])
def test_python_is_found_in_the_folders_of_windows(run, drop_in, tmp_path, python):
    folder = shutil.copytree(drop_in, tmp_path / "env/Lib/site-packages/ckmeans/matlab/drop_in")
    fake_python(tmp_path / "env" / python, "echo from the environment")
    call = caught(["calcul_poids_entropie(1, [], 1, 1, 0)"])
    assert "from the environment" in run(call, folder, CKMEANS_PYTHON="")


def test_matlabs_own_libraries_are_kept_from_python(run, tmp_path):
    python = fake_python(tmp_path / "python", 'echo "[$LD_LIBRARY_PATH]"')
    script = "setenv('LD_LIBRARY_PATH', [matlabroot '/sys/os/glnxa64:/my libraries']);\n"
    script += caught(["calcul_poids_entropie(1, [], 1, 1, 0)"])
    assert "[/my libraries]" in run(script, CKMEANS_PYTHON=str(python))


def test_the_recorders_folder_hides_neither_function(capsys):
    assert main(["matlab-path", "--recorder", "--json"]) == 0
    folder = Path(json.loads(capsys.readouterr().out)["folder"])
    assert [file.name for file in folder.iterdir()] == ["ckmeans_record.m"]
