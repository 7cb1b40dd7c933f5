"""Tables that are read a block of rows at a time, and memory maps as the plainest of them."""

import mmap
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._checks import BadRow, Floats, amounts, warn
from .inputs import Input, is_a

T = TypeVar("T")
# What to do with a block: its rows, their sample weights, and its place among the blocks.
Job = Callable[[Input, Floats | None, int], T]
# Pools the results of consecutive blocks into one of the same kind.
Combine = Callable[[list[Any]], Any] | None
# One pass of a function over blocks that have been prepared.
Pass = Callable[[Callable[[Any], Any], Combine], list[Any]]

BLOCK_CELLS = 2**22
HEAD_ROWS = 1000
FAN_IN = 16  # how many results are pooled at a time


class Outcome(NamedTuple):
    """What a job found in consecutive blocks. Rows are numbered from the first of them."""

    lengths: list[int]
    values: list[Any]
    error: Exception | None = None
    n_blank: int = 0
    first_blank: int = 0

    def shifted(self, offset: int) -> "Outcome":
        error = self.error.shifted(offset) if isinstance(self.error, BadRow) else self.error
        return self._replace(error=error, first_blank=self.first_blank + offset)

    def told(self) -> list[Any]:
        """The values, after raising or warning as a table in memory would have."""
        if self.error is not None:
            raise self.error
        if self.n_blank:
            report_blank(self.n_blank, self.first_blank)
        return self.values


_blank_rows: ContextVar[list[int] | None] = ContextVar("blank_rows", default=None)


def report_blank(count: int, first: int | str) -> None:
    """Warn of rows with no information. In a block, note them for one warning at the end."""
    if (noted := _blank_rows.get()) is not None:
        noted[:] = count, int(first)
        return
    warn(
        f"{count} rows have no information in any column that counts, the first being row {first}. "
        "They go to the largest cluster."
    )


def attempt(job: Job[Any], rows: Any, weights: Any, part: int) -> Outcome:
    """Do a job on one block, unless it is empty."""
    n = rows.shape[0]

    def work() -> Any:
        checked = None if weights is None else amounts("sample_weight", weights, n, "row")
        return job(Input(rows), checked, part)

    return _outcome([n], work) if n else Outcome([0], [])


def follow(function: Callable[[Any], Any], earlier: Outcome) -> Outcome:
    """Go on with what a job gave for one block."""
    if not earlier.values:
        return earlier
    return _outcome(earlier.lengths, partial(function, earlier.values[0]))


def _outcome(lengths: list[int], work: Callable[[], Any]) -> Outcome:
    """A user's mistake is returned, as only the whole table knows its row. None is no value."""
    blank = [0, 0]
    token = _blank_rows.set(blank)
    try:
        value = work()
    except (ValueError, TypeError) as error:
        return Outcome(lengths, [], error)
    finally:
        _blank_rows.reset(token)
    return Outcome(lengths, [] if value is None else [value], None, *blank)


def joined(combine: Combine, outcomes: Sequence[Outcome]) -> Outcome:
    """The outcome of consecutive outcomes, with the first error among them."""
    offsets = accumulate((sum(outcome.lengths) for outcome in outcomes), initial=0)
    outcomes = list(map(Outcome.shifted, outcomes, offsets))
    lengths = [length for outcome in outcomes for length in outcome.lengths]
    for outcome in outcomes:
        if outcome.error is not None:
            return Outcome(lengths, [], outcome.error)
    values = [value for outcome in outcomes for value in outcome.values]
    total = _outcome(lengths, partial(combine, values)) if combine and values else None
    return (total or Outcome(lengths, values))._replace(
        n_blank=sum(outcome.n_blank for outcome in outcomes),
        first_blank=next((outcome.first_blank for outcome in outcomes if outcome.n_blank), 0),
    )


class Blocks:
    """What the estimators ask of a table that is not in memory."""

    columns: Input  # no rows, only the columns' names and number
    lengths: list[int] | None  # of the blocks, once they are known
    n_threads: int  # for the work on one block

    def head(self) -> Input:
        """The first rows, from which the columns' kinds are taken."""
        raise NotImplementedError

    def map(self, job: Job[Any], combine: Combine = None) -> list[Any]:
        """A job's result for each block that has rows, or else the one that `combine` makes."""
        raise NotImplementedError

    def per_row(
        self, job: Job[Any], shape: tuple[int, ...], dtype: type, *, warned: bool = False
    ) -> Any:
        """Join the arrays, of this shape a row, that a job gives."""
        raise NotImplementedError

    def prepared(self, job: Job[Any], n_bytes: int) -> Pass:
        """Passes over a job's results, which would take `n_bytes` in all if they were kept."""
        return lambda function, combine: self.map(partial(_chained, job, function), combine)


def _chained(job: Job[T], function: Callable[[T], Any], *block: Any) -> Any:
    return function(job(*block))


class MappedBlocks(Blocks):
    """A memory map, cut into blocks that are handled one after another on all threads."""

    def __init__(self, X: Any, sample_weight: Any, n_threads: int) -> None:
        self.X, self.n_threads, self.columns = X, n_threads, Input(X[:0])
        self.step = max(BLOCK_CELLS // X.shape[1], 1)
        self.spans = list(pairwise([*range(0, len(X), self.step), len(X)]))
        self.lengths = [end - first for first, end in self.spans]
        # An array of the right shape is checked a block at a time, and so is never copied.
        if sample_weight is not None and getattr(sample_weight, "shape", ()) != (len(X),):
            sample_weight = amounts("sample_weight", sample_weight, len(X), "row")
        self.weights = None if sample_weight is None else np.asarray(sample_weight)

    def head(self) -> Input:
        return Input(self.X[:HEAD_ROWS])

    def map(self, job: Job[Any], combine: Combine = None) -> list[Any]:
        outcomes: list[Outcome] = []
        for outcome in self._outcomes(job):
            outcomes.append(outcome)
            if outcome.error is not None:
                break
            if len(outcomes) == FAN_IN:
                outcomes = [joined(combine, outcomes)]
        return joined(combine, outcomes).told()

    def per_row(
        self, job: Job[Any], shape: tuple[int, ...], dtype: type, *, warned: bool = False
    ) -> Any:
        result: Any = np.empty((len(self.X), *shape), dtype)

        def fill(rows: Input, weights: Floats | None, part: int) -> None:
            result[slice(*self.spans[part])] = job(rows, weights, part)

        self.map(fill)
        return result

    def _outcomes(self, job: Job[Any]) -> Iterator[Outcome]:
        for part, (first, end) in enumerate(self.spans):
            weights = None if self.weights is None else self.weights[first:end]
            yield attempt(job, self.X[first:end], weights, part)
            _release_pages(self.X)


def _mapping(array: Any) -> Any:
    """The np.memmap that opened the file which an array views, if there is one."""
    while isinstance(array, np.ndarray):
        if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap):
            return array
        array = array.base
    return None


def _release_pages(array: Any) -> None:
    """Leave the pages that were read to the system's file cache, so that the process stays small.

    A copy-on-write map would lose its owner's changes.
    """
    mapping = _mapping(array)
    if mapping.mode != "c" and hasattr(mmap, "MADV_DONTNEED"):
        mapping.base.madvise(mmap.MADV_DONTNEED)


def is_large_map(X: Any) -> bool:
    return _mapping(X) is not None and X.ndim == 2 and X.size > BLOCK_CELLS


def is_dask(X: Any) -> bool:
    kinds = ("dask.array", "Array"), ("dask.dataframe", "DataFrame"), ("dask.dataframe", "Series")
    return any(is_a(X, *kind) for kind in kinds)
