"""JSON and ARFF under another name, or piped in. Both would parse as CSV, and wrongly."""

import os
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from xopen import xopen

from ckmeans.files.streams import STANDARD_INPUT

_OPENING_BYTES = 2**16  # an ARFF file may start with pages of comments
_OPENINGS = {
    ".json": re.compile(rb'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\['),
    ".arff": re.compile(rb"(?i)(%[^\r\n]*[\r\n]\s*)*@relation\s"),
}


def shown_suffix(path: Path) -> str | None:
    """The suffix of the format that the text opens as, if it is one of these."""
    opening = _opening(path).removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((suffix for suffix, form in _OPENINGS.items() if form.match(opening)), None)


def _opening(path: Path) -> bytes:
    """The first bytes, where looking does not use them up."""
    if path != STANDARD_INPUT:
        return _first_bytes(path) if path.is_file() else b""
    if sys.stdin.isatty():
        return b""
    # A pipe can be read only once, so a nameless copy takes its place.
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        copy.seek(0)
        os.dup2(copy.fileno(), sys.stdin.fileno())
    opening = _first_bytes(path)
    os.lseek(sys.stdin.fileno(), 0, os.SEEK_SET)
    return opening


def _first_bytes(path: Path) -> bytes:
    # The reader reports a damaged file.
    with suppress(Exception), xopen(str(path), "rb", threads=0) as file:
        return file.read(_OPENING_BYTES)
    return b""
