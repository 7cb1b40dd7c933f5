"""Cases, and the long-lived processes that time them: one per library, one at work at a time."""

import json
import os
import select
import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import joblib

OURS = "ckmeans"
FASTEST = "fastest"
TIMEOUT = 180  # seconds

# Peers are held to AVX2 as far as they have a switch for it.
AVX2 = {
    "CKMEANS_ISA": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_OPT_LEVEL": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


@dataclass(frozen=True)
class Entry:
    """`task` names a function that takes the data and `settings`, and returns what to time."""

    name: str
    library: str
    task: str
    settings: dict[str, Any] = field(default_factory=dict)
    threads: int | None = None
    avx2: bool = False


@dataclass(frozen=True)
class Case:
    """One row: ours first, then its peers. `targets` maps a peer, or FASTEST, to a ratio.

    A ratio of None is printed without a verdict.
    """

    label: str
    data: Any
    entries: list[Entry]
    targets: dict[str, float | None] = field(default_factory=dict)
    per_iteration: bool = False
    memory_limit: float | None = None  # megabytes


class Runner:
    def __init__(self, folder: Path, budget: float, ours_only: bool) -> None:
        self.data = folder / "data.joblib"
        self.budget = budget
        self.ours_only = ours_only
        self.workers: dict[tuple, subprocess.Popen] = {}

    def measure(self, case: Case) -> dict[str, dict[str, Any]]:
        joblib.dump(case.data, self.data)
        entries = [e for e in case.entries if e.library == OURS or not self.ours_only]
        shared = {"data": str(self.data), "budget": self.budget, "divide": case.per_iteration}
        results = {entry.name: self._ask(entry, shared) for entry in entries}
        counts = {result["iterations"] for result in results.values() if "iterations" in result}
        if not case.per_iteration or len(counts) < 2:
            return results
        # Set-up is spread over the iterations, so cut every fit off before the first converges.
        limit = {"max_iter": max(min(counts) - 1, 1)}
        cut = (replace(entry, settings=entry.settings | limit) for entry in entries)
        return {entry.name: self._ask(entry, shared) for entry in cut}

    def close(self) -> None:
        for key in list(self.workers):
            self._stop(key)

    def _ask(self, entry: Entry, shared: dict[str, Any]) -> dict[str, Any]:
        key = entry.library, entry.threads, entry.avx2
        if key not in self.workers:
            self.workers[key] = _start(entry)
        worker: Any = self.workers[key]
        request = {"task": entry.task, "with": entry.settings, **shared}
        print(json.dumps(request), file=worker.stdin, flush=True)
        if not select.select([worker.stdout], [], [], TIMEOUT)[0]:
            self._stop(key)
            return {"error": f"failed (no answer in {TIMEOUT} s)"}
        if reply := worker.stdout.readline():
            return json.loads(reply)
        return {"error": f"failed (its process ended with code {self._stop(key)})"}

    def _stop(self, key: tuple) -> int:
        with self.workers.pop(key) as worker:
            worker.kill()
        return worker.returncode


def _start(entry: Entry) -> subprocess.Popen:
    env = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    if entry.avx2:
        env |= AVX2
    if entry.threads:
        env |= dict.fromkeys(["CKMEANS_NUM_THREADS", "OMP_NUM_THREADS"], str(entry.threads))
    cores = sorted(os.sched_getaffinity(0))[: entry.threads]
    return subprocess.Popen(
        [sys.executable, "-m", f"{__package__}.worker"],
        cwd=Path(__file__).parents[2],
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),  # binds every kind of thread pool
    )
