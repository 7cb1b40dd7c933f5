"""What a model knows of its columns, and how it reads and encodes a block of rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..kernels.recoding import recode
from ..kernels.rows import Layout
from ..kernels.sparse import SparseMatrix
from .coded import NOMINAL, ORDERED, UNCERTAIN, CodedColumn
from .directions import unit_rows
from .encoded import EncodedTable, refuse_infinity
from .factors import Codes, Factor
from .file_reading import FileReading
from .masses import BeliefColumn, as_beliefs
from .raw import RawTable
from .roles import Role
from .sparse import Numbers, is_moderate, refuse_immoderate
from .transforms import Transform

_RANKS = {NOMINAL: 0, ORDERED: 1, UNCERTAIN: 2}  # in the kernels' order


class Seen(NamedTuple):
    """What some rows hold in one coded column."""

    uncertain: bool
    values: list[Any]  # or focal sets, if it is uncertain; None stands for a missing cell
    n_cells: float  # that are filled, or as many as their sample weights stand for

    @property
    def plain_values(self) -> Collection[Any]:
        """Masses make every uncertain cell differ, so there it is the values inside that count."""
        if self.uncertain:
            return dict.fromkeys(value for subset in self.values for value in subset or ())
        values = dict.fromkeys(self.values)
        values.pop(None, None)
        return values


Vocabulary = dict[int, Seen]  # by position in the input


def seen_in(cells: Factor | BeliefColumn, weights: Floats | None = None) -> Seen:
    if isinstance(cells, BeliefColumn):
        return Seen(True, cells.focal, _counted(len(cells), weights))
    if None not in cells.values:
        return Seen(False, cells.values, _counted(len(cells.codes), weights))
    filled = np.array([False, *(value is not None for value in cells.values)]).take(cells.codes)
    n_cells = _counted(int(np.count_nonzero(filled)), None if weights is None else weights[filled])
    return Seen(False, cells.values, n_cells)


def _counted(n_rows: int, weights: Floats | None) -> float:
    return n_rows if weights is None else max(n_rows, float(weights.sum()))


def united(vocabularies: Sequence[Vocabulary]) -> Vocabulary:
    """Pool the vocabularies of blocks. A column that is uncertain in one is so in all."""
    whole = {}
    for j in vocabularies[0]:
        parts = [vocabulary[j] for vocabulary in vocabularies]
        uncertain = any(part.uncertain for part in parts)
        found = dict.fromkeys(
            frozenset([value]) if uncertain and not part.uncertain and value is not None else value
            for part in parts
            for value in part.values
        )
        whole[j] = Seen(uncertain, list(found), sum(part.n_cells for part in parts))
    return whole


class ParsedRows(NamedTuple):
    """Rows that have been read and checked, each column still in its own codes."""

    names: Sequence[Any]  # of the numeric columns
    numbers: Numbers
    coded: dict[int, Factor | BeliefColumn]
    weights: Floats | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        return {j: seen_in(cells, self.weights) for j, cells in self.coded.items()}

    def weighed(self, weights: Floats | None) -> "ParsedRows":
        """Attach sample weights, and drop the rows of weight 0 so that they affect nothing."""
        if weights is None or weights.all():
            return self._replace(weights=weights)
        rows = np.flatnonzero(weights)
        coded = {j: cells.take(rows) for j, cells in self.coded.items()}
        numbers = self.numbers[rows]
        refuse_infinity(numbers, self.names, rows)  # while the rows' numbers are still known
        return ParsedRows(self.names, numbers, coded, weights[rows])


@dataclass(frozen=True, eq=False)
class Schema:
    """`numeric` has positions in the input. `coded` is in the kernels' order of kinds."""

    names: Sequence[Any]
    numeric: Sequence[int]
    coded: tuple[CodedColumn, ...] = ()
    skip_ignorance: bool = True
    parse_text: bool = False  # an array of strings may hold numeric columns
    dropped: Sequence[int] = ()  # numeric columns of weight 0, which need not hold numbers
    left_out: Mapping[int, Role] = field(default_factory=dict)  # columns that are never read
    file_reading: FileReading | None = None  # of a model that the command fitted
    transform: Transform | None = None  # of the numeric columns, unless they stay as they are
    sparse: bool = False  # rows are compressed as they are read
    length_weights: Floats | None = None  # of the columns, if each row is scaled to length 1
    groups: Mapping[Any, Sequence[int]] = field(default_factory=dict)  # positions, by name

    def __post_init__(self) -> None:
        if self.coded:
            ordered = sorted(self.coded, key=lambda c: (_RANKS[c.kind], c.position))
            object.__setattr__(self, "coded", tuple(ordered))

    @cached_property
    def order(self) -> Indices:
        """The input position of each of the kernels' columns."""
        if not self.coded and isinstance(self.numeric, range):
            return np.arange(len(self.numeric), dtype=np.intp)
        return np.array([*self.numeric, *(column.position for column in self.coded)], np.intp)

    @cached_property
    def kernel_names(self) -> Sequence[Any]:
        if not self.coded and not self.left_out:
            return self.names
        return [self.names[j] for j in self.order.tolist()]

    @cached_property
    def group_of(self) -> Indices:
        """Each of the kernels' columns' group. One that is in none is a group by itself."""
        numbers = np.full(len(self.names), -1)
        for number, positions in enumerate(self.groups.values()):
            numbers[list(positions)] = number
        numbers[self._ungrouped] = len(self.groups) + np.arange(len(self._ungrouped))
        return numbers[self.order]

    @property
    def group_names(self) -> list[Any]:
        return [*self.groups, *(self.names[j] for j in self._ungrouped)]

    @cached_property
    def _ungrouped(self) -> list[int]:
        return sorted(set(self.order.tolist()).difference(*self.groups.values()))

    def in_input_order(self, array: NDArray[Any]) -> NDArray[Any]:
        """Put the last axis back in the user's order, with 0 for a column that was left out."""
        if not self.coded and not self.left_out:
            return array
        placed = np.zeros((*array.shape[:-1], len(self.names)), array.dtype)
        placed[..., self.order] = array
        return placed

    def in_user_units(self, centres: Floats) -> Floats:
        return centres if self.transform is None else self.transform.in_user_units(centres)

    @property
    def columns(self) -> RawTable:
        """The input's columns with no rows, for reading settings that name them."""
        columns = RawTable(dict.fromkeys(range(len(self.names)), ()))
        columns.names = None if isinstance(self.names, range) else list(self.names)
        return columns

    @property
    def roles(self) -> list[Role]:
        """What each of the input's columns was taken for."""
        roles = dict.fromkeys(self.numeric, Role.NUMBER) | dict(self.left_out)
        for column in self.coded:
            roles[column.position] = Role.ORDERED if column.kind == ORDERED else Role.CATEGORY
        return [roles[j] for j in range(len(self.names))]

    @cached_property
    def layout(self) -> Layout:
        links = None
        if self.uncertain:
            later, earlier, shares = [], [], []
            for column, span in self.uncertain.items():
                pairs = column.links(self.skip_ignorance)
                later.append(pairs[0] + span.start)
                earlier.append(pairs[1] + span.start)
                shares.append(pairs[2])
            start = np.searchsorted(np.concatenate(later), np.arange(span.stop + 1))
            links = start, np.concatenate(earlier).astype(np.intp), np.concatenate(shares)
        return Layout(
            len(self.numeric),
            sum(column.kind == NOMINAL for column in self.coded),
            [column.n_slots for column in self.coded],
            [column.costs for column in self.coded if column.costs is not None],
            links,
        )

    @cached_property
    def histogram_slots(self) -> dict[CodedColumn, slice]:
        """Where each coded column lies in a cluster's histogram."""
        return _end_to_end(self.coded)

    @cached_property
    def uncertain(self) -> dict[CodedColumn, slice]:
        """Where each uncertain column lies among a mode's masses."""
        return _end_to_end([column for column in self.coded if column.kind == UNCERTAIN])

    def slots_in(self, wider: "Schema") -> tuple[Indices, Indices]:
        """Where this schema's histogram slots, and its masses, lie in one extended from it."""
        return (
            _places(self.histogram_slots, wider.histogram_slots),
            _places(self.uncertain, wider.uncertain),
        )

    def own_columns(self, rows: RawTable) -> RawTable:
        """A model from the command finds its columns by name, and reads them as the command did."""
        if self.file_reading is None:
            return rows
        categories = {column.position: column.known_values for column in self.coded}
        return self.file_reading.read(rows, self.names, categories)

    def read(self, rows: RawTable, n_threads: int, *, learning: bool) -> ParsedRows:
        """Check a block's cells, and turn each column into numbers or into codes of its own."""
        rows = self.own_columns(rows)
        numbers = self._numbers(rows)
        if self.length_weights is not None:
            numbers = unit_rows(numbers, self.length_weights, self.kernel_names)
        if not self.coded:
            return ParsedRows(self.kernel_names, numbers, {})
        columns = sorted(self.coded, key=attrgetter("position"))
        factors = rows.factors([column.position for column in columns], n_threads)
        pairs = zip(columns, factors, strict=True)
        return ParsedRows(
            self.kernel_names, numbers, {c.position: c.read(cells, learning) for c, cells in pairs}
        )

    def _numbers(self, rows: RawTable) -> Numbers:
        """Dense rows that cannot be compressed, for having gaps perhaps, stay dense."""
        if self.sparse:
            matrix = rows.sparse_numbers(self.numeric, self.dropped)
            if is_moderate(matrix):
                return matrix
            if rows.is_sparse_matrix:
                refuse_immoderate(matrix, self.kernel_names)
        return rows.numbers(self.numeric, self.parse_text, self.dropped)

    def _may_lack_direction(self, numbers: Numbers) -> bool:
        if self.length_weights is None or not isinstance(numbers, SparseMatrix):
            return False
        return not (np.diff(numbers.starts).all() and self.length_weights.all())

    def extended(self, vocabulary: Vocabulary, *, learning: bool) -> "Schema":
        """This schema with the values of some rows added, or itself if none is new."""
        columns = []
        for column in self.coded:
            seen = vocabulary[column.position]
            columns.append(column.extended(seen.uncertain, seen.values, learning))
        return self if tuple(columns) == self.coded else replace(self, coded=tuple(columns))

    def leaving_out(self, roles: Mapping[int, Role]) -> "Schema":
        if not roles:
            return self
        return replace(
            self,
            numeric=[j for j in self.numeric if j not in roles],
            coded=tuple(column for column in self.coded if column.position not in roles),
            left_out={**self.left_out, **roles},
        )

    def encode(self, parsed: ParsedRows, n_threads: int, part: int = 0) -> EncodedTable:
        """Code a block whose values this schema has."""
        codes: Codes | None = None
        lists, has_missing = [], self._may_lack_direction(parsed.numbers)
        if self.coded:
            own_codes: list[Codes] = []
            renumberings: list[Any] = []  # indexed by those codes, which count from 1
            for column in self.coded:
                cells = parsed.coded[column.position]
                if column.kind == UNCERTAIN:
                    cells = as_beliefs(cells, column.name)
                own_codes.append(cells.codes)
                if isinstance(cells, BeliefColumn):
                    first_slot = self.uncertain[column].start
                    lists.append(column.cell_list(cells, first_slot, self.skip_ignorance))
                    has_missing |= bool((lists[-1].commitment < 1).any())
                    renumberings.append(np.arange(-1, len(lists[-1].commitment)))
                else:
                    has_missing |= None in cells.values
                    renumberings.append([0, *map(column.slots.__getitem__, cells.values)])
            codes = recode(own_codes, renumberings, n_threads)
        return EncodedTable(
            self.layout,
            self.kernel_names,
            parsed.numbers,
            codes,
            tuple(lists),
            has_missing,
            parsed.weights,
            n_threads,
            part,
        )

    def transformed(self, table: EncodedTable) -> EncodedTable:
        """The last step of the encoding, which a fit takes once it has chosen the transform."""
        return table if self.transform is None else self.transform.apply(table)


def _end_to_end(columns: Sequence[CodedColumn]) -> dict[CodedColumn, slice]:
    spans, first = {}, 0
    for column in columns:
        spans[column] = slice(first, first + column.n_slots)
        first += column.n_slots
    return spans


def _places(old: Mapping[CodedColumn, slice], new: Mapping[CodedColumn, slice]) -> Indices:
    pairs = zip(old, new.values(), strict=True)
    places = [span.start + np.arange(column.n_slots) for column, span in pairs]
    return np.concatenate([np.empty(0, np.intp), *places])
