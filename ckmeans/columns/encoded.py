"""An encoded table: what the algorithms work on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from .._messages import bad_cell
from ..kernels.assign import Tiles
from ..kernels.rows import Cells, Layout, Rows
from ..kernels.sparse import SparseMatrix
from .factors import Codes, code_type, distinct_rows, looked_up
from .masses import spans
from .sparse import Numbers, as_dense, first_copies, stacked

CHECKED_CELLS = 2**18  # at a time, so that looking for a bad cell takes no memory to speak of


class CellList(NamedTuple):
    """The distinct cells of an uncertain column, in CSR form, each scaled to sum to 1."""

    start: Indices
    slot: NDArray[np.int32]
    mass: Floats
    commitment: Floats

    def take(self, cells: Indices) -> "CellList":
        start, at = spans(self.start, cells)
        return CellList(start, self.slot[at], self.mass[at], self.commitment[cells])


def join_cells(lists: Sequence[CellList]) -> tuple[Indices, CellList]:
    """Put lists end to end. Also returns where each begins."""
    first = np.cumsum([0, *(len(cells.commitment) for cells in lists)], dtype=np.intp)
    start = np.concatenate([[0], *(np.diff(cells.start) for cells in lists)]).cumsum()
    _, *parts = zip(*lists, strict=True)
    return first, CellList(start.astype(np.intp), *map(np.concatenate, parts))


@dataclass(frozen=True, eq=False)
class EncodedTable:
    """Numbers (rows x columns) and codes (columns x rows), in the order of the layout.

    The numbers are an array or, with no codes beside them, a `SparseMatrix`.
    """

    layout: Layout
    names: Sequence[Any]
    numbers: Any
    codes: Codes | None = None
    cells: tuple[CellList, ...] = ()
    has_missing: bool = False  # in the coded columns; of sparse rows, that an empty one is blank
    weights: Floats | None = None
    n_threads: int = 1
    part: int = 0  # its place among the blocks of a larger table

    def __len__(self) -> int:
        return len(self.numbers)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def rows(self) -> Rows:
        """The kernels' view."""
        cells = None
        if self.cells:
            first, joined = join_cells(self.cells)
            cells = Cells(self.layout, first, *joined)
        return Rows(self.layout, self.numbers, self.codes, cells, self.weights, self.has_missing)

    @cached_property
    def tiles(self) -> Tiles:
        """Room for a float32 copy of the numbers, which pays if they are scanned many times."""
        return Tiles(self.rows)

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.numbers, SparseMatrix)

    def dense(self) -> "EncodedTable":
        """For what must look at every cell."""
        return (
            replace(self, numbers=as_dense(self.numbers), has_missing=False)
            if self.is_sparse
            else self
        )

    def blank(self, multiplicity: Floats) -> NDArray[np.bool_]:
        """Mark the rows that have nothing in any column that counts."""
        if not self.is_sparse:
            return self.rows.blank(multiplicity)
        if not self.has_missing:
            return np.zeros(len(self), bool)
        return np.asarray(self.numbers.squared_lengths(multiplicity) == 0)

    def take(self, rows: Indices | slice) -> "EncodedTable":
        numbers = self.numbers
        is_packed = isinstance(numbers, np.ndarray) and numbers.flags.c_contiguous
        # `take` is quicker, but would first copy a whole array of any other layout.
        by_take = is_packed and not isinstance(rows, slice)
        numbers = numbers.take(rows, axis=0) if by_take else numbers[rows]
        codes, cells = self.codes, list(self.cells)
        if codes is not None:
            codes = codes[:, rows].copy() if isinstance(rows, slice) else codes.take(rows, axis=1)
            for i, column in enumerate(cells):
                # A few rows should not carry a million distinct cells with them.
                if len(column.commitment) > 2 * len(numbers):
                    renumbered, used = looked_up(codes[self.layout.n_modes + i], int)
                    codes[self.layout.n_modes + i] = renumbered - 1
                    cells[i] = column.take(np.array(used, np.intp))
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, numbers=numbers, codes=codes, cells=tuple(cells), weights=weights)

    def without_blank_rows(self, multiplicity: Floats) -> "EncodedTable":
        """The rows that have something in a column that counts."""
        if not (self.has_missing or self.layout.n_numeric):
            return self
        blank = self.blank(multiplicity)
        if not blank.any():
            return self
        self.refuse_infinity()  # while the rows' numbers are still the user's
        return self.take(np.flatnonzero(~blank))

    def in_canonical_order(self) -> "EncodedTable":
        """The rows in an order that their cells alone decide, and that follows no column."""
        d = self.layout.n_numeric
        factors = np.random.default_rng(0).integers(
            2**63, size=self.layout.n_columns, dtype=np.uint64
        )
        bits = np.nan_to_num(self.numbers.astype(np.float64) + 0.0).view(np.uint64)
        keys = ((bits ^ (bits >> np.uint64(32))) * factors[:d]).sum(axis=1)
        if self.codes is not None:
            certain = self.codes[: self.layout.n_modes].T.astype(np.uint64)
            keys += (certain * factors[d : d + self.layout.n_modes]).sum(axis=1)
        return self.take(np.argsort(keys, kind="stable"))

    def distinct_rows(self) -> Indices:
        """The first of each set of identical rows."""
        if self.is_sparse:
            return first_copies(self.numbers)
        parts = [self.numbers + 0.0] + ([] if self.codes is None else [self.codes.T])
        return distinct_rows(np.hstack([np.ascontiguousarray(p).view(np.uint8) for p in parts]))[1]

    def refuse_infinity(self, *, or_nan: bool = False) -> None:
        refuse_infinity(self.numbers, self.names, range(len(self)), or_nan=or_nan)


def refuse_infinity(
    numbers: Numbers, names: Sequence[Any], rows: Any, *, or_nan: bool = False
) -> None:
    """Name the first cell that is not finite, if any. `rows` has the user's row numbers."""
    if isinstance(numbers, SparseMatrix):
        return  # its entries were checked when it was read
    step = 1 + CHECKED_CELLS // max(1, numbers.shape[1])
    for first in range(0, len(numbers), step):
        block = numbers[first : first + step]
        bad = ~np.isfinite(block) if or_nan else np.isinf(block)
        if bad.any():
            row, j = np.argwhere(bad)[0].tolist()
            found = "NaN" if np.isnan(block[row, j]) else "infinite (Inf)"
            remedy = "drop the row" if or_nan else "make it NaN to mean a gap"
            raise bad_cell(rows[first + row], names[j], f"is {found}. Correct it, or {remedy}.")


def join_tables(tables: Sequence[EncodedTable]) -> EncodedTable:
    """Stack blocks that were encoded by one schema."""
    first = tables[0]
    if len(tables) == 1:
        return first
    codes, cells = None, []
    if first.codes is not None:
        parts = [np.array(table.codes, np.int32) for table in tables]
        for i in range(len(first.cells)):
            offsets, joined = join_cells([table.cells[i] for table in tables])
            cells.append(joined)
            for part, offset in zip(parts, offsets, strict=False):
                part[first.layout.n_modes + i] += offset
        codes = np.concatenate(parts, axis=1)
        codes = np.ascontiguousarray(codes, code_type(codes.max(initial=0) + 1))
    weighted = any(table.weights is not None for table in tables)
    return replace(
        first,
        numbers=stacked([table.numbers for table in tables]),
        codes=codes,
        cells=tuple(cells),
        has_missing=any(table.has_missing for table in tables),
        weights=np.concatenate([table.row_weights for table in tables]) if weighted else None,
    )


def numeric_table(numbers: NDArray[Any], n_threads: int) -> EncodedTable:
    return EncodedTable(
        Layout(numbers.shape[1]), range(numbers.shape[1]), numbers, n_threads=n_threads
    )
