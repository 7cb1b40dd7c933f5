"""A file's bytes, whether it is plain, compressed, alone in a .zip, or the standard input."""

import sys
import zipfile
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

STANDARD_INPUT = Path("-")
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def read_bytes(path: Path) -> bytes:
    """Read the whole file, decompressed."""
    if path == STANDARD_INPUT and sys.stdin.isatty():
        raise ValueError("`-` reads the standard input, but nothing is piped to it.")
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                return archive.read(_only_member(archive))
        with xopen(str(path), "rb", threads=0) as file:
            return file.read()
    except (MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # Each decompressor has error types of its own.
        raise ValueError(f"{path} cannot be read as a compressed file: {error}") from error


def is_compressed(path: Path) -> bool:
    """Whether the name ends in one of `COMPRESSED`."""
    return path.suffix.lower() in COMPRESSED


def open_to_write(path: Path) -> BinaryIO:
    """Open a file that is compressed if its name says so."""
    codec = path.suffix.lower()[1:] if is_compressed(path) else None
    return xopen(path, "wb", threads=0, format=codec)


def inner_suffix(path: Path) -> str:
    """The suffix of what the file holds, in lower case: `.csv` for `a.csv.gz`."""
    suffix = path.suffix.lower()
    if suffix == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return Path(_only_member(archive)).suffix.lower()
    return Path(path.stem).suffix.lower() if is_compressed(path) else suffix


def _only_member(archive: zipfile.ZipFile) -> str:
    # macOS adds hidden files to every archive.
    names = [
        member.filename
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")
    ]
    if len(names) != 1:
        raise ValueError(
            f"{archive.filename} holds {len(names)} files, not one. Unpack it, and name the table."
        )
    return names[0]
