"""Say what runs here, and how far the MATLAB layer's outputs lie from the recorded ones."""

import platform
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np

from ckmeans import kernels

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from parity.recording import recorded_outputs

LIBRARIES = ("numpy", "scipy", "scikit-learn", "polars")


def main() -> None:
    print(platform.system(), platform.machine(), "Python", platform.python_version())
    print(", ".join(f"{name} {version(name)}" for name in LIBRARIES))
    recorded = recorded_outputs()
    # For each output and case, the largest gap in units of the recorded number's last place.
    gaps = {name: [] for name in ("centroids", "weights", "history", "entropy")}
    for case, theirs in recorded.items():
        call = case.call
        ours = call.outputs._replace(entropy=call.entropy_weights(theirs.labels))
        if len(ours.history) != len(theirs.history) or (ours.labels != theirs.labels).any():
            raise SystemExit(f"The labels or the steps of {case.name} are not the recorded ones.")
        for name, found in gaps.items():
            our, their = getattr(ours, name), getattr(theirs, name)
            found.append(np.max(abs(our - their) / np.spacing(abs(their))))
    print(f"On {kernels.current_isa()}, all {len(recorded)} cases have their labels and steps.")
    for name, found in gaps.items():
        print(f"{name}: {np.count_nonzero(found)} cases differ, by up to {max(found):g} ulp")


if __name__ == "__main__":
    main()
