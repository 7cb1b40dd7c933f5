"""The process that times one library: a JSON request per line in, a JSON result per line out."""

import ctypes
import gc
import importlib
import json
import os
import re
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib

from .. import report

# What is timed. It may return a dict of facts: "iterations", a "note", or its own "seconds" and
# "megabytes" when the work happens in another process. A fact that is a function is called once
# the clock has stopped and the memory is read.
Run = Callable[[], Any]

ONCE_ABOVE = 2.0  # seconds; warming up changes little in so long a run
MIN_RUNS = 3


def megabytes(status: str, field: str) -> float:
    """Read a field from the text of /proc/self/status."""
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6


def timed(run: Run) -> dict[str, Any]:
    start = time.perf_counter()
    facts = run()
    return {"seconds": time.perf_counter() - start} | (facts if isinstance(facts, dict) else {})


def measure(run: Run, budget: float) -> dict[str, Any]:
    """The best time of several runs, and the rise in resident memory during the first."""
    status = Path("/proc/self/status")
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or memory freed by an earlier case would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = megabytes(status.read_text(), "VmRSS")
    start = time.perf_counter()
    runs = [timed(run)]
    peak = max(0, megabytes(status.read_text(), "VmHWM") - before)
    while (spent := time.perf_counter() - start) < budget or (
        len(runs) < MIN_RUNS and spent < ONCE_ABOVE
    ):
        runs.append(timed(run))
    best = min(runs, key=lambda run: run["seconds"])
    facts = {name: fact() if callable(fact) else fact for name, fact in best.items()}
    return {"megabytes": peak, "runs": len(runs)} | facts


def difference(short: Run, long: Run, repeats: int) -> Run:
    """The time of one iteration, from two runs that differ only in how many they make."""
    # The best of each is taken here, since the best of differences would favour noise.
    first, last = (
        min((timed(run) for _ in range(repeats)), key=lambda result: result["seconds"])
        for run in (short, long)
    )
    iterations = last["iterations"] - first["iterations"]
    if iterations <= 0 or last["seconds"] <= first["seconds"]:
        raise RuntimeError("the iterations are lost in the noise of the set-up")
    seconds = (last["seconds"] - first["seconds"]) / iterations
    return lambda: {"seconds": seconds, "megabytes": None, "iterations": iterations}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    module, function = request["task"].split(".")
    try:
        prepare = getattr(importlib.import_module(f"{__package__}.{module}"), function)
        run = prepare(joblib.load(request["data"]), **request["with"])
        result = measure(run, request["budget"])
        if request["divide"]:
            result["seconds"] /= result["iterations"]
        return result
    except Exception as error:
        return {"error": report.failure(error)}


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints must not mix with the replies
    warnings.simplefilter("ignore")  # fits are cut short on purpose
    for line in sys.stdin:
        result = answer(json.loads(line))
        time.sleep(0.05)  # let spinning threads fall asleep before the next library is timed
        print(json.dumps(result), file=replies, flush=True)


if __name__ == "__main__":
    main()
