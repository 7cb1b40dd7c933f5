"""CSV and its relatives. chardet finds the encoding, CleverCSV the separator; Arrow parses."""

import codecs
import csv
import io
import re
from dataclasses import replace
from pathlib import Path
from statistics import multimode
from warnings import warn

import chardet
import clevercsv
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from ckmeans.columns.text import NUMBER
from ckmeans.files.table import FileTable, ReadOptions, from_grid

# Left to choose among every code page, detectors misread short French tables.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_SEPARATORS = {".csv": ",;\t|", ".tsv": "\t"}
_ENCODING_BYTES = 16_000_000  # a file's first accent may come late
_LONGEST_ROW = 2**22  # letters or bytes; Arrow needs a whole row in each block that it reads
# Enough to show the separator and the number of cells. CleverCSV is slow on more.
_SAMPLE_LINES, _SAMPLE_LETTERS = 100, 30_000
_WRITTEN_ROWS = 200_000  # at a time, so that the text of a whole table is never in memory
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"


def read(path: Path, options: ReadOptions) -> FileTable:
    """Read every cell as text, so that it can be written back unchanged."""
    data = path.read_bytes()
    encoding = options.encoding or _detect_encoding(data)
    try:
        text = data.decode(encoding or "")
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} cannot be read as {encoding or 'plain'} text. If it is text, name its "
            "encoding with --encoding, such as utf-8 or cp1252."
        ) from error
    del data
    lines = io.StringIO(text[:_LONGEST_ROW], newline=None).readlines(_SAMPLE_LETTERS)
    lines = lines[:_SAMPLE_LINES]
    if not any(line.strip() for line in lines):
        raise ValueError(f"{path} is empty.")
    suffix = path.suffix.lower()
    sep = options.sep or _sniff("".join(lines), _SEPARATORS.get(suffix, ",;\t| "))
    if sep == " ":
        # Aligned columns, as MATLAB's `save -ascii` writes them.
        text, *lines = (_single_spaced(part) for part in (text, *lines))
    csv.field_size_limit(_LONGEST_ROW)
    width = max(multimode(len(row) for row in csv.reader(lines, delimiter=sep) if row))
    grid, ragged = _parse(text, sep, width)
    rows = np.delete(np.arange(1, grid.height + len(ragged) + 1), [row - 1 for row, _ in ragged])
    if text.count("\n") > grid.height + len(ragged):
        _note_long_cells(grid, rows)
    table = from_grid(grid, rows, options, [line for line in ragged if line[1].strip(sep + " \t")])
    return replace(table, dialect={"suffix": suffix, "sep": sep, "encoding": encoding or ""})


def write(table: FileTable, path: Path) -> None:
    """Write the table; one that came from delimited text keeps its encoding and its semicolons."""
    sep = table.dialect.get("sep", ",")
    if (suffix := path.suffix.lower()) != table.dialect.get("suffix"):
        sep = {".tsv": "\t", ".csv": ";" if sep == ";" else ","}.get(suffix, sep)
    cells = table.cells
    header = pl.DataFrame([[name or None for name in table.header]], orient="row")
    if not table.dialect:
        cells, header = _defused(cells), _defused(header)
    encoding = table.dialect.get("encoding", "utf-8")
    with path.open("wb") as file:
        encoder = codecs.getwriter(encoding)(file)
        for part in (header, *cells.iter_slices(_WRITTEN_ROWS)):
            if encoding == "utf-8":
                part.write_csv(file, separator=sep, include_header=False)
            else:
                encoder.write(part.write_csv(separator=sep, include_header=False))


def _detect_encoding(data: bytes) -> str | None:
    return chardet.detect(data, max_bytes=_ENCODING_BYTES, include_encodings=_ENCODINGS)["encoding"]


def _sniff(sample: str, candidates: str) -> str:
    dialect = clevercsv.Sniffer().sniff(sample.replace("\0", ""), delimiters=candidates)
    if dialect is None:
        raise ValueError("It is not clear what separates the cells. Name it with --sep.")
    return dialect.delimiter or candidates[0]


def _single_spaced(text: str) -> str:
    return re.sub(r'("[^"]*")|(?m:^ +| +(?=[ \r]|$))', r"\1", text)


def _parse(text: str, sep: str, width: int) -> tuple[pl.DataFrame, list[tuple[int, str]]]:
    """Return the rows that have `width` cells, and the number and text of the others."""
    ragged = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append((row.number, row.text))
        return "skip"

    names = [str(j) for j in range(width)]
    grid = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode()),
        # Rows are numbered only when one thread reads them.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_LONGEST_ROW),
        pyarrow.csv.ParseOptions(
            delimiter=sep,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    return pl.DataFrame(pl.from_arrow(grid, rechunk=False)), ragged


def _note_long_cells(grid: pl.DataFrame, rows: NDArray[np.int64]) -> None:
    """A quote that is never closed swallows the rows after it, and is still valid CSV."""
    broken = grid.select(pl.any_horizontal(pl.all().str.contains("\n"))).to_series().arg_true()
    if len(broken):
        warn(
            f"A cell in row {rows[broken[0]]} spans several lines. If it should not, "
            "a quote is left open there.",
            stacklevel=2,
        )


def _defused(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    formula = text.str.contains(_FORMULA) & ~text.str.contains(f"^{NUMBER}$")
    return frame.with_columns(pl.when(formula).then(text.str.replace("^", "'")).otherwise(text))
