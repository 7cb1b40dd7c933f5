"""Run MATLAB code in Octave, through oct2py."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from .outputs import Outputs

HERE = Path(__file__).resolve().parent
REFERENCE = HERE.parents[1] / "matlab_reference"
FUNCTIONS = ("kmeans_adaptatif_pondere", "calcul_poids_entropie")
ORIGINALS_VARIABLE = "CKMEANS_MATLAB_ORIGINAL"


def originals_are_named():
    return bool(os.environ.get(ORIGINALS_VARIABLE))


def originals_folder():
    folder = Path(os.environ[ORIGINALS_VARIABLE]).resolve()
    for name in FUNCTIONS:
        if not (folder / f"{name}.m").is_file():
            raise FileNotFoundError(
                f"{ORIGINALS_VARIABLE} names {folder}, but there is no {name}.m there. "
                "Point it at the folder of the original functions, or unset it."
            )
    return folder


class Octave:
    """One Octave process. Every number goes to it as a double: an integer type would spread."""

    def __init__(self):
        if not shutil.which(os.environ.get("OCTAVE_EXECUTABLE", "octave-cli")):
            raise FileNotFoundError(
                "The parity tests need GNU Octave. Run `make test`, which installs it, or "
                "`sudo apt-get install --no-install-recommends octave`."
            )
        # Importing oct2py starts an Octave, so it waits until one is wanted.
        from oct2py import Oct2Py

        self.process = Oct2Py(backend="disable", convert_to_float=True)
        self.process.eval("warning('off', 'Octave:shadowed-function');")
        self.call("addpath", str(HERE), str(REFERENCE / "stand_ins"), nout=0)
        self.version = self.call("version")

    def call(self, function, *arguments, nout=1):
        return self.process.feval(function, *arguments, nout=nout)

    def close(self):
        self.process.exit()

    @contextmanager
    def using(self, folder):
        """Put a folder on the path, making sure that its functions are the ones that will run."""
        self.call("addpath", str(folder), nout=0)
        try:
            for name in FUNCTIONS:
                found = Path(self.call("which", name))
                assert found.samefile(folder / f"{name}.m"), f"{found} hides the one in {folder}"
            yield
        finally:
            self.call("rmpath", str(folder), nout=0)

    def batch(self, runner, structs):
        """Send many cases in one call. A tuple arrives as a cell array, and a dict as a struct."""
        return list(np.ravel(self.call(runner, tuple(structs))))

    def weighted(self, folder, cases):
        """Run a folder's two functions on each case."""
        structs = [inputs(case) | {"X": case.X} for case in cases]
        with self.using(folder):
            results = self.batch("run_weighted", structs)
        pairs = zip(cases, results, strict=True)
        return {case: Outputs.from_struct(result, case) for case, result in pairs}


def inputs(case):
    """A case's arguments, all but the table."""
    names = ("K", "iter_max", "beta", "alpha", "rows")
    return {name: np.array(getattr(case, name), dtype=np.float64) for name in names}
