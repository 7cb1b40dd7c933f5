"""A file's text, for the formats whose parsers take text and not bytes."""

from pathlib import Path

from ckmeans.files import streams
from ckmeans.files.delimited import _detect_encoding, _note_code_page


def read_text(path: Path, encoding: str | None) -> str:
    """Decompress and decode as for delimited text."""
    data = streams.read_bytes(path)
    found = encoding or _detect_encoding(data)
    try:
        text = data.decode("utf-8" if found == "ascii" else found or "")
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} cannot be read as {found or 'plain'} text. Name its encoding with --encoding."
        ) from error
    if not encoding and (found or "").lower() in ("cp1252", "windows-1252"):
        _note_code_page(text.encode())
    return text.removeprefix("\ufeff")
