"""Write a table with its labels, in the format that the file's suffix names."""

import io
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ckmeans.columns.text import unique_names
from ckmeans.files import columnar, results, streams
from ckmeans.files.columnar import PARQUET
from ckmeans.files.table import FileTable

TEXT_OUTPUTS = (".csv", ".tsv", ".txt")
OUTPUTS = (*TEXT_OUTPUTS, ".xlsx", *PARQUET, ".npy", ".mat")
_EXACT_IN_FLOAT = 2**53  # float64 holds every whole number below this


def is_text_output(path: Path) -> bool:
    """Whether the name asks for delimited text, plain or compressed."""
    plain = Path(path.stem) if streams.is_compressed(path) else path
    return plain.suffix.lower() in TEXT_OUTPUTS


def write(
    table: FileTable,
    labels: NDArray[Any],
    path: Path,
    extras: Mapping[str, Any] | None = None,
    decimal: str = ".",
) -> None:
    """Write the table's rows, then the `extras`, then a last column `cluster`.

    `decimal` is the mark that the cells of a text file have.
    """
    try:
        _write(table, results.as_frame(labels, extras or {}), path, decimal)
    except (OSError, pl.exceptions.ComputeError) as error:  # Polars reports a full disk as either.
        raise OSError(f"--out cannot be written: {error}. Check that the disk has room.") from error


def _write(table: FileTable, added: pl.DataFrame, path: Path, decimal: str) -> None:
    suffix = path.suffix.lower()
    if suffix == ".mat":
        return _write_mat(table, added, path)
    if suffix == ".npy":
        added = _blame_by_number(added, table)
    elif is_text_output(path) and table.dialect and decimal != ".":
        added = added.with_columns(
            pl.col(pl.Float64).cast(pl.String).str.replace(".", decimal, literal=True)
        )
    # An earlier run's labels stay, under another name.
    names = unique_names([*added.columns, *table.cells.columns])[added.width :]
    header = [
        new if old in added.columns else old for old, new in zip(table.header, names, strict=True)
    ]
    cells = pl.DataFrame([c.alias(name) for c, name in zip(table.cells, names, strict=True)])
    cells = cells.hstack(added)
    table = replace(table, cells=cells, header=[*header, *added.columns])
    if suffix in PARQUET:
        columnar.write_parquet(table, path)
    elif suffix == ".npy":
        if not _all_numbers(cells):
            raise ValueError("A .npy file holds numbers only. Write .csv or .parquet instead.")
        # Given a real file, NumPy does not notice that its last bytes met a full disk.
        np.save(packed := io.BytesIO(), cells.cast(pl.Float64).to_numpy())
        path.write_bytes(packed.getbuffer())
    elif suffix == ".xlsx":
        from ckmeans.files import workbook_output

        workbook_output.write(table, path)
    else:
        from ckmeans.files import delimited

        delimited.write(replace(table, cells=_flat(cells)), path)


def _blame_by_number(added: pl.DataFrame, table: FileTable) -> pl.DataFrame:
    """For a format of numbers: the column to blame counts from 1, and 0 is none."""
    if results.BLAMED not in added.columns:
        return added
    numbers = {name: j for j, name in enumerate(table.cells.columns, 1)}
    blamed = [numbers.get(name, 0) for name in added[results.BLAMED]]
    return added.with_columns(pl.Series(results.BLAMED, blamed))


def _write_mat(table: FileTable, added: pl.DataFrame, path: Path) -> None:
    from ckmeans.files import matfile

    def cell(value: Any) -> Any:
        if value is None:
            return np.empty((0, 0))
        exact = isinstance(value, int | float) and abs(value) < _EXACT_IN_FLOAT
        return float(value) if exact or isinstance(value, float) else str(value)

    if _all_numbers(table.cells):
        X = table.cells.cast(pl.Float64).to_numpy()
    else:
        X = np.frompyfunc(cell, 1, 1)(np.array(_flat(table.cells).rows(), dtype=object))
    names = np.array([table.header], dtype=object)
    texts = (*table.header, *(X.flat if X.dtype == object else ()))
    if any(isinstance(text, str) and not text.isascii() for text in texts):
        warn("Octave 7 cuts the end off accented text in this .mat file.", stacklevel=2)
    added = _blame_by_number(added, table).with_columns(pl.col(results.CLUSTER) + 1)
    vectors = {column.name: column.cast(pl.Float64).to_numpy() for column in added}
    matfile.save(path, {"X": X, "columns": names, **vectors})


def _all_numbers(cells: pl.DataFrame) -> bool:
    """Whether float64 holds every cell, long identifiers included."""
    return all(
        column.dtype in (pl.Boolean, pl.Null)
        or column.dtype.is_float()
        or (
            column.dtype.is_numeric()
            and not (column.cast(pl.Float64).abs() >= _EXACT_IN_FLOAT).any()
        )
        for column in cells
    )


def _flat(cells: pl.DataFrame) -> pl.DataFrame:
    """Turn lists, bytes and durations, which a text file has no form for, into text."""
    formless = {t for t in set(cells.dtypes) if t.is_nested() or t in (pl.Binary, pl.Duration)}
    if not formless:
        return cells
    return cells.with_columns(
        pl.Series(c.name, [None if cell is None else str(cell) for cell in c.to_list()], pl.String)
        for c in cells
        if c.dtype in formless
    )
