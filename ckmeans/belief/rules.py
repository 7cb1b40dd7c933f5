"""Apply a rule of combination to one column from each source."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from .._checks import Floats, Indices
from .._messages import bad_cell
from ..columns.factors import distinct_rows
from ..columns.masses import BeliefColumn
from ..kernels.combination import Combiner
from .frames import Frame
from .numbering import Numbering

RULES = "dempster", "yager", "pcr6", "mean"
MAX_ROW_PRODUCTS = 10**7  # PCR6 of three sources with 200 focal sets each needs 8 million
MAX_PRODUCTS = 5 * 10**9  # at a few nanoseconds each, longer would look like a hang
MAX_NEW_MASSES = 10**8  # beyond as many as the sources have: 1.6 GB with their sets' numbers
_FEWER_SETS = "Merge rare sets, combine fewer sources or rows at once, or use rule='mean'."


class Sources:
    """The same column from each source. Rows on which every source repeats itself count once."""

    def __init__(
        self, columns: Sequence[BeliefColumn], frame: Frame | None, name: Any, has_rows: bool
    ) -> None:
        self.name, self.has_rows = name, has_rows
        self.numbering = Numbering(columns, frame)
        matrices = [self.numbering.matrix(column) for column in columns]
        self.masses = sparse.csr_array(sparse.vstack(matrices, "csr"))
        codes = np.column_stack([column.codes for column in columns])
        self.codes, self.first_rows = distinct_rows(codes)
        offsets = np.cumsum([0, *(matrix.shape[0] for matrix in matrices[:-1])], dtype=np.intp)
        self.cells = codes[self.first_rows] + (offsets - 1)  # the rows of `masses` to combine

    def combined(self, rule: str) -> BeliefColumn:
        masses = self._mean() if rule == "mean" else self._conjunctive(rule)
        return self.numbering.column(self.codes, masses)

    def conflict(self) -> Floats:
        # The products of a total conflict add up to 1 only within rounding.
        blocks = self._blocks("dempster")
        conflicts = [np.where(sizes, conflict, 1) for _, sizes, _, _, conflict in blocks]
        return np.concatenate(conflicts)[self.codes - 1]

    def _mean(self) -> Any:
        n_rows, n_sources = self.cells.shape
        picks = np.ones(self.cells.size), self.cells.ravel(), np.arange(n_rows + 1) * n_sources
        total = sparse.csr_array(picks, (n_rows, self.masses.shape[0])) @ self.masses
        total.data /= n_sources
        return total

    def _conjunctive(self, rule: str) -> Any:
        most_masses = MAX_NEW_MASSES + int(np.diff(self.masses.indptr)[self.cells].sum())
        blocks, n_masses = [], 0
        for first, sizes, sets, masses, _ in self._blocks(rule):
            if not sizes.all():
                raise self._error(
                    first + int(sizes.argmin()),
                    "has sources in total conflict, so Dempster's rule is undefined. Give them a "
                    "reliability below 1, or use rule='yager' or 'pcr6'.",
                )
            blocks.append((sizes, sets, masses))
            n_masses += len(masses)
            self._check_pace(n_masses, first + len(sizes), most_masses, "masses in the result")
        sizes, sets, masses = map(np.concatenate, zip(*blocks, strict=True))
        start = np.concatenate([[0], sizes.cumsum()])
        return sparse.csr_array((masses, sets, start), (len(sizes), len(self.numbering.sets)))

    def _blocks(self, rule: str) -> Iterator[tuple[int, Indices, Indices, Floats, Floats]]:
        """Each block's first distinct row, and then what the kernel says of it."""
        sets = self.numbering
        kernel = Combiner(self.cells, self.masses, sets.whole, sets.intersect, MAX_ROW_PRODUCTS)
        while (first := kernel.row) < len(self.cells):
            try:
                block = kernel.next_block(rule)
            except OverflowError as error:
                problem = f"{error}, which is the limit. {_FEWER_SETS}"
                raise self._error(kernel.row, problem) from None
            self._check_pace(kernel.products, kernel.row, MAX_PRODUCTS, "products of masses")
            yield first, *block

    def _check_pace(self, count: float, n_done: int, most: int, what: str) -> None:
        """Refuse after the first block what would pass a limit only minutes later."""
        expected = count / n_done * len(self.cells)
        if expected > most:
            where = "the column" if self.name is None else f"column {self.name!r}"
            raise ValueError(
                f"At the pace of its first rows, {where} needs {expected:,.0f} {what}, and the "
                f"limit is {most:,}. {_FEWER_SETS}"
            )

    def _error(self, distinct_row: int, problem: str) -> ValueError:
        if not self.has_rows:
            return ValueError(f"The cell {problem}")
        return bad_cell(self.first_rows[distinct_row], self.name, problem)
