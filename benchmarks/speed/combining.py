"""The cases that combine three sources, and what is timed in them."""

from collections.abc import Iterator

import numpy as np

from .runner import OURS, Case, Entry
from .worker import Run

RELIABILITIES = [0.9, 0.6, 0.3]


def combine(seed: int) -> Iterator[Case]:
    """`belief.combine` on a column from each of three sources, reading and discounting included. A
    million rows of few cells should take under a second. Where every cell differs, the three sizes
    hold as many masses, and should take as long."""
    rng, n = np.random.default_rng(seed), 10**6

    def cases(label: str, data: dict, *rules: str) -> Iterator[Case]:
        for rule in rules:
            entry = Entry(OURS, OURS, "combining.task", {"rule": rule})
            yield Case(f"{label}, {rule}", {"reliability": RELIABILITIES} | data, [entry])

    names = np.array(["finance", "marketing", "accounts", "legal", "sales"])
    text = {"sources": list(rng.choice(names, (3, n)))}
    yield from cases(f"{n:,} rows of 5 words", text, "dempster", "yager", "pcr6", "mean")
    by_row = text | {"reliability": rng.random((3, n))}
    yield from cases(f"{n:,} rows of 5 words, each with its own reliabilities", by_row, "dempster")
    for k in 10, 100, 1000:
        rows = 2 * n // k
        data = {"sources": list(rng.dirichlet(np.ones(k), (3, rows))), "classes": range(k)}
        rules = ["dempster", "pcr6"] if k == 10 else ["dempster"]
        yield from cases(f"{rows:,} rows of {k:,} probabilities", data, *rules)


def task(data: dict, rule: str) -> Run:
    from ckmeans import belief

    def run() -> None:
        sources = data["sources"]
        if "classes" in data:
            sources = [belief.from_probabilities(each, data["classes"]) for each in sources]
        belief.combine(sources, rule, reliability=data["reliability"])

    return run
