"""The groups of labelled tables, and the score of a clustering on one table."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from .. import datasets
from ..datasets import NOISES, UNSCORED
from .generators import GENERATORS, Tables

REAL = ("numeric", "noisy", "wide", "compact", "categorical", "mixed")
GENERATED = tuple(name for name in GENERATORS if name != "formless")


def load(group: str, folder: str | Path | None = None, seed: int = 0) -> Tables:
    """A group's tables by name. Raises FileNotFoundError for a real one that `folder` lacks."""
    if group in GENERATORS:
        return GENERATORS[group](seed)
    if group != "noisy":
        return datasets.load_group(group, folder)
    tables = {}
    for place, (name, (X, labels)) in enumerate(load("numeric", folder).items()):
        kind = NOISES[place % len(NOISES)]
        tables[f"{name}, {kind}"] = datasets.add_noise(X, kind, 100 * seed + place), labels
    return tables


def true_k(truth: np.ndarray) -> int:
    return len(np.unique(truth[truth != UNSCORED]))


def ari(truth: np.ndarray, labels: Any) -> float:
    scored = truth != UNSCORED
    return adjusted_rand_score(truth[scored], np.asarray(labels)[scored])
