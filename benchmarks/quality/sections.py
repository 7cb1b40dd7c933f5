"""The quality tables. Each section takes the peers and the seeds; its docstring is its caption."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

import ckmeans

from .. import datasets, report
from ..datasets import Labelled
from .methods import Method, Peers, estimator, original, ours
from .table import means, scores, target

GENERATED: dict[str, Callable[[int], Labelled]] = {
    "separated": datasets.separated,
    "separated, with a coin flip": partial(datasets.separated, coin=True),
    "subspace": datasets.subspace,
}
# Generated sets differ far more from seed to seed than samples of one table do.
SETS_PER_SEED = 4
STANDARDISED = "KMeans, standardised"


@cache
def _load(name: str) -> Labelled:
    if name in datasets.MIXED | datasets.MORE_MIXED:
        return datasets.load_mixed(name)
    return (datasets.load_numeric if name in datasets.NUMERIC else datasets.load_categorical)(name)


def _real(names: Iterable[str], seeds: range, *changes: Callable) -> dict[str, list[Labelled]]:
    """For each table, a sample per seed; with `changes`, one per seed and change."""

    def sets(name: str) -> Iterable[Labelled]:
        for seed in seeds:
            X, labels = datasets.sample(*_load(name), seed)
            for changed in [change(X, seed=seed) for change in changes] or [X]:
                yield changed, labels

    return {name: list(sets(name)) for name in names}


def _generated(seeds: range) -> dict[str, list[Labelled]]:
    draws = range(SETS_PER_SEED * len(seeds))
    return {name: [draw(seed) for seed in draws] for name, draw in GENERATED.items()}


def _numeric_methods(peers: Peers) -> dict[str, Method]:
    return {
        "AdaptiveKMeans": ours("AdaptiveKMeans"),
        "Original algorithm": original,
        "KMeans, raw": peers.kmeans,
        STANDARDISED: peers.kmeans_scaled,
        "Diagonal mixture": peers.mixture,
    }


def _kmodes_methods(peers: Peers) -> dict[str, Method]:
    return {"kmodes Cao": peers.kmodes("Cao"), "kmodes Huang": peers.kmodes("Huang")}


def numeric(peers: Peers, seeds: range) -> None:
    """Mean ARI with default settings on at most 1,000 rows of each table. KMeans makes ten starts;
    the GaussianMixture makes one, on standardised columns."""
    methods = _numeric_methods(peers)
    clean = means(scores("Clean", _real(datasets.NUMERIC, seeds), methods))
    by_kind = [
        means(scores(f"With {kind} noise", _real(datasets.NUMERIC, seeds, add), methods))
        for kind in datasets.NOISES
        for add in [partial(datasets.add_noise, kind=kind)]
    ]
    noisy = pd.DataFrame(by_kind).mean(skipna=False)
    report.header("Summary", *methods)
    for label, row in {"Clean": clean, "With noise columns": noisy}.items():
        report.row([label, *(f"{value:.3f}" for value in row)])
    print()
    target("Clean, less standardised KMeans", clean.iloc[0] - clean[STANDARDISED], -0.02)
    target("With noise, less standardised KMeans", noisy.iloc[0] - noisy[STANDARDISED], 0.04)
    target("Share of the clean score kept under noise", noisy.iloc[0] / clean.iloc[0], 0.95)


def generated(peers: Peers, seeds: range) -> None:
    """Mean ARI on blobs that standardising hides, and on clusters tight in a few columns each."""
    table = scores("Data", _generated(seeds), _numeric_methods(peers))
    for name in GENERATED:
        mean, lowest = (table[kind, "AdaptiveKMeans"][name] for kind in ("ARI", "lowest"))
        target(f"{name} (lowest set {lowest:.3f})", mean, 0.93 if name == "subspace" else 0.98)


def categorical(peers: Peers, seeds: range) -> None:
    """Mean ARI on the categorical tables. kmodes takes a gap as one more category, and keeps the
    best of ten Huang starts."""
    methods = {
        "BeliefKModes": ours("BeliefKModes"),
        'ignorance="compare"': ours("BeliefKModes", ignorance="compare"),
        "KModes": ours("KModes"),
        'weighting="power"': ours("KModes", weighting="power"),
    } | _kmodes_methods(peers)

    def under(title: str, *changes: Callable) -> pd.Series:
        return means(scores(title, _real(datasets.CATEGORICAL, seeds, *changes), methods))

    clean = under("Clean")
    blanked = under("A third of rows 70% blank", partial(datasets.blank, cells=0.7, rows=1 / 3))
    under("30% of all cells blank", partial(datasets.blank, cells=0.3))
    noisy = under("Twice as many noise columns", datasets.add_categorical_noise)
    best_peer = clean.filter(like="kmodes").max(skipna=False)
    target("BeliefKModes against the better kmodes start", clean["BeliefKModes"], best_peer)
    target("BeliefKModes' share kept with blanked rows", (blanked / clean)["BeliefKModes"], 0.85)
    target("Power weights' share kept under noise", (noisy / clean)['weighting="power"'], 0.85)


def cost(peers: Peers, seeds: range) -> None:
    """Mean ARI (and cost) on the complete rows of each categorical table."""
    rows = {}
    for name in datasets.CATEGORICAL:
        X, labels = _load(name)
        complete = pd.notna(X).all(axis=1)
        rows[name] = [(X[complete], labels[complete])] * len(seeds)
    methods = {"KModes": ours("KModes")} | _kmodes_methods(peers)
    for name, row in scores("Table", rows, methods, costs=True)["cost"].iterrows():
        best_peer = row.filter(like="kmodes").min(skipna=False)
        target(f"{name}, kmodes' better cost over ours", best_peer / row["KModes"], 1 / 1.005)


def farthest(peers: Peers, seeds: range) -> None:
    """Mean ARI (and cost) of one farthest-objects start, and of one random start."""
    rows = _real(datasets.CATEGORICAL, range(SETS_PER_SEED * len(seeds)))
    methods = {
        f"{name}, {init}": ours(name, init=init, n_init=1)
        for name in ("KModes", "BeliefKModes")
        for init in ("farthest", "random")
    }
    scores("Table", rows, methods, costs=True)


def mixed(peers: Peers, seeds: range) -> None:
    """Mean ARI on at most 1,000 rows of real mixed tables. The peers take no gaps: they get the
    column's mean for a number, and one more category for a category."""
    methods = {
        "KPrototypes": ours("KPrototypes"),
        'weighting="none"': ours("KPrototypes", weighting="none"),
        "kmodes, raw": peers.kprototypes(scaled=False),
        "kmodes, standardised": peers.kprototypes(scaled=True),
        "KMeans, one-hot and standardised": peers.kmeans_one_hot,
    }
    for title, names in ("Table", datasets.MIXED), ("Further table", datasets.MORE_MIXED):
        mean = means(scores(title, _real(names, seeds), methods))
        for peer, theirs in mean.iloc[2:].items():
            target(f"KPrototypes against {peer}", mean.iloc[0], theirs)


def gaps(peers: Peers, seeds: range) -> None:
    """Mean ARI with 20% of numeric cells blanked, as they are and after mean imputation."""
    blank = partial(datasets.blank, cells=0.2)

    def blank_frame(frame: pd.DataFrame, seed: int) -> pd.DataFrame:
        numbers = frame.select_dtypes("number")
        return frame.assign(**dict(zip(numbers, blank(numbers.to_numpy(), seed).T, strict=True)))

    numbers = _real(datasets.NUMERIC, seeds, blank) | {
        name: [(blank(X, seed), labels) for seed, (X, labels) in enumerate(sets)]
        for name, sets in _generated(seeds).items()
    }
    frames = _real(datasets.MIXED, seeds, blank_frame)
    for name, rows in {"AdaptiveKMeans": numbers, "KPrototypes": frames}.items():
        methods = {"With gaps": ours(name), "Imputed": ours(name, impute=True)}
        mean = means(scores(name, rows, methods))
        target("With gaps against imputed", mean["With gaps"], mean["Imputed"])


def choose_k(peers: Peers, seeds: range) -> None:
    """How often `choose_k`, trying K from 2 to 10, finds the true K, and how often it says that
    there is structure. The last four rows have none."""

    def choose(name: str, X: Any, seed: int) -> Any:
        return ckmeans.choose_k(estimator(name, 2, seed), X, range(2, 11))

    report.header("Data", "Sets", "True K found", "Structure reported")
    hits = {}
    for name, sets in _generated(seeds).items():
        choices = [choose("AdaptiveKMeans", X, seed) for seed, (X, _) in enumerate(sets)]
        hits[name] = np.mean(np.equal([c.best_k for c in choices], [y.max() + 1 for _, y in sets]))
        structure = np.mean([c.has_structure for c in choices])
        report.row([name, str(len(sets)), f"{hits[name]:.0%}", f"{structure:.0%}"])
    shapeless: dict[str, tuple[str, Callable]] = {
        "normal": ("AdaptiveKMeans", lambda rng, d: rng.normal(size=(600, d))),
        "uniform": ("AdaptiveKMeans", lambda rng, d: rng.random((600, d))),
        "correlated normal": (
            "AdaptiveKMeans",
            lambda rng, d: rng.normal(size=(600, d)) + rng.normal(size=(600, 1)),
        ),
        "random categories": ("KModes", lambda rng, d: rng.integers(0, 4, (600, d))),
    }
    for label, (name, draw) in shapeless.items():
        verdicts = [
            choose(name, draw(np.random.default_rng(seed), d), seed).has_structure
            for seed in seeds
            for d in (3, 10, 50)
        ]
        report.row([label, str(len(verdicts)), "", f"{np.mean(verdicts):.0%}"])
    print()
    for name, share in hits.items():
        target(f"True K on {name}", float(share), 0.9)


def rare(peers: Peers, seeds: range) -> None:
    """Whether a default fit, K=5, gives 50 distant rows among two million a cluster to themselves.
    Nearer rows would not lower the objective as much as splitting a large cluster does."""
    report.header("Offset in each of 8 columns", "Found")
    found = []
    for offset in (100, 1000):
        for seed in seeds:
            X, truth = datasets.rare_cluster(seed, offset=offset)
            labels, _ = ours("AdaptiveKMeans")(X, 5, seed)
            found.append(np.array_equal(labels == labels[truth.argmax()], truth == 4))
        report.row([str(offset), f"{sum(found[-len(seeds) :])} of {len(seeds)}"])
    print()
    target("Share found", float(np.mean(found)), 1)


SECTIONS = {
    section.__name__: section
    for section in (numeric, generated, categorical, cost, farthest, mixed, gaps, choose_k, rare)
}
