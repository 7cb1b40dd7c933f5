"""Score methods on labelled sets, and hold the means against their targets."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from .. import report
from ..datasets import Labelled
from .methods import Method


def scores(
    title: str,
    rows: Mapping[str, Iterable[Labelled]],
    methods: Mapping[str, Method],
    costs: bool = False,
) -> pd.DataFrame:
    """Print each method's mean ARI on each row's sets, given the true K.

    A set's position is its seed. The result has the columns "ARI", "lowest" and "cost", each by
    method. A method that fails on any set of a row has NaN there and in the overall mean.
    """
    report.header(title, *methods)
    failures: dict[str, str] = {}
    records = {}
    for label, sets in rows.items():
        sets = list(sets)
        record: dict[tuple[str, str], float] = {}
        for name, method in methods.items():
            try:
                ari, cost = np.transpose([_score(method, *s, seed) for seed, s in enumerate(sets)])
            except Exception as error:
                failures[name] = report.failure(error)
                ari = cost = np.array([np.nan])
            record |= {("ARI", name): ari.mean(), ("lowest", name): ari.min()}
            record["cost", name] = cost.mean()
        records[label] = record
        report.row([label, *(_cell(record, name, costs) for name in methods)])
    table = pd.DataFrame.from_dict(records, orient="index")
    report.row(["**Mean**", *(f"**{mean:.3f}**" for mean in means(table))])
    print("".join(f"\n- {name}: {why}" for name, why in failures.items()))
    return table


def means(table: pd.DataFrame) -> pd.Series:
    return table["ARI"].mean(skipna=False)


def target(claim: str, value: float, least: float) -> None:
    verdict = "NOT MEASURED" if np.isnan(value - least) else "met" if value >= least else "MISSED"
    print(f"- {claim}: {value:.3f}, target at least {least:.3f}: **{verdict}**", flush=True)


def _score(method: Method, X: Any, truth: np.ndarray, seed: int) -> tuple[float, float]:
    labels, cost = method(X, len(np.unique(truth)), seed)
    return adjusted_rand_score(truth, labels), cost


def _cell(record: Mapping[tuple[str, str], float], name: str, costs: bool) -> str:
    if np.isnan(record["ARI", name]):
        return "no result"
    return f"{record['ARI', name]:.3f}" + (f" ({record['cost', name]:,.1f})" if costs else "")
