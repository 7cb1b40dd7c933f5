"""What a job found in some blocks, told as a table in memory would tell it: once, by its row."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

from .._checks import amounts
from .._messages import COUNTED_FROM_ZERO, Advice, BadRow, advised, listed, warn
from ..columns.raw import RawTable
from .input_source import Combine, Job

MOST_NAMED = 30  # columns with one problem; more mean that the whole table has it
_AS_IN_THE_FIT = Advice(
    "Give the columns as they were in fit, or fit again.",
    "Give the columns as they were in the file of the fit, or run ckmeans fit again.",
)


class Change(NamedTuple):
    """How a column differs from that of the fit. Blocks that agree give equal changes."""

    column: Any
    problem: str  # completes the sentence "Column 'x' ..."
    is_fatal: bool = False  # no other column is recognised either


class Outcome(NamedTuple):
    """What a job found in consecutive blocks. Rows are numbered from the first of them."""

    lengths: list[int]
    values: list[Any]
    error: Exception | None = None
    n_blank: int = 0
    first_blank: int = 0
    changes: tuple[tuple[Change, int], ...] = ()  # each with the rows of the blocks that show it

    def changes_in_most_rows(self) -> list[Change]:
        """One block of a sorted table may be unlike the fit, where the whole is not."""
        n_rows = sum(self.lengths)
        rows: Counter[Change] = Counter()
        for change, n in self.changes:
            rows[change._replace(is_fatal=False)] += n
        fatal = {change.column for change, n in self.changes if change.is_fatal and 2 * n > n_rows}
        return [c._replace(is_fatal=c.column in fatal) for c, n in rows.items() if 2 * n > n_rows]

    def shifted(self, offset: int) -> "Outcome":
        error = self.error.shifted(offset) if isinstance(self.error, BadRow) else self.error
        return self._replace(error=error, first_blank=self.first_blank + offset)

    def told(self) -> list[Any]:
        """The values, after raising or warning as a table in memory would have."""
        if self.error is not None:
            raise self.error
        report_changes(self.changes_in_most_rows())
        if self.n_blank:
            report_blank(self.n_blank, self.first_blank)
        return self.values


@dataclass
class _Notes:
    """What a job on a block would have warned of."""

    n_blank: int = 0
    first_blank: int = 0
    changes: Sequence[Change] = ()


_notes: ContextVar[_Notes | None] = ContextVar("notes", default=None)


def report_changes(changes: Sequence[Change]) -> None:
    """Warn of columns that have changed. In a block, note them for one warning at the end."""
    if not changes:
        return
    if (notes := _notes.get()) is not None:
        notes.changes = changes
        return
    columns: dict[str, list[str]] = {}
    for change in changes:
        columns.setdefault(change.problem, []).append(repr(change.column))
    found = " ".join(
        f"Column {names[0]} {problem}."
        if len(names) == 1
        else f"Each of the columns {listed(names, MOST_NAMED)} {problem}."
        for problem, names in columns.items()
    )
    if all(change.is_fatal for change in changes):
        problem = f"The model recognises no column of these rows. {found}"
        raise advised(ValueError, problem, _AS_IN_THE_FIT)
    problem = f"These rows are unlike those of the fit, so their clusters may be wrong. {found}"
    warn(advised(UserWarning, problem, _AS_IN_THE_FIT))


def report_blank(count: int, first: int | str) -> None:
    """Warn of rows with no information. In a block, note them for one warning at the end."""
    if (notes := _notes.get()) is not None:
        notes.n_blank, notes.first_blank = count, int(first)
        return
    problem = (
        f"{count} rows have no information in any column that counts, the first being row {first}. "
        "They go to the largest cluster."
        if count > 1
        else f"There is no information in row {first}, in any column that counts. It goes to the "
        "largest cluster."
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
    notes = _Notes()
    token = _notes.set(notes)
    try:
        value = work()
    except (ValueError, TypeError) as error:
        return Outcome(lengths, [], error)
    finally:
        _notes.reset(token)
    return Outcome(
        lengths,
        [] if value is None else [value],
        n_blank=notes.n_blank,
        first_blank=notes.first_blank,
        changes=tuple((change, sum(lengths)) for change in notes.changes),
    )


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
    changes: Counter[Change] = Counter()
    for outcome in outcomes:
        changes.update(dict(outcome.changes))
    return (total or Outcome(lengths, values))._replace(
        n_blank=sum(outcome.n_blank for outcome in outcomes),
        first_blank=next((outcome.first_blank for outcome in outcomes if outcome.n_blank), 0),
        changes=tuple(changes.items()),
    )
