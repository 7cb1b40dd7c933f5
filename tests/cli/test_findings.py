"""Confidence, outliers, stability and `--profile`, in the files and in the JSON."""

import numpy as np
import pandas as pd
import pytest
import scipy.io

ADDED = ["cluster_confidence", "cluster_outlier", "cluster_outlier_column", "cluster"]
EXTRAS = ["--confidence", "--outliers"]
TYPO = 7
READERS = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}


@pytest.fixture(autouse=True)
def table(shell, staff):
    staff.loc[TYPO, "âge"] = 999
    staff.to_csv("t.csv", index=False)
    return staff


@pytest.mark.parametrize("suffix", READERS)
def test_out_gains_columns_that_are_never_clustered(shell, table, suffix):
    out = f"out.{suffix}"
    shell.ok("fit", "t.csv", "-k", 3, "--out", out, "--model", "m", *EXTRAS)
    written = READERS[suffix](out)
    assert list(written) == [*table, *ADDED]
    assert written["cluster_confidence"].between(0.9, 1).all()
    assert np.flatnonzero(written["cluster_outlier"]).tolist() == [TYPO]
    assert written["cluster_outlier_column"].dropna().to_dict() == {TYPO: "âge"}

    shell.ok("predict", "m", out, "--out", f"again.{suffix}", *EXTRAS)
    again = READERS[suffix](f"again.{suffix}")
    pd.testing.assert_frame_equal(again.iloc[:, -4:], written[ADDED])
    left_out = shell.ok("fit", f"again.{suffix}", "-k", 3, "--json").json["left_out"]
    assert list(left_out.values()) == ["an earlier result"] * 8


def test_formats_of_numbers_blame_a_column_by_its_number(shell, table):
    np.save("X.npy", table[["salaire", "âge"]].to_numpy())
    for out in "out.npy", "out.mat":
        shell.ok("fit", "X.npy", "-k", 3, "--out", out, *EXTRAS)
    added, variables = np.load("out.npy")[:, 2:], scipy.io.loadmat("out.mat")
    assert added[TYPO, 1:3].tolist() == [1, 2] and added[:, 1:3].sum() == 3
    assert np.array_equal(np.hstack([variables[n] for n in ADDED]), np.add(added, [0, 0, 0, 1]))


def test_confidence_has_the_files_decimal_mark(shell, table):
    table.to_csv("fr.csv", index=False, sep=";", decimal=",")
    shell.ok("fit", "fr.csv", "-k", 3, "--out", "out.csv", "--confidence")
    assert pd.read_csv("out.csv", sep=";", decimal=",")["cluster_confidence"].dtype == float


def test_predict_prints_the_extras_without_out(shell):
    shell.ok("fit", "t.csv", "-k", 3, "--model", "m")
    lines = shell.ok("predict", "m", "t.csv", *EXTRAS).out.splitlines()
    assert lines[0].split(",") == ADDED and ",1,âge," in lines[1 + TYPO]
    result = shell.ok("predict", "m", "t.csv", "--json", *EXTRAS).json
    assert result["outliers"] == {"count": 1} and result["cluster_outlier"][TYPO] == 1


def test_confidence_needs_probabilities_and_a_file(shell):
    other = ["fit", "t.csv", "-k", 3, "--algorithm", "kprototypes", "--out", "out.csv"]
    assert "--algorithm mixture" in shell.refuses(*other, "--confidence")
    assert "Flagged 1 outlier" in shell.ok(*other, "--outliers", "--model", "m").out
    assert "--algorithm mixture" in shell.refuses("predict", "m", "t.csv", "--confidence")
    assert "--out" in shell.refuses("fit", "t.csv", "--confidence")


def test_json_carries_every_finding(shell, table, groups):
    table.assign(churn=np.where(groups, "no", "yes"), paid=10 * groups).to_csv("t.csv", index=False)
    result = shell.ok("fit", "t.csv", "-k", 3, "--profile", "churn,paid", "--json").json
    assert result["numeric"] + result["categorical"] == list(table)
    assert result["choice"] is None and result["has_structure"] is True
    assert result["stability"]["verdicts"] == ["stable"] * 3
    assert result["transforms"]["âge"]["high"] < 999
    assert any("far cells" in note and "'âge'" in note for note in result["notes"])
    assert result["outliers"]["by_column"] == {"âge": 1}
    assert result["outliers"]["examples"][0]["row"] == TYPO + 2
    churn, paid = (c for c in result["profile"]["columns"] if not c["clustered"])
    assert churn["values"] == ["no", "yes"]
    assert sorted(figures["mean"] for figures in paid["clusters"]) == [0, 10, 20]
    assert all(cluster["rule"]["text"] for cluster in result["clusters"])


def test_a_bare_fit_makes_no_refits(shell, monkeypatch):
    out = shell.ok("fit", "t.csv", "-k", 3, "--stability", "--profile", "ville").out
    assert "Stability" in out and "Not clustered" in out
    monkeypatch.setattr("ckmeans.stability", None)
    assert "Stability" not in shell.ok("fit", "t.csv", "-k", 3).out


def test_k_goes_past_ten_when_the_table_has_more_groups(shell):
    rng = np.random.default_rng(0)
    np.save("blobs.npy", rng.normal(rng.normal(0, 8, (15, 6)).repeat(30, axis=0)))
    result = shell.ok("fit", "blobs.npy", "--algorithm", "adaptive", "--out", "out.csv")
    assert len({row[-1] for row in shell.rows("out.csv")[1:]}) == 15
    assert "largest K" not in result.err
