"""This machine's measured ceilings, and the cost of one more iteration to hold against them."""

import ctypes
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from . import coded_tasks, numeric_tasks
from .worker import Run, difference, timed


@cache
def _rates() -> tuple[float, float]:
    """Float32 multiply-adds and bytes read, per second, on all cores."""
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_name("peak.c"), Path(folder, "peak.so")
        flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, source, "-o", built], check=True)
        probes = ctypes.CDLL(str(built))
    cores = len(os.sched_getaffinity(0))
    blocks = np.full((cores, 2**28 // cores), 0.5, np.float32)  # 1 GiB: far beyond any cache

    def rate(name: str, count: int) -> float:
        probe = getattr(probes, name)
        probe.argtypes = ctypes.c_void_p, ctypes.c_size_t
        with ThreadPoolExecutor(cores) as pool:
            runs = [
                timed(lambda: list(pool.map(lambda row: probe(row.ctypes.data, count), blocks)))
                for _ in range(7)
            ]
        return cores * count / min(run["seconds"] for run in runs)

    return rate("multiply_add", 5 * 10**9), 4 * rate("read_all", blocks.shape[1])


def ceiling(data: dict, multiply_adds: float, size: float) -> Run:
    """The least time in which the machine could do so many multiply-adds and move `size` bytes."""
    fma, bandwidth = _rates()
    seconds, note = max(
        (multiply_adds / fma, f"FMA peak, {2 * fma / 1e9:.0f} GFLOP/s"),
        (size / bandwidth, f"memory, {bandwidth / 1e9:.0f} GB/s"),
    )
    return lambda: {"seconds": seconds, "megabytes": None, "note": note}


def iteration(data: dict, estimator: str) -> Run:
    """A long fit less a one-step fit, over the iterations between them: set-up cancels out."""
    if estimator == "AdaptiveKMeans":
        short, long = (numeric_tasks.fit(data, "ckmeans", max_iter=m) for m in (1, 20))
    else:
        short, long = (coded_tasks.belief(data, estimator, max_iter=m) for m in (1, 20))
    return difference(short, long, repeats=4)
