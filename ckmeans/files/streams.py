"""A file's bytes, whether it is plain, compressed, alone in a .zip, or the standard input."""

import io
import sys
import zipfile
from pathlib import Path
from typing import IO, BinaryIO

from xopen import xopen

from ckmeans.files.sizes import TEXT_BYTES, require_unpackable
from ckmeans.files.unread import if_damaged

STANDARD_INPUT = Path("-")
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_BLOCK_BYTES = 2**24  # unpacked between two looks at the size


def read_bytes(path: Path) -> bytes:
    """Read the whole file, decompressed."""
    if path == STANDARD_INPUT and sys.stdin.isatty():
        raise ValueError("`-` reads the standard input, but nothing is piped to it.")
    packed = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
    blocks, n_bytes = [], 0
    with if_damaged(path, "a compressed file"), _unpacking(path, io.BytesIO(packed)) as file:
        # A plain file is one block, which is not copied.
        while block := file.read(max(len(packed), _BLOCK_BYTES)):
            blocks.append(block)
            n_bytes += len(block)
            require_unpackable(path, len(packed), n_bytes, TEXT_BYTES)
    return b"".join(blocks)


def _unpacking(path: Path, packed: BinaryIO) -> IO[bytes]:
    if path.suffix.lower() == ".zip":
        return zipfile.ZipFile(packed).open(_only_member(path))
    return xopen(packed, "rb", threads=0, format=_codec(path))


def _codec(path: Path) -> str | None:
    return path.suffix.lower()[1:] if is_compressed(path) else None


def is_compressed(path: Path) -> bool:
    """Whether the name ends in one of `COMPRESSED`."""
    return path.suffix.lower() in COMPRESSED


def open_to_write(path: Path) -> BinaryIO:
    """Open a file that is compressed if its name says so."""
    return xopen(path, "wb", threads=0, format=_codec(path))


def inner_suffix(path: Path) -> str:
    """The suffix of what the file holds, in lower case: `.csv` for `a.csv.gz`."""
    suffix = path.suffix.lower()
    if suffix == ".zip" and zipfile.is_zipfile(path):
        return Path(_only_member(path)).suffix.lower()
    return Path(path.stem).suffix.lower() if is_compressed(path) else suffix


def _only_member(path: Path) -> str:
    with if_damaged(path, "a compressed file"), zipfile.ZipFile(path) as archive:
        files = [member.filename for member in archive.infolist() if not member.is_dir()]
    # macOS adds hidden files to every archive.
    names = [name for name in files if not Path(name).name.startswith(".")]
    if len(names) != 1:
        raise ValueError(
            f"{path} holds {len(names)} files, not one. Unpack it, and name the table."
        )
    return names[0]
