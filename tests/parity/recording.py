"""Outputs of the original functions, kept with their inputs in `recorded.mat`.

To record again, from the repository's root:

    CKMEANS_MATLAB_ORIGINAL=folder make record
"""

import hashlib
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.io import loadmat, savemat

from ckmeans.parity.octave import FUNCTIONS, Octave
from ckmeans.parity.outputs import Outputs

from .cases import CASES
from .originals import ORIGINALS_VARIABLE, originals_are_named, originals_folder
from .running import run_cases
from .tables import REAL, checksum

RECORDING = Path(__file__).with_name("recorded.mat")


def inputs(case):
    """A case's arguments, all but the table."""
    names = ("K", "iter_max", "beta", "alpha", "rows")
    return {name: np.array(getattr(case, name), dtype=np.float64) for name in names}


def record():
    folder = originals_folder()
    with closing(Octave()) as octave:
        results = run_cases(octave, folder, CASES)
    entries = []
    for case, outputs in results.items():
        entry = {"name": case.name, "sha256": checksum(case.X), **inputs(case), **outputs._asdict()}
        entry["labels"] = outputs.labels.astype(np.min_scalar_type(case.K))
        # Large tables come from a formula and real ones from scikit-learn: a checksum pins them.
        if case.is_small and case.table not in REAL:
            entry["X"] = case.X
        entries.append(entry)
    sources = {
        name: hashlib.sha256((folder / f"{name}.m").read_bytes()).hexdigest() for name in FUNCTIONS
    }
    contents = {"octave": octave.version, "source_sha256": sources, "cases": entries}
    savemat(RECORDING, contents, do_compression=True)


def recorded_outputs():
    """Read the outputs of every case, after checking that they were made from its inputs."""
    entries = {entry["name"]: entry for entry in loadmat(RECORDING, simplify_cells=True)["cases"]}
    assert list(entries) == [case.name for case in CASES], "The cases have changed: record again."
    for case in CASES:
        entry = entries[case.name]
        stale = f"The inputs of {case.name} are not those that were recorded."
        assert entry["sha256"] == checksum(case.X), stale
        for name, value in (inputs(case) | ({"X": case.X} if "X" in entry else {})).items():
            assert np.array_equal(np.ravel(entry[name]), value.ravel()), stale
    return {case: Outputs.from_matlab(entries[case.name], case.X.shape[1]) for case in CASES}


if __name__ == "__main__":
    if not originals_are_named():
        raise SystemExit(f"Set {ORIGINALS_VARIABLE} to the folder of the original functions.")
    record()
    print(f"Recorded {len(CASES)} cases in {RECORDING}")
