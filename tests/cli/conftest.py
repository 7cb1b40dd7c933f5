import csv
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from ckmeans.cli.main import main


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Shell:
    """Runs the command in this process, in an empty folder."""

    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, *words):
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, *self.capsys.readouterr())

    def ok(self, *words):
        outcome = self.run(*words)
        assert outcome.code == 0, outcome.err
        return outcome

    def refuses(self, *words):
        """Return the message of a command that must fail, and print no result."""
        outcome = self.run(*words)
        assert outcome.code in (1, 2)
        assert outcome.out == ""
        return outcome.err

    def rows(self, path, encoding="utf-8", **dialect):
        with open(path, newline="", encoding=encoding) as file:
            return list(csv.reader(file, **dialect))


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)


@pytest.fixture
def groups():
    return np.random.default_rng(0).permutation(np.arange(60) % 3)


@pytest.fixture
def staff(groups):
    """Three plain groups, in two numeric and two categorical columns."""
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "salaire": (900 + 1200 * groups + rng.normal(0, 60, 60)).round(2),
            "âge": 25 + 14 * groups + rng.integers(0, 4, 60),
            "ville": np.array(["Orléans", "Besançon", "Saint Étienne"])[groups],
            "métier": np.array(["vente", "achat", "cœur"])[groups],
        }
    )
