"""Measure ckmeans on a Dask cluster of two worker processes, and on a memory map. Needs Linux."""

import json
import logging
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait
from sklearn.exceptions import ConvergenceWarning

from ckmeans import AdaptiveKMeans, progress

from . import report

WORKERS = 2
ITERATIONS = 10
# Rows, columns, clusters and partitions.
RACES = (
    (4_000_000, 8, 8, 8),
    (2_000_000, 32, 16, 16),
    (400_000, 128, 64, 8),
    (200_000, 256, 256, 4),
    (200_000, 500, 10, 4),
)
CHECKS = (4_000_000, 32, 16, 8), (4_000_000, 32, 16, 200), (1_000_000, 64, 100, 50)


@contextmanager
def cluster(memory_limit: float = 4e9) -> Iterator[Client]:
    with (
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=int(memory_limit),
            host="127.0.0.1",
            dashboard_address=None,
            silence_logs=logging.ERROR,
        ) as workers,
        Client(workers) as client,
    ):
        yield client


def noise(n: int, d: int, partitions: int) -> da.Array:
    """Held by the workers. It has no clusters, so no fit converges early."""
    X = da.random.default_rng(0).random((n, d), chunks=(n // partitions, d)).persist()
    wait(X)
    return X


def start(k: int, d: int) -> np.ndarray:
    return np.random.default_rng(1).random((k, d))


def our_fit(X: Any, k: int, iterations: int, clock: Callable[[], Any] = time.perf_counter) -> Any:
    """The clock's median advance from one iteration to the next."""
    ticks = []
    centres = start(k, X.shape[1])
    model = AdaptiveKMeans(k, beta=2, scale=True, init=centres, max_iter=iterations, tol=0)
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        progress.listening(lambda *_: ticks.append(clock())),
    ):
        model.fit(X)
    return np.median(np.diff(ticks, axis=0), axis=0)


def their_fit(X: da.Array, k: int, iterations: int) -> Any:
    """The same, by the line that dask-ml logs at the end of each iteration."""
    from dask_ml.cluster import KMeans

    ticks = []

    def note(record: logging.LogRecord) -> bool:
        if record.msg.startswith("Shift"):
            ticks.append(time.perf_counter())
        return False

    logger = logging.getLogger("dask_ml.cluster.k_means")
    logger.setLevel(logging.INFO)
    logger.filters = [note]
    KMeans(k, init=start(k, X.shape[1]), max_iter=iterations, tol=0).fit(X)
    return np.median(np.diff(ticks))


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return function(*arguments), time.perf_counter() - began


def shape(n: int, d: int, k: int, partitions: int) -> str:
    return f"{n:,} x {d}, K={k}, {partitions:,} partitions"


def race() -> None:
    """AdaptiveKMeans against dask-ml's KMeans: one cluster, persisted data and start, 10
    iterations. Times are in ms: the median iteration, then the whole fit over its iterations."""
    report.header("Table", "Iteration", "dask-ml", "Ratio", "Fit / 10", "dask-ml", "Ratio")
    with cluster():
        for fit in our_fit, their_fit:
            fit(noise(4000, 4, 8), 2, 3)  # imports, and dask-ml's compiler
        for n, d, k, partitions in RACES:
            X = noise(n, d, partitions)
            ours, theirs = (timed(fit, X, k, ITERATIONS) for fit in (our_fit, their_fit))
            cells = [shape(n, d, k, partitions)]
            for a, b, ms in zip(ours, theirs, (1000, 1000 / ITERATIONS), strict=True):
                cells += [f"{a * ms:.0f}", f"{b * ms:.0f}", f"{b / a:.1f}x"]
            report.row(cells)


def peak_memory() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def oversized_fit(limit: float = 400e6, n: int = 50_000, d: int = 32, k: int = 4) -> dict[str, Any]:
    """Fit with default settings, and check every label. Blocks are made afresh for each pass."""

    def planted(block_id: tuple[int, ...]) -> np.ndarray:
        """Row i is in cluster i % k, which stands out in column i % k."""
        block = np.random.default_rng(block_id[0]).random((n, d))
        block[np.arange(n), np.arange(n) % k] += 3
        return block

    partitions = int(np.ceil(3 * WORKERS * limit / (8 * n * d)))
    X = da.map_blocks(planted, chunks=((n,) * partitions, (d,)), meta=np.empty((0, 0)))
    with cluster(limit) as client:
        before = set(client.run(os.getpid).values())
        model, seconds = timed(AdaptiveKMeans(k, random_state=0).fit, X)
        expected = model.cluster_centers_[:, :k].argmax(axis=0)
        misplaced = (model.labels_.reshape(-1, k) != expected).sum().compute()
        return {
            "rows": len(X),
            "table": X.nbytes,
            "limit": WORKERS * limit,
            "seconds": seconds,
            "driver": peak_memory(),
            "misplaced": int(misplaced) + len(X) // k * (k - len(set(expected))),
            "restarts": len(before - set(client.run(os.getpid).values())),
        }


def mapped_fit(path: str) -> dict[str, Any]:
    X, before = np.load(path, mmap_mode="r"), peak_memory()
    iteration = our_fit(X, 16, ITERATIONS)
    rise = peak_memory() - before
    return {"rise": rise, "mapped": iteration, "loaded": our_fit(np.array(X), 16, ITERATIONS)}


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Peak memory is a whole process's, so each measurement of it gets its own."""
    code = f"from benchmarks.scale import *; print(json.dumps({function.__name__}(*{arguments!r})))"
    root = Path(__file__).parents[1]
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=root, stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def memory() -> None:
    """A table three times the workers' combined limit. The driver's process holds the scheduler
    too. Then a memory map of 4,000,000 x 32 in the file cache, with K=16."""
    found = in_new_process(oversized_fit)
    report.header("Rows", "Table", "Limit", "Driver's peak", "Fit", "Wrong labels", "Restarts")
    sizes = [f"{found[key] / 1e6:,.0f} MB" for key in ("table", "limit", "driver")]
    counts = [str(found[key]) for key in ("misplaced", "restarts")]
    report.row([f"{found['rows']:,}", *sizes, f"{found['seconds']:.1f} s", *counts])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "X.npy")
        np.save(path, np.random.default_rng(0).random((4_000_000, 32)))
        found, size = in_new_process(mapped_fit, str(path)), path.stat().st_size
    report.header("File", "Rise in peak memory", "Iteration", "Iteration in memory")
    times = [f"{1000 * found[key]:.0f} ms" for key in ("mapped", "loaded")]
    report.row([f"{size / 1e6:,.0f} MB", f"{found['rise'] / 1e6:.0f} MB", *times])


def row_time(d: int, k: int) -> float:
    """One thread's seconds a row, on one block and with no cluster."""
    X = da.from_array(np.random.default_rng(0).random((2**24 // d, d)), -1, name=False)
    with dask.config.set(scheduler="synchronous"):
        return float(our_fit(X, k, 6)) / len(X)


def statistics(d: int, k: int) -> int:
    """The bytes that one block's scan gives."""
    return 8 * k * (4 * d + 2)


def clocks() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()


def costs() -> None:
    """The terms of `fixed + partitions * (task + statistics * byte) + rows * row / threads`, from
    tables of 100 rows a partition and from one block; then that model against other tables."""
    rows = {(d, k): row_time(d, k) for _, d, k, _ in CHECKS}
    with cluster():
        few, many = (our_fit(noise(100 * p, 2, p), 2, 6, clocks) for p in (WORKERS, 1000))
        task, driver = (many - few) / (1000 - WORKERS)
        fixed = few[0] - WORKERS * task
        wide = our_fit(noise(100 * 200, 128, 200), 64, 6)
        byte = ((wide - fixed) / 200 - task) / statistics(128, 64)
        report.header("Term", "Measured")
        report.row(["fixed", f"{1000 * fixed:.1f} ms"])
        report.row(["task", f"{1000 * task:.2f} ms"])
        report.row(["processor time of driver and scheduler, a task", f"{1000 * driver:.2f} ms"])
        report.row(["byte", f"{1e9 * byte:.1f} ns"])
        for (d, k), seconds in rows.items():
            report.row([f"row, at d={d} and K={k}", f"{1e9 * seconds:.0f} ns"])
        report.header("Table", "Model", "Measured")
        for n, d, k, partitions in CHECKS:
            model = fixed + partitions * (task + statistics(d, k) * byte) + n * rows[d, k] / WORKERS
            measured = our_fit(noise(n, d, partitions), k, 6)
            report.row(
                [shape(n, d, k, partitions), *(f"{1000 * t:.0f} ms" for t in (model, measured))]
            )


def traffic() -> None:
    """Passes over the table, and the pickled bytes of one iteration against their formulas."""
    report.header("Table", "Passes", "Model", "16Kd", "Statistics", "8K(4d+2)", "To the driver")
    for n, d, k, partitions in (32_000, 32, 16, 16), (320_000, 32, 16, 256), (32_000, 64, 100, 16):
        X = da.random.default_rng(0).random((n, d), chunks=(n // partitions, d))
        passes: list[list[float]] = []
        with dask.config.set(scheduler=partial(_weighing, passes)):
            our_fit(X, k, 3)
        job, each, back = passes[-1]
        sizes = job, 16 * k * d, each, statistics(d, k), back
        count = f"iterations + {len(passes) - 1 - 3}"  # the first rows take no pass
        report.row([shape(n, d, k, partitions), count, *(f"{size / 1e3:.1f} kB" for size in sizes)])


def _weighing(passes: list[list[float]], graph: dict[Any, Any], keys: list[Any]) -> Any:
    results = dask.get(graph, keys)
    (job,) = (node for key, node in graph.items() if str(key).startswith("ckmeans-job"))
    back = [len(cloudpickle.dumps(result)) for result in results]
    passes.append([len(cloudpickle.dumps(job)), max(back), sum(back)])
    return results


SECTIONS = {section.__name__: section for section in (race, memory, costs, traffic)}

if __name__ == "__main__":
    for name in report.parser(__doc__, SECTIONS).parse_args().sections:
        report.heading(name, SECTIONS[name])
        try:
            SECTIONS[name]()
        except ImportError as error:
            print(report.failure(error))
