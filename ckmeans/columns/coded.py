"""A categorical column's vocabulary, and the coding of its cells."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from .._checks import Floats
from .._messages import Advice, advised, bad_cell
from .cells import are_simple, in_order, is_uncertain, unhashable
from .encoded import CellList
from .factors import Factor, check_categories
from .masses import BeliefColumn, MassFunction, as_beliefs
from .times import Times, times_among

NOMINAL, ORDERED, UNCERTAIN = "nominal", "ordered", "uncertain"
MAX_OVERLAPS = 50_000_000  # pairs of focal sets, which then take about a gigabyte


def _add_to(parameter: str) -> Advice:
    return Advice(f"Add it to {parameter}.", f"Correct it, or fit with it in --set {parameter}.")


class _Slots(dict[Any, int]):
    """Each value's slot. A date is found in any of its forms."""

    @cached_property
    def times(self) -> Times:
        return Times(self)

    def __missing__(self, value: Any) -> int:
        if (slot := self.get(self.times.usual(value))) is None:
            raise KeyError(value)
        return slot


@dataclass(frozen=True, eq=False)
class CodedColumn:
    """Slot i + 1 stands for `values[i]`, which in an uncertain column is a focal set.

    Values are only ever appended, so a model's slots keep their meaning.
    """

    position: int
    name: Any
    kind: str = NOMINAL
    values: tuple[Any, ...] = ()
    costs: Floats | None = None  # between the slots of an ordered column
    frame: frozenset[Any] = frozenset()  # what "unknown" ranges over
    closed: bool = False  # the user listed the values, so learning adds none
    takes_sets: bool = False  # a set is an uncertain cell here, not a category

    @property
    def n_slots(self) -> int:
        return len(self.values) + 1

    @property
    def known_values(self) -> Collection[Any]:
        """The plain values that the fit has met."""
        return self.frame if self.kind == UNCERTAIN else self.values

    @cached_property
    def slots(self) -> _Slots:
        slots = _Slots(zip(self.values, count(1)))
        slots[None] = 0
        return slots

    def usual(self, value: Any) -> Any:
        """A value or focal set, with any date in the form that this column knows it in."""
        return self.slots.times.usual(value)

    def read(self, cells: Factor | BeliefColumn, learning: bool) -> Factor | BeliefColumn:
        """Check a block's cells, and bring them into the form that this column needs."""
        takes_any = self.kind == NOMINAL and not self.closed
        if takes_any and isinstance(cells, Factor) and are_simple(cells.values):
            return cells
        uncertain = isinstance(cells, BeliefColumn) or (
            self.takes_sets and any(map(is_uncertain, cells.values))
        )
        if self.kind == UNCERTAIN or (uncertain and learning and self.may_turn_uncertain):
            beliefs = as_beliefs(cells, self.name, self.frame)
            if self.closed and learning:
                self._check_frame(beliefs)
            return beliefs
        if uncertain or isinstance(cells, BeliefColumn):
            raise self._only_certain()
        for i, value in enumerate(cells.values):
            try:
                known = value in self.slots and not isinstance(value, set)
                hash(value)
            except TypeError:
                raise unhashable(value, cells.first_row(i), self.name) from None
            if self.closed and not known and self.usual(value) not in self.slots:
                problem = f"is {value!r}, which its cost table lacks."
                raise bad_cell(
                    cells.first_row(i), self.name, problem, advice=_add_to("category_costs")
                )
        return cells

    def _check_frame(self, beliefs: BeliefColumn) -> None:
        for i, subset in enumerate(beliefs.focal):
            if subset is not None and (strangers := self.usual(subset) - self.frame):
                problem = f"has {in_order(strangers)[0]!r}, which is not in its frame."
                raise bad_cell(beliefs.first_row(i), self.name, problem, advice=_add_to("frames"))

    def _only_certain(self) -> ValueError:
        problem = (
            f"Column {self.name!r} has uncertain cells, but this model takes only certain ones "
            "there."
        )
        advice = Advice(
            "Use BeliefKModes, or give KPrototypes the column's values in frames.",
            "Fit without --or, or without --set category_costs.",
        )
        return advised(ValueError, problem, advice)

    @property
    def may_turn_uncertain(self) -> bool:
        return self.takes_sets and self.kind == NOMINAL and not self.values

    def extended(self, uncertain: bool, found: Collection[Any], learning: bool) -> "CodedColumn":
        """Add a block's values or focal sets. Only learning widens the frame."""
        new = self._unknown(found)
        if times_among(new):
            found = list(map(Times(self.values, new).usual, found))
            new = self._unknown(found)
        if self.kind != UNCERTAIN and not uncertain:
            return self._with(new, self.frame)
        if self.kind != UNCERTAIN and not self.may_turn_uncertain:
            raise self._only_certain()
        subsets = {s if uncertain else frozenset([s]) for s in found if s is not None}
        frame = self.frame.union(*subsets) if learning else self.frame
        if len(frame) > 1:
            subsets.discard(frame)
        if learning:
            subsets.update(frozenset([value]) for value in frame)
        column = self if self.kind == UNCERTAIN else replace(self, kind=UNCERTAIN)
        return column._with(self._unknown(subsets), frame)

    def _unknown(self, found: Collection[Any]) -> set[Any]:
        return set(found).difference(self.values, [None])

    def _with(self, new: set[Any], frame: frozenset[Any]) -> "CodedColumn":
        if not new:
            return self
        check_categories(self.name, len(self.values) + len(new))
        values = (*self.values, *in_order(new))
        # Not `replace`, which takes longer than all else that a fit does with a short column.
        return CodedColumn(
            self.position,
            self.name,
            self.kind,
            values,
            self.costs,
            frame,
            self.closed,
            self.takes_sets,
        )

    def mass_function(self, masses: Floats) -> MassFunction:
        """Name the masses of this column's slots."""
        found = MassFunction()
        for slot in np.argsort(-masses, kind="stable")[: np.count_nonzero(masses)].tolist():
            subset = self.values[slot - 1] if slot else self.frame
            found[subset] = found.get(subset, 0.0) + float(masses[slot])
        return found

    def cell_list(self, cells: BeliefColumn, first_slot: int, skip_ignorance: bool) -> CellList:
        """The distinct cells over this column's slots, which start at `first_slot`."""
        whole = self.frame if len(self.frame) > 1 else None
        focal = map(self.usual, cells.focal)
        slot_of = np.array([0 if s == whole else self.slots[s] for s in focal], np.int32)
        slot, mass, sizes = slot_of[cells.index], cells.mass, np.diff(cells.start)
        cell_of = np.repeat(np.arange(len(sizes)), sizes)
        unknown = slot == 0
        commitment = np.ones(len(sizes))
        if unknown.any():
            ignorance = np.bincount(cell_of[unknown], mass[unknown], len(sizes))
            cell_of, slot, mass = cell_of[~unknown], slot[~unknown], mass[~unknown]
            if skip_ignorance:
                committed = np.bincount(cell_of, mass, len(sizes))
                commitment = np.where(ignorance > 0, committed, 1.0)
                mass = mass / commitment[cell_of]
            else:
                # None and a set of every value both mean the frame, and share one entry.
                ignorant = np.flatnonzero(ignorance)
                at = np.searchsorted(cell_of, ignorant)
                slot, mass = np.insert(slot, at, 0), np.insert(mass, at, ignorance[ignorant])
                cell_of = np.insert(cell_of, at, ignorant)
        start = np.searchsorted(cell_of, np.arange(len(sizes) + 1))
        return CellList(start, slot + np.int32(first_slot), mass, commitment)

    def links(self, skip_ignorance: bool) -> tuple[Any, Any, Floats]:
        """The pairs of slots that overlap, later then earlier, and their Jaccard index."""
        subsets = [frozenset() if skip_ignorance else self.frame, *self.values]
        sizes = np.array([len(subset) for subset in subsets])
        if not sizes[0] and sizes.max() <= 1:
            return np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
        from scipy import sparse

        ids: dict[Any, int] = {}
        members = [ids.setdefault(value, len(ids)) for subset in subsets for value in subset]
        if min(np.square(np.bincount(members)).sum(), len(subsets) ** 2) > 2 * MAX_OVERLAPS:
            raise ValueError(
                f"Column {self.name!r} has {len(self.values):,} focal sets, with more than "
                f"{MAX_OVERLAPS:,} overlapping pairs. Merge rare sets, or call them unknown."
            )
        offsets = np.concatenate([[0], sizes.cumsum()])
        holds = sparse.csr_array((np.ones(len(members), np.int32), members, offsets))
        shared = sparse.tril(holds @ holds.T, -1, "csr")
        # Members were numbered in hash order, which must not reach the order of any sum.
        shared.sort_indices()
        later, earlier = np.repeat(np.arange(len(sizes)), np.diff(shared.indptr)), shared.indices
        return later, earlier, shared.data / (sizes[later] + sizes[earlier] - shared.data)
