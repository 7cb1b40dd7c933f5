"""Labelled data, generated or real. Generators and loaders return `(X, labels)`.

The generators need NumPy alone, so the loaders import their readers when called.
"""

from pathlib import Path
from typing import Any

import numpy as np

Labelled = tuple[Any, np.ndarray]

NOISES = ("gaussian", "uniform", "shuffled", "binary")
UNSCORED = -1  # the label of a row that is clustered, but belongs to no class


def separated(seed: int, coin: bool = False) -> Labelled:
    """2 to 9 unit blobs, 6 or 7 apart on a line or a grid, which standardising hides.

    Beside them are two correlated nuisance columns, up to five of noise and, with `coin`, a
    random 0/1 column at the end.
    """
    rng = np.random.default_rng(seed)
    k = rng.integers(2, 10)
    labels = rng.permutation(np.repeat(np.arange(k), rng.integers(60, 151)))
    n = len(labels)
    on_grid = rng.random() < 0.5 and k > 2
    places = np.divmod(labels, int(np.ceil(np.sqrt(k)))) if on_grid else (labels,)
    signal = rng.integers(6, 8) * np.column_stack(places) + rng.normal(size=(n, len(places)))
    nuisance = rng.normal(size=(n, 1)) + 0.3 * rng.normal(size=(n, 2))
    noise = rng.normal(size=(n, rng.integers(0, 6)))
    X = rng.permutation(np.hstack([signal, nuisance, noise]), axis=1)
    return (np.column_stack([X, rng.integers(0, 2, n)]) if coin else X), labels


def subspace(seed: int) -> Labelled:
    """20 to 200 standard normal columns; each of 4 to 8 clusters is tight in 4 to 8 of them.

    Each cluster draws its own columns, and a standard normal centre in each.
    """
    rng = np.random.default_rng(seed)
    k, d, size = rng.integers(4, 9), rng.integers(20, 201), rng.integers(80, 151)
    labels = rng.permutation(np.repeat(np.arange(k), size))
    X = rng.normal(size=(len(labels), d))
    for cluster in range(k):
        columns = rng.choice(d, rng.integers(4, 9), replace=False)
        centre, spread = rng.normal(size=len(columns)), rng.uniform(0.25, 0.5)
        X[np.ix_(labels == cluster, columns)] = rng.normal(centre, spread, (size, len(columns)))
    return X, labels


def blobs(n: int, d: int, k: int, seed: int, apart: float = 4.0) -> Labelled:
    """Unit blobs with centres about `apart` from each other, so that they overlap at any width."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(scale=apart / np.sqrt(2 * d), size=(k, d))
    labels = rng.integers(0, k, n)
    X = rng.standard_normal((n, d))
    X += centres[labels]
    return X, labels


def topics(n: int, d: int, k: int, words: int, seed: int, topical: float = 0.35) -> Labelled:
    """TF-IDF of documents that take a share of their words from their topic's own vocabulary.

    Words follow Zipf's law, within a topic and in the language at large.
    """
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfTransformer

    rng = np.random.default_rng(seed)
    labels, vocabularies = rng.integers(0, k, n), rng.permutation(d).astype(np.int32)

    def ranks(n_words: int) -> np.ndarray:
        return (n_words ** rng.random((n, words), np.float32)).astype(np.int32) - 1

    own = vocabularies[(labels * (d // k)).astype(np.int32)[:, None] + ranks(d // k)]
    drawn = np.where(rng.random((n, words), np.float32) < topical, own, ranks(d))
    starts = np.arange(0, drawn.size + 1, words)
    counts = sparse.csr_matrix((np.ones(drawn.size), drawn.ravel(), starts), (n, d))
    counts.sum_duplicates()
    return TfidfTransformer().fit_transform(counts), labels


def rare_cluster(seed: int, n: int = 2_000_000, rare: int = 50, offset: float = 100) -> Labelled:
    """Four blobs in 8 columns, and `rare` rows, labelled 4, moved by `offset` in each column."""
    X, labels = blobs(n, 8, 4, seed, apart=10)
    rows = np.random.default_rng([seed, 1]).choice(n, rare, replace=False)
    X[rows] += offset
    labels[rows] = 4
    return X, labels


def categorical(
    n: int, d: int, k: int, seed: int, levels: int = 6, redrawn: float = 0.6
) -> Labelled:
    """Integer codes: each row is its cluster's mode, with a share of cells redrawn at random."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, k, n)
    return _around_modes(labels, d, levels, redrawn, rng), labels


def mixed(n: int, n_numeric: int, n_categorical: int, k: int, seed: int) -> Labelled:
    """A float array: blobs in the first `n_numeric` columns, then category codes from 0 to 5."""
    X, labels = blobs(n, n_numeric, k, seed)
    codes = _around_modes(labels, n_categorical, 6, 0.6, np.random.default_rng([seed, 1]))
    return np.hstack([X, codes]), labels


def _around_modes(
    labels: np.ndarray, d: int, levels: int, redrawn: float, rng: np.random.Generator
) -> np.ndarray:
    shape, dtype = (len(labels), d), np.min_scalar_type(levels - 1)
    modes = rng.integers(0, levels, (labels.max() + 1, d), dtype)
    random = rng.integers(0, levels, shape, dtype)
    return np.where(rng.random(shape) < redrawn, random, modes[labels])


def add_noise(X: np.ndarray, kind: str, seed: int) -> np.ndarray:
    """Append to a numeric table columns that tell nothing, of a kind in `NOISES`."""
    rng = np.random.default_rng([seed, 2])
    n, d = X.shape
    width = np.clip(d, 6, 60)
    draw = {
        "gaussian": lambda: rng.normal(size=(n, np.clip(4 * d, 20, 200))),
        "uniform": lambda: rng.random((n, width)),
        "shuffled": lambda: rng.permuted(X[:, np.resize(rng.permutation(d), width)], axis=0),
        "binary": lambda: rng.integers(0, 2, (n, 2)),
    }
    return np.hstack([X, draw[kind]()])


def add_categorical_noise(X: np.ndarray, seed: int) -> np.ndarray:
    """Append twice as many columns, each uniform over 2 to 5 values, as text."""
    rng = np.random.default_rng([seed, 2])
    n, d = X.shape
    noise = rng.integers(0, rng.integers(2, 6, 2 * d), (n, 2 * d))
    return np.hstack([X.astype(object), noise.astype(str).astype(object)])


def blank(X: np.ndarray, seed: int, cells: float, rows: float = 1.0) -> np.ndarray:
    """Copy X, blanking a share of the cells in a share of the rows: NaN in floats, else None."""
    rng = np.random.default_rng([seed, 3])
    chosen = rng.permutation(len(X)) < rows * len(X)
    gaps = chosen[:, None] & (rng.random(X.shape) < cells)
    gap: Any = np.nan if X.dtype.kind == "f" else None
    return np.where(gaps, gap, X)


def load_bundled(name: str) -> Labelled:
    """A table that comes with scikit-learn, such as "iris", as a float array."""
    from sklearn import datasets

    return getattr(datasets, f"load_{name}")(return_X_y=True)


def load_texts(folder: str | Path | None, raw: bool = False) -> dict[str, Labelled]:
    """The TF-IDF of each collection in the group `text`, or its `raw` counts."""
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfTransformer

    texts = {}
    for path in sorted(_home("text", folder).glob("*.npz")):
        with np.load(path) as file:
            counts = sparse.csr_matrix(
                (file["data"], file["indices"], file["indptr"]), file["shape"]
            )
            rows = counts.astype(float) if raw else TfidfTransformer().fit_transform(counts)
            texts[path.stem] = rows, file["label"]
    if not texts:
        raise FileNotFoundError(f"no NAME.npz in {_home('text', folder)}")
    return texts


def _home(group: str, folder: str | Path | None) -> Path:
    if not folder:
        raise FileNotFoundError("no folder of real tables is named by --data or CKMEANS_DATA")
    suite = Path(folder, "suite")
    return (suite if suite.is_dir() else Path(folder)) / group


def load_group(group: str, folder: str | Path | None) -> dict[str, Labelled]:
    """The tables in `folder/group`, or in `folder/suite/group`, by name. README.md has the layout.

    A table of numbers alone is a float array, and any other a frame of floats and categories.
    """
    import pandas as pd

    home, tables = _home(group, folder), {}
    for path in sorted([*home.glob("*.csv"), *home.glob("*.csv.gz")]):
        frame = pd.read_csv(path)
        if "label" not in frame:
            raise ValueError(f"{path} has no column named 'label'.")
        classes = frame.pop("label")
        labels = classes.mask(classes == UNSCORED).factorize(sort=True)[0]
        if any(column.startswith("c_") for column in frame):
            X = frame.astype({c: "category" if c.startswith("c_") else float for c in frame})
        else:
            X = frame.to_numpy(float)
        tables[path.name.removesuffix(".gz").removesuffix(".csv")] = X, labels
    if not tables:
        raise FileNotFoundError(f"no NAME.csv or NAME.csv.gz in {home}")
    return tables
