"""A command's input: ready for an estimator, and able to write itself back with labels."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

from ckmeans.cli.paths import require_suffix
from ckmeans.files import columns, formats, outputs, results
from ckmeans.files.cells import ColumnOptions
from ckmeans.files.columnar import PARQUET, IndexedTable
from ckmeans.files.columns import Features
from ckmeans.files.streams import STANDARD_INPUT
from ckmeans.files.table import FileTable, ReadOptions

Options = TypeVar("Options", ReadOptions, ColumnOptions)
_MAY_BE_SPARSE = ".npz", ".mat"


class CommandInput(Protocol):
    """One file in memory, or a folder on Dask."""

    n_rows: int
    table: FileTable
    """All the rows of a file, or a sample of a folder's."""
    features: Features
    """Of those rows."""
    is_sparse: bool
    """Whether X is a sparse matrix, of which `table` has only the rows' numbers."""
    X: Any
    """What the estimator is given."""
    profiled: Any
    """The columns of `--profile`, row for row with `X`, or None."""

    def categories(self, name: str) -> list[str]:
        """The distinct values of a categorical column."""

    def write(self, labels: Any, extras: Mapping[str, Any], path: Path) -> None:
        """Write every row with its extra columns and its label."""


class _File:
    is_sparse = False

    def __init__(self, table: FileTable, options: ColumnOptions) -> None:
        self.table = table
        self.features = _select(self.table, options)
        self.n_rows = self.features.frame.height
        self.X = self.features.X
        self.profiled = columns.select_profiled(self.table, options).X if options.profile else None

    def categories(self, name: str) -> list[str]:
        return self.features.frame[name].drop_nulls().unique().to_list()

    def write(self, labels: Any, extras: Mapping[str, Any], path: Path) -> None:
        as_text = outputs.is_text_output(path)
        table = self.table if as_text else columns.with_numbers(self.table, self.features)
        decimal = "," if "," in self.features.options.usual_decimals.values() else "."
        if results.BLAMED in extras and self.features.options.model_names:
            extras = {**extras, results.BLAMED: self._as_in_the_file(extras[results.BLAMED])}
        outputs.write(table, labels, path, extras, decimal)

    def _as_in_the_file(self, blamed: Any) -> list[str | None]:
        """A saved model may know its columns by number, or in another letter case."""
        options = self.features.options
        known = [name for j, name in enumerate(options.model_names) if j not in options.unread]
        names = dict(zip(known, options.columns, strict=True))
        return [names.get(name) for name in blamed]


def _select(table: FileTable, options: ColumnOptions) -> Features:
    """Choose the columns to cluster. A saved index is among them only if `--columns` names it."""
    if not isinstance(table, IndexedTable):
        return columns.select(table, options)
    if options.positional:
        return columns.select(table.without_index(), options)
    if options.columns:
        return columns.select(table, options)
    features = columns.select(table, replace(options, drop=[*options.drop, *table.index]))
    left_out = dict.fromkeys(table.index, "the saved index") | features.left_out
    return replace(features, left_out=left_out)


def _file(
    args: Namespace, reading: ReadOptions, options: ColumnOptions, takes_sparse: bool
) -> CommandInput:
    if not (takes_sparse and args.file.suffix.lower() in _MAY_BE_SPARSE):
        return _File(formats.read(args.file, reading), options)
    from ckmeans.cli import sparse_source  # the readers of arrays are slow to import

    if sparse_source.needs_cells(args):
        return _File(formats.read(args.file, reading), options)
    found = sparse_source.read(args.file, reading)
    return _File(found, options) if isinstance(found, FileTable) else found


def options_from(args: Namespace, kind: type[Options]) -> Options:
    """Collect the arguments that are fields of `kind`."""
    return kind(**{f.name: getattr(args, f.name) for f in fields(kind) if hasattr(args, f.name)})


@contextmanager
def opened(
    args: Namespace, options: ColumnOptions, empty_rows: bool = False, takes_sparse: bool = True
) -> Iterator[CommandInput]:
    """Read `args.file`, having checked that `args.out` suits it.

    `empty_rows` keeps the rows of empty cells that lie inside the table.
    """
    if args.file == STANDARD_INPUT or not args.file.is_dir():
        if args.scheduler:
            raise ValueError(f"--scheduler needs a folder of Parquet files, not {args.file}.")
        if args.out and not outputs.is_text_output(args.out):
            require_suffix("--out", args.out, outputs.OUTPUTS)
        reading = replace(options_from(args, ReadOptions), empty_rows=empty_rows)
        yield _file(args, reading, options, takes_sparse)
        return
    if args.out and (args.out.exists() or args.out.suffix not in ("", *PARQUET)):
        raise ValueError(f"The input is a folder, so --out must name a new folder, not {args.out}.")
    reading = options_from(args, ReadOptions)
    if reading.skip or reading.area:
        raise ValueError(
            f"--skip and --range count the rows of one file, and {args.file} is a folder. "
            "Filter its files first."
        )
    try:
        from ckmeans.files.folder import opened_folder
    except ModuleNotFoundError as error:
        raise ValueError(
            f"A folder is read with Dask, and {error.name} is not installed. "
            'Install the extra from your copy of ckmeans: pip install ".[dask]"'
        ) from error
    with opened_folder(args.file, options, args.scheduler) as folder:
        yield folder
