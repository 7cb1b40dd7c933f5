"""`ckmeans parity`: compare the library with MATLAB code, on the numbers of a file."""

from argparse import Namespace
from dataclasses import asdict, replace
from typing import Any

from ckmeans.cli.console import show
from ckmeans.cli.source import options_from
from ckmeans.files import columns, formats, matfile
from ckmeans.files.cells import ColumnOptions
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
    if not args.file.is_file():
        raise FileNotFoundError(f"{args.file} is not a file. FILE is the table of numbers.")
    options = options_from(args, ColumnOptions)
    if args.file.suffix.lower() == ".mat" and not (options.columns or options.drop):
        return matfile.load(args.file, args.variable)
    table = formats.read(args.file, options_from(args, ReadOptions))
    return columns.select(table, replace(options, numeric=table.cells.columns)).frame
