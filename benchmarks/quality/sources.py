"""Several simulated sources report on one table: is combining them better than counting votes?"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ckmeans import belief

from .. import report
from .groups import ari, true_k
from .methods import estimator
from .table import Bench

RELIABILITIES = [(0.8, 0.5, 0.2), (0.6, 0.4, 0.2), (0.8, 0.2, 0.2), (0.5, 0.5, 0.5)]
DRAWS = 50  # which puts the standard error of a mean near 0.01


def reported(X: pd.DataFrame, reliability: float, rng: np.random.Generator) -> pd.DataFrame:
    """A source that sees a cell with this chance, and otherwise guesses among its column's."""
    guesses = pd.DataFrame({name: rng.choice(X[name].unique(), len(X)) for name in X})
    return X.where(rng.random(X.shape) < reliability, guesses)


def fused(sources: list[pd.DataFrame], reliabilities: tuple[float, ...]) -> dict[str, Any]:
    rules = {"Dempster": "dempster", "Yager": "yager", "PCR6": "pcr6", "Mean": "mean"}
    return {"Votes": belief.combine(sources, "mean"), "Best source": sources[0]} | {
        title: belief.combine(sources, rule, reliability=reliabilities)
        for title, rule in rules.items()
    }


def scores(
    name: str, X: pd.DataFrame, truth: np.ndarray, reliabilities: tuple[float, ...], seed: int
) -> dict[str, float]:
    rng = np.random.default_rng([seed, 7])
    tables = fused([reported(X, share, rng) for share in reliabilities], reliabilities)
    return {
        title: ari(truth, estimator(name, table, true_k(truth), seed).fit_predict(table))
        for title, table in tables.items()
    }


def combined_sources(bench: Bench) -> None:
    """Mean ARI on Zoo, as three sources report it, over 50 draws. A source's reliability is its
    chance of seeing a cell; otherwise it guesses. "Votes" gives each value its share of the three
    reports. The four rules first discount each source by its true reliability. The last column is
    the mean gain of Dempster's rule over votes, its standard error, and the draws that it wins."""
    path = Path(bench.folder or "", "categorical", "Zoo.csv")
    if not bench.folder or not path.exists():
        print("\n**Not run**: the folder of real tables has no categorical/Zoo.csv.")
        return
    X = pd.read_csv(path, dtype=str)
    truth = X.pop("label" if "label" in X else "class").factorize()[0]
    seeds = range(DRAWS * bench.draw, DRAWS * (bench.draw + 1))
    for name in "BeliefKModes", "AdaptiveMixture":
        for shares in RELIABILITIES:
            runs = pd.DataFrame([scores(name, X, truth, shares, seed) for seed in seeds])
            if shares == RELIABILITIES[0]:
                report.header(f"Reliabilities, {name}", *runs, "Dempster less votes")
            gain, best = runs["Dempster"] - runs["Votes"], runs.mean().max()
            means = [f"**{mean:.3f}**" if mean == best else f"{mean:.3f}" for mean in runs.mean()]
            verdict = f"{gain.mean():+.3f} ± {gain.sem():.3f}, {(gain > 0).sum()} of {DRAWS}"
            report.row([", ".join(map(str, shares)), *means, verdict])
