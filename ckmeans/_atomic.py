"""Write a file whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path, with the same suffixes, that takes the place of `path` on success."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist. Create it first.")
    if target.exists() and not target.is_file():
        raise OSError(f"Cannot write {path}: it is not a regular file. Choose another name.")
    suffixes = "".join(Path(path).suffixes[-2:])  # two for `.csv.gz`
    scratch = target.with_name(f".{uuid.uuid4().hex}{suffixes}")
    try:
        if target.exists():
            # A private file must stay private, while it is being written too.
            scratch.touch()
            shutil.copymode(target, scratch)
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
