"""Print Markdown tables of speed and peak memory, measured side by side with the peers."""

import json
import os
import platform
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from importlib.metadata import distributions
from pathlib import Path

from .. import report
from . import combining, results, summary, text
from . import numeric_sections as numeric
from . import other_sections as other
from . import real_sections as real
from .mixture_growth import mixture_growth
from .runner import OURS, Runner

SECTIONS = {
    section.__name__: section
    for section in (
        *(real.real_kmeans, real.real_mixture, real.real_classes, real.real_choice),
        *(real.large_choice, real.many_clusters),
        *(numeric.fit64, numeric.fit32, numeric.shapes64, numeric.shapes32),
        *(numeric.default, numeric.large, numeric.em, numeric.predict, numeric.transform),
        *(numeric.partial_fit, numeric.choose_k, numeric.layouts),
        *(text.sparse_iteration, text.text, text.sparse_growth),
        mixture_growth,
        *(other.kmodes, other.kprototypes, other.farthest, other.belief, combining.combine),
        *(other.matlab, other.cli, other.imports),
        *(numeric.threads, numeric.one_core, numeric.avx2, numeric.scaling, other.roofline),
    )
}
PACKAGES = "numpy|scikit-learn.*|faiss-cpu|kmodes|kluster.fudge|fasterkmodes|pandas|polars"


def machine() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    releases = {
        f"{d.name} {d.version}" for d in distributions() if re.fullmatch(PACKAGES, d.name.lower())
    }
    hardware = f"{names[0] if names else platform.machine()}, {len(os.sched_getaffinity(0))} cores"
    return f"{hardware}; Python {platform.python_version()}, {', '.join(sorted(releases))}"


def run(name: str, seed: int, runner: Runner, only: str) -> Iterator[results.Record]:
    report.heading(name, SECTIONS[name])
    report.header(*results.COLUMNS)
    try:
        for case in SECTIONS[name](seed):
            if only not in case.label:
                continue
            record = {
                "section": name,
                "case": case.label,
                "peers": [entry.name for entry in case.entries if entry.library != OURS],
                "targets": case.targets,
                "memory_limit": case.memory_limit,
                "results": runner.measure(case),
            }
            report.row(results.cells(record))
            yield record
    except (ImportError, FileNotFoundError) as error:
        print(f"\nThis section stopped: {report.failure(error)}")


def main() -> None:
    parser = report.parser(__doc__, SECTIONS)
    parser.add_argument("--ours", action="store_true", help="time ckmeans alone")
    parser.add_argument("--only", default="", metavar="TEXT", help="cases whose name holds TEXT")
    parser.add_argument("--seed", type=int, default=0, help="draws the data and the random shapes")
    parser.add_argument("--budget", type=float, default=0.3, help="seconds of repeats per timing")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every measurement here")
    arguments = parser.parse_args()
    records: list[results.Record] = []
    output = {"machine": machine(), "seed": arguments.seed, "records": records}
    print(f"{output['machine']}. Seed {arguments.seed}.")
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Runner(Path(folder), arguments.budget, arguments.ours)) as runner,
    ):
        for name in arguments.sections:
            start = time.perf_counter()
            records += run(name, arguments.seed, runner, arguments.only)
            print(f"\nMeasured in {time.perf_counter() - start:.0f} s.")
            if arguments.json:
                arguments.json.write_text(json.dumps(output, indent=1))
    if lines := list(summary.lines(records)):
        print("\n## Summary\n\nRatios are geometric means.\n")
        report.header(*summary.COLUMNS)
        for line in lines:
            report.row(line.cells())


if __name__ == "__main__":
    main()
