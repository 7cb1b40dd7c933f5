"""The cases on coded tables, against Octave, on the command line, and against the hardware."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from .. import datasets
from . import inputs
from .inputs import title
from .runner import FASTEST, OURS, Case, Entry

COMMAND = "import runpy; runpy.run_module('ckmeans', run_name='__main__')"
SCRIPT = """
import sys
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
table = pd.read_csv(sys.argv[2])
table["cluster"] = KMeans(int(sys.argv[4])).fit_predict(StandardScaler().fit_transform(table))
table.to_csv(sys.argv[6], index=False)
"""


def _libraries(task: str, *peers: str) -> list[Entry]:
    return [Entry(name, name, f"coded_tasks.{task}", {"library": name}) for name in (OURS, *peers)]


def _python(name: str, library: str, code: str) -> Entry:
    return Entry(name, library, "process_tasks.python", {"code": code})


def kmodes(seed: int) -> Iterator[Case]:
    """One whole Cao start. For the two compiled peers, pandas encodes frames, within the timing."""
    entries = _libraries("kmodes", "kluster-fudge", "FasterKModes", "kmodes")
    shape = 30_000, 32, 10
    codes = datasets.categorical(*shape, seed)[0]
    text = pd.DataFrame(codes).add_prefix("c").map("value {}".format)
    tables = {"uint8 codes": codes, "strings": text, "categoricals": text.astype("category")}
    for label, X in tables.items():
        targets = {FASTEST: 5.0} | ({"kmodes": 200} if X is codes else {})
        yield Case(f"{title(shape)}, {label}", {"X": X, "K": shape[2]}, entries, targets)
    for shape in [(1000, 16, 4), (300_000, 12, 8), (20_000, 128, 50)]:
        data = {"X": datasets.categorical(*shape, seed)[0], "K": shape[2]}
        yield Case(f"{title(shape)}, uint8 codes", data, entries[:-1], {FASTEST: 5})


def kprototypes(seed: int) -> Iterator[Case]:
    """One whole Cao start on a float array, half of whose columns are category codes. Each library
    has its own distance, so they take different paths."""
    entries = _libraries("kprototypes", "FasterKModes", "kmodes")
    for n, half, k, slow_target in [(20_000, 8, 8, {"kmodes": 200.0}), (100_000, 16, 10, {})]:
        X = datasets.mixed(n, half, half, k, seed)[0]
        data = {"X": X, "K": k, "categorical": list(range(half, 2 * half))}
        chosen = entries if slow_target else entries[:-1]
        yield Case(title((n, 2 * half, k)), data, chosen, {"FasterKModes": 5.0} | slow_target)


def farthest(seed: int) -> Iterator[Case]:
    """The farthest-objects start and one iteration, against the start alone on SciPy's `cdist`,
    which is left out at 50,000 rows."""
    entries = [
        Entry(OURS, OURS, "coded_tasks.farthest"),
        Entry("SciPy", "scipy", "coded_tasks.scipy_farthest"),
    ]
    for shape, chosen in [((10_000, 32, 10), entries), ((50_000, 32, 10), entries[:1])]:
        yield Case(
            title(shape), {"X": datasets.categorical(*shape, seed)[0], "K": shape[2]}, chosen
        )


def belief(seed: int) -> Iterator[Case]:
    """Time per iteration from the same start, with a quarter of the cells uncertain. The baseline
    is benchmarks/speed/numpy_belief.py, given ready-made arrays. KModes takes each distinct cell as
    a category; the target is to stay within four times its time."""
    entries = [
        Entry(OURS, OURS, "coded_tasks.belief", {"estimator": "BeliefKModes"}),
        Entry("KModes", OURS, "coded_tasks.belief", {"estimator": "KModes"}),
        Entry("NumPy baseline", "numpy", "coded_tasks.belief_baseline"),
    ]
    for shape in [(5000, 10, 4), (50_000, 20, 10)]:
        targets = {"NumPy baseline": 20, "KModes": 0.25}
        yield Case(title(shape), inputs.uncertain(shape, seed), entries, targets, True)
    shape = 10**6, 20, 10
    data = inputs.uncertain(shape, seed)
    yield Case(title(shape), data, entries[:2], {"KModes": 0.25}, True, memory_limit=1000)


def matlab(seed: int) -> Iterator[Case]:
    """Whole calls from the same start rows, on Fortran-ordered input, timed inside Octave with
    plotting turned off. The large fit is cut at 20 steps. The drop-in cases time one unchanged call
    inside Octave, of up to 100 steps, Python's start and the temporary file included; their memory
    is Octave's alone."""
    original = os.environ.get("CKMEANS_MATLAB_ORIGINAL")
    folder = Path(original or Path(__file__).parents[2] / "matlab_reference").resolve()
    peer = "the original in Octave" if original else "matlab_reference/ in Octave"
    tables = [
        ("iris", datasets.load_bundled("iris"), 100, 10.0),
        (title((10**5, 32, 16)), datasets.blobs(10**5, 32, 16, seed), 20, 300.0),
    ]
    for name, (X, labels), steps, target in tables:
        k = int(labels.max()) + 1
        data = inputs.with_start(np.asfortranarray(X), k, seed)
        data |= {"K": k, "steps": steps, "labels": labels + 1}
        for function, label, targets in [
            ("kmeans", "kmeans_adaptatif_pondere", {FASTEST: target}),
            ("entropy", "calcul_poids_entropie", {}),
        ]:
            settings = {"function": function, "folder": str(folder)}
            entries = [
                Entry(OURS, OURS, f"numeric_tasks.matlab_{function}"),
                Entry(peer, "octave", "process_tasks.octave", settings),
            ]
            yield Case(f"{label}, {name}", data, entries, targets)
    yield from _drop_in(peer, folder, seed)


def _drop_in(peer: str, folder: Path, seed: int) -> Iterator[Case]:
    tables = [
        ("iris", datasets.load_bundled("iris"), {}),
        (title((10**4, 16, 8)), datasets.blobs(10**4, 16, 8, seed), {}),
        (title((10**5, 32, 16)), datasets.blobs(10**5, 32, 16, seed), {FASTEST: 20.0}),
    ]
    entries = [
        Entry(OURS, OURS, "process_tasks.drop_in"),
        Entry(
            peer, "octave", "process_tasks.octave", {"function": "kmeans", "folder": str(folder)}
        ),
    ]
    for name, (X, labels), targets in tables:
        data = {"X": X, "K": int(labels.max()) + 1, "steps": 100}
        yield Case(f"drop-in, {name}", data, entries, targets)


def cli(seed: int) -> Iterator[Case]:
    """`ckmeans fit FILE -k 8 --out FILE` on a CSV with four decimals, against a script that reads
    with pandas, standardises, runs `KMeans()` and writes. Memory is the whole process's."""
    entries = [_python(OURS, OURS, COMMAND), _python("pandas + scikit-learn", "script", SCRIPT)]
    shape = 10**6, 20, 8
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "table.csv"), Path(folder, "clustered.csv")
        pl.DataFrame(datasets.blobs(*shape, seed)[0]).write_csv(source, float_precision=4)
        arguments = ["fit", str(source), "-k", "8", "--out", str(out)]
        yield Case(title(shape), arguments, entries, {FASTEST: 4})


def imports(seed: int) -> Iterator[Case]:
    """A fresh interpreter, from start to exit. `--help` should answer within 300 ms."""
    peer = _python("import KMeans", "script", "from sklearn.cluster import KMeans")
    for name in ("kmeans_adaptatif_pondere", "AdaptiveKMeans"):
        yield Case(f"import {name}", [], [_python(OURS, OURS, f"from ckmeans import {name}"), peer])
    yield Case("ckmeans --help", ["--help"], [_python(OURS, OURS, COMMAND)])


def roofline(seed: int) -> Iterator[Case]:
    """Nearness to this machine's measured ceilings, where 1x is at the ceiling. A weighted distance
    counts two float32 multiply-adds per cell and cluster. An iteration reads 4 bytes a number or 1
    a category; `predict` reads 8. Skipping rows, or a table that fits in cache, can exceed 1x.

    EM works in float64 and reads 8 bytes a number. For each row and cluster it counts four
    multiply-adds a number, or d (d + 1) under own covariances of d columns, and two a category.
    Its logarithms and exponentials are not counted."""

    def case(
        label: str, data: dict, ours: Entry, multiply_adds: int, size: int, dtype: str = "float32"
    ) -> Case:
        settings = {"multiply_adds": multiply_adds, "size": size, "dtype": dtype}
        return Case(label, data, [ours, Entry("ceiling", OURS, "peak_tasks.ceiling", settings)])

    def iteration(estimator: str) -> Entry:
        return Entry(OURS, OURS, "peak_tasks.iteration", {"estimator": estimator})

    for shape in [(10**5, 32, 256), (10**5, 128, 32), (2 * 10**6, 16, 2)]:
        n, d, k = shape
        data, work = inputs.blobs(shape, seed), 2 * n * d * k
        yield case(f"iteration, {title(shape)}", data, iteration("AdaptiveKMeans"), work, 4 * n * d)
        settings = {"library": OURS, "method": "predict", "rows": n}
        predict = Entry(OURS, OURS, "numeric_tasks.apply", settings)
        yield case(f"predict, {title(shape)}", data, predict, work, 8 * n * d)
    n, d, _ = shape = 10**6, 20, 10
    data = inputs.uncertain(shape, seed)
    for estimator in ("KModes", "BeliefKModes"):
        yield case(f"{estimator} iteration, {title(shape)}", data, iteration(estimator), 0, n * d)
    for covariance, shapes in [
        ("diagonal", [(200_000, 32, 16), (50_000, 128, 32), (10**6, 16, 2)]),
        ("own", [(200_000, 12, 8), (50_000, 64, 10)]),
    ]:
        settings = {"library": OURS, "covariance": covariance}
        em = Entry(OURS, OURS, "numeric_tasks.em_iteration", settings)
        for shape in shapes:
            n, d, k = shape
            data, label = inputs.correlated_blobs(shape, seed), f"EM, {covariance}, {title(shape)}"
            work = n * k * d * (4 if covariance == "diagonal" else d + 1)
            yield case(label, data, em, work, 8 * n * d, "float64")
    n, d, k = shape = 500_000, 20, 8
    data = inputs.with_start(datasets.categorical(*shape, seed)[0], k, seed)
    em = Entry(OURS, OURS, "peak_tasks.latent_class_iteration")
    yield case(f"EM, categorical, {title(shape)}", data, em, 2 * n * d * k, n * d, "float64")
