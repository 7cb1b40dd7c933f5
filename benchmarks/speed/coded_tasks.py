"""What is timed on categorical, mixed and uncertain tables. Encoding is inside the timing."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from . import numpy_belief
from .numeric_tasks import ITERATIONS
from .worker import Run


def _warmed(fit: Callable[[Any], Any], X: Any) -> Run:
    """Some peers compile on their first call."""
    fit(X[:200])

    def run() -> dict:
        iterations = getattr(fit(X), "n_iter_", None)
        return {"iterations": int(iterations)} if iterations else {}

    return run


def _codes(X: Any) -> np.ndarray:
    """The two compiled peers take frames slowly or not at all, so pandas encodes for them."""
    if isinstance(X, np.ndarray):
        return X
    return np.column_stack([X[column].factorize()[0].astype(np.uint8) for column in X])


def kmodes(data: dict, library: str) -> Run:
    k = data["K"]
    if library == "ckmeans":
        from ckmeans import KModes as make
    elif library == "kmodes":
        from kmodes.kmodes import KModes as make
    elif library == "kluster-fudge":
        from kluster_fudge import KModes

        return _warmed(lambda X: KModes(k, n_init=1, init_method="cao").fit(_codes(X)), data["X"])
    else:
        from FasterKModes import FasterKModes

        model = FasterKModes(k, n_init=1, init="cao", use_simd=True, print_log=False)
        return _warmed(lambda X: model.fit(_codes(X)), data["X"])
    return _warmed(make(k, init="Cao", n_init=1).fit, data["X"])


def kprototypes(data: dict, library: str) -> Run:
    settings = {"init": "cao", "n_init": 1, "random_state": 0}
    if library == "ckmeans":
        from ckmeans import KPrototypes as make

        settings |= {"beta": 2, "scale": True}  # one fixed distance, as the peers have
    elif library == "kmodes":
        from kmodes.kprototypes import KPrototypes as make
    else:
        from FasterKModes import FasterKPrototypes as make

        settings |= {"use_simd": True, "print_log": False}
    model = make(data["K"], **settings)
    return _warmed(lambda X: model.fit(X, categorical=data["categorical"]), data["X"])


def farthest(data: dict) -> Run:
    from ckmeans import KModes

    return _warmed(KModes(data["K"], init="farthest", n_init=1, max_iter=1).fit, data["X"])


def scipy_farthest(data: dict) -> Run:
    X = data["X"].astype(float)

    def run() -> list[int]:
        longest, taken = -1.0, []
        for first in range(0, len(X), 256):
            distances = cdist(X[first : first + 256], X[first:], "hamming")
            if distances.max() > longest:
                longest = distances.max()
                taken = [first + row for row in divmod(int(distances.argmax()), len(X) - first)]
        while len(taken) < data["K"]:
            distances = cdist(X, X[taken], "hamming")
            taken.append(int((distances.sum(axis=1) * distances.all(axis=1)).argmax()))
        return taken

    return run


def belief(data: dict, estimator: str, max_iter: int = ITERATIONS) -> Run:
    """The same text columns, parsed beforehand for BeliefKModes and as categories for KModes."""
    import pandas as pd

    import ckmeans
    from ckmeans import belief as cells

    names = np.array([f"v{value}" for value in range(data["sets"].shape[1])], object)
    texts = [" ou ".join(names[members]) for members in data["sets"][:-1]]
    codes = np.where(data["cells"] == len(texts), -1, data["cells"])
    X: Any = pd.DataFrame(
        {f"c{j}": pd.Categorical.from_codes(column, texts) for j, column in enumerate(codes.T)}
    )
    if estimator == "BeliefKModes":
        X = {name: cells.parse_column(X[name], "ou") for name in X}
    start = names[data["start"]]
    model = getattr(ckmeans, estimator)(len(start), init=start, n_init=1, max_iter=max_iter)
    return lambda: {"iterations": int(model.fit(X).n_iter_)}


def belief_baseline(data: dict, max_iter: int = ITERATIONS) -> Run:
    one_hot = np.eye(len(data["sets"]))
    masses, modes = one_hot[data["cells"].T], one_hot[data["start"].T]
    return lambda: {"iterations": numpy_belief.fit(masses, data["sets"], modes, max_iter)[1]}
