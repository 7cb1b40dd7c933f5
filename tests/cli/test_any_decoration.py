"""One table, in any format and with any mix of decorations, gives the clean table's clusters.

Where a mix is ambiguous, the error names the row and the option that settles it.
"""

import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd

from tests.cli.grids import save

DRAWS = 13  # one or two for each format
GRIDS = [".csv", ".tsv", ".txt", ".csv.gz", ".xlsx"]
FRAMES = {
    ".parquet": lambda frame, path: frame.to_parquet(path),
    ".jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    ".dta": lambda frame, path: frame.to_stata(path, write_index=False),
}
NUMBERS, WORDS = ["height", "income"], ["city", "plan"]
SHAPES = [["name", *NUMBERS], NUMBERS, ["name", *WORDS], WORDS, ["name", *WORDS, *NUMBERS]]


def clean_table(rng):
    groups = rng.permutation(np.arange(60) % 3)
    frame = pd.DataFrame(
        {
            "name": [f"Client {a}{b}" for a in "ABCDEF" for b in "abcdefghij"],
            "height": (150 + 15 * groups + rng.normal(size=60)).round(2),
            "income": (np.array([2000, 5000, 3000])[groups] + rng.normal(0, 90, 60)).round(2),
            "city": np.array(["Paris", "Lyon", "Nice"])[groups],
            "plan": np.array(["gold", "basic", "trial"])[groups],
        }
    )
    if rng.random() < 0.5:
        frame.loc[rng.choice(60, 5, replace=False), "income"] = np.nan
    return frame[SHAPES[rng.integers(len(SHAPES))]]


def with_odd_cells(frame, rng):
    frame = frame.copy()
    if "income" in frame and rng.random() < 0.3:
        frame["income"] = frame["income"].fillna(-999)
    if "city" in frame and rng.random() < 0.3:
        frame.loc[rng.choice(60, 6), "city"] = frame["city"].str.upper()
    return frame


def decorated(frame, clean, rng):
    """The rows of a sheet, in which each decoration has one chance in four."""

    def drawn():
        return rng.random() < 0.25

    def summary(label, rows, statistic="sum"):
        cells = [round(rows[c].agg(statistic), 2) if c in NUMBERS else None for c in frame]
        return cells if list(frame) == NUMBERS else [label, *cells[1:]]

    numeric = "income" in frame
    head = [list(frame)]
    if numeric and drawn():
        head.append([{"height": "cm", "income": "EUR"}.get(name) for name in frame])
    label = rng.choice(["Total", "Grand total", "Summe", "Итого", None])
    subtotals, pages, spaced = numeric and drawn(), drawn(), drawn()
    rows = [*head, summary(label, clean)] if numeric and rng.random() < 0.1 else list(head)
    for start in (0, 20, 40):
        rows += head * (pages and start > 0)
        part = frame[start : start + 20]
        rows += part.astype(object).where(part.notna(), None).to_numpy().tolist()
        rows += [summary(label and "Subtotal", clean[start : start + 20])] if subtotals else []
        rows += [[]] * spaced
    if numeric and drawn():
        rows.append(summary(label, clean))
        rows += [summary("Average", clean, "mean")] * drawn()
    margins = {}
    if drawn():
        margins[int(rng.integers(5, 15))] = ["check this"]
    if drawn():
        margins |= {1: [None, None, "mean", 12.5], 2: [None, None, "sd", 3.1]}
    rows = [[*row, *margins.get(i, [])] for i, row in enumerate(rows)]
    rows += [[], ["zone", "clients"], ["North", 12], ["South", 18]] * drawn()
    rows += [*[[]] * drawn(), ["Source: the ledger"], ["* provisional"]] * drawn()
    rows = [*[["Quarterly report"], *[[]] * drawn()] * drawn(), *rows]
    rows = [*[["Exported:", "2024-01-31"]] * drawn(), *rows]
    return [[], *([None, *row] for row in rows)] if drawn() else rows


def write(clean, suffix, rng):
    path, frame = Path(f"decorated{suffix}"), with_odd_cells(clean, rng)
    if suffix in FRAMES:
        FRAMES[suffix](frame.set_axis(rng.permutation(1000)[:60]), path)
        return path
    rows = decorated(frame, clean, rng)
    if suffix == ".txt":
        rows = [[str(c).replace(".", ",") if isinstance(c, float) else c for c in r] for r in rows]
    end = rng.choice(["\n", "\r\n", "\r"])
    save(path, rows, delimiter={".tsv": "\t", ".txt": ";"}.get(suffix, ","), lineterminator=end)
    if suffix == ".csv.gz":
        path.write_bytes(gzip.compress(path.read_bytes()))
    return path


def outcome(shell, seed):
    """Return the error, or None if the clusters are those of the clean table."""
    rng = np.random.default_rng(seed)
    suffixes = [*GRIDS, *GRIDS, *FRAMES]
    clean = clean_table(rng)
    clean.to_csv("clean.csv", index=False)
    path = write(clean, suffixes[seed % len(suffixes)], rng)
    done = shell.run("fit", path, "-k", 3, "--json", "--out", "found.parquet")
    if done.code:
        assert re.search(r"(Row \d+|[A-Z]\d+:[A-Z]\d+).*--(skip|range)", done.err.splitlines()[-1])
        return done.err.splitlines()[-1]
    expected = shell.ok("fit", "clean.csv", "-k", 3, "--json", "--out", "expected.parquet").json
    assert all(done.json[key] == expected[key] for key in ("numeric", "categorical"))
    found, labels = (
        pd.read_parquet(f"{name}.parquet")["cluster"] for name in ("found", "expected")
    )
    assert found.factorize()[0].tolist() == labels.factorize()[0].tolist()
    return None


def test_a_decorated_table_gives_the_clean_clusters_or_names_the_cause(shell):
    errors = [error for seed in range(DRAWS) if (error := outcome(shell, seed))]
    assert len(errors) <= DRAWS / 10, errors
