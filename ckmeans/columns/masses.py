"""Uncertain cells: mass functions on the subsets of a column's values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .._checks import Floats, Indices
from .._messages import Advice, BadType, bad_cell
from .cells import in_order, is_missing, unhashable
from .factors import Codes, Factor, looked_up, renumber

Focal = frozenset[Any] | None  # None is the whole frame, whatever it turns out to hold

# Masses typed with two decimals are each off by up to this, which explains 0.33 three times.
ROUNDING = 0.005
MOST_ROUNDING = 0.05  # in all, so that a long list of masses cannot hide a real shortfall
LARGEST_MASS = 10_000  # fits any float. A smaller excess is told by the sum, as with percentages
TIE = 1e-9  # sums of masses this close are equal but for rounding
SHOWN = 5  # focal sets, or values of one, in a printed mass function
_NUMBERS: Any = float, Real, Decimal


class MassFunction(dict[frozenset[Any], float]):
    """A cluster's mode in an uncertain column: a dict from frozensets of values to their masses.

    Its `commitment` is the share of its cluster's cells that it rests on. The rest were unknown,
    and skipped.

    Examples
    --------
    >>> from ckmeans import BeliefKModes
    >>> mode = BeliefKModes(1).fit([["F"], ["F"], ["F"], [{"M", "C"}]]).modes_[0][0]
    >>> mode
    <F 0.75, C|M 0.25; most plausible: F>
    >>> mode.most_plausible, mode.plausibilities()["M"]
    ('F', 0.25)
    """

    commitment = 1.0

    def plausibilities(self) -> dict[Any, float]:
        """For each value, the total mass of the sets that contain it."""
        totals: dict[Any, float] = {}
        for subset, mass in self.items():
            for value in subset:
                totals[value] = totals.get(value, 0.0) + mass
        return totals

    @property
    def most_plausible(self) -> Any:
        """Of equally plausible values, the one that sorts first."""
        totals = self.plausibilities()
        top = max(totals.values(), default=0) * (1 - TIE)
        return next(iter(in_order(v for v, total in totals.items() if total >= top)), None)

    def __repr__(self) -> str:
        ranked = sorted(self.items(), key=lambda item: -item[1])
        parts = [f"{_short_set(subset)} {mass:.2f}" for subset, mass in ranked[:SHOWN]]
        if len(ranked) > SHOWN:
            parts.append(f"and {len(ranked) - SHOWN} more")
        share = f"{self.commitment:.0%}" if not 0 < self.commitment < 0.01 else "under 1%"
        basis = "" if share == "100%" else f"; rests on {share} of the cells"
        return f"<{', '.join(parts)}; most plausible: {self.most_plausible}{basis}>"


def _short_set(subset: frozenset[Any]) -> str:
    if len(subset) > SHOWN:
        return f"one of {len(subset)}"
    return "|".join(map(str, in_order(subset)))


@dataclass(frozen=True, eq=False, repr=False)
class BeliefColumn:
    """A column of uncertain cells, held as arrays with no Python object for each cell.

    Build one with `parse_column`, `from_probabilities`, `from_masses`, `from_mat`,
    `discount_column` or `combine`, and pass it to an estimator in a dict of columns. It has a
    length, and `column[i]` gives the masses of row i.

    Notes
    -----
    Row i holds distinct cell `c = codes[i] - 1`, which gives `mass[at]` to `focal[index[at]]` for
    each `at` in `start[c]:start[c + 1]`.

    Examples
    --------
    >>> from ckmeans import belief
    >>> column = belief.parse_column(["bike", "car: 0.75; *: 0.25", "bike"], "or")
    >>> column
    BeliefColumn(3 rows, 2 distinct cells)
    >>> column[1]
    {frozenset({'car'}): 0.75, None: 0.25}
    """

    codes: Codes
    focal: list[Focal]
    start: Indices
    index: Indices
    mass: Floats

    @classmethod
    def of_matrix(cls, codes: Codes, focal: list[Focal], masses: Any) -> "BeliefColumn":
        """The reverse of `matrix`."""
        start, index = masses.indptr.astype(np.intp), masses.indices.astype(np.intp)
        return cls(codes, focal, start, index, masses.data)

    def matrix(self) -> Any:
        """The distinct cells x the focal sets, as a sparse array that shares this one's masses."""
        from scipy import sparse

        shape = len(self.start) - 1, len(self.focal)
        return sparse.csr_array((self.mass, self.index, self.start), shape)

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        return f"BeliefColumn({len(self)} rows, {len(self.start) - 1} distinct cells)"

    def __getitem__(self, rows: Any) -> Any:
        """One cell as a dict of masses, or a column of the rows selected."""
        if not isinstance(rows, int | np.integer):
            return self.take(rows)
        cell = int(self.codes[rows]) - 1
        span = range(self.start[cell], self.start[cell + 1])
        return {self.focal[self.index[at]]: float(self.mass[at]) for at in span}

    def take(self, rows: Any) -> "BeliefColumn":
        """Those rows, with only the cells and focal sets that they use."""
        codes, cells = looked_up(self.codes[rows], lambda code: code - 1)
        start, at = spans(self.start, np.array(cells, np.intp))
        used, index = np.unique(self.index[at], return_inverse=True)
        return BeliefColumn(codes, [self.focal[i] for i in used], start, index, self.mass[at])

    def first_row(self, focal: int) -> int:
        """The first row that gives mass to `self.focal[focal]`."""
        cells = np.searchsorted(self.start, np.flatnonzero(self.index == focal), side="right")
        return int(np.argmax(np.isin(self.codes, cells)))

    def checked(self, name: Any) -> "BeliefColumn":
        """Refuse bad masses, and rescale those that are off by typed rounding."""
        sizes = np.diff(self.start)
        cell_of = np.repeat(np.arange(len(sizes)), sizes)
        totals = np.bincount(cell_of, self.mass, len(sizes))
        negative = np.bincount(cell_of, ~(self.mass >= 0), len(sizes)) > 0
        allowed = np.minimum(ROUNDING * sizes, MOST_ROUNDING) + TIE
        bad = negative | ~(np.abs(totals - 1) <= allowed)
        if bad.any():
            row = int(np.argmax(bad[self.codes - 1]))
            cell = int(self.codes[row]) - 1
            if negative[cell]:
                problem = "has a mass that is negative or NaN. Masses lie between 0 and 1."
                raise bad_cell(row, name, problem)
            problem = f"has masses that sum to {totals[cell]:.12g}, not 1."
            remedy = "Rescale them, or give the remainder to {} to mean 'unknown'."
            advice = Advice(remedy.format("the whole frame (the key None)"), remedy.format("*"))
            raise bad_cell(row, name, problem, advice=advice)
        return replace(self, mass=self.mass / totals[cell_of])


def spans(start: Indices, cells: Indices) -> tuple[Indices, Indices]:
    """Select rows of a CSR matrix: their new offsets, and where their entries were."""
    sizes = start[cells + 1] - start[cells]
    new_start = np.concatenate([[0], np.cumsum(sizes)]).astype(np.intp)
    return new_start, np.repeat(start[cells] - new_start[:-1], sizes) + np.arange(new_start[-1])


def as_beliefs(
    column: Factor | BeliefColumn, name: Any, frame: Collection[Any] = ()
) -> BeliefColumn:
    """Read a factor's values as certain, set-valued, mass-valued or unknown cells.

    `frame` has any values that the column is already known to take.
    """
    if isinstance(column, BeliefColumn):
        return column
    cells: dict[frozenset[tuple[Focal, float]], int] = {}
    focal: dict[Focal, int] = {}
    codes, start, index = [], [0], []
    mass: list[float] = []
    for i, value in enumerate(column.values):
        try:
            masses = mass_function(value)
        except ValueError as error:
            raise bad_cell(column.first_row(i), name, str(error), BadType) from None
        except TypeError:
            raise unhashable(value, column.first_row(i), name) from None
        codes.append(cells.setdefault(frozenset(masses.items()), len(cells) + 1))
        if len(cells) == len(start):
            index += [focal.setdefault(subset, len(focal)) for subset in masses]
            mass += masses.values()
            start.append(len(mass))
    if any(isinstance(value, tuple) for subset in focal for value in subset or ()):
        _refuse_tuples_as_sets(column, name, frame)
    return BeliefColumn(
        renumber(column.codes, codes),
        list(focal),
        np.array(start, np.intp),
        np.array(index, np.intp),
        np.array(mass, np.float64),
    ).checked(name)


def _refuse_tuples_as_sets(column: Factor, name: Any, frame: Collection[Any]) -> None:
    """A tuple among a dict's keys was meant as a set, unless it is a value somewhere else."""
    values, keys = set(frame), []
    for i, cell in enumerate(column.values):
        for key in cell if isinstance(cell, Mapping) else [cell]:
            if isinstance(key, tuple) and key is not cell:
                keys.append((i, key))
            else:
                values.update(key if isinstance(key, set | frozenset) else [key])
    for i, key in keys:
        if key not in values:
            raise bad_cell(column.first_row(i), name, tuple_problem(key), BadType)


def tuple_problem(key: tuple[Any, ...]) -> str:
    return (
        f"has the tuple {key!r:.60}, which is not one of the values. Write frozenset({key!r:.60}) "
        f"for 'one of these', or frozenset([{key!r:.60}]) if it is a single value."
    )


def mass_function(cell: Any) -> dict[Focal, float]:
    """A cell's masses by focal set. A ValueError completes the sentence 'The cell ...'."""
    if not isinstance(cell, Mapping):
        return {focal_set(cell): 1.0}
    masses: dict[Focal, float] = {}
    for key, mass in cell.items():
        if not isinstance(mass, _NUMBERS):
            raise ValueError(
                f"has the mass {mass!r:.40}. A cell argument must be a string or other value, a "
                "set of them, or a dict whose masses are each a number."
            )
        if is_missing(mass) or not 0 <= mass <= LARGEST_MASS:
            raise ValueError(
                f"has the mass {mass!s:.40}. A mass cannot be negative, NaN or above 1."
            )
        if mass:
            subset = focal_set(key)
            masses[subset] = masses.get(subset, 0.0) + float(mass)
    return masses


def focal_set(key: Any) -> Focal:
    if not isinstance(key, set | frozenset):
        return None if is_missing(key) else frozenset([key])
    if not key:
        raise ValueError("puts mass on the empty set. Use None to mean 'unknown'.")
    if any(map(is_missing, key)):
        raise ValueError("has a gap inside a set. Use None by itself to mean 'unknown'.")
    return frozenset(key)
