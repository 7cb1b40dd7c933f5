"""A folder of Parquet files, on this machine's threads and on a cluster."""

import os
from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster
from sklearn.metrics import adjusted_rand_score


@pytest.fixture
def parts(shell, staff):
    """Twelve files, one of them empty, with an identifier that a float could not hold."""
    table = staff.assign(id=pd.array([2**60 + i for i in range(59)] + [None]))
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    edges = [0, 0, *range(10, 61, 5)]
    for i in range(12):
        table[edges[i] : edges[i + 1]].to_parquet(f"parts/part.{i}.parquet", index=False)
    return table


def test_a_cluster_labels_every_row_in_order(shell, parts, groups):
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        on_cluster = ["--scheduler", cluster.scheduler_address]
        shell.ok("fit", "parts", "-k", 3, "--out", "out", "--model", "m", *on_cluster)
        assert cluster.scheduler.n_tasks >= 11
    written = pd.read_parquet("out", dtype_backend="numpy_nullable")
    assert written[list(parts)].to_dict("list") == parts.to_dict("list")
    assert adjusted_rand_score(groups, written["cluster"]) == 1
    assert shell.ok("predict", "m", "parts", "--json").json["labels"] == [*written["cluster"]]


def test_partition_folders_give_a_column_and_k_is_chosen(shell, staff):
    staff.replace("vente", "vente ou achat").to_parquet("hive", partition_cols="ville", index=False)
    options = ["-k", "2-4", "--or", "ou", "--report", "r.html", "--json"]
    result = shell.ok("fit", "hive", *options).json
    assert result["categorical"] == ["métier", "ville"]
    assert [cluster["size"] for cluster in result["clusters"]] == [20, 20, 20]


def test_a_bad_cell_is_reported_with_its_file_and_row(shell, parts):
    bad = parts[:5].copy()
    bad.loc[3, "salaire"] = float("inf")
    for i in (1, 2):
        bad.to_parquet(f"parts/part.{i}.parquet", index=False)
        message = shell.refuses("fit", "parts", "-k", 3, "--out", "out")
        assert f"part.{i}.parquet: Row 4, column 'salaire'" in message
        parts[:5].to_parquet(f"parts/part.{i}.parquet", index=False)
    assert os.listdir() == ["parts"]


def test_files_must_share_their_columns(shell, parts):
    parts.drop(columns="ville").to_parquet("parts/part.3.parquet", index=False)
    assert "Column 'ville' is in only one of" in shell.refuses("fit", "parts")


def test_the_output_is_a_new_folder_outside_the_input(shell, parts):
    assert "would overwrite parts" in shell.refuses("fit", "parts", "--out", "parts/out")
    assert "new folder" in shell.refuses("fit", "parts", "--out", "out.csv")


def test_a_late_failure_leaves_no_folder(shell, parts, monkeypatch):
    def fail(*_):
        raise OSError("disk full")

    monkeypatch.setattr("ckmeans.cli.report.page", fail)
    assert "disk full" in shell.refuses("fit", "parts", "-k", 3, "--out", "o", "--report", "r.html")
    assert os.listdir() == ["parts"]


def test_a_cluster_with_no_workers_is_refused_instead_of_awaited(shell, parts):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        message = shell.refuses("fit", "parts", "--scheduler", cluster.scheduler_address)
    assert "needs workers" in message
