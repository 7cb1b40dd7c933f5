"""The cases on numeric tables. A section takes a seed; its docstring is its caption."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from . import inputs
from .inputs import CORNERS, EM_SHAPES, SHAPES, title
from .runner import FASTEST, OURS, Case, Entry

SKLEARN = "scikit-learn"
LLOYD = "scikit-learn Lloyd"
PER_ITERATION = {"float64": 1, "float32": None}  # for each shape; the summary has the means


def _entry(name: str, library: str, task: str, **settings: Any) -> Entry:
    return Entry(name, library, f"numeric_tasks.{task}", {"library": library, **settings})


def _pair(task: str, **settings: Any) -> list[Entry]:
    return [_entry(library, library, task, **settings) for library in (OURS, SKLEARN)]


def _fit(label: str, data: dict, **process: Any) -> Case:
    dtype = data["start"].dtype.name
    entries = [
        _entry(OURS, OURS, "fit"),
        _entry(LLOYD, SKLEARN, "fit"),
        _entry("Elkan", SKLEARN, "fit", algorithm="elkan"),
        _entry("intelex", "intelex", "fit"),
    ]
    if dtype == "float32":
        entries.append(Entry("faiss", "faiss", "numeric_tasks.faiss_fit"))
    (n, d), k = data["X"].shape, len(data["start"])
    # 4 bytes a cell, 32 a row, eight K x d arrays a thread, and 2 MB for the measurement's grain.
    limit = (4 * n * d + 32 * n + 64 * k * d * len(os.sched_getaffinity(0))) / 1e6 + 2
    limit += 2 * 8 * min(n * d, 2**20) / 1e6  # the sample that `describe` reads, at its largest
    entries = [replace(entry, **process) for entry in entries]
    return Case(label, data, entries, {FASTEST: PER_ITERATION[dtype]}, True, limit)


def _fits(shapes: list, seed: int, dtype: str, **process: Any) -> Iterator[Case]:
    for shape in shapes:
        yield _fit(f"{title(shape)}, {dtype}", inputs.blobs(shape, seed, dtype), **process)


def _default(label: str, data: dict, ten_starts: bool = True) -> Case:
    entries = [
        _entry(OURS, OURS, "default_fit"),
        _entry("AdaptiveMixture", OURS, "default_fit", mixture=True),
        _entry("KMeans()", SKLEARN, "default_fit"),
    ]
    targets = {"KMeans()": 3 if len(data["X"]) >= 10**6 else None}
    if ten_starts:
        entries.append(_entry("KMeans(n_init=10)", SKLEARN, "default_fit", n_init=10))
        targets["KMeans(n_init=10)"] = 1
    return Case(label, data, entries, targets)


def fit64(seed: int) -> Iterator[Case]:
    """A whole fit over its iterations (20 at most), from the same start, on overlapping blobs. The
    peers learn no weights."""
    return _fits(SHAPES, seed, "float64")


def fit32(seed: int) -> Iterator[Case]:
    """The same in float32, with faiss too, its subsampling turned off."""
    return _fits(SHAPES, seed, "float32")


def shapes64(seed: int) -> Iterator[Case]:
    """Time per iteration at five corners of the range, then on four shapes drawn from the seed."""
    return _fits([*CORNERS, *inputs.random_shapes(seed)], seed, "float64")


def shapes32(seed: int) -> Iterator[Case]:
    """The same shapes in float32."""
    return _fits([*CORNERS, *inputs.random_shapes(seed)], seed, "float32")


def default(seed: int) -> Iterator[Case]:
    """A whole fit with default settings, on overlapping blobs, and its ARI against the labels that
    generated them. The ratios are for `AdaptiveKMeans`; the mixture stands beside the peers."""
    small = [(150, 4, 3), (2000, 20, 5), (5000, 500, 10), (20_000, 16, 50), (10**5, 32, 16)]
    for shape in [*small, (10**6, 8, 8), (10**7, 4, 3)]:
        yield _default(title(shape), inputs.blobs(shape, seed))


def large(seed: int) -> Iterator[Case]:
    """A whole default fit, search included, against scikit-learn's single start, with each
    one's ARI."""
    for shape in [(10**6, 2, 4), (10**6, 32, 16), (2 * 10**6, 8, 50), (10**7, 8, 8)]:
        yield _default(title(shape), inputs.blobs(shape, seed), ten_starts=False)


def em(seed: int) -> Iterator[Case]:
    """One EM iteration of `AdaptiveMixture` against `GaussianMixture`, from the same centres: a
    long fit less a short one, over the iterations between them, so that no set-up counts. The
    columns all correlate, so both sides hold matrices of the same size."""
    for covariance, target in [("diagonal", 5), ("shared", None), ("own", 15)]:
        entries = _pair("em_iteration", covariance=covariance)
        for shape in EM_SHAPES:
            data = inputs.correlated_blobs(shape, seed)
            yield Case(f"{title(shape)}, {covariance}", data, entries, {FASTEST: target})


def _apply(method: str, seed: int, targets: dict[str, float]) -> Iterator[Case]:
    for d, k, dtype in [(8, 8, "float64"), (32, 16, "float64"), (32, 16, "float32")]:
        data = inputs.blobs((10**6, d, k), seed, dtype)
        for rows in (1, 10**6):
            given = data | {"X": data["X"][: max(rows, 20_000)]}
            entries = _pair("apply", method=method, rows=rows)
            yield Case(f"{title((rows, d, k))}, {dtype}", given, entries, targets)


def predict(seed: int) -> Iterator[Case]:
    """One call of `predict`."""
    return _apply("predict", seed, {FASTEST: 2})


def transform(seed: int) -> Iterator[Case]:
    """One call of `transform`."""
    return _apply("transform", seed, {})


def partial_fit(seed: int) -> Iterator[Case]:
    """Time per batch after the first, against `MiniBatchKMeans(compute_labels=False)`."""
    for batch, d, k in [(256, 8, 8), (1024, 32, 16), (20_000, 32, 16)]:
        data = inputs.blobs((21 * batch, d, k), seed)
        entries = _pair("partial_fit", batch=batch)
        yield Case(f"batches of {title((batch, d, k))}", data, entries, per_iteration=True)


def choose_k(seed: int) -> Iterator[Case]:
    """The silhouette, and K from 2 to 10 against a loop of `KMeans(n_init=10)` and
    `silhouette_score`. On the large table, both score a sample of 5,000 rows."""
    for task in ("silhouette", "choose_k"):
        for shape in [(150, 4, 3), (5000, 16, 5), (10**5, 16, 5)]:
            entries = _pair(task, sample_size=5000 if shape[0] > 5000 else None)
            yield Case(f"{task}, {title(shape)}", inputs.blobs(shape, seed), entries)


def layouts(seed: int) -> Iterator[Case]:
    """Time per iteration at 200,000 x 32, K=16, as the same numbers arrive in each container."""
    data = inputs.blobs(SHAPES[1], seed)
    containers: dict[str, Any] = {
        "C order": np.ascontiguousarray,
        "Fortran order": np.asfortranarray,
        "pandas": pd.DataFrame,
        "polars": pl.DataFrame,
    }
    for label, make in containers.items():
        yield _fit(label, data | {"X": make(data["X"])})


def threads(seed: int) -> Iterator[Case]:
    """Time per iteration: two threads against one on compute-bound shapes."""
    for shape in (SHAPES[2], SHAPES[4]):
        entries = [
            replace(_entry(name, OURS, "fit"), threads=count)
            for count, name in [(2, "two threads"), (1, "one thread")]
        ]
        data = inputs.blobs(shape, seed)
        yield Case(title(shape), data, entries, {"one thread": 1.7}, True)


def one_core(seed: int) -> Iterator[Case]:
    """Time per iteration with every library bound to one core."""
    return _fits(SHAPES[:3], seed, "float64", threads=1)


def avx2(seed: int) -> Iterator[Case]:
    """Time per iteration with ckmeans, OpenBLAS and faiss held to AVX2. intelex picks its own
    instruction set."""
    yield from _fits(SHAPES, seed, "float64", avx2=True)
    yield from _fits(SHAPES[1::3], seed, "float32", avx2=True)


def scaling(seed: int) -> Iterator[Case]:
    """Time per iteration against our own on a tenth of the rows. Linear growth gives 0.1x; the
    target allows eleven times the time."""
    for shape in [(10**6, 8, 8), (10**7, 8, 8), (10**6, 32, 16)]:
        case = _fit(title(shape), inputs.blobs(shape, seed))
        tenth = _entry("a tenth of the rows", OURS, "fit", rows=shape[0] // 10)
        yield replace(case, entries=[case.entries[0], tenth], targets={tenth.name: 1 / 11})
