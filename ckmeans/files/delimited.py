"""CSV and its relatives. chardet finds the encoding, and CleverCSV the separator."""

import codecs
import re
from dataclasses import replace
from pathlib import Path

import chardet
import clevercsv
import polars as pl

from ckmeans._messages import warn
from ckmeans.columns.text import NUMBER
from ckmeans.files import lines, streams
from ckmeans.files.layout.find import find_table
from ckmeans.files.table import FileTable, ReadOptions

# Left to choose among more code pages, detectors read `España` and `£5` as Russian or Polish.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_ENCODING_BYTES = 16_000_000  # a file's first accent may come late
# Both libraries are shown control characters as spaces, or they take the text for binary.
_CONTROLS = bytes([*range(1, 9), 11, 12, *range(14, 32)])
_AS_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))
_SEPARATORS = {".csv": ",;\t|", ".tsv": "\t"}
# Enough to show the separator. CleverCSV is slow on more.
_SAMPLE_LINES, _SAMPLE_BYTES = 100, 30_000
_WRITTEN_ROWS = 200_000  # at a time, so that the text of a whole table is never in memory
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"


def read(path: Path, options: ReadOptions) -> FileTable:
    """Read every cell as text, so that it can be written back unchanged."""
    data, suffix = streams.read_bytes(path), streams.inner_suffix(path)
    encoding = options.encoding or _detect_encoding(data)
    try:
        encoding = codecs.lookup(encoding or "").name.replace("ascii", "utf-8")
        if encoding != "utf-8":
            data = data.decode(encoding).encode()
        if not re.search(rb"\S", data):
            raise ValueError(f"{path} is empty.")
        sep = options.sep or _sniff(data, _SEPARATORS.get(suffix, ",;\t| "))
        grid = lines.split(data, sep, options)
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} cannot be read as {encoding or 'plain'} text. If it is text, name its "
            "encoding with --encoding, such as utf-8, cp1252, cp1251 or gbk."
        ) from error
    if encoding == "cp1252" and not options.encoding:
        _note_code_page(data)
    del data
    table = find_table(grid, options).table
    return replace(table, dialect={"suffix": suffix, "sep": sep, "encoding": encoding})


def write(table: FileTable, path: Path) -> None:
    """Write the table; one that came from delimited text keeps its encoding and its semicolons."""
    sep = table.dialect.get("sep", ",")
    if (suffix := streams.inner_suffix(path)) != table.dialect.get("suffix"):
        sep = {".tsv": "\t", ".csv": ";" if sep == ";" else ","}.get(suffix, sep)
    cells = table.cells
    header = pl.DataFrame([[name or None for name in table.header]], orient="row")
    if not table.dialect:
        cells, header = _defused(cells), _defused(header)
    encoding = table.dialect.get("encoding", "utf-8")
    with streams.open_to_write(path) as file:
        encoder = codecs.getwriter(encoding)(file)
        for part in (header, *cells.iter_slices(_WRITTEN_ROWS)):
            encoder.write(part.write_csv(separator=sep, include_header=False))


def _detect_encoding(data: bytes) -> str | None:
    # The library is given more than it reads, so that it knows that a last letter may be cut.
    start = data[: _ENCODING_BYTES + 1].translate(_AS_SPACES)
    return chardet.detect(start, max_bytes=_ENCODING_BYTES, include_encodings=_ENCODINGS)[
        "encoding"
    ]


def _sniff(data: bytes, candidates: str) -> str:
    start = data[:_SAMPLE_BYTES].translate(_AS_SPACES, delete=b"\0")
    sample = b"\n".join(start.splitlines()[:_SAMPLE_LINES]).decode(errors="replace")
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    if dialect is None:
        raise ValueError("It is not clear what separates the cells. Name it with --sep.")
    return dialect.delimiter or candidates[0]


def _note_code_page(data: bytes) -> None:
    """Other code pages cannot be told from this one for sure, but a reader sees it in one word."""
    if word := re.search(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]{0,20}", data):
        warn(
            f"Read the text as Windows-1252, which gives {word[0].decode(errors='ignore')!r}. If "
            "that is garbled, name the encoding with --encoding, such as cp1251 or gbk."
        )


def _defused(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    formula = text.str.contains(_FORMULA) & ~text.str.contains(f"^{NUMBER}$")
    return frame.with_columns(pl.when(formula).then(text.str.replace("^", "'")).otherwise(text))
