"""Outputs keep the input's cells, run no formula, and appear whole or not at all."""

import base64
import datetime
import os
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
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
    awkward.to_csv("<b>.csv", index=False)
    shell.ok("fit", "<b>.csv", "-k", "5-6", "--or", "ou", "--report", "r.html")
    page = Page("r.html")
    assert "script" not in page.tags
    assert all(text in "".join(page.text) for text in ("Clusters of <b>.csv", *AWKWARD[:3]))
    assert len(page.links) >= 3
    assert all(link.startswith("data:image/svg+xml;base64,") for link in page.links)
    profile = ElementTree.fromstring(base64.b64decode(page.links[0].split(",")[1]))
    assert all(text in "".join(profile.itertext()) for text in ("=1+1", r"$x$ $\oops$"))
