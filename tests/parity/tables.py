"""The numeric tables of the cases. A name such as "blobs-60x4" says the kind and the shape."""

import hashlib
from functools import cache

import numpy as np
from sklearn import datasets

from .draws import Draws

REAL = ("iris", "wine", "breast_cancer", "digits", "diabetes")


def blobs(draws, n, d):
    """Four overlapping groups, in hundredths, each with its own spread in each column."""
    group = draws.integers(4, n)
    return (
        draws.bell(4, d)[group] * 3 + draws.bell(n, d) * (1 + draws.integers(3, 4, d))[group]
    ) / 100


def tenths(draws, n, d):
    """Ties on paper that rounding breaks, so that the order of arithmetic decides labels."""
    return draws.integers(4, n, d) / 10


def mixed(draws, n, d):
    X = blobs(draws, n, d)
    X[:, 0] = draws.integers(2, n)
    X[:, -1] = draws.integers(7, n)
    return X


def constant(draws, n, d):
    X = blobs(draws, n, d)
    # The mean of many copies of 0.1 is not 0.1, so that column's variance is not quite 0.
    X[:, 0], X[:, -1] = 0.1, 5.0
    return X


def outliers(draws, n, d):
    X = blobs(draws, n, d)
    X[0] *= 1e9
    X[n // 2, 0] = -1e4
    return X


def units(draws, n, d):
    return blobs(draws, n, d) * np.resize([1e-6, 1.0, 1e6, 1e-3, 1e3], d)


KINDS = {
    **{kind.__name__: kind for kind in (blobs, tenths, mixed, constant, outliers, units)},
    "binary": lambda draws, n, d: draws.integers(2, n, d),
    "integers": lambda draws, n, d: draws.integers(5, n, d) - 2,
    "copies": lambda draws, n, d: blobs(draws, 5, d)[draws.integers(5, n)],
    "same": lambda draws, n, d: np.full((n, d), 0.7),
    "singles": lambda draws, n, d: blobs(draws, n, d).astype(np.float32),
}


@cache
def table(name):
    """Build a table. A last part "-times1e9" or "-plus1e9" scales or shifts it."""
    if name in REAL:
        options = {"scaled": False} if name == "diabetes" else {}
        # Some last bits of these tables differ between releases of scikit-learn.
        X = getattr(datasets, f"load_{name}")(**options).data.round(8)
    else:
        kind, shape, *change = name.split("-", 2)
        X = KINDS[kind](Draws(f"{kind}-{shape}"), *map(int, shape.split("x")))
        for part in change:
            if part.startswith("times"):
                X = X * float(part.removeprefix("times"))
            else:
                X = X + float(part.removeprefix("plus"))
    X = np.array(X, dtype=np.float64)
    X.flags.writeable = False
    return X


def checksum(X):
    return hashlib.sha256(X.astype("<f8").tobytes()).hexdigest()
