"""The right sheet is read, with its merged cells, at a cost that follows the filled cells."""

import datetime

import openpyxl
import pandas as pd
import pytest
import python_calamine

from tests.cli.grids import read, save

ROWS = [["day", "ok", "x"], *([datetime.date(2024, 1, i), i % 2 == 0, i / 4] for i in range(1, 9))]


def test_the_only_sheet_is_named(tmp_path):
    assert read(save(tmp_path / "a.xlsx", ROWS))[1] == "Read the sheet 'Sheet'."


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(tmp_path, state):
    book = openpyxl.load_workbook(path := save(tmp_path / "a.xlsx", ROWS))
    book.copy_worksheet(book.active).title = "shown"
    book.active.sheet_state, book.active = state, 1
    book.save(path)
    table, notes = read(path)
    assert table.sheet == "shown"
    assert "'Sheet' (hidden)" in notes
    assert read(path, sheet="Sheet")[0].sheet == "Sheet"


def test_a_sheet_of_prose_is_passed_over(tmp_path):
    book = openpyxl.load_workbook(path := save(tmp_path / "a.xlsx", ROWS))
    about = book.create_sheet("about", 0)
    for i in range(12):
        about.append([f"Line {i} of the notes"])
    book.save(path)
    assert read(path)[0].sheet == "Sheet"


def test_merged_cells_are_filled_but_a_merged_title_is_no_header(tmp_path):
    rows = [
        ["Sales"],
        ["zone", "Q1", None],
        [None, "a", "b"],
        ["N", 1, 2],
        [None, 3, None],
        ["S", 5, 9],
        ["Source: us"],
    ]
    merged = ["A1:C1", "A2:A3", "B2:C2", "A4:A5", "B5:C5", "A7:C7"]
    table, _ = read(save(tmp_path / "a.xlsx", rows, merged))
    assert table.cells.columns == ["zone", "a", "b"]
    assert table.cells.rows() == [("N", 1, 2), ("N", 3, 3), ("S", 5, 9)]


def test_the_levels_that_pandas_writes_are_joined(tmp_path):
    columns = pd.MultiIndex.from_product([["old", "new"], ["a", "b"]])
    frame = pd.DataFrame([[1, 2, 3, 4], [5, 7, 2, 9], [4, 4, 1, 8]], list("pqr"), columns)
    frame.rename_axis("item").to_excel(tmp_path / "a.xlsx")
    table, _ = read(tmp_path / "a.xlsx")
    assert table.cells.columns == ["item", "old a", "old b", "new a", "new b"]
    assert table.cells.rows() == list(frame.itertuples())


@pytest.mark.parametrize("stray", ["A1048576", "C1048576", "XFD1048576", "XFD5000"])
def test_a_stray_cell_far_away_sets_no_room_aside(tmp_path, monkeypatch, stray):
    expected = read(path := save(tmp_path / "a.xlsx", ROWS))[0].cells
    book = openpyxl.load_workbook(path)
    book.active[stray] = "oops"
    book.save(path)
    # calamine would make room for the whole rectangle.
    monkeypatch.setattr(python_calamine.CalamineWorkbook, "get_sheet_by_name", None)
    table, notes = read(path)
    assert table.cells.rows() == expected.rows()
    assert stray.lstrip("ACXFD") in notes


def test_a_sheet_of_over_a_thousand_columns_is_read(tmp_path):
    rows = [[f"gene {j}" for j in range(1001)], *([i * j % 7 for j in range(1001)] for i in (1, 3))]
    table, _ = read(save(tmp_path / "a.xlsx", rows))
    assert [table.header, *map(list, table.cells.rows())] == rows
