"""Small tables for each estimator, and helpers that the test files share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ckmeans import AdaptiveKMeans, AdaptiveMixture, BeliefKModes, KModes, KPrototypes

ROOT = Path(__file__).parents[1]
FUZZ_EXAMPLES = int(os.environ.get("CKMEANS_FUZZ_EXAMPLES", "300"))
T = pd.DataFrame({"c": list("aabb"), "x": [0, 1, 10, 11]})

KMEANS_FAMILY = AdaptiveKMeans, KModes, BeliefKModes, KPrototypes
each_estimator = pytest.mark.parametrize("cls", [*KMEANS_FAMILY, AdaptiveMixture])
each_of_the_kmeans_family = pytest.mark.parametrize("cls", KMEANS_FAMILY)
each_taker_of_numbers = pytest.mark.parametrize(
    "cls", [AdaptiveKMeans, KPrototypes, AdaptiveMixture]
)
each_covariance = pytest.mark.parametrize("covariance", ["diagonal", "shared", "own"])


def few_starts(cls, n_init):
    """Settings that shorten the search. The mixture chooses its own starts."""
    return {} if cls is AdaptiveMixture else {"n_init": n_init}


def numbers(n=120, d=4, k=3, seed=0, apart=2.0):
    """Overlapping blobs in unequal units. Row i belongs to blob i % k."""
    rng = np.random.default_rng(seed)
    X = apart * rng.normal(size=(k, d))[np.arange(n) % k] + rng.normal(size=(n, d))
    return X * rng.uniform(0.5, 2, d)


def letters(n=120, d=6, k=3, seed=0, redrawn=0.4):
    rng = np.random.default_rng(seed)
    modes = (np.arange(k)[:, None] + rng.integers(0, 5, d))[np.arange(n) % k] % 5
    codes = np.where(rng.random((n, d)) < redrawn, rng.integers(0, 5, (n, d)), modes)
    return np.array(list("abcde"), object)[codes]


def uncertain(n=120, d=4, k=3, seed=0):
    """Letters, of which some became sets, masses and partly ignorant masses."""
    rng, X = np.random.default_rng(seed), letters(n, d, k, seed)
    for at in np.argwhere(rng.random(X.shape) < 0.3):
        own, other, mass = X[*at], "abcde"[rng.integers(5)], rng.integers(1, 8) / 8
        either = frozenset([own, other, "e"])
        forms = {own, other}, {own: mass, either: 1 - mass}, {own: mass, None: 1 - mass}
        X[*at] = forms[rng.integers(3)]
    return X


def with_gaps(X, share=0.2, seed=0):
    """The first column stays whole, so that no row is blank."""
    gaps = np.random.default_rng(seed).random(X.shape) < share
    gaps[:, 0] = False
    return np.where(gaps, np.nan if X.dtype.kind == "f" else None, X)


def table_for(cls, n=120, seed=0, gaps=False):
    """An array with every kind of cell that the estimator takes."""
    if cls in (KPrototypes, AdaptiveMixture):
        parts = letters(n, 2, seed=seed), numbers(n, 3, seed=seed), uncertain(n, 1, seed=seed)
        X = np.hstack(parts)
    else:
        X = {AdaptiveKMeans: numbers, KModes: letters, BeliefKModes: uncertain}[cls](n, seed=seed)
    return with_gaps(X, seed=seed) if gaps else X


def column(*cells):
    return [[cell] for cell in cells]


def run_python(code, **environment):
    """What the code prints in a fresh interpreter, which must finish and succeed."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
