"""The options that name a table's file and say how to read it."""

import argparse
import re
from pathlib import Path

from ckmeans.files.addresses import column_number

_FORMATS = (
    "CSV, TSV, JSON Lines or ARFF (also as .gz, .bz2, .xz, .zst or .zip), .xlsx, .xls, .ods, "
    "Parquet, Stata, SPSS, .npy or .mat; a folder of Parquet files; or - for text on standard input"
)
_LAST_ROW = 2**62  # for a range that is open at the bottom


def add_table(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("file", type=Path, metavar="FILE", help=_FORMATS)
    add("--out", type=Path, metavar="FILE", help="write the rows, with a last column `cluster`")
    add("--confidence", action="store_true", help="add the probability of each row's cluster")
    add("--outliers", action="store_true", help="flag odd rows, with the column to blame")
    add("--scheduler", metavar="ADDRESS", help="the Dask cluster for a folder of Parquet files")
    add_reading(command)


def add_reading(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("reading the file (found out when not given)").add_argument
    add("--sep", type=_separator, help="the character between cells, or `tab`")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="the text's encoding, such as utf-8 or cp1252")
    add("--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns")
    add("--skip", type=_spans, default=[], metavar="ROWS", help="rows to leave out, such as 1-3,62")
    add(
        "--keep-rows",
        type=_spans,
        default=[],
        metavar="ROWS",
        help="rows that are data, though they look like totals or notes",
    )
    add(
        "--range",
        type=_area,
        dest="area",
        metavar="A3:F62",
        help="where the table is, with its header",
    )
    add("--na", action="append", default=[], metavar="WORD", help="a gap; may be repeated")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add(
        "--variable",
        metavar="NAME",
        help="the variable of a .mat file, or study.measures for a field",
    )


def span(text: str) -> range:
    match = re.fullmatch(r"\s*(\d+)(?:[-:](\d+))?\s*", text)
    if not match or not (numbers := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number or a range such as 2-8")
    return numbers


def _spans(text: str) -> list[range]:
    return [span(part) for part in text.split(",")]


def _area(text: str) -> tuple[range, range]:
    """`A3:F62`, or with open ends: `A3:F`, `A:F`."""
    if match := re.fullmatch(r"([A-Z]{1,3})(\d*):([A-Z]{1,3})(\d*)", text.upper().replace("$", "")):
        rows = range(int(match[2] or 1), int(match[4] or _LAST_ROW) + 1)
        columns = range(column_number(match[1]), column_number(match[3]) + 1)
        if rows and columns:
            return rows, columns
    raise argparse.ArgumentTypeError(f"{text!r} is not a range of cells such as A3:F62 or A:F")


def _separator(text: str) -> str:
    text = "\t" if text in ("tab", "\\t") else text
    if len(text) != 1 or not text.isascii() or text in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} is not one ASCII character, such as ; or `tab`")
    return text
