"""The options of the commands for MATLAB users."""

import argparse
import re
from pathlib import Path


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
    add(
        "--start",
        type=_start,
        default="matlab",
        help="whose start rows to use: matlab (default), octave, or row numbers such as 4,80,121",
    )


def _start(text: str) -> str | list[int]:
    if text in ("matlab", "octave"):
        return text
    if not re.fullmatch(r"\d+(,\d+)*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not matlab, octave or rows such as 4,80,121")
    return [int(row) for row in text.split(",")]
