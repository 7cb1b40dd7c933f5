"""A file's bytes as text. chardet finds the encoding."""

import codecs
import re
from pathlib import Path

import chardet

from ckmeans._messages import warn
from ckmeans.files import streams

# Left to choose among more code pages, detectors read `España` and `£5` as Russian or Polish.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_ENCODING_BYTES = 16_000_000  # a file's first accent may come late
_CONTROLS = bytes([*range(1, 9), 11, 12, *range(14, 32)])
# For `bytes.translate`. Detectors that are shown control characters take the text for binary.
CONTROLS_AS_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))


def read_utf8(path: Path, encoding: str | None) -> tuple[bytes, str]:
    """The file's text in UTF-8, and the encoding that it had. UTF-8 itself is passed unchecked."""
    data = streams.read_bytes(path)
    found = encoding or _detect(data)
    try:
        found = codecs.lookup(found or "").name.replace("ascii", "utf-8")
        if found != "utf-8":
            data = data.decode(found).encode()
    except (UnicodeError, LookupError) as error:
        raise undecodable(path, found) from error
    if found == "cp1252" and not encoding:
        _note_code_page(data)
    return data, found


def read_text(path: Path, encoding: str | None) -> str:
    data, found = read_utf8(path, encoding)
    try:
        return data.decode("utf-8-sig")
    except UnicodeError as error:
        raise undecodable(path, found) from error


def undecodable(path: Path, encoding: str | None) -> ValueError:
    return ValueError(
        f"{path} cannot be read as {encoding or 'plain'} text. If it is text, name its "
        "encoding with --encoding, such as utf-8, cp1252, cp1251 or gbk."
    )


def _detect(data: bytes) -> str | None:
    # The library is given more than it reads, so that it knows that a last letter may be cut.
    start = data[: _ENCODING_BYTES + 1].translate(CONTROLS_AS_SPACES)
    found = chardet.detect(start, max_bytes=_ENCODING_BYTES, include_encodings=_ENCODINGS)
    return found["encoding"]


def _note_code_page(data: bytes) -> None:
    """Other code pages cannot be told from this one for sure, but a reader sees it in one word."""
    if word := re.search(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]{0,20}", data):
        warn(
            f"Read the text as Windows-1252, which gives {word[0].decode(errors='ignore')!r}. If "
            "that is garbled, name the encoding with --encoding, such as cp1251 or gbk."
        )
