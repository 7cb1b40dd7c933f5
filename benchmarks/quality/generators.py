"""Generated tables, in groups that each pose one difficulty. A group takes a seed."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from .. import datasets
from ..datasets import UNSCORED, Labelled

Tables = dict[str, Labelled]


def _apart(sizes: Sequence[int], d: int, gap: float, rng: np.random.Generator) -> Labelled:
    """Unit blobs of the given sizes, the nearest two of which are `gap` from each other."""
    layouts = rng.uniform(-1, 1, (20, len(sizes), d))
    centres = max(layouts, key=lambda layout: pdist(layout).min() / pdist(layout).max())
    labels = np.repeat(np.arange(len(sizes)), sizes)
    rng.shuffle(labels)
    return rng.normal(centres[labels] * gap / pdist(centres).min()), labels


def _categories(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({f"c_{j}": pd.Categorical(column) for j, column in enumerate(values.T)})


def overlapping(seed: int) -> Tables:
    """Round clusters, about four standard deviations apart, that differ a little in all columns."""
    shapes = [(900, 5, 4), (1800, 12, 7), (3000, 24, 20), (700, 64, 3), (2400, 200, 5)]
    return {
        f"{n} x {d}, K={k}": datasets.blobs(n, d, k, 100 * seed + 40 + place)
        for place, (n, d, k) in enumerate(shapes)
    }


def correlated(seed: int) -> Tables:
    """Separate clusters, seen through a rotation that stretches some directions far more."""
    rng, tables = np.random.default_rng([seed, 11]), {}
    for k, d, stretch in [(2, 3, 8), (4, 4, 15), (3, 8, 30), (6, 12, 10), (4, 25, 20)]:
        X, labels = _apart([220] * k, d, 6.5, rng)
        before, after = np.linalg.qr(rng.normal(size=(2, d, d)))[0]
        X = (X @ before * np.geomspace(1, stretch, d)) @ after
        tables[f"{d} columns, K={k}, stretched {stretch}x"] = X, labels
    return tables


def unequal(seed: int) -> Tables:
    """Separate clusters, the smallest with 2% to 5% of the rows; some beside noise columns."""
    rng, tables = np.random.default_rng([seed, 12]), {}
    for sizes, d, noise in [
        ((1140, 60), 3, 0),
        ((1300, 120, 45), 5, 0),
        ((1600, 250, 90, 40), 12, 0),
        ((800, 800, 70, 50, 35), 8, 0),
        ((1400, 110, 50), 3, 5),
    ]:
        X, labels = _apart(sizes, d, 7.5, rng)
        X = np.hstack([X, rng.standard_normal((len(X), noise))])
        tables[f"{'/'.join(map(str, sizes))} rows, {d}+{noise} columns"] = X, labels
    return tables


def skewed(seed: int) -> Tables:
    """Amounts: clusters that are separate and round in logarithms, in all columns or in some."""
    rng, tables = np.random.default_rng([seed, 13]), {}
    for k, d, amounts in [(2, 2, 2), (3, 4, 4), (4, 7, 7), (6, 9, 9), (4, 8, 5)]:
        X, labels = _apart([250] * k, d, 6.5, rng)
        spreads, units = rng.uniform(0.4, 0.9, amounts), 10.0 ** rng.integers(0, 5, amounts)
        X[:, :amounts] = units * np.exp(spreads * X[:, :amounts])
        tables[f"{amounts} of {d} columns, K={k}"] = X, labels
    return tables


def far_cells(seed: int) -> Tables:
    """Separate clusters and two noise columns, with a few wild cells whose rows are not scored."""
    rng, tables = np.random.default_rng([seed, 14]), {}
    faults: list[tuple[str, int, int, int, Callable]] = [
        ("one code of -9999", 2, 1, 1, lambda cells: -9999),
        ("eight codes of 99999", 4, 2, 8, lambda cells: 99999),
        ("two slipped decimal points", 3, 4, 2, lambda cells: 100 * cells),
        ("five cells in another unit", 5, 7, 5, lambda cells: 1000 * cells),
        ("four lost signs", 4, 12, 4, np.negative),
    ]
    for name, k, d, count, spoil in faults:
        X, labels = _apart([260] * k, d, 7.5, rng)
        X = 60 + np.hstack([X, rng.standard_normal((len(X), 2))])
        cells = rng.permutation(len(X))[:count], rng.integers(d, size=count)
        X[cells] = spoil(X[cells])
        labels[cells[0]] = UNSCORED
        tables[name] = X, labels
    return tables


def separated(seed: int) -> Tables:
    """Blobs on a line or a grid, beside nuisance columns that standardising makes as loud."""
    draws = range(100 * seed + 20, 100 * seed + 26)
    return {f"draw {draw}": datasets.separated(draw, coin=draw % 2 == 1) for draw in draws}


def subspace(seed: int) -> Tables:
    """Clusters that are each tight in a few columns of their own, out of 20 to 200."""
    draws = range(100 * seed + 30, 100 * seed + 35)
    return {f"draw {draw}": datasets.subspace(draw) for draw in draws}


def baskets(seed: int) -> Tables:
    """Sparse yes/no purchases. Each kind of shopper draws its own favourites, which may overlap."""
    rng, tables = np.random.default_rng([seed, 15]), {}
    for n, products, k, favourites in [(500, 40, 3, 12), (900, 100, 5, 18), (1200, 200, 7, 24)]:
        rates = np.tile(rng.uniform(0.005, 0.06, products), (k, 1))
        for kind in rates:
            kind[rng.permutation(products)[:favourites]] = rng.uniform(0.2, 0.55, favourites)
        labels = rng.integers(k, size=n)
        answers = np.array(["no", "yes"])[rng.binomial(1, rates[labels])]
        tables[f"{products} products, K={k}"] = _categories(answers), labels
    return tables


def formless(seed: int) -> Tables:
    """One population, in shapes that tempt a method to cut it up."""
    rng, n = np.random.default_rng([seed, 16]), 750

    def one_factor(d: int) -> np.ndarray:
        return rng.normal(rng.standard_normal((n, 1)) * rng.uniform(0.5, 1.5, d))

    tables = {
        "normal": rng.standard_normal((n, 9)),
        "normal, wide": rng.standard_normal((60, 350)),
        "normal, correlated": one_factor(7),
        "uniform square": rng.uniform(size=(n, 2)),
        "uniform box": rng.uniform(size=(n, 5)),
        "log-normal": rng.lognormal(3, 0.8, (n, 4)),
        "log-normal, correlated": np.exp(0.6 * one_factor(5)),
        "gamma": rng.gamma(1.3, size=(n, 6)),
        "Laplace": rng.laplace(size=(n, 4)),
        "Student's t": rng.standard_t(2.5, (n, 7)),
        "counts": rng.poisson(np.geomspace(0.3, 8, 7), (n, 7)),
        "amounts, mostly zero": rng.binomial(1, 0.35, (n, 5)) * rng.lognormal(size=(n, 5)),
        "ratings of one trait": np.digitize(one_factor(8), [-2, -1.2, -0.4, 0.4, 1.2, 2]),
        "flags": rng.binomial(1, np.linspace(0.1, 0.5, 12), (n, 12)),
    }
    labels = np.zeros(n, int)
    answers = np.array(list("pqrst"))[rng.binomial(4, 0.35, (n, 10))]
    numbers = {name: (X.astype(float), labels[: len(X)]) for name, X in tables.items()}
    return numbers | {"categories": (_categories(answers), labels)}


# The groups whose clusters stand apart, so that K has a right answer.
_DISTINCT = (correlated, unequal, skewed, far_cells, separated, subspace, baskets)
DISTINCT = [group.__name__ for group in _DISTINCT]
GENERATORS = {group.__name__: group for group in (overlapping, *_DISTINCT, formless)}
