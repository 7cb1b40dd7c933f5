"""The one list of cases for the two MATLAB functions. Record again after changing it."""

import json
from dataclasses import dataclass
from itertools import cycle, product
from pathlib import Path

from ckmeans.parity.sides import Call

from .draws import Draws
from .tables import REAL, table

START_ROWS = json.loads(Path(__file__).with_name("randperm.json").read_text())

# Exponents 2 and 3 are products in Octave, as beta or as 1 / (beta - 1); the others call pow.
BETAS = (2, 3, 1.5, 2.5, 1.1, 10, 4, 1.25, 7.3)
ALPHAS = (0.1, -3, 1, 25, 0, -200, 0.5)


@dataclass(frozen=True)
class Case:
    table: str
    K: int
    beta: float = 2
    iter_max: int = 100
    # With no rows, Octave draws the start with its own randperm.
    rows: tuple = ()
    # The library is left to find these rows by itself, as MATLAB is known to draw them.
    drawn_by_matlab: bool = False

    @property
    def X(self):
        return table(self.table)

    @property
    def start(self):
        return "matlab" if self.drawn_by_matlab else self.rows or "octave"

    @property
    def name(self):
        start = self.start if isinstance(self.start, str) else "given"
        return f"{self.table}-K{self.K}-beta{self.beta}-max{self.iter_max}-{start}"

    @property
    def alpha(self):
        return ALPHAS[Draws(self.name).integers(len(ALPHAS))]

    @property
    def call(self):
        return Call(self.X, self.K, self.iter_max, self.beta, self.alpha, self.start)

    @property
    def is_small(self):
        return self.X.size <= 5000


def _sweep(tables, ks, **options):
    """Every table with every K, taking the betas in turn."""
    pairs = zip(product(tables, ks), cycle(BETAS))
    return [Case(name, K, beta, **options) for (name, K), beta in pairs]


def _named(kinds, shapes):
    return [f"{kind}-{shape}" for kind in kinds for shape in shapes]


def _changed(name, how, amounts):
    return [f"{name}-{how}{amount}" for amount in amounts]


def _given(name, K, beta):
    return Case(name, K, beta, rows=Draws(name).rows(len(table(name)), K))


_TIED = ("tenths", "integers", "binary")
_SCALES = ("1e-170", "1e-150", "1e-30", "1e-8", "1e-4", "1e4", "1e30", "1e150")

FAMILIES = {
    "real tables": _sweep(REAL, (2, 3, 6, 10), iter_max=40),
    "betas": [Case(name, 4, beta) for name in ("iris", "blobs-200x6") for beta in BETAS],
    "ties": _sweep(_named(_TIED, ("24x2", "63x3", "65x5", "130x9", "257x17")), (2, 3, 5, 9)),
    "binary and integer columns": _sweep(_named(["mixed"], ("64x3", "150x7")), (2, 3, 4, 7)),
    "constant columns": _sweep(["constant-90x3", "constant-129x8", "same-12x3"], (1, 2, 5)),
    "duplicate rows": _sweep(_named(["copies"], ("20x2", "100x4", "70x11")), (3, 5, 8, 17)),
    "outliers": _sweep(_named(["outliers"], ("40x2", "200x6")), (2, 4, 12)),
    "one cluster": _sweep(["blobs-1x1", "blobs-1x4", "blobs-2x2", "blobs-77x5", "iris"], [1]),
    "a cluster a row": [
        Case(f"{kind}-{n}x3", n, beta)
        for kind in ("blobs", "binary")
        for n, beta in zip((2, 3, 16, 33, 70), BETAS, strict=False)
    ],
    "one column": _sweep(_named(("blobs", *_TIED), ("9x1", "200x1")), (2, 5)),
    "wide": _sweep(["blobs-12x300", "tenths-30x129", "binary-40x65", "blobs-25x1000"], (2, 5)),
    "scales": _sweep(_changed("blobs-80x4", "times", _SCALES), (3, 6))
    + _sweep(_changed("tenths-90x5", "times", _SCALES), [4])
    + _sweep(["units-120x5", "units-60x12"], (2, 4, 7)),
    "offsets": _sweep(_changed("blobs-100x4", "plus", ("1e4", "1e8", "-1e12", "1e15")), (2, 5)),
    "float32 values": _sweep(["singles-140x6"], (2, 3, 8)),
    "cut short": [
        case
        for steps in (1, 2, 3, 5)
        for case in _sweep(["blobs-400x5", "wine"], [7], iter_max=steps)
    ],
    "given starts": [
        *(_given(name, 4, beta) for name, beta in zip(REAL[:3], BETAS, strict=False)),
        *(_given(name, 6, 2) for name in _named(_TIED, ("50x4", "128x8"))),
        Case("iris", 3, rows=(1, 51, 101)),
        # These two rows of iris are equal, so the second cluster starts empty.
        Case("iris", 3, 3, rows=(102, 143, 1)),
    ],
    "MATLAB's starts": [
        Case(f"{kind}-{seen['n']}x3", seen["k"], rows=tuple(seen["rows"]), drawn_by_matlab=True)
        for kind in ("blobs", "tenths")
        for seen in START_ROWS["matlab"]
    ],
    "large": [
        Case("blobs-50000x8", 5, iter_max=30),
        Case("blobs-100000x32", 16, iter_max=3),
        Case("blobs-200003x2", 3, 3, iter_max=8),
        Case("blobs-70000x1", 6, iter_max=10),
        Case("tenths-60001x6", 7, iter_max=8),
        Case("integers-50000x12", 9, 2.5, iter_max=5),
        Case("binary-65536x10", 4, 1.5, iter_max=5),
        Case("outliers-50000x5", 6, iter_max=8),
        Case("units-50000x5", 4, 1.1, iter_max=6),
        Case("copies-50000x3", 8, iter_max=5),
        Case("blobs-50000x4-plus1e12", 5, 10, iter_max=6),
        Case("blobs-50000x4-times1e150", 5, iter_max=6),
        Case("blobs-50000x4-times1e-150", 5),
        Case("tenths-5000x7", 300, iter_max=3),
        Case("blobs-3000x400", 6, 1.25, iter_max=3),
    ],
}

CASES = list({case.name: case for family in FAMILIES.values() for case in family}.values())
