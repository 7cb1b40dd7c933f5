"""What is timed in a process of its own: Octave, the command line and imports."""

import subprocess
import sys
import tempfile
from pathlib import Path

from scipy.io import savemat

from .worker import Run, megabytes

OCTAVE = """
{stand_ins}
addpath(reference);
load(inputs);
before = fileread('/proc/self/status');
best = Inf; history = []; began = tic;
do
  one = tic; {call}; best = min(best, toc(one));
until toc(began) > 0.5
printf('%.9g@%d@%s@%s', best, numel(history), before, fileread('/proc/self/status'));
"""
OCTAVE_CALLS = {
    "kmeans": "[~, ~, ~, history] = kmeans_adaptatif_pondere(X, K, steps, 2)",
    "entropy": "calcul_poids_entropie(X, start, labels, K, 0.1)",
}
PLOTTING = ("figure", "plot", "xlabel", "ylabel", "title", "grid")

# The child reports its own peak: the system's figure for it would count this process too.
REPORT_PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))\n"


def _output(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise RuntimeError(done.stderr.strip()[-150:])
    return done.stdout


def octave(data: dict, function: str, folder: str) -> Run:
    """Timed inside Octave, so its start and the reading of the input are left out."""
    if not Path(folder, "kmeans_adaptatif_pondere.m").exists():
        raise FileNotFoundError(f"no MATLAB functions in {folder}")
    stand_ins = "\n".join(f"function {name}(varargin), end" for name in PLOTTING)
    script = OCTAVE.format(stand_ins=stand_ins, call=OCTAVE_CALLS[function])

    def run() -> dict:
        with tempfile.TemporaryDirectory() as scratch:
            inputs = Path(scratch, "inputs.mat")
            savemat(inputs, {name: value * 1.0 for name, value in data.items()})
            paths = f"reference = '{folder}'; inputs = '{inputs}';"
            output = _output(["octave-cli", "--norc", "--quiet", "--eval", paths + script])
        seconds, steps, before, after = output.split("@")
        peak = megabytes(after, "VmHWM") - megabytes(before, "VmRSS")
        return {"seconds": float(seconds), "iterations": int(steps), "megabytes": peak}

    return run


def drop_in(data: dict) -> Run:
    """The same, with the library's own .m functions on the path."""
    folder = _output([sys.executable, "-m", "ckmeans", "matlab-path"]).strip()
    return octave(data, "kmeans", folder)


def python(arguments: list[str], code: str) -> Run:
    """A fresh interpreter from start to exit; the memory is that of the whole process."""
    command = [sys.executable, "-c", REPORT_PEAK + code, *arguments]
    return lambda: {"megabytes": megabytes(_output(command), "VmHWM")}
