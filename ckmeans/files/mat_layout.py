"""Walk a .mat file of version 5 to 7 before SciPy does.

SciPy trusts the types and counts in a file: a wrong type crashes it, and a wrong count has it fill
gigabytes. This reads the tags in SciPy's order, and skips the numbers.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ckmeans.files.sizes import ARRAY_BYTES, require_unpackable

_HEADER_BYTES, _TAG_BYTES = 128, 8
_BLOCK_BYTES = 2**14  # unpacks to 16 MiB at most
_MOST_DIMENSIONS = 32  # that SciPy reads
# The format's numbers for the types of element, and for the classes of array.
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_MATRIX, _COMPRESSED = 14, 15
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_CLASS_BITS, _COMPLEX_BIT = 0xFF, 0x800


def check(path: Path, file: BinaryIO, only: str | None = None) -> None:
    """Raise a ValueError if a variable is damaged or too large. `only` names the one to check."""
    file.seek(0)
    order = "<" if file.read(_HEADER_BYTES).endswith(b"IM") else ">"
    unpacked = 0
    while len(tag := file.read(_TAG_BYTES)) == _TAG_BYTES:
        kind, size = struct.unpack(f"{order}II", tag)
        end = file.tell() + size
        if kind == _COMPRESSED:
            walk = _Walk(path, order, map(zlib.decompressobj().decompress, _blocks(file)), unpacked)
            walk.words(2)
        else:
            walk = _Walk(path, order, _blocks(file), unpacked)
        if walk.array(only):
            if only:
                return
            unpacked = walk.claimed
        file.seek(end)


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.read(_BLOCK_BYTES), b"")


class _Walk:
    """One variable. What is skipped last is never unpacked, so a plain matrix costs nothing."""

    def __init__(self, path: Path, order: str, blocks: Iterator[bytes], claimed: int) -> None:
        self.path, self.order, self.blocks, self.claimed = path, order, blocks, claimed
        self.file_bytes = path.stat().st_size
        self.buffer, self.at = b"", 0

    def array(self, only: str | None = None) -> bool:
        """Walk what follows an array's tag. Return False if it is not the one named."""
        flags = self.words(4)[2]
        kind = flags & _CLASS_BITS
        if kind == _OPAQUE:
            for _ in ("name", "type system", "class"):
                self.element()
            self.children(1)
            return only is None
        size = math.prod(self.integers())
        if only is None:
            self.element()
        elif self.content() != only.encode():
            return False
        if kind in (_STRUCT, _OBJECT):
            if kind == _OBJECT:
                self.element()
            (name_length,) = self.integers()
            n_fields = self.element() // name_length
            self.claim(_TAG_BYTES * size)  # SciPy makes room even if there are no fields
            self.children(size * n_fields)
        elif kind in (_CELL, _FUNCTION):
            self.children(size if kind == _CELL else 1)
        elif kind == _CHAR:
            if not self.element():
                self.claim(_TAG_BYTES * size)  # SciPy fills it with spaces
        else:
            for _ in range((3 if kind == _SPARSE else 1) + bool(flags & _COMPLEX_BIT)):
                self.element()
        return True

    def children(self, count: int) -> None:
        for _ in range(count):
            kind, size = self.words(2)
            if kind != _MATRIX:
                raise ValueError("a cell or a field is no array")
            self.claim(_TAG_BYTES)
            if size:
                self.array()

    def element(self) -> int:
        """Skip some numbers or letters, and return how many bytes they take."""
        size, padded = self.tag()
        self.at += padded
        return size

    def content(self) -> bytes:
        size, padded = self.tag()
        return self.read(padded)[:size]

    def integers(self) -> tuple[int, ...]:
        content = self.content()
        if not 0 < len(content) // 4 <= _MOST_DIMENSIONS:
            raise ValueError("an array has no dimensions, or too many")
        return struct.unpack(f"{self.order}{len(content) // 4}I", content)

    def tag(self) -> tuple[int, int]:
        """An element's bytes, without and with its padding."""
        (word,) = self.words(1)
        # Up to four bytes share the tag, whose first word then holds their number too.
        size, kind = divmod(word, 2**16)
        padded = 4
        if not size:
            (size,) = self.words(1)
            padded = size + -size % _TAG_BYTES
        if kind not in _PLAIN_TYPES:
            raise ValueError(f"it has data of the unknown type {kind}")
        self.claim(size)
        return size, padded

    def claim(self, n_bytes: int) -> None:
        self.claimed += n_bytes
        require_unpackable(self.path, self.file_bytes, self.claimed, ARRAY_BYTES)

    def words(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f"{self.order}{count}I", self.read(4 * count))

    def read(self, count: int) -> bytes:
        while self.at + count > len(self.buffer):
            if (block := next(self.blocks, None)) is None:
                raise ValueError("it ends inside a variable")
            passed = min(self.at, len(self.buffer))
            self.buffer, self.at = self.buffer[passed:] + block, self.at - passed
        self.at += count
        return self.buffer[self.at - count : self.at]
