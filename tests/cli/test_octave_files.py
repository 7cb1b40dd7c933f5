"""The .mat files that the command reads and writes, checked in Octave."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import ckmeans

REFERENCE = Path(__file__).parents[2] / "matlab_reference"


def octave(script):
    if not shutil.which("octave-cli"):
        pytest.fail("Octave is needed: apt-get install --no-install-recommends octave")
    command = ["octave-cli", "--norc", "--no-history", "--eval", script]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_octave_loads_the_four_outputs_that_it_would_have_computed(shell):
    octave("randn('state', 1); X = randn(40, 3) + 4 * mod((1:40)', 2); save -v7 in.mat X")
    options = ["-k", 3, "--beta", 3, "--iter-max", 50, "--start", "octave"]
    shell.ok("matlab", "in.mat", *options, "--out", "out.mat")
    # Octave's assert compares class and shape too.
    octave(f"""
        addpath(genpath('{REFERENCE}')); load in.mat; got = load('out.mat');
        [e, c, p, h] = kmeans_adaptatif_pondere(X, 3, 50, 3);
        assert(numel(fieldnames(got)), 4); assert(got.etiquettes, e);
        assert(got.centroids, c, 1e-12); assert(got.poids, p, 1e-10);
        assert(got.historique_critere, h, 1e-10);
    """)


def test_labels_are_written_as_a_column_that_counts_from_one(shell):
    Path("in.csv").write_text("x,c\n0,mai\n1,mai\n10,007\n")
    shell.ok("fit", "in.csv", "-k", 2, "--categorical", "c", "--out", "mixed.mat")
    shell.ok("fit", "mixed.mat", "-k", 2, "--categorical", "x2", "--out", "again.csv")
    assert [row[:2] for row in shell.rows("again.csv")[1:]] == shell.rows("in.csv")[1:]
    printed = octave("""
        load mixed.mat; assert(X{3, 1}, 10); assert(X{3, 2}, '007'); assert(X{1, 2}, 'mai');
        assert(columns, {'x', 'c'}); assert(size(cluster), [3 1]); printf('%d', cluster);
    """)
    assert printed in ("112", "221")


def test_accents_from_octave_are_read_and_writing_them_back_warns(shell):
    octave("T = {char([195 169]), 1; char([195 169]), 2; 'b', 9}; save -v7 in.mat T")
    assert "Octave 7" in shell.ok("fit", "in.mat", "-k", 2, "--out", "out.mat").err
    assert scipy.io.loadmat("out.mat")["X"][0, 0] == ["é"]


def test_octaves_own_format_gets_the_remedy(shell):
    octave("X = eye(3); save in.mat X")
    assert "save -v7" in shell.refuses("matlab", "in.mat", "-k", 2)


def test_the_matlab_command_takes_start_rows_and_needs_no_scikit_learn(shell):
    scipy.io.savemat("in.mat", {"X": np.array([[0.0, 1], [1, 0], [10, 11], [11, 10]])})
    command = [sys.executable, "-X", "importtime", "-m", "ckmeans", "matlab", "in.mat", "--json"]
    env = os.environ | {"PYTHONPATH": str(Path(ckmeans.__file__).parents[1])}
    done = subprocess.run(
        [*command, "-k", "2", "--start", "3,1"], capture_output=True, text=True, env=env, check=True
    )
    assert json.loads(done.stdout)["etiquettes"] == [2, 2, 1, 1]
    assert "scipy" in done.stderr
    assert "sklearn" not in done.stderr
