"""The inputs that every library in a case receives, the start included."""

from collections.abc import Iterator

import numpy as np

from .. import datasets

Shape = tuple[int, int, int]  # rows, columns, clusters

SHAPES = [(10**6, 8, 8), (200_000, 32, 16), (10**5, 128, 32), (20_000, 1000, 12), (10**5, 32, 256)]
EM_SHAPES = [(10**5, 8, 8), (200_000, 32, 16), (50_000, 64, 10), (500_000, 2, 4), (50_000, 100, 5)]
CORNERS = [(150, 4, 3), (10**7, 2, 2), (2000, 5000, 8), (30_000, 8, 1000), (20_000, 512, 500)]


def title(shape: Shape) -> str:
    return "{:,} x {:,}, K={:,}".format(*shape)


def random_shapes(seed: int, count: int = 4) -> Iterator[Shape]:
    """Log-uniform over the whole range, less the shapes on which a peer would take minutes."""
    rng = np.random.default_rng(seed)
    while count:
        draw = np.exp(rng.uniform(np.log([150, 2, 2]), np.log([10**7, 5000, 1000])))
        n, d, k = (round(value) for value in draw)
        if 10 * k <= n and n * max(d, k) <= 4e7 and n * d * k <= 1e9:
            count -= 1
            yield n, d, k


def with_start(X: np.ndarray, k: int, seed: int) -> dict:
    return {"X": X, "start": X[np.random.default_rng(seed).choice(len(X), k, replace=False)]}


def blobs(shape: Shape, seed: int, dtype: str = "float64") -> dict:
    X, labels = datasets.blobs(*shape, seed)
    return with_start(X.astype(dtype, copy=False), shape[2], seed) | {"truth": labels}


def correlated_blobs(shape: Shape, seed: int) -> dict:
    """Every column shares one factor, so that a covariance can leave none of them out."""
    X = datasets.blobs(*shape, seed)[0]
    X += np.random.default_rng([seed, 1]).normal(scale=0.7, size=(len(X), 1))
    return with_start(X, shape[2], seed)


def uncertain(shape: Shape, seed: int, levels: int = 6) -> dict:
    """Cells as indices into `sets`: 75% certain, 20% one of two values and 5% unknown."""
    codes = datasets.categorical(*shape, seed, levels, redrawn=0.7)[0].astype(np.int8)
    single = np.eye(levels, dtype=bool)
    sets = np.vstack([single, single | np.roll(single, 1, axis=1), np.ones(levels, bool)])
    luck = np.random.default_rng([seed, 1]).random(codes.shape)
    cells = np.select([luck < 0.75, luck < 0.95], [codes, codes + levels], 2 * levels)
    return {"cells": cells, "sets": sets, "start": codes[: shape[2]]}
