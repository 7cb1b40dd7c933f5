"""How many threads to use, and a report of the build in use."""

import os
import sys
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
    return min(max(_allowed_cores() + 1 + n_jobs, 1), MOST_THREADS)


def _allowed_cores() -> int:
    if (own := os.environ.get("CKMEANS_NUM_THREADS", "")).isdecimal():
        return int(own)
    # `threadpool_limits` acts on scikit-learn's OpenMP, so it has no effect until that is loaded.
    openmp = sys.modules.get("sklearn.utils._openmp_helpers")
    if openmp and openmp._openmp_parallelism_enabled():
        return int(openmp._openmp_effective_n_threads(only_physical_cores=False))
    # joblib and Dask set this to a worker's share of the cores. OpenMP reads it too.
    share = os.environ.get("OMP_NUM_THREADS", "")
    return int(share) if share.isdecimal() else _cores()


def show_config() -> None:
    """Print the version, the instruction set in use and the default number of threads.

    Include its output when you report a fault or a timing.

    Examples
    --------
    >>> import ckmeans
    >>> ckmeans.show_config()
    ckmeans ...
    instruction set: ... (available: ...)
    threads: ...
    """
    print(f"ckmeans {__version__}")
    print(f"instruction set: {current_isa()} (available: {', '.join(available_isas())})")
    print(f"threads: {thread_count()}")
