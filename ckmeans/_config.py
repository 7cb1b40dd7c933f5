"""How many threads to use, and a report of the build in use."""

import os
from functools import cache
from numbers import Integral

from . import __version__
from .kernels import available_isas, current_isa

MOST_THREADS = 256  # the size of the pool in kernels/pool.pyx


@cache
def _cores() -> int:
    # Unlike os.cpu_count, this respects a container's quota.
    from joblib import cpu_count

    return int(cpu_count())


def thread_count(n_jobs: int | None = -1) -> int:
    """Threads for `n_jobs`, which counts as in joblib: -1 is every core, and None is one."""
    if n_jobs is not None and (not isinstance(n_jobs, int | Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
    if n_jobs is None or n_jobs > 0:
        return min(n_jobs or 1, MOST_THREADS)
    # joblib and Dask set OMP_NUM_THREADS to a worker's share of the cores.
    limit = os.environ.get("CKMEANS_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
    cores = int(limit) if limit.isdecimal() else _cores()
    return min(max(cores + 1 + n_jobs, 1), MOST_THREADS)


def show_config() -> None:
    """Print the version, the instruction set in use and the default number of threads."""
    print(f"ckmeans {__version__}")
    print(f"instruction set: {current_isa()} (available: {', '.join(available_isas())})")
    print(f"threads: {thread_count()}")
