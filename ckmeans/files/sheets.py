"""The filled cells of a workbook's sheets, read with calamine, or with openpyxl if far apart."""

import io
import warnings
from datetime import datetime, time
from pathlib import Path
from typing import Any, NamedTuple

import python_calamine as calamine

from ckmeans.files.extents import has_stray_cell
from ckmeans.files.unread import if_damaged


class Sheet(NamedTuple):
    rows: dict[int, dict[int, Any]]
    """The filled cells, by row and then by column, both from 1."""
    merged: list[tuple[range, range]]
    """The rows and the columns of each merged cell."""


class Book:
    """An open workbook."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with if_damaged(path, "a workbook"):
            is_sparse = has_stray_cell(path)
            self._book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
            self._sparse = _load_sparse(path) if is_sparse else None
        sheets = [
            s for s in self._book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        self.names = [sheet.name for sheet in sheets]
        self.visible = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]

    def sheet(self, name: str, most_rows: int | None = None) -> Sheet:
        """Read a sheet, or at least so many of its filled rows."""
        with if_damaged(self._path, "a workbook"):
            if self._sparse:
                return _from_openpyxl(self._sparse[name])
            return self._from_calamine(name, most_rows)

    def _from_calamine(self, name: str, most_rows: int | None) -> Sheet:
        has_merges = self._path.suffix.lower() != ".ods"
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=has_merges)
        if sheet.start is None:
            return Sheet({}, [])
        rows = {}
        # Rows come from the top of the sheet, but columns from the first that is filled.
        for i, row in enumerate(sheet.iter_rows(), 1):
            if cells := {j: cell for j, cell in enumerate(row, sheet.start[1] + 1) if cell != ""}:
                rows[i] = cells
            if len(rows) == most_rows:
                break
        corners = sheet.merged_cell_ranges if has_merges else []
        return Sheet(
            rows, [(range(a[0] + 1, b[0] + 2), range(a[1] + 1, b[1] + 2)) for a, b in corners]
        )


def _load_sparse(path: Path) -> Any:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it drops
        return openpyxl.load_workbook(path, data_only=True, keep_links=False)


def _from_openpyxl(sheet: Any) -> Sheet:
    rows: dict[int, dict[int, Any]] = {}
    # Its public iterators would create every empty cell in between.
    for (i, j), cell in sorted(sheet._cells.items()):
        if cell.value not in (None, "") and cell.data_type != "e":
            # calamine gives a date where the time is midnight.
            is_day = isinstance(cell.value, datetime) and cell.value.time() == time()
            rows.setdefault(i, {})[j] = cell.value.date() if is_day else cell.value
    merged = sheet.merged_cells.ranges
    return Sheet(
        rows, [(range(m.min_row, m.max_row + 1), range(m.min_col, m.max_col + 1)) for m in merged]
    )
