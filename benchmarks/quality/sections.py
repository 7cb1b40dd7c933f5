"""The quality tables. A section's docstring is its caption."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from .. import report
from . import damage
from .generators import DISTINCT, Tables
from .groups import GENERATED, REAL, true_k
from .methods import Method, estimator, kind, kmeans_choosing, mixture_choosing, original, ours
from .sources import combined_sources
from .table import Bench, Methods
from .text import text

MIXTURE, KMEANS, BELIEF = "AdaptiveMixture", "AdaptiveKMeans", "BeliefKModes"


def _ours(bench: Bench, name: str, **settings: Any) -> list[Method]:
    return [ours(name, seed, **settings) for seed in bench.seeds]


def _kind(tables: Tables) -> str:
    kinds = {kind(X) for X, _ in tables.values()}
    return kinds.pop() if len(kinds) == 1 else "mixed"


def _label(group: str, tables: Tables) -> str:
    return f"`{group}`, {len(tables)}"


def known_k(bench: Bench) -> None:
    """Mean ARI with default settings and the true K. Where there are categories, `KPrototypes`
    stands in the column of `AdaptiveKMeans`. An empty cell is a method not meant for that group."""
    methods = {name: _ours(bench, name) for name in (MIXTURE, KMEANS, "KModes", BELIEF)} | {
        "KMeans": [bench.peers.kmeans],
        "GaussianMixture": [bench.peers.gaussian_mixture],
        "StepMix": [bench.peers.stepmix],
        "mclust": [bench.peers.mclust],
    }
    unsuited = {
        "numbers": {"KModes", BELIEF, "StepMix"},
        "mixed": {"KModes", BELIEF, "mclust"},
        "categories": {"mclust"},
    }
    report.header("Group, tables", *methods)
    for group, tables in bench.load(*REAL, *GENERATED):
        chosen = {name: methods[name] for name in methods if name not in unsuited[_kind(tables)]}
        bench.row(_label(group, tables), methods, bench.runs(group, tables, chosen)["ari"])


def choosing_k(bench: Bench) -> None:
    """K is not given. The mixture looks as far as it likes, and `choose_k` and mclust over their
    default ranges. A true K counts only if structure is reported too; for mclust, structure is any
    K above 1. Ours run with one seed, and with a second for the last row."""

    def choosers(seeds: range) -> Methods:
        return {
            MIXTURE: [mixture_choosing(seed) for seed in seeds],
            "choose_k": [kmeans_choosing(seed) for seed in seeds],
        }

    def runs(group: str, tables: Tables, seeds: range = range(1)) -> pd.DataFrame:
        numbers = {name: table for name, table in tables.items() if kind(table[0]) == "numbers"}
        results = [bench.runs(group, tables, choosers(seeds), given=False)]
        if numbers:
            results += [bench.runs(group, numbers, {"mclust": [bench.peers.mclust]}, given=False)]
        return pd.concat(results)

    columns = MIXTURE, "choose_k", "mclust"
    report.header("Measure, group, tables", *columns)
    for group, tables in bench.load(*DISTINCT):
        right = runs(group, tables)["right_k"]
        bench.row(f"True K, {_label(group, tables)}", columns, right, "{:.0%}")
    for group, tables in bench.load("formless"):
        alarms = runs(group, tables)["structure"]
        bench.row(f"False alarms, {_label(group, tables)}", columns, alarms, "{:.0%}", min)
    for group, tables in bench.load("numeric"):
        results = runs(group, tables, range(2))
        bench.row(f"ARI, {_label(group, tables)}", columns, results["ari"])
        spread = results["k"].drop("mclust").groupby(["method", "table"]).std()
        same = spread.eq(0).where(spread.notna()).astype(float)
        bench.row(f"Same K from two seeds, {_label(group, tables)}", columns, same, "{:.0%}")


def calibration(X: np.ndarray, truth: np.ndarray, seed: int) -> dict[str, float]:
    """The mixture's claims beside the facts, once clusters and classes are matched one to one."""
    model = estimator(MIXTURE, X, true_k(truth), seed).fit(X)
    overlap = np.zeros((model.n_clusters_, model.n_clusters_))
    overlap[:, np.unique(model.labels_)] = contingency_matrix(truth, model.labels_)
    right = linear_sum_assignment(overlap, maximize=True)[1][truth]
    facts = {
        "Confidence": model.predict_proba(X).max(axis=1).mean(),
        "Accuracy": np.mean(model.labels_ == right),
    }
    for level in (0.8, 0.95):
        sets = model.predict_sets(X, level)
        covered = [cluster in members for cluster, members in zip(right, sets, strict=True)]
        facts[f"In the {level:.0%} set"] = np.mean(covered)
        facts[f"Size of the {level:.0%} set"] = np.mean([len(members) for members in sets])
    return facts


def probabilities(bench: Bench) -> None:
    """The mixture on `overlapping`. Confidence is the mean of each row's highest probability, and
    should equal the accuracy. `predict_sets` should hold the true cluster at least as often as its
    level says."""
    ((_, tables),) = bench.load("overlapping")
    rows = {
        name: pd.DataFrame([calibration(*table, seed) for seed in bench.seeds]).mean()
        for name, table in tables.items()
    }
    rows["Mean"] = pd.DataFrame(rows).mean(axis=1)
    report.header("Table", *rows["Mean"].index)
    for name, facts in rows.items():
        report.row([name, *(f"{value:.3f}" for value in facts)])


def blank_cells(bench: Bench) -> None:
    """Mean ARI with 20% of the cells blank: as they are, and filled with the column's mean or
    commonest category. One seed."""
    methods = {
        name + ", filled" * impute: [ours(name, 0, impute=impute)]
        for name in (MIXTURE, KMEANS)
        for impute in (False, True)
    }
    report.header("Group, tables", *methods)
    for group, tables in bench.load("numeric", "categorical", "mixed", "skewed", "unequal"):
        blanked = damage.applied(damage.blank_cells, tables, bench.draw)
        bench.row(_label(group, tables), methods, bench.runs(group, blanked, methods)["ari"])


def blank_rows(bench: Bench) -> None:
    """Mean ARI when a third of the rows have 70% of their cells blank. `KMeans` takes a gap as one
    more category."""
    methods = {
        MIXTURE: _ours(bench, MIXTURE),
        BELIEF: _ours(bench, BELIEF),
        'ignorance="compare"': _ours(bench, BELIEF, ignorance="compare"),
        "KModes": _ours(bench, "KModes"),
        "KMeans": [bench.peers.kmeans],
        "StepMix": [bench.peers.stepmix],
    }
    report.header("Group, tables", *methods)
    for group, tables in bench.load("categorical", "baskets"):
        blanked = damage.applied(damage.blank_rows, tables, bench.draw)
        clean, after = (
            bench.row(label, methods, bench.runs(group, chosen, methods)["ari"])
            for label, chosen in [(_label(group, tables), tables), ("With blank rows", blanked)]
        )
        kept = (after / clean)[list(methods)]
        report.row(["Share kept", *("" if np.isnan(share) else f"{share:.0%}" for share in kept)])


def uncertain_cells(bench: Bench) -> None:
    """Mean ARI on cells made uncertain. In "either-or", half the cells name a random category
    beside their own. In "doubtful", each cell states a reliability, uniform from 0 to 1, and is
    otherwise drawn at random."""
    methods = {
        MIXTURE: _ours(bench, MIXTURE),
        BELIEF: _ours(bench, BELIEF),
        'ignorance="compare"': _ours(bench, BELIEF, ignorance="compare"),
    }
    report.header("Group, tables", *methods)
    for group, tables in bench.load("categorical", "baskets"):
        for name, change in {"either-or": damage.either_or, "doubtful": damage.doubtful}.items():
            results = bench.runs(group, damage.applied(change, tables, bench.draw), methods)
            bench.row(f"{_label(group, tables)}, {name}", methods, results["ari"])


def against_kmodes(bench: Bench) -> None:
    """Beside the `kmodes` package, with ten starts. Costs are on complete rows, where both minimise
    the same count of mismatches. Its `KPrototypes` gets standardised numbers, gaps filled."""
    modes = {
        "ckmeans": _ours(bench, "KModes"),
        'weighting="power"': _ours(bench, "KModes", weighting="power"),
        "kmodes, Cao": [partial(bench.peers.kmodes, init="Cao")],
        "kmodes, Huang": [partial(bench.peers.kmodes, init="Huang")],
    }
    prototypes = {"ckmeans": _ours(bench, "KPrototypes"), "kmodes, Cao": [bench.peers.kprototypes]}
    report.header("Measure, group, tables", *modes)
    for group, tables in bench.load("categorical"):
        label = _label(group, tables)
        bench.row(f"`KModes`' ARI, {label}", modes, bench.runs(group, tables, modes)["ari"])
        complete = {name: (X.dropna(), y[X.notna().all(axis=1)]) for name, (X, y) in tables.items()}
        plain = {name: runs for name, runs in modes.items() if "power" not in name}
        costs = bench.runs(group, complete, plain)["cost"]
        bench.row(f"`KModes`' cost, {label}", modes, costs, "{:,.0f}", min)
    for group, tables in bench.load("mixed"):
        scores = bench.runs(group, tables, prototypes)["ari"]
        bench.row(f"`KPrototypes`' ARI, {_label(group, tables)}", modes, scores)


def against_original(bench: Bench) -> None:
    """Mean ARI of the MATLAB function, through its port and from one random start, and of
    `AdaptiveKMeans` with nothing left to choose."""
    methods = {
        "kmeans_adaptatif_pondere": [original(seed) for seed in bench.seeds],
        "beta=2, scale=True": _ours(bench, KMEANS, beta=2, scale=True),
    }
    report.header("Group, tables", *methods)
    for group, tables in bench.load("numeric", "overlapping", "skewed", "far_cells", "subspace"):
        bench.row(_label(group, tables), methods, bench.runs(group, tables, methods)["ari"])


SECTIONS = {
    section.__name__: section
    for section in (
        *(known_k, choosing_k, probabilities, blank_cells, blank_rows, uncertain_cells),
        *(text, combined_sources, against_kmodes, against_original),
    )
}
