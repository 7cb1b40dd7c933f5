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

C_TYPES = {"float32": "float", "float64": "double"}


@cache
def _rates(dtype: str) -> tuple[float, float]:
    """Multiply-adds in that type and bytes read, per second, on all cores."""
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_name("peak.c"), Path(folder, "peak.so")
        flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        flags.append(f"-DNUMBER={C_TYPES[dtype]}")
        subprocess.run(["cc", *flags, source, "-o", built], check=True)
        probes = ctypes.CDLL(str(built))
    cores = len(os.sched_getaffinity(0))
    size = np.dtype(dtype).itemsize
    blocks = np.full((cores, 2**30 // size // cores), 0.5, dtype)  # 1 GiB: far beyond any cache

    def rate(name: str, count: int) -> float:
        probe = getattr(probes, name)
        probe.argtypes = ctypes.c_void_p, ctypes.c_size_t
        with ThreadPoolExecutor(cores) as pool:
            runs = [
                timed(lambda: list(pool.map(lambda row: probe(row.ctypes.data, count), blocks)))
                for _ in range(7)
            ]
        return cores * count / min(run["seconds"] for run in runs)

    return rate("multiply_add", 5 * 10**9), size * rate("read_all", blocks.shape[1])


def ceiling(data: dict, multiply_adds: float, size: float, dtype: str) -> Run:
    """The least time in which the machine could do so many multiply-adds and move `size` bytes."""
    fma, bandwidth = _rates(dtype)
    seconds, note = max(
        (multiply_adds / fma, f"{dtype} FMA peak, {2 * fma / 1e9:.0f} GFLOP/s"),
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


def latent_class_iteration(data: dict) -> Run:
    """The same for a mixture of categories."""
    from ckmeans import AdaptiveMixture

    X, start = data["X"], data["start"]
    settings = {"init": start, "tol": 0, "categorical": list(range(X.shape[1]))}

    def fit_for(iterations: int) -> Run:
        model = AdaptiveMixture(len(start), max_iter=iterations, **settings)
        return lambda: {"iterations": int(model.fit(X).n_iter_)}

    return difference(fit_for(1), fit_for(20), repeats=3)
