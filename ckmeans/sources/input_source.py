"""The user's table, wherever it lies: what can be asked of it before it is encoded."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats
from ..columns.raw import RawTable
from ..columns.schema import Schema, Vocabulary
from .source import Source

T = TypeVar("T")
# What to do with a block: its rows, their sample weights, and its place among the blocks.
Job = Callable[[RawTable, Floats | None, int], T]
# The same, with those rows of a second table in place of the weights.
PairJob = Callable[[RawTable, RawTable, int], Any]
# Pools the results of consecutive blocks into one of the same kind.
Combine = Callable[[list[Any]], Any] | None


class Survey(NamedTuple):
    vocabulary: Vocabulary
    n_rows: int
    n_kept: int  # rows whose weight is not 0


class InputSource(ABC):
    columns: RawTable  # has the columns' names and number, and perhaps no rows
    n_threads: int  # for work in this process
    block_threads: int  # for the work on one block

    @abstractmethod
    def head(self) -> RawTable:
        """At least the first rows, from which the columns' roles are taken."""

    @abstractmethod
    def map(self, job: Job[Any], combine: Combine = None) -> list[Any]:
        """A job's result for each block that has rows, or else the one that `combine` makes."""

    @abstractmethod
    def per_row(self, job: Job[Any], shape: tuple[int, ...], dtype: type) -> Any:
        """Join the arrays, of this shape a row, that a job gives."""

    @abstractmethod
    def survey(self, schema: Schema) -> Survey:
        """Read and check the rows, and find the values of the coded columns."""

    @abstractmethod
    def encoded(self, schema: Schema, survey: Survey) -> Source:
        """The surveyed rows whose weight is not 0, under a schema that has their values."""

    @abstractmethod
    def all_at_once(self, refusal: str) -> tuple[RawTable, Floats | None]:
        """All the rows and their weights, or else a TypeError with this message."""

    def fitted_labels(self, predict: Job[Any], some_are_blank: bool) -> Any:
        """The labels of a fit's own rows."""
        return self.per_row(predict, (), np.int32)

    def look_up(self, values: NDArray[Any], indices: Any) -> Any:
        """`values[indices]` for a result of `per_row`, which stays lazy if it is."""
        return values[indices]

    def map_beside(self, other: "InputSource") -> Callable[[PairJob], list[Any]] | None:
        """A `map` over both tables at once, if they are columns of one lazy table."""
        return None

    def require_fixed_order(self, argument: str) -> None:  # noqa: B027
        """Refuse to match `argument` with the rows by position, if each pass orders them anew."""


def refuse_empty(shape: tuple[int, int]) -> None:
    # scikit-learn's checks look for these words.
    for size, what in (shape[1], "feature"), (shape[0], "sample"):
        if not size:
            raise ValueError(
                f"X is empty: found 0 {what}(s) (shape={shape}) while a minimum of 1 is required."
            )
