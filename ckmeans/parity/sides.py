"""The two sides of a comparison: a call to the library, and what the MATLAB code gave."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from .._messages import listed
from ..matlab import calcul_poids_entropie, kmeans_adaptatif_pondere
from ..matlab.start_rows import start_rows
from .outputs import Outputs

PROGRAMS = {"matlab": "MATLAB", "octave": "Octave"}


@dataclass(frozen=True, eq=False)
class Call:
    """The arguments of both functions, and what the library makes of them."""

    X: Floats
    K: int
    iter_max: int
    beta: float
    alpha: float
    start: Any

    @cached_property
    def rows(self) -> list[int]:
        """The start rows, from 1."""
        return (start_rows(self.start, len(self.X), self.K) + 1).tolist()

    @cached_property
    def outputs(self) -> Outputs:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # of quirks, which both sides share
            four = kmeans_adaptatif_pondere(
                self.X, self.K, self.iter_max, self.beta, start=self.start
            )
        return Outputs(*four)

    @property
    def start_centroids(self) -> Floats:
        return self.X[np.array(self.rows) - 1]

    def entropy_weights(self, labels: NDArray[Any]) -> Floats:
        return calcul_poids_entropie(self.X, None, labels, self.K, self.alpha)

    def after(self, steps: int) -> Outputs:
        return replace(self, iter_max=steps).outputs

    def usual_starts(self) -> list["Call"]:
        """This call from MATLAB's start rows, and from Octave's."""
        return [replace(self, start=start) for start in PROGRAMS]

    def describe_start(self) -> str:
        drawers = [PROGRAMS[call.start] for call in self.usual_starts() if call.rows == self.rows]
        whose = f"{drawers[0]}'s" if drawers else "neither MATLAB's nor Octave's"
        return f"rows {listed(map(str, self.rows))} ({whose})"


class Other(NamedTuple):
    """What the MATLAB code gave. Only live code can be asked for more."""

    outputs: Outputs
    after: Callable[[int], Outputs] | None = None  # its outputs after so many steps
    start_centroids: Callable[[], Floats | None] = lambda: None
