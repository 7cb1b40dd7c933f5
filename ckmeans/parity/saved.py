"""A run that MATLAB or Octave saved in a .mat file."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import Floats
from ..files import matfile
from .outputs import Outputs, agreeing_steps
from .rules import Finding
from .sides import Call

# The original's name for each output, and any other that a script is likely to use.
OUTPUTS = {
    "labels": ("etiquettes",),
    "centroids": ("centroids",),
    "weights": ("poids",),
    "history": ("historique_critere", "historique"),
    "entropy": ("poids_entropiques",),
}
SETTINGS = {"iter_max": "iter_max", "beta": "beta", "alpha": "alpha", "start": "indices_init"}


class SavedRun:
    """The four outputs, and whatever else of the run the file holds."""

    def __init__(self, path: Path, d: int) -> None:
        self.path, self.arrays = path, {}
        for output, names in OUTPUTS.items():
            if held := [array for array in map(self._numbers, names) if array is not None]:
                self.arrays[output] = held[0]
            elif output != "entropy":
                raise ValueError(
                    f"{path} has no matrix named {names[0]}. Save etiquettes, centroids, poids and "
                    "historique_critere in it, or record the run with ckmeans_record.m."
                )
        self.outputs = Outputs.from_matlab(self.arrays, d)

    def settings(self) -> dict[str, Any]:
        held = {setting: self._numbers(name) for setting, name in SETTINGS.items()}
        held["K"] = len(self.outputs.centroids)
        return {setting: value for setting, value in held.items() if value is not None}

    def likeliest(self, calls: list[Call]) -> Call:
        """The call whose history follows the saved one furthest, or else whose labels do."""

        def likeness(call: Call) -> tuple[int, int]:
            ours, theirs = call.outputs, self.outputs
            fits = ours.labels.shape == theirs.labels.shape
            n_same = int((ours.labels == theirs.labels).sum()) if fits else 0
            return agreeing_steps(ours, theirs), n_same

        return max(calls, key=likeness)

    def other_inputs(self, X: Floats) -> list[Finding]:
        """What the file shows of an input that would explain any difference."""
        if self.arrays["centroids"].dtype == np.float32:
            text = "The saved run is in single precision, and ckmeans is in double. Run double(X)."
            return [Finding("input", text)]
        own = self._numbers("X")
        if own is None or own.shape != X.shape or (own == X).all():
            return []
        text = (
            f"The saved X is not the one given: they differ by up to {abs(own - X).max():.2g}. "
            "A text file needs 17 digits to keep a double."
        )
        return [Finding("input", text)]

    def _numbers(self, name: str) -> Any:
        """The matrix of this name, or None if there is none."""
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # "Read ..."
                array = matfile.load(self.path, name)
        except ValueError as error:
            if error.__cause__:  # the file itself cannot be read
                raise
            return None
        return array if array.dtype.kind in "biuf" and array.size else None
