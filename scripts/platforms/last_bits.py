"""Say what runs here, and how far the MATLAB layer's outputs lie from the recorded ones."""

import argparse
import platform
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np

from ckmeans import kernels

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from parity.recording import recorded_outputs

LIBRARIES = ("numpy", "scipy", "scikit-learn", "polars")
OUTPUTS = ("centroids", "weights", "history", "entropy")


def flattened(outputs_of_cases):
    return {
        f"{output} {case.name}": getattr(outputs, output)
        for case, outputs in outputs_of_cases.items()
        for output in OUTPUTS
    }


def print_gaps(title, ours, theirs):
    print(title)
    for output in OUTPUTS:
        gaps = [
            np.max(abs(ours[key] - theirs[key]) / np.spacing(abs(theirs[key])))
            for key in ours
            if key.startswith(output)
        ]
        print(f"  {output}: {np.count_nonzero(gaps)} cases differ, by up to {max(gaps):g} ulp")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", help="write this platform's outputs to an .npz file")
    parser.add_argument("--against", help="also compare with another platform's .npz file")
    args = parser.parse_args()

    print(platform.system(), platform.machine(), "Python", platform.python_version())
    print(", ".join(f"{name} {version(name)}" for name in LIBRARIES))
    recorded, found = recorded_outputs(), {}
    for case, theirs in recorded.items():
        call = case.call
        ours = found[case] = call.outputs._replace(entropy=call.entropy_weights(theirs.labels))
        if len(ours.history) != len(theirs.history) or (ours.labels != theirs.labels).any():
            raise SystemExit(f"The labels or the steps of {case.name} are not the recorded ones.")
    print(f"On {kernels.current_isa()}, all {len(found)} cases have the recorded labels and steps.")
    print_gaps("Against the recording:", flattened(found), flattened(recorded))
    if args.against:
        print_gaps(f"Against {args.against}:", flattened(found), np.load(args.against))
    if args.save:
        np.savez(args.save, **flattened(found))


if __name__ == "__main__":
    main()
