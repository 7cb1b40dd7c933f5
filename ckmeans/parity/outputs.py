"""What the two functions return, and when two such results agree."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats

CENTROIDS_TOLERANCE = 1e-12  # of the column's largest magnitude
WEIGHTS_TOLERANCE = 1e-10  # relative, and for the history too
ENTROPY_TOLERANCE = 1e-12  # relative
# Below the smallest normal number a float has too few digits for a relative tolerance.
UNDERFLOW = np.finfo(np.float64).tiny


class Outputs(NamedTuple):
    labels: NDArray[Any]  # from 1
    centroids: Floats
    weights: Floats
    history: Floats
    entropy: Floats | None = None

    @classmethod
    def from_matlab(cls, arrays: Any, d: int) -> "Outputs":
        """Restore the shapes that .mat files lose: a 1 x 1 matrix may come back as a scalar."""

        def matrix(name: str) -> Floats:
            array = np.asarray(arrays[name], np.float64)
            return array if array.ndim == 2 or array.size % d else array.reshape(-1, d)

        labels, history = (np.ravel(arrays[name]).astype(float) for name in ("labels", "history"))
        entropy = matrix("entropy") if "entropy" in arrays else None
        return cls(labels, matrix("centroids"), matrix("weights"), history, entropy)


def differences(ours: Outputs, theirs: Outputs, X: Floats) -> list[str]:
    """How the four outputs differ, if they do, in the order in which a step computes them."""
    found = [
        _labels_gap(ours.labels, theirs.labels),
        centroids_gap(ours.centroids, theirs.centroids, X),
        relative_gap("weights", ours.weights, theirs.weights),
        relative_gap("history", ours.history, theirs.history),
    ]
    return [gap for gap in found if gap]


def centroids_gap(ours: Floats, theirs: Floats, X: Floats) -> str | None:
    # A mean near zero is a difference of large terms, so the column's size sets the scale.
    allowed = CENTROIDS_TOLERANCE * np.maximum(X.max(axis=0), -X.min(axis=0))
    return _gap("centroids", ours, theirs, allowed)


def relative_gap(
    name: str, ours: Floats, theirs: Floats, tolerance: float = WEIGHTS_TOLERANCE
) -> str | None:
    return _gap(name, ours, theirs, tolerance * abs(ours) + UNDERFLOW)


def agreeing_steps(ours: Outputs, theirs: Outputs) -> int:
    """For how many steps the two histories agree."""
    steps = range(min(len(ours.history), len(theirs.history)))
    apart = (i for i in steps if relative_gap("", ours.history[[i]], theirs.history[[i]]))
    return next(apart, len(steps))


def _labels_gap(ours: NDArray[Any], theirs: NDArray[Any]) -> str | None:
    if ours.shape != theirs.shape:
        return f"labels: {len(theirs):,} of them, against {len(ours):,} in ckmeans"
    if not len(rows := np.flatnonzero(ours != theirs)):
        return None
    return (
        f"labels: {len(rows):,} of {len(ours):,} differ. The first, row {rows[0] + 1}, is in "
        f"cluster {theirs[rows[0]]:g}, against {ours[rows[0]]:g} in ckmeans"
    )


@np.errstate(all="ignore")
def _gap(name: str, ours: Floats, theirs: Floats, allowed: Floats) -> str | None:
    """The cell that is furthest beyond what is allowed, numbered as MATLAB would."""
    if ours.shape != theirs.shape:
        return f"{name}: size {_size(theirs)}, against {_size(ours)} in ckmeans"
    gaps = abs(ours - theirs)
    if (gaps <= allowed).all():  # which a NaN is not
        return None
    excess = np.where(gaps <= allowed, 0, gaps / allowed)
    worst = np.unravel_index(excess.argmax(), gaps.shape)
    place = ", ".join(str(i + 1) for i in worst)
    their, our = theirs[worst], ours[worst]
    style = ".15g" if f"{their:g}" == f"{our:g}" else "g"
    return (
        f"{name}({place}) is {their:{style}}, against {our:{style}} in ckmeans, a difference of "
        f"{gaps[worst]:.2g}"
    )


def _size(array: Floats) -> str:
    return " x ".join(map(str, array.shape))
