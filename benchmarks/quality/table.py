"""Run methods on labelled tables, and print what they scored, with every result that is absent."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from .. import report
from . import groups
from .generators import Tables
from .methods import Method, NoResult
from .peers import Peers

# Each column's runs: one a seed for ours, and one for a peer.
Methods = Mapping[str, Sequence[Method]]
MEASURES = ["ari", "cost", "k", "right_k", "structure"]


@dataclass
class Bench:
    """The options of a run, and the notes that are waiting for the end of the current table."""

    peers: Peers
    seeds: range
    folder: str | None
    draw: int = 0
    each: bool = False
    _notes: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))

    def load(self, *names: str) -> Iterable[tuple[str, Tables]]:
        """The groups that can be read. Each of the others gets a row that says so."""
        for name in names:
            try:
                tables = groups.load(name, self.folder, self.draw)
            except FileNotFoundError as error:
                report.row([f"`{name}`", "**not run**"])
                self._notes["Not run", str(error)].append(name)
            else:
                yield name, tables

    def runs(
        self, group: str, tables: Tables, methods: Methods, given: bool = True
    ) -> pd.DataFrame:
        """MEASURES by method, table and run; NaN where a method gave nothing."""
        records = {}
        for table, (X, truth) in tables.items():
            k = groups.true_k(truth)
            for name, runs in methods.items():
                notes = set()
                for run, method in enumerate(runs):
                    try:
                        fit = method(X, k if given else None)
                    except Exception as error:
                        why = error if isinstance(error, NoResult) else report.failure(error)
                        notes.add(f"**no result**, {why}")
                        records[name, table, run] = [np.nan] * len(MEASURES)
                        continue
                    notes.add(fit.note)
                    found = len(np.unique(fit.labels))
                    structure = found > 1 if fit.has_structure is None else fit.has_structure
                    score, right = groups.ari(truth, fit.labels), structure and found == k
                    records[name, table, run] = [score, fit.cost, found, right, structure]
                for note in filter(None, notes):
                    self._notes[name, note].append(group)
        index = pd.MultiIndex.from_tuples(records, names=["method", "table", "run"])
        return pd.DataFrame(list(records.values()), index, MEASURES, float)

    def row(
        self,
        label: str,
        columns: Iterable[str],
        values: pd.Series,
        style: str = "{:.3f}",
        best: Callable | None = max,
    ) -> pd.Series:
        """Print and return each method's mean over tables, of its mean over runs."""
        by_table = values.groupby(["table", "method"], sort=False).mean(skipna=False).unstack()
        _print_means(label, columns, by_table, style, best)
        if self.each:
            for table in by_table.index:
                _print_means(f"- {table}", columns, by_table.loc[[table]], style, best)
        return by_table.mean(skipna=False)

    def footnotes(self) -> None:
        if self._notes:
            print()
        for (name, note), where in self._notes.items():
            counts = (f"`{group}` ({where.count(group)})" for group in dict.fromkeys(where))
            places = [f"`{group}`" for group in where] if name == "Not run" else counts
            print(f"- {name}: {note}, on {', '.join(places)}.", flush=True)
        self._notes.clear()


def _print_means(
    label: str, columns: Iterable[str], by_table: pd.DataFrame, style: str, best: Callable | None
) -> None:
    """A mean over only some of the tables says so, and is never marked as the best."""
    complete = by_table.mean(skipna=False).dropna()
    top = style.format(best(complete)) if best and len(complete) > 1 else None

    def cell(name: str) -> str:
        if name not in by_table:
            return ""
        known = by_table[name].dropna()
        if known.empty:
            return "no result"
        text = style.format(known.mean())
        if len(known) < len(by_table):
            return f"{text} ({len(known)} of {len(by_table)})"
        return f"**{text}**" if text == top else text

    report.row([label, *map(cell, columns)])
