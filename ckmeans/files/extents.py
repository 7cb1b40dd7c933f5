"""How far a workbook's cells reach, before a library sets room aside for all those in between."""

import re
import zipfile
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import iterparse

from ckmeans.files.addresses import column_number
from ckmeans.files.sizes import TEXT_BYTES, TooLarge, require_unpackable

# calamine sets 32 bytes aside for every cell up to the last, filled or not. It is still the
# cheaper reader unless there are millions of them, and more than the sheet has bytes of XML.
_MANY_CELLS = 2_000_000
_MOST_ODS_CELLS = 2**25  # 1 GiB, since only calamine reads this format
# The extent that a sheet states may be missing or wrong, so its cells' own addresses are read.
_COLUMN = re.compile(rb""" r=["']([A-Za-z]{1,7})\d""")
_ROW = re.compile(rb""" r=["'][A-Za-z]+(\d+)""")
_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def has_stray_cell(path: Path) -> bool:
    """Whether a sheet is mostly empty space. Refuses a workbook that no reader has room for."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        require_unpackable(path, path.stat().st_size, unpacked, TEXT_BYTES)
        if "content.xml" in archive.namelist():
            with archive.open("content.xml") as xml:
                _require_cells(path, _ods_extent(xml), max(_MOST_ODS_CELLS, unpacked))
        sheets = [name for name in archive.namelist() if re.match(r"xl/worksheets/.*\.xml$", name)]
        if not any(map(_is_mostly_empty, map(archive.read, sheets))):
            return False
        # openpyxl, which reads such a workbook, makes an object of each cell that is merged.
        _require_cells(path, sum(map(_merged_cells, map(archive.read, sheets))), _MANY_CELLS)
    return True


def _require_cells(path: Path, n_cells: int, most: int) -> None:
    if n_cells > most:
        raise TooLarge(
            f"{path} has far, merged or repeated cells that span {n_cells:,} in all, and the limit "
            f"is {most:,}. Copy the table alone to a new workbook, or export it as CSV."
        )


def _is_mostly_empty(xml: bytes) -> bool:
    columns = (column_number(letters.decode()) for letters in set(_COLUMN.findall(xml)))
    rows = map(int, set(_ROW.findall(xml)))
    return max(columns, default=0) * max(rows, default=0) > max(_MANY_CELLS, len(xml))


def _merged_cells(xml: bytes) -> int:
    return sum(
        (abs(column_number(right.decode()) - column_number(left.decode())) + 1)
        * (abs(int(bottom) - int(top)) + 1)
        for left, top, right, bottom in _MERGED.findall(xml)
    )


def _ods_extent(xml: IO[bytes]) -> int:
    """The cells of each sheet up to its last filled row and column, added up."""
    total = row = last_row = last_column = 0
    for _, element in iterparse(xml):
        if element.tag == f"{_TABLE}table-row":
            row, column = row + int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            for cell in element:
                column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                if _VALUE_TYPE in cell.attrib:
                    last_row, last_column = row, max(last_column, column)
            element.clear()
        elif element.tag == f"{_TABLE}table":
            total += last_row * last_column
            row = last_row = last_column = 0
    return total
