"""What a table's ordinary rows look like. Every other row is known by how it differs from them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ckmeans.columns.text import tidy
from ckmeans.files.layout.grid import Grid

TOP_ROWS = 200  # titles and a header lie within these
RARE = 0.1  # what more than this share of the rows do is ordinary
# A sample of so many more rows, in so many columns, shows what a table of any size is like.
_SPREAD_ROWS, _COLUMNS = 200, 64
_FEW_PAGES = 2  # however short a table is, its header may be there so often
_GAP = re.compile(r"NA|[nN]/[aA]|NaN|nan|NULL|null|None|<NA>|#N/A|#[A-Z/0]+[!?]|[-\u2013\u2014.?]+")
_SIGNS = r"[-+\u2212\s()<>≤≥~%$€£¥₹]*"
_DIGITS = r"(\d+([.,'\u2019\s]\d{3}|,\d\d(?=,))*([.,]\d*)?|[.,]\d+)"
_NUMBER = re.compile(rf"{_SIGNS}({_DIGITS}([eE][-+]?\d+)?|[iI]nf(inity)?){_SIGNS}")
_CODE = re.compile(r"[\W_]*\d[\W\d_TZ]*")
# How a note opens: `Source: `, `# `, `* `, `(1) `, `Note that all`; but not `F: 0.5`.
_REMARK = re.compile(
    r"(?i)[#*†‡©¹²³]|//|%\s|[(\[]\w[)\]]|\d\)\s|sep=|[^\W\d][^:]{0,30}(:\s(?!0?[.,]\d)|:$|\uff1a)"
    r"|(sources?|notes?|n\.?b|quelle|fuente|fonte|nota|bron|источник)(\W+\w+){2}"
)


class Kind(Enum):
    GAP = auto()
    NUMBER = auto()
    CODE = auto()
    """Digits that are no number, such as a date or `0-4`."""
    WORD = auto()


_FIGURES = (Kind.NUMBER, Kind.CODE)


class Column(NamedTuple):
    """One column of the sample."""

    kind: Kind
    values: Counter[str]
    """Its cells, without the gaps."""
    in_data: Counter[str]
    """The same, from the rows that are surely data."""

    @property
    def novelty(self) -> float:
        """The chance that another row holds a new value: about the share that occur only once."""
        once = sum(count == 1 for count in self.values.values())
        return min(1, (once + 1) / (self.values.total() + 1))


class Row(NamedTuple):
    """One row, against the columns' profile."""

    cells: tuple[str, ...]
    numbers: list[int]
    """The columns in which it holds figures, as ordinary rows do."""
    misplaced: list[int]
    """The columns of figures in which it holds a word that no data row has."""
    familiar: list[int]
    """The columns of categories in which it holds one of them."""
    novel: list[int]
    """The columns of categories in which it holds a word that no other row has."""

    @property
    def text(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Profile:
    """The kinds and values of the first columns, from a sample of the rows."""

    def __init__(self, grid: Grid, na: Sequence[str]) -> None:
        self.grid, self.na = grid, set(map(tidy, na))
        self._cells = grid.cells[:, :_COLUMNS]
        spread = np.linspace(0, len(grid) - 1, _SPREAD_ROWS).astype(int)
        chosen = np.union1d(np.arange(min(len(grid), TOP_ROWS)), spread).tolist()
        self.sample = dict(zip(chosen, self._read(chosen), strict=True))
        self._copies = Counter(self.sample.values())
        self.usual_count = float(np.median(grid.counts[chosen]))
        self.columns = self._describe()
        self.figures = [j for j, column in enumerate(self.columns) if column.kind in _FIGURES]

    def kind(self, cell: str) -> Kind:
        return Kind.GAP if cell in self.na else _kind(cell)

    def rows(self, places: Iterable[int]) -> list[Row]:
        """The rows at these places in the grid."""
        places = list(places)
        unread = [i for i in places if i not in self.sample]
        cells = self.sample | dict(zip(unread, self._read(unread), strict=True))
        return [self._compare(cells[i]) for i in places]

    def is_annotated(self, row: Row) -> bool:
        """Whether the row opens as a note does, in a column whose cells do not."""
        j, first = next(((j, cell) for j, cell in enumerate(row.cells) if cell), (0, ""))
        if self.kind(first) is not Kind.WORD or not _REMARK.match(first):
            return False
        others = [cell for cell in self.columns[j].in_data if cell != first]
        return sum(bool(_REMARK.match(cell)) for cell in others) <= RARE * len(others)

    def _read(self, places: list[int]) -> list[tuple[str, ...]]:
        rows = self._cells[places].rows() if places else []
        return [tuple(tidy(cell) if cell else "" for cell in row) for row in rows]

    def _describe(self) -> list[Column]:
        rows = list(self.sample.values())
        # Titles and notes stand alone in their rows, and must not outvote a short table.
        voters = [row for row in rows if sum(map(bool, row)) > 1] or rows
        kinds = [self._usual_kind(cells) for cells in zip(*voters, strict=True)]
        figures = [j for j, kind in enumerate(kinds) if kind in _FIGURES]
        data = [row for row in voters if any(self.kind(row[j]) is kinds[j] for j in figures)]
        return [
            Column(kind, self._count(rows, j), self._count(data or voters, j))
            for j, kind in enumerate(kinds)
        ]

    def _count(self, rows: list[tuple[str, ...]], j: int) -> Counter[str]:
        return Counter(row[j] for row in rows if self.kind(row[j]) is not Kind.GAP)

    def _usual_kind(self, cells: Sequence[str]) -> Kind:
        # A word that stands for a gap may outnumber the numbers, so each word votes once.
        votes = Counter(self.kind(cell) for cell in cells)
        votes[Kind.WORD] = sum(self.kind(cell) is Kind.WORD for cell in set(cells))
        kind = max((*_FIGURES, Kind.WORD), key=votes.__getitem__)
        return kind if votes[kind] else Kind.GAP

    def _compare(self, cells: tuple[str, ...]) -> Row:
        row = Row(cells, [], [], [], [])
        # A header may be repeated on every page, so its own copies do not make a word familiar.
        copies = self._copies[cells]
        may_be_header = self.figures or (len(cells) > 1 and copies <= RARE * len(self.sample))
        own = copies if may_be_header else 1
        repeats = 1 + min(copies, _FEW_PAGES + RARE * len(self.sample))  # one more if it is merged
        for j, (cell, column) in enumerate(zip(cells, self.columns, strict=True)):
            kind = self.kind(cell)
            if kind is Kind.GAP:
                continue
            if column.kind in _FIGURES:
                if kind in (column.kind, Kind.NUMBER):
                    row.numbers.append(j)
                elif column.in_data[cell] <= own and column.values[cell] <= repeats:
                    row.misplaced.append(j)
            elif len(column.values) > 1 and column.in_data[cell] > own:
                row.familiar.append(j)
            elif column.novelty < 1 / 2:
                row.novel.append(j)
        return row


@lru_cache(maxsize=2**15)
def _kind(cell: str) -> Kind:
    if not cell or _GAP.fullmatch(cell):
        return Kind.GAP
    if _NUMBER.fullmatch(cell):
        return Kind.NUMBER
    return Kind.CODE if _CODE.fullmatch(cell) else Kind.WORD
