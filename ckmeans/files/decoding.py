from pathlib import Path

from ckmeans.files import streams


def read_text(path: Path, encoding: str | None) -> str:
    return streams.read_bytes(path).decode(encoding or "utf-8-sig")
