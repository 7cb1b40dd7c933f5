"""Number the focal sets of several sources, and their intersections as the kernel asks for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ..columns.cells import in_order
from ..columns.factors import Codes, distinct_rows, renumber
from ..columns.masses import BeliefColumn, Focal
from .frames import Frame, named_values

EMPTY = -1
# In all new sets, beyond as many as the sources' own hold. They take 200 MB at worst, and allow
# every subset of 17 values.
MAX_NEW_MEMBERS = 2_000_000
MOST_MERGED = 2**20  # cells x sets, up to which finding the equal cells costs next to nothing


class Numbering:
    """Single values come first, then the whole frame, then the other sets."""

    def __init__(self, sources: Sequence[BeliefColumn], frame: Frame | None) -> None:
        focal = dict.fromkeys(subset for source in sources for subset in source.focal)
        singles = [frozenset([value]) for value in in_order(frame or named_values(focal))]
        self.whole = len(singles)
        is_alias = frame is not None and len(frame) > 1
        if is_alias:
            focal.pop(frame, None)
        self.sets: list[Any] = list(dict.fromkeys([*singles, None, *focal]))
        self.numbers: dict[Focal, int] = {subset: i for i, subset in enumerate(self.sets)}
        self.numbers[frozenset()] = EMPTY
        if is_alias:
            self.numbers[frame] = self.whole
        self._room = MAX_NEW_MEMBERS + sum(map(len, filter(None, focal)))

    def intersect(self, a: int, b: int) -> int:
        common = self.sets[a] & self.sets[b]
        if common not in self.numbers:
            self._room -= len(common)
            if self._room < 0:
                raise OverflowError(
                    f"makes new focal sets that hold more than {MAX_NEW_MEMBERS:,} values in all"
                )
            self.numbers[common] = len(self.sets)
            self.sets.append(common)
        return self.numbers[common]

    def matrix(self, source: BeliefColumn) -> Any:
        """Its distinct cells x the numbered sets, sorted within each cell."""
        numbers = np.array([self.numbers.get(subset, EMPTY) for subset in source.focal])
        shape = len(source.start) - 1, len(self.sets)
        masses = sparse.csr_array((source.mass, numbers[source.index], source.start), shape)
        if not masses.has_canonical_format:
            masses = masses.copy()
            masses.sum_duplicates()
        return masses

    def column(self, codes: Codes, masses: Any) -> BeliefColumn:
        """The reverse. Every single value stays listed, so that the frame does not shrink."""
        used = np.bincount(masses.indices, minlength=len(self.sets)) > 0
        used[: self.whole] = True
        focal = [self.sets[i] for i in np.flatnonzero(used).tolist()]
        parts = masses.data, (used.cumsum() - 1)[masses.indices], masses.indptr
        masses = sparse.csr_array(parts, (masses.shape[0], len(focal)))
        if masses.shape[0] * len(focal) <= MOST_MERGED:
            merged, firsts = distinct_rows(masses.toarray())
            codes, masses = renumber(codes, merged), masses[firsts]
        return BeliefColumn.of_matrix(codes, focal, masses)
