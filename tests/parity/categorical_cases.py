"""Cases for K-modes and Belief K-modes, and their form for the MATLAB reference."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from .draws import Draws

LETTERS = "abcdefghijklmnopqrstuvwxyz"


def _letters(text):
    return [list(row) for row in text.split()]


WRITTEN = {
    "rising": _letters("aa ab ac ba bb ca"),
    "cycling": _letters("babaaa baaaba aaaaaa baabaa ababab"),
    # The cheaper of this cycle's two states comes first from rows 1 and 5, last from 1 and 6.
    "uneven_cycling": _letters("bbbabb bbabbb bbaaba abaabb bbabbb bbaaab babbab"),
    "staff": [["A", "H", frozenset("FMC")], ["B", "L", "F"], ["C", "Av", frozenset("MC")]],
}


def _cell(kind, value, other, share, roll):
    """Leave six cells in ten certain, and blur the rest as `kind` says."""
    if kind == "all":
        kind = ("gaps", "sets", "masses", "discounted")[roll % 4]
    if kind == "certain" or roll >= 4:
        return value
    return {
        "gaps": None,
        "sets": frozenset({value, other}),
        "masses": {value: share, frozenset({value, other, "a", "b"}): 1 - share},
        "discounted": {value: share, None: 1 - share},
    }[kind]


@cache
def cells(name):
    """Rows of cells. "gaps-60x4x3" has 60 rows, 4 columns and 3 values a column."""
    if name in WRITTEN:
        return WRITTEN[name]
    kind, shape = name.split("-")
    n, d, m = map(int, shape.split("x"))
    draws = Draws(name)
    typical = draws.integers(m, 5, d)[draws.integers(5, n)]
    values = np.where(draws.integers(10, n, d) < 6, typical, draws.integers(m, n, d))
    others, shares, rolls = (draws.integers(below, n, d) for below in (m, 998, 10))
    # One sure cell a row: a row that says nothing has a rule of its own, tested elsewhere.
    rolls[np.arange(n), draws.integers(d, n)] = 9
    return [
        [
            _cell(kind, LETTERS[value], LETTERS[other], (share + 1) / 1000, roll)
            for value, other, share, roll in zip(*row, strict=True)
        ]
        for row in zip(values, others, shares.tolist(), rolls, strict=True)
    ]


def _mass_functions(column):
    """Spell out each cell as a dict from frozenset to mass."""

    def subset(key):
        return key if key is None or isinstance(key, frozenset) else frozenset({key})

    dicts = [cell if isinstance(cell, dict) else {cell: 1.0} for cell in column]
    frame = frozenset().union(*(subset(key) or () for masses in dicts for key in masses))
    return frame, [{subset(key) or frame: mass for key, mass in m.items()} for m in dicts]


@cache
def belief_columns(name):
    """For each column: its subsets, their 0/1 matrix over the frame, and each row's masses."""
    columns = []
    for column in zip(*cells(name), strict=True):
        frame, functions = _mass_functions(column)
        subsets = sorted({subset for masses in functions for subset in masses}, key=sorted)
        focal = np.array([[value in subset for value in sorted(frame)] for subset in subsets])
        masses = np.array([[m.get(subset, 0.0) for subset in subsets] for m in functions])
        columns.append((subsets, focal.astype(np.float64), masses))
    return columns


def codes(rows):
    """Letters as numbers in the same order, and gaps as NaN."""
    return np.array([[np.nan if c is None else float(ord(c)) for c in row] for row in rows])


@dataclass(frozen=True)
class CategoricalCase:
    table: str
    rows: tuple
    # None is plain K-modes.
    ignorance: str | None = None

    @property
    def name(self):
        return f"{self.table}-from{'_'.join(map(str, self.rows))}-{self.ignorance or 'kmodes'}"

    @property
    def X(self):
        return np.array(cells(self.table), dtype=object)

    @property
    def struct(self):
        rows = np.array(self.rows, dtype=np.float64)
        if self.ignorance is None:
            return {"X": codes(cells(self.table)), "rows": rows}
        _, focal, masses = zip(*belief_columns(self.table), strict=True)
        return {"masses": masses, "focal": focal, "rows": rows, "ignorance": self.ignorance}


def _sweep(kinds, shapes, ks, settings):
    names = [f"{kind}-{shape}" for kind in kinds for shape in shapes]
    return [
        CategoricalCase(name, Draws(f"start of {name}").rows(len(cells(name)), K), ignorance)
        for name, K, ignorance in product(names, ks, settings)
    ]


_BOTH = ("skip", "compare")
_SHAPES = ("40x8x4", "65x9x2", "129x12x5", "300x33x4", "200x7x26")

K_MODES = [
    *_sweep(("certain", "gaps"), _SHAPES, (1, 2, 3, 5), [None]),
    *_sweep(("certain", "gaps"), ["50001x10x4"], [6], [None]),
]
BELIEF_K_MODES = [
    *_sweep(("certain", "gaps", "sets", "masses", "discounted", "all"), _SHAPES, [3], _BOTH),
    *_sweep(["all"], ["150x8x6"], (1, 2, 7), _BOTH),
    *_sweep(["all"], ["20001x6x4"], [4], _BOTH),
    *(
        CategoricalCase(name, rows, ignorance)
        for name, rows in (
            ("rising", (1, 5)),
            ("cycling", (4, 3)),
            ("uneven_cycling", (1, 5)),
            ("uneven_cycling", (1, 6)),
            ("staff", (1, 2)),
        )
        for ignorance in _BOTH
    ),
]
