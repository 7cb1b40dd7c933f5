"""Run MATLAB code in Octave, through oct2py."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import Floats
from .outputs import Outputs
from .sides import Call, Other

HERE = Path(__file__).resolve().parent
# A wheel carries the checkout's matlab_reference/ as the first of these.
_PACKAGED, _CHECKED_OUT = HERE / "reference", HERE.parents[1] / "matlab_reference"
REFERENCE = _PACKAGED if _PACKAGED.is_dir() else _CHECKED_OUT
FUNCTIONS = ("kmeans_adaptatif_pondere", "calcul_poids_entropie")
_OR_SAVED = "Or compare with outputs saved in a .mat file, which needs neither Octave nor oct2py."


def check_folder(folder: Path) -> None:
    for name in FUNCTIONS:
        if not (folder / f"{name}.m").is_file():
            raise FileNotFoundError(
                f"There is no {name}.m in {folder}. Name the folder that holds both functions."
            )


class Octave:
    """One Octave process. Every number goes to it as a double: an integer type would spread."""

    def __init__(self) -> None:
        if find_spec("oct2py") is None:
            raise ModuleNotFoundError(
                "Running MATLAB code needs oct2py, which is not installed. Install it with `pip "
                f"install oct2py`, or as the extra ckmeans-adaptive[parity]. {_OR_SAVED}",
                name="oct2py",
            )
        program = os.environ.get("OCTAVE_EXECUTABLE") or "octave-cli"
        if not shutil.which(program):
            raise FileNotFoundError(
                f"Running MATLAB code needs GNU Octave, and {program} was not found. Install it, "
                "as with `sudo apt-get install --no-install-recommends octave`, or name it in "
                f"OCTAVE_EXECUTABLE. {_OR_SAVED}"
            )
        # Left to choose, oct2py starts the graphical Octave, which complains if it has no screen.
        os.environ["OCTAVE_EXECUTABLE"] = program
        # Importing oct2py starts an Octave, so it waits until one is wanted.
        from oct2py import Oct2Py, Oct2PyError

        self._error = Oct2PyError
        try:
            self.process = Oct2Py(backend="disable", convert_to_float=True)
        except Oct2PyError as error:
            raise OSError(f"Octave ({program}) did not start: {error} {_OR_SAVED}") from None
        self.process.eval("warning('off', 'Octave:shadowed-function');")
        # oct2py may end Octave with a signal, on which it would save its variables to a file.
        self.process.eval("crash_dumps_octave_core(false);")
        # Functions in the current folder come before all others, and the user's may hold a copy.
        self.call("cd", str(HERE), nout=0)
        self.call("addpath", str(REFERENCE / "stand_ins"), nout=0)
        self.version = self.call("version")

    def call(self, function: str, *arguments: Any, nout: int = 1) -> Any:
        """What the MATLAB code prints is dropped."""
        try:
            return self.process.feval(function, *arguments, nout=nout, verbose=False)
        except self._error as error:
            raise ValueError(f"The MATLAB code failed. {error}") from None

    def close(self) -> None:
        self.process.exit()

    @contextmanager
    def using(self, folder: Path) -> Iterator[None]:
        """Put a folder on the path, making sure that its functions are the ones that will run."""
        check_folder(folder)
        self.call("addpath", str(folder.resolve()), nout=0)
        try:
            for name in FUNCTIONS:
                found = self.call("which", name)
                if not (found and Path(found).samefile(folder / f"{name}.m")):
                    raise ValueError(f"Octave does not run the {name}.m in {folder}. Move it.")
            yield
        finally:
            self.call("rmpath", str(folder.resolve()), nout=0)

    def batch(self, runner: str, structs: Sequence[Any]) -> list[Any]:
        """Send many cases in one call. A tuple arrives as a cell array, and a dict as a struct."""
        return list(np.ravel(self.call(runner, tuple(structs))))

    def run(self, calls: Sequence[Call]) -> list[Outputs]:
        """Run the two functions of the folder in use."""
        results = self.batch("run_weighted", [_struct(call) for call in calls])
        pairs = zip(results, calls, strict=True)
        return [Outputs.from_matlab(result, call.X.shape[1]) for result, call in pairs]

    def side(self, call: Call) -> Other:
        """The folder in use, as the other side of a comparison."""

        def after(steps: int) -> Outputs:
            return self.run([replace(call, iter_max=steps)])[0]

        def start_centroids() -> Floats | None:
            centroids = np.asarray(self.call("start_centroids", _struct(call)))
            shape = call.K, call.X.shape[1]
            return centroids.reshape(shape) if centroids.size == np.prod(shape) else None

        return Other(after(call.iter_max), after, start_centroids)


def _struct(call: Call) -> dict[str, Floats]:
    """With no rows, Octave draws the start with its own randperm."""
    draws_itself = isinstance(call.start, str) and call.start == "octave"
    fields = {name: getattr(call, name) for name in ("X", "K", "iter_max", "beta", "alpha")}
    fields["rows"] = [] if draws_itself else call.rows
    return {name: np.asarray(value, np.float64) for name, value in fields.items()}
