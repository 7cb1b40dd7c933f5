"""A folder of Parquet files, on this machine's threads and on a cluster."""

import datetime
import os
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow.parquet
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


KEYS = {
    "dept": ["01", "02", "10"],
    "year": [2023, 2024, None],
    "day": [datetime.date(2024, 1, day) for day in (1, 2, 3)],
    "a b": ["x/y", "é =", None],
}


@pytest.mark.parametrize("writer", ["polars", "arrow"])
@pytest.mark.parametrize("names", [["dept"], ["year", "dept"], ["day"], ["a b"]])
def test_partition_columns_keep_their_values(shell, staff, groups, writer, names):
    table = pl.from_pandas(staff).with_columns(
        row=pl.int_range(len(staff)).shuffle(0),
        **{name: pl.Series(KEYS[name])[groups] for name in names},
    )
    if writer == "polars":
        table.write_parquet("hive", partition_by=names)
    else:
        pyarrow.parquet.write_to_dataset(table.to_arrow(), "hive", partition_cols=names)
        table = table.with_columns(pl.col(pl.Date).cast(pl.String))  # only the folders hold it
    shell.ok("fit", "hive", "-k", 3, "--out", "out", "--drop", "row")
    written = table.select("row").join(pl.read_parquet("out"), "row", maintain_order="left")
    assert written[names].rows() == table[names].rows()
    assert adjusted_rand_score(groups, written["cluster"]) == 1


def test_a_folder_gets_the_extra_columns_the_profile_and_its_orders(shell, parts, groups):
    parts = parts.assign(size=[f"T{5 * group}" for group in groups], churn=groups == 1)
    parts.loc[37, "salaire"] = 1e7
    Path("more").mkdir()
    for i in range(2):
        parts[30 * i : 30 * i + 30].to_parquet(f"more/{i}.parquet", index=False)
    extras = ["--confidence", "--outliers"]
    options = ["--profile", "churn", "--ordered", "size", "--report", "r.html", "--model", "m"]
    result = shell.ok("fit", "more", "-k", 3, "--out", "out", "--json", *extras, *options).json
    assert result["outliers"]["by_column"] == {"salaire": 1}
    (example,) = result["outliers"]["examples"]
    assert (Path(example["file"]).name, example["row"]) == ("1.parquet", 8)
    assert result["profile"]["columns"][-1]["name"] == "churn"
    written = pd.read_parquet("out")
    assert written["cluster_outlier_column"].dropna().to_dict() == {37: "salaire"}
    assert written["cluster_confidence"].median() > 0.99
    shell.ok("predict", "m", "more", "--out", "again", *extras)
    pd.testing.assert_frame_equal(pd.read_parquet("again"), written)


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


@pytest.mark.parametrize("option", [("--skip", "1-50"), ("--range", "A1:B9")])
def test_rows_of_a_folder_cannot_be_chosen_by_number(shell, parts, option):
    assert "is a folder" in shell.refuses("fit", "parts", *option)


def test_a_cluster_with_no_workers_is_refused_instead_of_awaited(shell, parts):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        message = shell.refuses("fit", "parts", "--scheduler", cluster.scheduler_address)
    assert "needs workers" in message
