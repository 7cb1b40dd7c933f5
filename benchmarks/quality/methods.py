"""What a method returns, and ckmeans' estimators as methods."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import ckmeans


@dataclass(frozen=True)
class Fit:
    labels: np.ndarray
    cost: float | None = None
    has_structure: bool | None = None
    note: str = ""  # a caveat, printed under the table


# A function of the table and K. It is one run, with its seed already chosen.
Method = Callable[[Any, Any], Fit]


class NoResult(Exception):
    """A peer gave no labels for this table, for the reason in the message."""


def kind(X: Any) -> str:
    if isinstance(X, np.ndarray):
        return "numbers"
    return "mixed" if X.select_dtypes("number").shape[1] else "categories"


def estimator(name: str, X: Any, k: Any, seed: int, **settings: Any) -> Any:
    """KPrototypes stands in for AdaptiveKMeans on a table with categories."""
    if name == "AdaptiveKMeans" and kind(X) != "numbers":
        name = "KPrototypes"
    return getattr(ckmeans, name)(k, random_state=seed, **settings)


def ours(name: str, seed: int, impute: bool = False, **settings: Any) -> Method:
    def method(X: Any, k: int) -> Fit:
        model = estimator(name, X, k, seed, **settings).fit(imputed(X) if impute else X)
        return Fit(model.labels_, cost=getattr(model, "cost_", None))

    return method


def original(seed: int) -> Method:
    """The MATLAB function's numbers, through its port, from one random start."""

    def method(X: np.ndarray, k: int) -> Fit:
        start = np.random.default_rng(seed).choice(len(X), k, replace=False) + 1
        return Fit(ckmeans.kmeans_adaptatif_pondere(X, k, start=start)[0])

    return method


def mixture_choosing(seed: int) -> Method:
    def method(X: Any, _: None) -> Fit:
        model = ckmeans.AdaptiveMixture("auto", random_state=seed).fit(X)
        return Fit(model.labels_, has_structure=model.has_structure_)

    return method


def kmeans_choosing(seed: int) -> Method:
    def method(X: Any, _: None) -> Fit:
        choice = ckmeans.choose_k(estimator("AdaptiveKMeans", X, 2, seed), X)
        return Fit(choice.model.labels_, has_structure=choice.has_structure)

    return method


def imputed(X: Any) -> Any:
    """A gap takes its column's mean, or its commonest category."""
    if isinstance(X, pd.DataFrame):
        return X.fillna(X.mean(numeric_only=True)).fillna(X.mode().iloc[0])
    return np.where(np.isnan(X), np.nanmean(X, axis=0), X)
