"""Check a command's files before any work, and write its outputs all or none."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ckmeans._atomic import replacing
from ckmeans.cli.console import say
from ckmeans.files.streams import STANDARD_INPUT


def require_suffix(option: str, path: Path | None, suffixes: Sequence[str]) -> None:
    """Refuse an output whose name asks for a format that cannot be written."""
    if path and path.suffix.lower() not in suffixes:
        raise ValueError(f"{option} {path} must end in {' or '.join(suffixes)}.")


@contextmanager
def writing(
    inputs: Sequence[Path], outputs: Mapping[str, Path | None]
) -> Iterator[dict[str, Path]]:
    """Yield a scratch path for each option given. They take their places if the block succeeds."""
    inputs = [path for path in inputs if path != STANDARD_INPUT]
    for path in inputs:
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist.")
    taken = dict.fromkeys(inputs, "an input")
    wanted = {option: path for option, path in outputs.items() if path}
    for option, path in wanted.items():
        for other, role in taken.items():
            if _overlaps(path, other):
                raise ValueError(
                    f"{option} {path} would overwrite {other}, which is {role}. Use another name."
                )
        if path.parent.is_dir() and not os.access(path.parent, os.W_OK):
            raise PermissionError(f"Cannot write {path}: its folder is read-only. Use another one.")
        taken[path] = f"given to {option}"
    with ExitStack() as stack:
        yield {option: stack.enter_context(replacing(path)) for option, path in wanted.items()}


def announce(outputs: Mapping[str, Path | None]) -> None:
    """Say which files were written."""
    for path in filter(None, outputs.values()):
        numbering = " (clusters count from 1 there)" if path.suffix.lower() == ".mat" else ""
        say(f"Wrote {path}{numbering}")


def _overlaps(path: Path, other: Path) -> bool:
    if path.exists() and other.exists() and path.samefile(other):
        return True
    return path.resolve().is_relative_to(other.resolve())
