"""What a job found in some blocks, told as a table in memory would tell it: once, by its row."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

from .._checks import amounts
from .._messages import COUNTED_FROM_ZERO, Advice, BadRow, advised, warn
from ..columns.raw import RawTable
from .input_source import Combine, Job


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
    problem = (
        f"{count} rows have no information in any column that counts, the first being row {first}. "
        "They go to the largest cluster."
    )
    warn(advised(UserWarning, problem, Advice("", COUNTED_FROM_ZERO)))


def attempt(job: Job[Any], rows: Any, weights: Any, part: int) -> Outcome:
    """Do a job on one block, unless it is empty."""
    n = rows.shape[0]

    def work() -> Any:
        checked = None if weights is None else amounts("sample_weight", weights, n, "row")
        return job(RawTable(rows), checked, part)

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
