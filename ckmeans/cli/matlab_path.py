"""`ckmeans matlab-path`: the folder to give to MATLAB's `addpath`."""

import os
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from ckmeans.cli.console import show

_PACKAGE = Path(__file__).resolve().parents[1]
DROP_IN = _PACKAGE / "matlab" / "drop_in"
RECORDER = _PACKAGE / "parity" / "recorder"


def run(args: Namespace) -> None:
    """Print the folder and nothing else, since MATLAB's `system` mixes stderr into the result."""
    folder = RECORDER if args.recorder else DROP_IN
    if folder == DROP_IN and not folder.is_relative_to(Path(sys.prefix, "lib").resolve()):
        # The folder's place does not lead to this Python, as in an editable install. If the note
        # cannot be left, find_python.m tries the PATH.
        with suppress(OSError):
            (folder / "private" / "python.txt").write_bytes(os.fsencode(sys.executable))
    show(str(folder), {"folder": str(folder), "python": sys.executable}, args.json)
