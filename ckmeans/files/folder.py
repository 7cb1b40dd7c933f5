"""A folder of Parquet files as a Dask frame. Workers read and write; rows never gather here."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import dask
import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
from distributed import Client, KilledWorker

from ckmeans.files import columns, outputs
from ckmeans.files.cells import ColumnOptions
from ckmeans.files.columnar import PARQUET
from ckmeans.files.columns import Features
from ckmeans.files.table import FileTable

_PIECE_CELLS = 8_000_000  # 64 MB of numbers: worth a task, and small beside a worker's memory
# Pieces from all along the folder, and rows from each, which together are enough to tell roles.
_SAMPLE_PIECES, _SAMPLE_ROWS = 8, 2500
_CONNECT_SECONDS = 10  # a wrong address should fail while the user is still watching
_SORTED_DIGITS = 20  # as many as a 64-bit counter in a file's name has
_WHOLE_OR_GAP = re.compile(r"0|-?[1-9][0-9]{0,17}|__HIVE_DEFAULT_PARTITION__")


@dataclass(frozen=True)
class _Piece:
    """Consecutive row groups of one file."""

    fragment: Any
    schema: pa.Schema
    first_row: int
    n_rows: int

    def read(self, names: list[str] | None = None) -> FileTable:
        table = FileTable.of(
            pl.DataFrame(self.fragment.to_table(schema=self.schema, columns=names))
        )
        files = np.broadcast_to(np.array(self.fragment.path, dtype=object), self.n_rows)
        return replace(table, rows=table.rows + self.first_row, files=files)


class Folder:
    """The `CommandInput` of a folder. A sample decides the columns' kinds."""

    is_sparse = False

    def __init__(self, path: Path, options: ColumnOptions) -> None:
        self._pieces = _pieces(path)
        self.written: list[Path] = []
        self.n_rows = sum(piece.n_rows for piece in self._pieces)
        picks = np.unique(np.linspace(0, len(self._pieces) - 1, _SAMPLE_PIECES).astype(int))
        samples = dask.compute(*(dask.delayed(_sample)(self._pieces[i]) for i in picks))
        self.table = replace(
            samples[0],
            cells=pl.concat(part.cells for part in samples),
            rows=np.concatenate([part.rows for part in samples]),
            files=[file for part in samples for file in part.files],
        )
        self.features: Features = columns.select(self.table, options, whole=False)
        self.X = self._lazy(self.features)
        self.profiled = None
        if options.profile:
            self.profiled = self._lazy(columns.select_profiled(self.table, options))

    def _lazy(self, features: Features) -> Any:
        """All the rows, read as the sample's were."""
        settled = features.options
        stored = dict(zip(self.table.cells.columns, self._pieces[0].schema.names, strict=True))
        return dask.dataframe.from_map(
            _features,
            self._pieces,
            args=[[stored[name] for name in settled.columns], settled],
            meta=_to_pandas(features).iloc[:0],
            enforce_metadata=False,
        )

    def categories(self, name: str) -> list[str]:
        """The sample may lack a rare value, so this reads every piece."""
        return list(self.X[name].dropna().unique().compute())

    def write(self, labels: Any, extras: Mapping[str, Any], path: Path) -> None:
        """Write a folder with one file for each piece, whose names sort in the rows' order."""
        path.mkdir()
        self.written.append(path)
        blocks = {name: column.to_delayed() for name, column in extras.items()}
        tasks = []
        for i, (piece, own) in enumerate(zip(self._pieces, labels.to_delayed(), strict=True)):
            added = {name: column[i] for name, column in blocks.items()}
            tasks.append(dask.delayed(_write)(piece, own, added, path / f"part-{i:06}.parquet"))
        dask.compute(tasks)


@contextmanager
def opened_folder(path: Path, options: ColumnOptions, scheduler: str | None) -> Iterator[Folder]:
    """Yield the folder, on the cluster at `scheduler` or else on this machine's threads."""
    with ExitStack() as stack:
        # Dask would turn uncertain cells, which are sets and dicts, into text.
        stack.enter_context(dask.config.set({"dataframe.convert-string": False}))
        if scheduler:
            client = stack.enter_context(Client(scheduler, timeout=_CONNECT_SECONDS))
            ready = client.run(lambda: bool(find_spec("ckmeans")))
            if not ready or not all(ready.values()):
                raise ValueError(
                    f"The scheduler at {scheduler} needs workers that all have ckmeans installed, "
                    f"but {sum(ready.values())} of its {len(ready)} do."
                )
        folder = Folder(path, options)
        try:
            yield folder
        except BaseException as error:
            for written in folder.written:
                shutil.rmtree(written, ignore_errors=True)
            if isinstance(error, KilledWorker):
                raise OSError(f"Workers kept dying, perhaps for lack of memory: {error}") from None
            raise


def _pieces(path: Path) -> list[_Piece]:
    found = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    files = [
        str(path.resolve() / file)
        for file in found
        if file.suffix.lower() in PARQUET and not any(p[0] in "._" for p in file.parts)
    ]
    # part.2 comes before part.10.
    files.sort(
        key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(_SORTED_DIGITS), name)
    )
    base = path.resolve()
    layout = {"partitioning": _partitioning(base, files), "partition_base_dir": str(base)}
    dataset = pyarrow.dataset.dataset(files, format="parquet", **layout)
    fragments = [fragment for fragment in dataset.get_fragments() if fragment.metadata.num_rows]
    if not fragments:
        raise ValueError(f"{path} holds no .parquet file with rows in it.")
    for fragment in fragments:
        if odd := set(fragment.physical_schema.names) ^ set(fragments[0].physical_schema.names):
            raise ValueError(
                f"Column {min(odd)!r} is in only one of {fragments[0].path} and {fragment.path}. "
                "Every file must have the same columns."
            )
    schemas = [dataset.schema, *(fragment.physical_schema for fragment in fragments)]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return [piece for fragment in fragments for piece in _split(fragment, schema)]


def _partitioning(base: Path, files: list[str]) -> Any:
    """The columns that only folder names such as `year=2024` hold. polars' files have them."""
    stored = pyarrow.dataset.dataset(files[:1], format="parquet").schema.names
    texts: dict[str, set[str]] = {}
    for file in files:
        for folder in Path(file).parent.relative_to(base).parts:
            name, is_key, text = folder.partition("=")
            if is_key and unquote(name) not in stored:
                texts.setdefault(unquote(name), set()).add(text)
    # Arrow's own guess would turn `01` into 1.
    types = {
        name: pa.int64() if all(map(_WHOLE_OR_GAP.fullmatch, found)) else pa.string()
        for name, found in texts.items()
    }
    return pyarrow.dataset.partitioning(pa.schema(types), flavor="hive")


def _split(fragment: Any, schema: pa.Schema) -> Iterator[_Piece]:
    groups, first_row, n_rows = [], 0, 0
    for group in fragment.row_groups:
        groups.append(group.id)
        n_rows += group.num_rows
        if n_rows * len(schema) >= _PIECE_CELLS or group.id == fragment.num_row_groups - 1:
            yield _Piece(fragment.subset(row_group_ids=groups), schema, first_row, n_rows)
            groups, first_row, n_rows = [], first_row + n_rows, 0


def _sample(piece: _Piece) -> FileTable:
    table = piece.read()
    # Evenly spaced rows keep the even steps by which a row counter is known.
    step = max(1, piece.n_rows // _SAMPLE_ROWS)
    return replace(
        table, cells=table.cells[::step], rows=table.rows[::step], files=table.files[::step]
    )


def _features(piece: _Piece, names: list[str], options: ColumnOptions) -> Any:
    return _to_pandas(columns.select(piece.read(names), options))


def _to_pandas(features: Features) -> pd.DataFrame:
    if isinstance(features.X, pl.DataFrame):
        return features.X.to_pandas()
    return pd.DataFrame({name: _cells(column) for name, column in features.X.items()})


def _cells(column: Any) -> Any:
    """A pandas frame holds uncertain cells as dicts; equal cells share one."""
    if isinstance(column, pl.Series):
        return column.to_numpy()
    _, rows, codes = np.unique(column.codes, return_index=True, return_inverse=True)
    return np.fromiter((column[row] for row in rows), object)[codes]


def _write(piece: _Piece, labels: Any, extras: Mapping[str, Any], path: Path) -> None:
    outputs.write(piece.read(), labels, path, extras)
