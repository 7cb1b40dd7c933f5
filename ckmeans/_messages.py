"""Warnings and errors: how they reach the caller, name a row, and advise each kind of user."""

import os
import sys
import warnings
from typing import Any, NamedTuple, TypeVar

Raised = TypeVar("Raised", bound=Exception)
_PACKAGE = os.path.dirname(__file__) + os.sep


class Advice(NamedTuple):
    """A remedy in the words of each door."""

    python: str
    command: str


DROP_COLUMN = Advice("Drop it, or give it 0 in column_weights.", "Leave it out with --drop.")
FEWER_CLUSTERS = Advice("Lower n_clusters.", "Lower -k.")
NO_ADVICE = Advice("", "")
COUNTED_FROM_ZERO = "Rows and columns count from 0 here, without the header."


def advised(kind: type[Raised], problem: str, advice: Advice) -> Raised:
    """An error or warning that ends in the advice for Python, and carries that for the command."""
    raised = kind(f"{problem} {advice.python}".rstrip())
    raised.__dict__["for_command"] = f"{problem} {advice.command}"
    return raised


def for_command(raised: Exception | str) -> str:
    """The text of an error or warning, as the command should print it."""
    if isinstance(raised, BadRow):
        # The command's own messages number the rows as a spreadsheet does.
        return f"{raised.ending_in(raised.advice.command)} {COUNTED_FROM_ZERO}"
    return getattr(raised, "for_command", str(raised))


def warn(message: str | Warning, category: type[Warning] = UserWarning) -> None:
    """Warn, pointing at the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def listed(items: Any, most: int = 12) -> str:
    """Join the first few items, and count the rest."""
    items = list(items)
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")


class BadRow(ValueError):
    """An error that names a row, whose number can be corrected when it was found in a block."""

    def __init__(self, before: str, row: int, after: str, advice: Advice = NO_ADVICE) -> None:
        super().__init__(before, row, after)
        self.advice = advice

    def __str__(self) -> str:
        return self.ending_in(self.advice.python)

    def ending_in(self, remedy: str) -> str:
        before, row, after = self.args
        return f"{before}{row}{after} {remedy}".rstrip()

    def shifted(self, offset: int) -> "BadRow":
        before, row, after = self.args
        return type(self)(before, row + offset, after, self.advice)


class BadType(BadRow, TypeError):
    """A cell of the wrong type."""


def bad_cell(
    row: int, column: Any, problem: str, error: type[BadRow] = BadRow, advice: Advice = NO_ADVICE
) -> BadRow:
    where = "" if column is None else f", column {column!r},"
    return error("The cell in row ", int(row), f"{where} {problem}", advice)
