"""Seeded fuzzing of the command's readers. CKMEANS_FUZZ_EXAMPLES sets how many examples."""

import inspect
import random
import re
import sys

import pytest
from damaged_files import WRITERS, damaged, outcome, whole
from samples import FUZZ_EXAMPLES

from ckmeans.cli.main import main
from tests.cli.grids import save

pytestmark = pytest.mark.filterwarnings("ignore")
# A refusal names the file, a place in it, or an option.
CLEAR = re.compile(r"(?i)^- |\.\w+ |\b(row|column|line)s?\b|--[a-z]|-k\b")
# Each of these once crashed or stalled a reader, or ended in a traceback.
PAST_FAULTS = {
    "a.zip": [44, 75],
    "split.json": [13],
    "a.mat": [78],
    "struct.mat": [29, 664],
    "packed.mat": [57],
    "sparse.mat": [52],
    "struct73.mat": [713],
    "stray.xlsx": [11],
}
CELLS = [
    *(None, None, None, 0, 1, 2, 3, 2020, 2021, -999, 1.5, 1e308, 10**30, True, "", " ", "a", "b"),
    *("Total", "Mean", "Sous-total", "Source: a survey", "name", "n/a", "1,5", "5%", "2020-01-31"),
]


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_is_clustered_or_refused(name, tmp_path):
    path = tmp_path / name
    path.write_bytes(whole(name))
    assert outcome(path) is None
    for seed in [*PAST_FAULTS.get(name, ()), *range(FUZZ_EXAMPLES // 100)]:
        path.write_bytes(damaged(name, seed))
        refusal = outcome(path)
        assert refusal is None or CLEAR.search(refusal), seed


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.jsonl", "a.arff", "a.npy"])
def test_damaged_standard_input_is_clustered_or_refused(name, tmp_path, monkeypatch, capsys):
    for seed in range(FUZZ_EXAMPLES // 100):
        (path := tmp_path / "piped").write_bytes(damaged(name, seed))
        with path.open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            code = main(["fit", "-", "-k", "2"])
        refusal = capsys.readouterr().err.rpartition("ckmeans: error: ")[2]
        assert code == 0 or CLEAR.search(refusal), seed


def any_grid(rng):
    """A table of numbers, under, beside and between rows and cells of any kind."""
    n, d = rng.choice([1, 2, 5, 14]), rng.randint(1, 4)
    rows = [[*"wxyz"[:d]], *([rng.randint(0, 9) for _ in range(d)] for _ in range(n))]
    for _ in range(rng.randint(0, 5)):
        at, kind = rng.randint(0, len(rows)), rng.random()
        if kind < 0.2:
            sums = (
                sum(c for c in column if type(c) is int) for column in zip(*rows[:at], strict=False)
            )
            rows.insert(at, list(sums))
        elif kind < 0.7:
            rows.insert(at, rng.choices(CELLS, k=rng.choice([0, 1, d, d, d + 2])))
        else:
            side, share = rng.choice([0, d]), rng.choice([0, 0.2, 1])
            for row in rows:
                row.insert(side, rng.choice(CELLS) if rng.random() < share else None)
    return rows


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_any_sheet_is_clustered_or_refused(name, tmp_path):
    refused = 0
    for seed in range(n_examples := FUZZ_EXAMPLES // 20):
        rng = random.Random(f"{name} {seed}")
        merged = rng.choice([[], [], ["A1:B1"], ["A2:A4"], ["B1:C2"]])
        refusal = outcome(save(tmp_path / name, any_grid(rng), merged))
        assert refusal is None or CLEAR.search(refusal), seed
        refused += refusal is not None
    assert 0 < refused < n_examples


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_json_of_any_depth_is_refused_with_a_reason(opening, closing, tmp_path):
    # The parser gives out at one depth, and what follows it at a slightly smaller one.
    room = sys.getrecursionlimit() - len(inspect.stack(0))
    for depth in range(room - 16, room, 2):
        (path := tmp_path / "a.json").write_text(f'[{{"a": {opening * depth}1{closing * depth}}}]')
        assert CLEAR.search(outcome(path))
