"""The options of the commands for MATLAB users."""

import argparse
import re
from pathlib import Path
from typing import Any

from ckmeans.cli.file_arguments import add_reading

_STARTS = "matlab, octave, or row numbers such as 4,80,121"


def add_matlab(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("file", type=Path, metavar="FILE.mat", help="holds a matrix, one observation to a row")
    add("-k", type=int, required=True, help="the number of clusters")
    add(
        "--out",
        type=Path,
        metavar="FILE.mat",
        help="write etiquettes, centroids, poids and historique_critere",
    )
    add("--variable", metavar="NAME", help="the matrix to read (default: X, or the only one)")
    add("--iter-max", type=int, default=100, metavar="N", help="the most steps (default: 100)")
    add("--beta", type=float, default=2.0, help="the exponent of the weights (default: 2)")
    add("--start", type=_start, default="matlab", help=f"{_STARTS} (default: matlab)")


def add_parity(command: argparse.ArgumentParser) -> None:
    command.epilog = (
        "Exits with 0 if the outputs are equal, and with 1 if not. A setting that is not given "
        "is taken from SAVED.mat, if that holds it."
    )
    add = command.add_argument
    add("file", type=Path, metavar="FILE", help="a table of numbers, one observation to a row")
    add("-k", type=int, help="the number of clusters")
    add(
        "--against",
        type=Path,
        metavar="FOLDER|SAVED.mat",
        help="your .m files, or outputs that they saved (default: the MATLAB code of ckmeans)",
    )
    add("--iter-max", type=int, metavar="N", help="the most steps (default: 100)")
    add("--beta", type=float, help="the exponent of the weights (default: 2)")
    add("--alpha", type=float, help="for calcul_poids_entropie (default: 0.1)")
    add("--start", type=_start, help=f"{_STARTS} (default: those of the other side)")
    names: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAMES"}
    add("--columns", **names, help="use these columns only (default: all)")
    add("--drop", **names, help="leave these columns out")
    add_reading(command)


def add_matlab_path(command: argparse.ArgumentParser) -> None:
    command.set_defaults(command="matlab_path")
    command.add_argument(
        "--recorder", action="store_true", help="print the folder of ckmeans_record.m instead"
    )


COMMANDS = [
    ("matlab", "run kmeans_adaptatif_pondere on a .mat file", add_matlab),
    ("parity", "check that MATLAB code and ckmeans give the same outputs", add_parity),
    ("matlab-path", "print the folder of the .m functions that call ckmeans", add_matlab_path),
]


def _start(text: str) -> str | list[int]:
    if text in ("matlab", "octave"):
        return text
    if not re.fullmatch(r"\d+(,\d+)*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not {_STARTS}")
    return [int(row) for row in text.split(",")]
