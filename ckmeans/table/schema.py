"""What a model knows of its columns, and how it reads and encodes a block of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..kernels.rows import Layout
from .columns import NOMINAL, ORDERED, UNCERTAIN, Column
from .factors import Codes, Factor, code_type, renumber
from .inputs import Input
from .masses import BeliefColumn, Indices, as_beliefs
from .table import Table, refuse_infinity

# For each coded column, by position: whether it is uncertain, and its values or focal sets.
Vocabulary = dict[int, tuple[bool, list[Any]]]


def united(vocabularies: Sequence[Vocabulary]) -> Vocabulary:
    """Pool the vocabularies of blocks. A column that is uncertain in one is so in all."""
    whole = {}
    for j in vocabularies[0]:
        parts = [vocabulary[j] for vocabulary in vocabularies]
        uncertain = any(as_sets for as_sets, _ in parts)
        found = dict.fromkeys(
            frozenset([value]) if uncertain and not as_sets and value is not None else value
            for as_sets, values in parts
            for value in values
        )
        whole[j] = uncertain, list(found)
    return whole


class Block(NamedTuple):
    """Rows that have been read and checked, each column still in its own codes."""

    names: Sequence[Any]  # of the numeric columns
    numbers: NDArray[Any]
    coded: dict[int, Factor | BeliefColumn]
    weights: Floats | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        return {
            j: (True, cells.focal) if isinstance(cells, BeliefColumn) else (False, cells.values)
            for j, cells in self.coded.items()
        }

    def weighed(self, weights: Floats | None) -> "Block":
        """Attach sample weights, and drop the rows of weight 0 so that they affect nothing."""
        if weights is None or weights.all():
            return self._replace(weights=weights)
        rows = np.flatnonzero(weights)
        coded = {j: cells.take(rows) for j, cells in self.coded.items()}
        numbers = self.numbers[rows]
        refuse_infinity(numbers, self.names, rows)  # while the rows' numbers are still known
        return Block(self.names, numbers, coded, weights[rows])


@dataclass(frozen=True, eq=False)
class Schema:
    """`numeric` has positions in the input. `coded` is in the kernels' order of kinds."""

    names: Sequence[Any]
    numeric: Sequence[int]
    coded: tuple[Column, ...] = ()
    skip_ignorance: bool = True
    parse_text: bool = False  # an array of strings may hold numeric columns
    dropped: Sequence[int] = ()  # numeric columns of weight 0, which need not hold numbers

    def __post_init__(self) -> None:
        ranks = NOMINAL, ORDERED, UNCERTAIN
        ordered = sorted(self.coded, key=lambda c: (ranks.index(c.kind), c.position))
        object.__setattr__(self, "coded", tuple(ordered))

    @cached_property
    def order(self) -> Indices:
        """The input position of each of the kernels' columns."""
        return np.array([*self.numeric, *(column.position for column in self.coded)], np.intp)

    @cached_property
    def kernel_names(self) -> list[Any]:
        return [self.names[j] for j in self.order.tolist()]

    def in_input_order(self, array: NDArray[Any]) -> NDArray[Any]:
        """Put the last axis back in the user's order."""
        return array.take(np.argsort(self.order), axis=-1) if self.coded else array

    @cached_property
    def layout(self) -> Layout:
        links = None
        if self.uncertain:
            later, earlier, shares = [], [], []
            for column, first in self.uncertain:
                pairs = column.links(self.skip_ignorance)
                later.append(pairs[0] + first)
                earlier.append(pairs[1] + first)
                shares.append(pairs[2])
            offsets = np.arange(first + len(column.values) + 2)
            start = np.searchsorted(np.concatenate(later), offsets)
            links = start, np.concatenate(earlier).astype(np.intp), np.concatenate(shares)
        return Layout(
            len(self.numeric),
            sum(column.kind == NOMINAL for column in self.coded),
            [len(column.values) + 1 for column in self.coded],
            [column.costs for column in self.coded if column.costs is not None],
            links,
        )

    @cached_property
    def uncertain(self) -> list[tuple[Column, int]]:
        """The uncertain columns, each with the place of its slot 0 among a mode's masses."""
        found, first = [], 0
        for column in self.coded:
            if column.kind == UNCERTAIN:
                found.append((column, first))
                first += len(column.values) + 1
        return found

    def slots_in(self, wider: "Schema") -> Indices:
        """Where each of this schema's histogram slots lies in one extended from it."""
        firsts = np.cumsum([0, *(len(column.values) + 1 for column in wider.coded)])
        spans = [firsts[i] + np.arange(len(c.values) + 1) for i, c in enumerate(self.coded)]
        return np.concatenate([np.empty(0, np.intp), *spans])

    def read(self, source: Input, n_threads: int, *, learning: bool) -> Block:
        numbers = source.numbers(self.numeric, self.parse_text, self.dropped)
        if not self.coded:
            return Block(self.kernel_names, numbers, {})
        columns = sorted(self.coded, key=lambda column: column.position)
        factors = source.factors([column.position for column in columns], n_threads)
        pairs = zip(columns, factors, strict=True)
        return Block(
            self.kernel_names, numbers, {c.position: c.read(cells, learning) for c, cells in pairs}
        )

    def extended(self, vocabularies: Sequence[Vocabulary], *, learning: bool) -> "Schema":
        """This schema with the values of some blocks added, or itself if none is new."""
        whole = vocabularies[0] if len(vocabularies) == 1 else united(vocabularies)
        columns = [column.extended(*whole[column.position], learning) for column in self.coded]
        return self if tuple(columns) == self.coded else replace(self, coded=tuple(columns))

    def encode(self, block: Block, n_threads: int, part: int = 0) -> Table:
        """Code a block whose values this schema has."""
        codes: Codes | None = None
        lists, has_gaps = [], False
        if self.coded:
            renumberings, own_codes = [], []
            first_slots = dict(self.uncertain)
            for column in self.coded:
                cells = block.coded[column.position]
                if column.kind == UNCERTAIN:
                    cells = as_beliefs(cells, column.name)
                own_codes.append(cells.codes)
                if isinstance(cells, BeliefColumn):
                    lists.append(column.cell_list(cells, first_slots[column], self.skip_ignorance))
                    has_gaps |= bool((lists[-1].commitment < 1).any())
                    renumberings.append(np.arange(len(lists[-1].commitment)))
                else:
                    has_gaps |= None in cells.values
                    renumberings.append(np.array([column.slots[v] for v in cells.values], np.intp))
            n_codes = 1 + np.concatenate(renumberings).max(initial=0)
            codes = np.empty((len(self.coded), len(block.numbers)), code_type(n_codes))
            for own, new, out in zip(own_codes, renumberings, codes, strict=True):
                renumber(own, new, out)
        return Table(
            self.layout,
            self.kernel_names,
            block.numbers,
            codes,
            tuple(lists),
            has_gaps,
            block.weights,
            n_threads,
            part,
        )
