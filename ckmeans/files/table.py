"""A table as it stands in a file, and what the user said about reading it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ckmeans.columns.text import tidy, unique_names


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about a file. `None` leaves the choice to the reader."""

    sep: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: Sequence[range] = ()
    keep_rows: Sequence[range] = ()
    """Rows that are data, whatever they look like."""
    area: tuple[range, range] | None = None
    """The rows and the columns of `--range`, from 1."""
    na: Sequence[str] = ()
    empty_rows: bool = False
    """Whether a row of empty cells is a row of the table, as it is when each needs a label."""
    sheet: str | None = None
    variable: str | None = None


@dataclass(frozen=True)
class FileTable:
    """Cells as the file has them, under tidy and unique names."""

    cells: pl.DataFrame
    header: list[str]
    """The names as the file spells them."""
    rows: NDArray[np.int64]
    """Each row's number in the file, from 1."""
    dialect: dict[str, str] = field(default_factory=dict)
    """The separator and encoding, if the file was delimited text."""
    files: Any = None
    """Each row's file, if the table is part of a folder."""
    sheet: str | None = None
    """The sheet's name, if the file was a workbook."""

    @cached_property
    def nameless(self) -> set[str]:
        """The columns that the header leaves blank."""
        pairs = zip(self.cells.columns, self.header, strict=True)
        return {name for name, spelt in pairs if not tidy(spelt)}

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "FileTable":
        """Wrap a frame from a format that stores its own names and types."""
        cells = frame.rename(dict(zip(frame.columns, unique_names(frame.columns), strict=True)))
        return cls(cells, frame.columns, np.arange(1, frame.height + 1))
