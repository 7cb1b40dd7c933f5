"""Outputs keep the input's cells, run no formula, and appear whole or not at all."""

import base64
import datetime
import gc
import os
import signal
import tempfile
from decimal import Decimal
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

AWKWARD = ["=1+1", "<script>alert(1)</script>", r"$x$ $\oops$", "@SUM(A1)", "-2+3", "{=A1}"]


@pytest.fixture
def awkward():
    cells = AWKWARD * 4
    return pd.DataFrame({"id": [f"{i:03}" for i in range(24)]} | dict.fromkeys(AWKWARD[:3], cells))


@pytest.mark.parametrize(
    ("sep", "encoding"), [(",", "utf-8"), (";", "cp1252"), (";", "utf-8-sig"), ("\t", "utf-16")]
)
def test_a_csv_is_copied_cell_for_cell_in_its_own_dialect(shell, sep, encoding):
    rows = [["", "x ", "x", "=é"]] + [
        [f"{i:03}", f"{i % 2}.50", "1e1" if i % 2 else " 3", ["=1+1", 'a "b",;\nc', ""][i % 3]]
        for i in range(12)
    ]
    pd.DataFrame(rows).to_csv("in.csv", sep=sep, encoding=encoding, header=False, index=False)
    shell.ok("fit", "in.csv", "-k", 2, "--out", "out.csv")
    written = shell.rows("out.csv", encoding, delimiter=sep)
    assert [row[:-1] for row in written] == rows
    assert [row[-1] for row in written[:3]] in (["cluster", "0", "1"], ["cluster", "1", "0"])


@pytest.mark.parametrize("name", ["out.csv.gz", "out.tsv.xz"])
def test_text_is_compressed_if_its_name_says_so(shell, staff, name):
    staff.to_csv("in.csv", index=False)
    shell.ok("fit", "in.csv", "-k", 3, "--out", name)
    written = pd.read_csv(name, sep="," if "csv" in name else "\t")
    pd.testing.assert_frame_equal(written.drop(columns="cluster"), staff)


def test_predict_labels_a_row_of_empty_cells(shell):
    Path("in.csv").write_text("x,y\n0.5,1\n1,0\n,\n9,8.5\n8,9\n")
    shell.ok("fit", "in.csv", "-k", 2, "--model", "m.ckm")
    assert len(shell.ok("predict", "m.ckm", "in.csv").out.split()) == 5


def test_text_from_another_format_is_no_formula_in_a_csv(shell, awkward):
    awkward.assign(x=[-1.5, 2] * 12).to_parquet("in.parquet")
    shell.ok("fit", "in.parquet", "-k", 2, "--out", "out.csv")
    header, *rows = shell.rows("out.csv")
    assert header[1] == "'=1+1"
    assert [row[1] for row in rows[:5]] == ["'=1+1", *AWKWARD[1:3], "'@SUM(A1)", "'-2+3"]
    assert (rows[0][0], rows[0][4]) == ("000", "-1.5")


def test_a_workbook_gets_text_as_text_and_numbers_as_numbers(shell, awkward):
    frame = awkward.assign(x=[-1.5, 2] * 12, iban=10**17 + np.arange(24))
    frame.to_csv("in.csv", index=False, sep=";", decimal=",")
    shell.ok("fit", "in.csv", "-k", 2, "--out", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    expected = [list(frame), *frame.astype({"iban": str}).to_numpy().tolist()]
    assert [list(row[:-1]) for row in sheet.values] == expected
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}


def test_a_workbook_keeps_its_types(shell):
    day = datetime.datetime(2024, 1, 31)
    frame = pd.DataFrame({"ref": ["007", "008"] * 2, "day": day, "ok": [True, False] * 2})
    frame.assign(x=[0.1, 5, 0.2, 6]).to_excel("in.xlsx", index=False)
    shell.ok("fit", "in.xlsx", "-k", 2, "--out", "out.xlsx")
    rows = list(openpyxl.load_workbook("out.xlsx").active.values)
    assert rows[1][:-1] == ("007", day, True, 0.1)
    assert rows[1][2] is True


def test_a_workbook_keeps_the_sheets_name_and_says_what_it_lacks(shell, staff):
    staff.to_excel("in.xlsx", sheet_name="Équipe 2024", index=False)
    notes = shell.ok("fit", "in.xlsx", "-k", 3, "--out", "out.xlsx").err
    assert openpyxl.load_workbook("out.xlsx").sheetnames == ["Équipe 2024"]
    assert "no formulas" in notes


def test_a_workbook_gets_early_dates_as_text_and_decimals_as_numbers(shell):
    days = [datetime.date(1815, 6, 18), datetime.date(1900, 1, 1), datetime.date(1900, 3, 1)]
    prices = [Decimal("1.25"), Decimal("2"), Decimal(10**17 + 1)]
    pl.DataFrame({"day": days, "price": prices, "x": [0.1, 0.5, 9.0]}).write_parquet("in.parquet")
    shell.ok("fit", "in.parquet", "-k", 2, "--columns", "x", "--out", "out.xlsx")
    assert [row[:2] for row in openpyxl.load_workbook("out.xlsx").active.values][1:] == [
        ("1815-06-18", 1.25),
        ("1900-01-01", 2),
        (datetime.datetime(1900, 3, 1), str(10**17 + 1)),
    ]


def test_parquet_and_npy_keep_their_values(shell, staff):
    staff.assign(ref=[f"{i:03}" for i in range(60)], tags=[["a"]] * 60).to_parquet("in.parquet")
    shell.ok("fit", "in.parquet", "-k", 3, "--out", "out.parquet")
    written = pd.read_parquet("out.parquet").drop(columns="cluster")
    pd.testing.assert_frame_equal(written, pd.read_parquet("in.parquet"))
    staff.iloc[:, :2].to_csv("in.csv", index=False)
    shell.ok("fit", "in.csv", "-k", 3, "--out", "out.npy")
    assert_array_equal(np.load("out.npy")[:, :-1], staff.iloc[:, :2])


def test_an_earlier_result_is_kept_under_another_name(shell, staff):
    staff.to_csv("in.csv", index=False)
    shell.ok("fit", "in.csv", "-k", 3, "--out", "once.csv")
    shell.ok("fit", "once.csv", "-k", 2, "--out", "twice.csv")
    twice = pd.read_csv("twice.csv")
    assert list(twice) == [*staff, "cluster_2", "cluster"]
    assert_array_equal(twice["cluster_2"], pd.read_csv("once.csv")["cluster"])


@pytest.mark.parametrize("option", ["--out", "--model"])
@pytest.mark.parametrize("name", ["in.csv", "./in.csv", "soft.csv", "hard.csv"])
def test_the_input_is_not_overwritten_under_any_name(shell, option, name):
    Path("in.csv").write_text("x\n1\n2\n9\n")
    os.symlink("in.csv", "soft.csv")
    os.link("in.csv", "hard.csv")
    assert "would overwrite in.csv" in shell.refuses("fit", "in.csv", "-k", 2, option, name)
    assert Path("in.csv").read_text() == "x\n1\n2\n9\n"


def test_a_late_failure_leaves_every_output_as_it_was(shell, staff, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("ckmeans.cli.report.page", interrupt)
    staff.to_csv("in.csv", index=False)
    Path("out.csv").write_text("before")
    outputs = ["--out", "out.csv", "--model", "m", "--report", "r.html"]
    assert shell.run("fit", "in.csv", "-k", 3, *outputs).code == 130
    assert sorted(os.listdir()) == ["in.csv", "out.csv"]
    assert Path("out.csv").read_text() == "before"


@pytest.fixture
def scratch_here(shell, staff, monkeypatch):
    """An input, with the system's scratch files beside it, where a test can see them."""
    monkeypatch.setattr(tempfile, "tempdir", os.getcwd())
    pd.concat([staff.iloc[:, :2]] * 5).to_csv("in.csv", index=False)


@pytest.mark.parametrize("room", [0.1, 0.999])
@pytest.mark.parametrize(
    "name", ["a.csv", "a.csv.gz", "a.xlsx", "a.parquet", "a.npy", "a.mat", "a.ckm"]
)
def test_a_full_disk_gives_one_line_and_leaves_nothing(shell, scratch_here, name, room):
    resource = pytest.importorskip("resource", reason="Windows cannot cap a file's size")
    words = ["fit", "in.csv", "-k", 3, "--model" if name == "a.ckm" else "--out", name]
    shell.ok(*words)
    size = Path(name).stat().st_size
    Path(name).unlink()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room * size), limits[1]))
    try:
        message = shell.refuses(*words)
        gc.collect(1)  # A file left open would complain now.
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [line[:15] for line in message.splitlines() if line[:5] != "note:"] == [
        "ckmeans: error:"
    ]
    assert os.listdir() == ["in.csv"]


def test_sigterm_gives_one_line_and_leaves_nothing(shell, scratch_here, monkeypatch):
    def terminate(*_):
        assert len(os.listdir()) > 1
        assert callable(signal.getsignal(signal.SIGTERM))
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("xlsxwriter.Workbook.close", terminate)
    outcome = shell.run("fit", "in.csv", "-k", 3, "--out", "out.xlsx")
    assert (outcome.code, outcome.err.splitlines()[-1]) == (143, "ckmeans: terminated")
    assert os.listdir() == ["in.csv"]
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data)


def test_the_report_is_self_contained_and_shows_cells_as_text(shell, awkward):
    name = "&lt;b.csv" if os.name == "nt" else "<b>.csv"  # Windows allows no < in a name
    awkward.to_csv(name, index=False)
    shell.ok("fit", name, "-k", "5-6", "--or", "ou", "--report", "r.html")
    page = Page("r.html")
    assert "script" not in page.tags
    assert all(text in "".join(page.text) for text in (f"Clusters of {name}", *AWKWARD[:3]))
    assert len(page.links) >= 3
    assert all(link.startswith("data:image/svg+xml;base64,") for link in page.links)
    profile = ElementTree.fromstring(base64.b64decode(page.links[0].split(",")[1]))
    assert all(text in "".join(profile.itertext()) for text in ("=1+1", r"$x$ $\oops$"))
