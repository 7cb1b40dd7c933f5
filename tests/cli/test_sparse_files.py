"""Sparse matrices and embeddings through the command."""

import base64
import json
import re

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.preprocessing import normalize

import ckmeans
from benchmarks.datasets import blobs, topics

TEXT, TOPIC = topics(200, 600, 3, 30, seed=0, topical=0.5)
WRITERS = {
    "a.npz": scipy.sparse.save_npz,
    "a.mat": lambda name, X: scipy.io.savemat(name, {"X": X}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_command_gives_the_labels_of_python(shell, name):
    WRITERS[name](name, TEXT)
    result = shell.ok("fit", name, "--out", "out.csv", "--model", "m.ckm", "--json").json
    assert (result["algorithm"], result["k"], result["has_structure"]) == (
        "AdaptiveKMeans",
        3,
        True,
    )
    labels, out = (
        ckmeans.AdaptiveKMeans(3, random_state=0).fit_predict(TEXT),
        pd.read_csv("out.csv"),
    )
    assert_array_equal(out, np.c_[1:201, labels])
    assert shell.ok("predict", "m.ckm", name, "--json").json["labels"] == labels.tolist()
    assert_array_equal(ckmeans.load("m.ckm").predict(TEXT), labels)


def test_a_matrix_too_large_to_fill_in_is_clustered_and_written_back(shell):
    X, topic = topics(1500, 100_000, 2, 30, seed=0, topical=0.7)
    scipy.sparse.save_npz("a.npz", X)
    shell.ok("fit", "a.npz", "-k", 2, "--out", "out.mat")
    saved = scipy.io.loadmat("out.mat")
    assert (saved["X"] != X).nnz == 0 and ari(topic, saved["cluster"].ravel()) == 1
    assert shell.run("fit", "a.npz", "-k", 2, "--algorithm", "mixture").code == 1


def test_terms_are_named_in_the_text_and_the_report(shell, tmp_path):
    scipy.sparse.save_npz("a.npz", TEXT)
    terms = "".join(f"<é{j}>\r\n" for j in range(600))
    (tmp_path / "terms.txt").write_bytes(terms.encode("utf-8-sig"))
    outcome = shell.ok("fit", "a.npz", "-k", 3, "--terms", "terms.txt", "--report", "r.html")
    top = np.ravel(TEXT[TOPIC == 0].mean(axis=0) - TEXT[TOPIC != 0].mean(axis=0)).argmax()
    assert f"<é{top}>" in outcome.out
    page = (tmp_path / "r.html").read_text("utf-8")
    assert f"&lt;é{top}&gt;" in page
    scatter = re.search(r'differ most" src="data:image/svg\+xml;base64,([^"]+)', page)[1]
    assert "higher &lt;é" in base64.b64decode(scatter).decode()
    (tmp_path / "terms.txt").write_text("one\ntwo\n")
    assert "2 lines" in shell.run("fit", "a.npz", "-k", 3, "--terms", "terms.txt").err


def test_embeddings_are_compared_by_their_cosines(shell):
    X, truth = blobs(120, 40, 3, seed=0, apart=10)
    np.save("a.npy", normalize(X))
    shell.ok("fit", "a.npy", "-k", 3, "--model", "m.ckm")
    model = ckmeans.load("m.ckm")
    assert model.metric_ == "cosine" and ari(truth, model.labels_) == 1


def test_groups_of_columns_can_be_set(shell, tmp_path):
    np.save("a.npy", blobs(120, 4, 3, seed=0, apart=10)[0])
    groups = f"column_groups={json.dumps({'first': ['x1', 'x2', 'x3']})}"
    result = shell.ok("fit", "a.npy", "-k", 3, "--set", groups, "--json", "--report", "r.html").json
    assert all(0 < cluster["groups"]["first"] < 1 for cluster in result["clusters"])
    assert "Group weights" in (tmp_path / "r.html").read_text("utf-8")
