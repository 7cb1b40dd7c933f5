"""The folder of the original functions, which are not in this repository."""

import os
from pathlib import Path

from ckmeans.parity.octave import check_folder

ORIGINALS_VARIABLE = "CKMEANS_MATLAB_ORIGINAL"


def originals_are_named():
    return bool(os.environ.get(ORIGINALS_VARIABLE))


def originals_folder():
    folder = Path(os.environ[ORIGINALS_VARIABLE]).resolve()
    try:
        check_folder(folder)
    except FileNotFoundError as error:
        raise FileNotFoundError(f"{ORIGINALS_VARIABLE}: {error} Or unset it.") from None
    return folder
