"""Read a table in the format that the file's suffix names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from ckmeans.files import openings, streams, unread
from ckmeans.files.columnar import PARQUET
from ckmeans.files.table import FileTable, ReadOptions

# The module that reads each suffix. It is imported when needed, since its library is slow to load.
_READERS = {
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "columnar": (*PARQUET, ".parq", ".feather", ".arrow", ".arrows", ".ipc", ".avro"),
    "arrays": (".npy", ".npz", ".mat"),
    "records": (".json", ".jsonl", ".ndjson"),
    "weka": (".arff",),
    "surveys": (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt"),
}
_NEED_A_PLAIN_FILE = ("workbook", "columnar", "arrays")
# Such a name, as in the manual of pandas, tells how the columns inside are compressed.
_PARQUET_AND_CODEC = re.compile(r"(?i)\.parquet\.(gz|gzip|snappy|zstd?|br|lz4)$")


def read(path: Path, options: ReadOptions) -> FileTable:
    """Read a table. A file with no known suffix, or `-` for standard input, is text."""
    reader = _reader(path, options)
    if options.area and reader not in ("delimited", "workbook"):
        raise ValueError(f"{path} is no sheet, so it has no --range. Use --columns and --skip.")
    table = import_module(f"ckmeans.files.{reader}").read(path, options)
    return with_rows(path, _without_rows(table, options.skip))


def with_rows(path: Path, table: FileTable) -> FileTable:
    if table.cells.is_empty():
        raise ValueError(f"{path} holds no rows.")
    return table


def _reader(path: Path, options: ReadOptions) -> str:
    if _PARQUET_AND_CODEC.search(path.name):
        return "columnar"
    suffix = streams.inner_suffix(path)
    unread.refuse(path, suffix)
    readers = {known: name for name, suffixes in _READERS.items() for known in suffixes}
    if suffix not in (*readers, ".csv", ".tsv") and not options.sep:
        suffix = openings.shown_suffix(path) or suffix
    reader = readers.get(suffix, "delimited")
    if reader in _NEED_A_PLAIN_FILE and suffix != path.suffix.lower():
        raise ValueError(f"{path} holds a compressed {suffix} file. Unpack it first.")
    return reader


def _without_rows(table: FileTable, skip: Sequence[range]) -> FileTable:
    """Apply `--skip` to the formats that have no sheet in which to look for the table."""
    keep = np.ones(len(table.rows), dtype=bool)
    for skipped in skip:
        keep &= (table.rows < skipped.start) | (table.rows >= skipped.stop)
    if keep.all():
        return table
    return replace(table, cells=table.cells.filter(keep), rows=table.rows[keep])
