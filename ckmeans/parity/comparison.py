"""`compare`, and the report that it returns."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Floats, real
from ..matlab import arguments
from .diagnosis import findings
from .octave import REFERENCE, Octave, check_folder
from .rules import Finding
from .saved import SavedRun
from .sides import Call, Other

DEFAULTS = {"K": None, "iter_max": 100, "beta": 2, "alpha": 0.1, "start": "octave"}


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found. It is true if the outputs are equal, and prints as a report.

    Attributes
    ----------
    equal : bool
        Whether the outputs agree.
    against : str
        What the library was compared with.
    settings : dict
        K, iter_max, beta, alpha, and the start rows from 1.
    findings : list
        A `kind` and a `text` for each thing that differs, and each cause.
    notes : list
        What else the report says, such as whose start rows those are.

    Examples
    --------
    A run that was saved with `beta=3` is not one with `beta=2`.

    >>> from scipy.io import savemat
    >>> from sklearn.datasets import load_iris
    >>> from ckmeans import kmeans_adaptatif_pondere, parity
    >>> X = load_iris().data
    >>> names = "etiquettes", "centroids", "poids", "historique_critere"
    >>> savemat("run.mat", dict(zip(names, kmeans_adaptatif_pondere(X, 3, beta=3))))
    >>> found = parity.compare(X, beta=2, against="run.mat")
    >>> found.equal, len(found.findings) > 0
    (False, True)
    """

    against: str
    settings: dict[str, Any]
    findings: list[Finding]
    notes: list[str]

    @property
    def equal(self) -> bool:
        return not self.findings

    def __bool__(self) -> bool:
        return self.equal

    def __repr__(self) -> str:
        verdict = f"{'Equal' if self else 'Different'}: ckmeans against {self.against}."
        return "\n".join([verdict, *self.notes, *(f"- {text}" for _, text in self.findings)])


def compare(
    X: ArrayLike,
    K: Any = None,
    iter_max: Any = None,
    beta: Any = None,
    against: str | os.PathLike[str] | None = None,
    *,
    alpha: Any = None,
    start: str | ArrayLike | None = None,
) -> Comparison:
    """Check both MATLAB functions against the library on X, and say why if they differ.

    Parameters
    ----------
    X : n x d matrix of finite numbers
    K, iter_max, beta, alpha : optional
        The functions' arguments. One that is not given is taken from a saved run that holds it.
        Otherwise K is required, and the others are 100, 2 and 0.1.
    against : path, optional
        A folder with the two .m files, or a .mat file with their outputs. The default is this
        project's own MATLAB code. All but a .mat file need Octave and oct2py.
    start : "matlab", "octave" or K row numbers from 1, optional
        Live code is then made to use these rows too. By default Octave draws its own. A saved run
        has the rows that it holds, or else whichever of MATLAB's and Octave's fit it.

    Returns
    -------
    Comparison

    Examples
    --------
    Here Python writes the file that `save` would write in MATLAB.

    >>> from scipy.io import savemat
    >>> from sklearn.datasets import load_iris
    >>> from ckmeans import kmeans_adaptatif_pondere, parity
    >>> X = load_iris().data
    >>> names = "etiquettes", "centroids", "poids", "historique_critere"
    >>> savemat("run.mat", dict(zip(names, kmeans_adaptatif_pondere(X, 3))))
    >>> parity.compare(X, against="run.mat").equal
    True
    """
    table = arguments.matrix(X)
    arguments.refuse_non_finite(table)
    numbers = np.asarray(table.numbers, np.float64)
    given = {"K": K, "iter_max": iter_max, "beta": beta, "alpha": alpha, "start": start}
    given = {name: value for name, value in given.items() if value is not None}
    if against is None:
        return _with_code(numbers, given, REFERENCE, "its own MATLAB code")
    path = Path(against).expanduser()
    if path.is_dir():
        return _with_code(numbers, given, path, f"the functions in {path}")
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist. Name a folder or a .mat file.")
    if path.suffix == ".m":
        raise ValueError(f"{path} is one function. Name its folder instead.")
    return _with_saved_run(numbers, given, path)


def _with_code(X: Floats, given: dict[str, Any], folder: Path, name: str) -> Comparison:
    check_folder(folder)
    call = _checked_call(X, given)
    call.outputs  # noqa: B018 (what the library refuses is refused before Octave starts)
    with closing(Octave()) as octave, octave.using(folder):
        found = findings(call, octave.side(call))
    return _report(f"{name}, in Octave {octave.version}", call, found, [])


def _with_saved_run(X: Floats, given: dict[str, Any], path: Path) -> Comparison:
    saved = SavedRun(path, X.shape[1])
    held = saved.settings()
    call = _checked_call(X, held | given)
    if "start" not in held | given:
        call = saved.likeliest(call.usual_starts())
    if found := findings(call, Other(saved.outputs)):
        found = saved.other_inputs(X) + found
    notes = []
    if saved.outputs.entropy is None:
        notes.append("calcul_poids_entropie is not compared: the file has no poids_entropiques.")
    matlabs, octaves = call.usual_starts()
    if not found and call.rows != matlabs.rows:
        start = "octave" if call.rows == octaves.rows else call.rows
        notes.append(f"In Python, pass start={start!r}: the default draws other rows.")
    return _report(f"the outputs in {path}", call, found, notes)


def _checked_call(X: Floats, given: dict[str, Any]) -> Call:
    settings = DEFAULTS | given
    if settings["K"] is None:
        raise ValueError("K, the number of clusters (-k), is needed unless a saved run holds it.")
    return Call(
        X,
        K=arguments.count("K", settings["K"]),
        iter_max=arguments.count("iter_max", settings["iter_max"]),
        beta=arguments.exponent(settings["beta"]),
        alpha=real("alpha", arguments.scalar("alpha", settings["alpha"])),
        start=settings["start"],
    )


def _report(against: str, call: Call, found: list[Finding], notes: list[str]) -> Comparison:
    settings = {name: getattr(call, name) for name in ("K", "iter_max", "beta", "alpha")}
    values = ", ".join(f"{name}={value:g}" for name, value in settings.items())
    run = [
        f"X is {call.X.shape[0]:,} x {call.X.shape[1]:,}, {values}.",
        f"ckmeans took {len(call.outputs.history)} steps from {call.describe_start()}.",
    ]
    return Comparison(against, settings | {"start": call.rows}, found, run + notes)
