"""Parquet, Feather and Avro, with Polars, and what pandas notes in them about its frame."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from ckmeans.files.extensions import plain_column
from ckmeans.files.sizes import ARRAY_BYTES, require_unpackable
from ckmeans.files.table import FileTable, ReadOptions
from ckmeans.files.unread import if_damaged

PARQUET = (".parquet", ".pq")
_UNNAMED_INDEX = re.compile(r"__(index_level_\d+|null_dask_index)__")
_ARROW_FILE = b"ARROW1\0\0"  # a stream of Arrow has the same messages, without this start


@dataclass(frozen=True)
class IndexedTable(FileTable):
    """A table that pandas saved with its index."""

    index: list[str] = field(default_factory=list)
    """The first columns, which name the rows."""

    def without_index(self) -> FileTable:
        """The other columns."""
        return FileTable(self.cells.drop(self.index), self.header[len(self.index) :], self.rows)


def read(path: Path, options: ReadOptions) -> FileTable:
    """Read the columns with their types. A saved index comes first."""
    name, reader = _READERS.get(path.suffix.lower(), ("Parquet", _read_parquet))
    # Polars reads from the descriptor, which a buffer would leave at another place.
    with path.open("rb", buffering=0) as file, if_damaged(path, name):
        cells, notes = reader(file)
        cells = pl.DataFrame({column.name: plain_column(column) for column in cells})
        return _as_pandas_had_it(cells, notes)


def write_parquet(table: FileTable, path: Path) -> None:
    """Write the cells. An index is noted as pandas does it, so that the next run knows it."""
    notes = {}
    if isinstance(table, IndexedTable):
        index = [name for name in table.index if name in table.cells.columns]
        described = {"pandas_type": "object", "numpy_type": "object", "metadata": None}
        columns = [{"name": name, "field_name": name, **described} for name in index]
        notes["pandas"] = json.dumps({"index_columns": index, "columns": columns})
    with path.open("wb") as file:
        table.cells.write_parquet(file, metadata=notes)


def _read_parquet(file: BinaryIO) -> tuple[pl.DataFrame, dict[str, Any]]:
    notes = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}"))
    file.seek(0)
    # Polars ends the process if it runs out of memory. A cell takes a byte at least.
    stored, path = pl.scan_parquet(file), Path(file.name)
    n_cells = stored.select(pl.len()).collect().item() * len(stored.collect_schema())
    require_unpackable(path, path.stat().st_size, n_cells, ARRAY_BYTES)
    file.seek(0)
    return pl.read_parquet(file), notes


def _read_feather(file: BinaryIO) -> tuple[pl.DataFrame, dict[str, Any]]:
    is_stream = file.read(len(_ARROW_FILE)) != _ARROW_FILE
    file.seek(0)
    cells = pl.read_ipc_stream(file) if is_stream else pl.read_ipc(file)
    # Polars does not give the schema's notes. They are plain JSON in the first message, which
    # starts with a marker and its length, in four bytes each.
    file.seek(4 if is_stream else 4 + len(_ARROW_FILE))
    schema = file.read(int.from_bytes(file.read(4), "little"))
    notes = re.search(rb'\{"index_columns":[^\0]*', schema)
    return cells, json.loads(notes[0]) if notes else {}


_READERS = {
    **dict.fromkeys((".feather", ".arrow", ".arrows", ".ipc"), ("Feather", _read_feather)),
    ".avro": ("Avro", lambda file: (pl.read_avro(file), {})),
}


def _as_pandas_had_it(cells: pl.DataFrame, notes: dict[str, Any]) -> FileTable:
    # Categories that are numbers are stored as plain numbers.
    coded = {
        c.get("field_name") for c in notes.get("columns", ()) if c["pandas_type"] == "categorical"
    }
    numbers = [c for c in cells if c.name in coded and c.dtype.is_numeric()]
    cells = cells.with_columns(c.cast(pl.String).cast(pl.Categorical) for c in numbers)
    levels = [_index_level(cells, level) for level in notes.get("index_columns", ())]
    index = {level.name: level for level in levels if level is not None}
    table = FileTable.of(pl.DataFrame(index | cells.to_dict()))
    if not index:
        return table
    header = ["" if _UNNAMED_INDEX.fullmatch(name) else name for name in table.header]
    return IndexedTable(table.cells, header, table.rows, index=table.cells.columns[: len(index)])


def _index_level(cells: pl.DataFrame, level: str | dict[str, Any]) -> pl.Series | None:
    """A stored column, or a range that says more than 0, 1, 2. The notes may outlive either."""
    if isinstance(level, str):
        return cells.get_column(level, default=None)
    numbers = range(level["start"], level["stop"], level["step"])
    name = "__index_level_0__" if level["name"] is None else str(level["name"])
    is_default = level["name"] is None and numbers == range(cells.height)
    if is_default or len(numbers) != cells.height or name in cells.columns:
        return None
    return pl.Series(name, numbers)
