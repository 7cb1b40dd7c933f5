"""CSV and its relatives. CleverCSV finds the separator."""

import codecs
import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from ckmeans.columns.text import NUMBER
from ckmeans.files import decoding, lines, streams
from ckmeans.files.layout.find import find_table
from ckmeans.files.table import FileTable, ReadOptions

_SEPARATORS = {".csv": ",;\t|", ".tsv": "\t"}
# Enough to show the separator. CleverCSV is slow on more.
_SAMPLE_LINES, _SAMPLE_BYTES = 100, 30_000
_WRITTEN_ROWS = 200_000  # at a time, so that the text of a whole table is never in memory
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"


def read(path: Path, options: ReadOptions) -> FileTable:
    """Read every cell as text, so that it can be written back unchanged."""
    data, encoding = decoding.read_utf8(path, options.encoding)
    if not re.search(rb"\S", data):
        raise ValueError(f"{path} is empty.")
    suffix = streams.inner_suffix(path)
    sep = options.sep or _sniff(data, _SEPARATORS.get(suffix, ",;\t| "))
    try:
        grid = lines.split(data, sep, options)
    except UnicodeError as error:
        raise decoding.undecodable(path, encoding) from error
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
        encoder.write(header.write_csv(separator=sep, include_header=False))
        if encoding in ("utf-8", "utf-8-sig") and not streams.is_compressed(path):
            file.flush()  # Polars writes to the descriptor, past any buffer or compressor.
            cells.write_csv(file, separator=sep, include_header=False)
            return
        for part in cells.iter_slices(_WRITTEN_ROWS):
            encoder.write(part.write_csv(separator=sep, include_header=False))


def _sniff(data: bytes, candidates: str) -> str:
    import clevercsv  # slow to import, and --sep does without

    start = data[:_SAMPLE_BYTES].translate(decoding.CONTROLS_AS_SPACES, delete=b"\0")
    sample = b"\n".join(start.splitlines()[:_SAMPLE_LINES]).decode(errors="replace")
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    if dialect is None:
        raise ValueError("It is not clear what separates the cells. Name it with --sep.")
    return dialect.delimiter or candidates[0]


def _defused(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    formula = text.str.contains(_FORMULA) & ~text.str.contains(f"^{NUMBER}$")
    return frame.with_columns(pl.when(formula).then(text.str.replace("^", "'")).otherwise(text))
