"""Read and write a table in the format that the file's suffix names."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ckmeans.columns.text import unique_names
from ckmeans.files import results
from ckmeans.files.table import FileTable, ReadOptions

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
TEXT_OUTPUTS = (".csv", ".tsv", ".txt")
OUTPUTS = (*TEXT_OUTPUTS, ".xlsx", *PARQUET, ".npy", ".mat")
_EXACT_IN_FLOAT = 2**53  # float64 holds every whole number below this

# Each format's module is imported when it is needed, since their libraries are slow to load.


def read(path: Path, options: ReadOptions) -> FileTable:
    """Read a table. A file with no known suffix is delimited text."""
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        from ckmeans.files import workbook

        return workbook.read(path, options)
    if suffix in (*PARQUET, ".npy", ".mat"):
        table = _read_parquet(path) if suffix in PARQUET else _read_array(path, options)
        if table.cells.is_empty():
            raise ValueError(f"{path} holds no rows.")
        return table
    from ckmeans.files import delimited

    return delimited.read(path, options)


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
    suffix, added = path.suffix.lower(), results.as_frame(labels, extras or {})
    if suffix == ".mat":
        return _write_mat(table, added, path)
    if suffix == ".npy":
        added = _blame_by_number(added, table)
    elif suffix in TEXT_OUTPUTS and table.dialect and decimal != ".":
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
        cells.write_parquet(path)
    elif suffix == ".npy":
        if not _all_numbers(cells):
            raise ValueError("A .npy file holds numbers only. Write .csv or .parquet instead.")
        with path.open("wb") as file:
            np.save(file, cells.cast(pl.Float64).to_numpy())
    elif suffix == ".xlsx":
        from ckmeans.files import workbook_output

        workbook_output.write(table, path)
    else:
        from ckmeans.files import delimited

        delimited.write(replace(table, cells=_flat(cells)), path)


def _read_parquet(path: Path) -> FileTable:
    try:
        with path.open("rb") as file:
            return FileTable.of(pl.read_parquet(file))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ValueError(f"{path} cannot be read as Parquet: {error}") from error


def _read_array(path: Path, options: ReadOptions) -> FileTable:
    if path.suffix.lower() == ".mat":
        from ckmeans.files import matfile

        array = matfile.load(path, options.variable)
        # MATLAB's vectors come either way round.
        array = array.T if len(array) == 1 else array
    else:
        try:
            with path.open("rb") as file:
                array = np.lib.format.read_array(file, allow_pickle=False)
        except ValueError as error:
            raise ValueError(f"{path} cannot be read as a NumPy array: {error}") from error
    if array.dtype.names and array.ndim == 1:
        return FileTable.of(pl.DataFrame({name: array[name] for name in array.dtype.names}))
    if array.ndim not in (1, 2) or array.dtype.kind not in "biufUO":
        raise ValueError(
            f"{path} must hold a table of real numbers or text, but it holds {array.dtype} "
            f"of shape {array.shape}."
        )
    array = array[:, None] if array.ndim == 1 else array
    if array.dtype.kind in "UO":
        from ckmeans.files import workbook

        return workbook.from_cells(array.tolist(), replace(options, header=bool(options.header)))
    rare_float = array.dtype.kind == "f" and array.dtype.name != "float32"
    array = array.astype(float if rare_float else array.dtype.newbyteorder("="), copy=False)
    names = unique_names([""] * array.shape[1])
    return FileTable.of(pl.DataFrame(dict(zip(names, array.T, strict=True))))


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
    return cells.with_columns(
        pl.Series(c.name, [None if cell is None else str(cell) for cell in c.to_list()], pl.String)
        for c in cells
        if c.dtype.is_nested() or c.dtype in (pl.Binary, pl.Duration)
    )
