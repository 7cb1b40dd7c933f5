"""How large a table a small file may stand for."""

from pathlib import Path

# 800 MB of numbers, which a fit copies more than once, from a file that may be a few kilobytes.
_MOST_FILLED_CELLS = 100_000_000
MOST_COLUMNS = 2**20  # each takes a few kilobytes, even if it is empty
_MOST_RATIO = 100  # a table seldom packs to less than a twentieth
# One of zeros does, so these sizes always pass. Reading text takes several times its own size.
TEXT_BYTES, ARRAY_BYTES = 2**28, 2**30


class TooLarge(ValueError):
    """A file is past a limit, and need not be damaged."""


def require_unpackable(path: Path, packed: int, unpacked: int, always: int) -> None:
    """Refuse a file that unpacks to far more than its own size, and to more than `always` bytes."""
    if unpacked > max(always, _MOST_RATIO * packed):
        raise TooLarge(
            f"{path} unpacks to over {always >> 20:,} MiB and {_MOST_RATIO} times its size, which "
            "is the limit. Unless it is damaged, unpack it, or save the table uncompressed, as in "
            "a plain CSV file."
        )


def require_columns(what: str, n_columns: int, advice: str) -> None:
    if n_columns > MOST_COLUMNS:
        raise TooLarge(
            f"{what} has {n_columns:,} columns, and the limit is {MOST_COLUMNS:,}. {advice}"
        )


def require_room(what: str, n_rows: int, n_columns: int) -> None:
    """Refuse a sparse table that would be huge with its empty cells filled in."""
    if n_rows * n_columns > _MOST_FILLED_CELLS:
        raise TooLarge(
            f"{what} is sparse, and its {n_rows:,} x {n_columns:,} cells are more than the "
            f"{_MOST_FILLED_CELLS:,} that can be filled in. Keep fewer rows or columns."
        )
