"""`ckmeans parity`: compare the library with MATLAB code, on the numbers of a file."""

from argparse import Namespace
from dataclasses import asdict, replace
from typing import Any

from ckmeans.cli.console import show
from ckmeans.cli.source import options_from
from ckmeans.files import columns, formats
from ckmeans.files.cells import ColumnOptions
from ckmeans.files.columnar import IndexedTable
from ckmeans.files.table import ReadOptions
from ckmeans.parity import compare


def run(args: Namespace) -> None:
    """Print the report, and exit with 1 if the outputs differ."""
    settings = args.k, args.iter_max, args.beta, args.against
    try:
        result = compare(_matrix(args), *settings, alpha=args.alpha, start=args.start)
    except ModuleNotFoundError as error:
        raise ValueError(str(error)) from None
    findings = [finding._asdict() for finding in result.findings]
    show(str(result), {"equal": result.equal, **asdict(result), "findings": findings}, args.json)
    if not result.equal:
        raise SystemExit(1)


def _matrix(args: Namespace) -> Any:
    """Every column is read as numbers, even a constant or an identifier: MATLAB would use it."""
    if args.file.is_dir():
        raise ValueError(f"{args.file} is a folder. FILE is the table, and --against the code.")
    table = formats.read(args.file, options_from(args, ReadOptions))
    options = options_from(args, ColumnOptions)
    if isinstance(table, IndexedTable) and not options.columns:
        table = table.without_index()
    return columns.select(table, replace(options, numeric=table.cells.columns)).frame
