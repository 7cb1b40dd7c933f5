"""Results go to stdout, and everything else to stderr."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

# A cell must not be able to send commands to the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WIDEST_BAR = 79  # letters; a longer bar tells no more


def say(message: str) -> None:
    """Print a message, over the progress bar if there is one."""
    sys.stderr.write("\r\x1b[K" if sys.stderr.isatty() else "")
    _write(message, sys.stderr)


def show(text: str, data: dict[str, Any], as_json: bool) -> None:
    """Print a command's result, for a person or for a program."""
    sys.stderr.write("\r\x1b[K" if sys.stderr.isatty() else "")
    sys.stderr.flush()
    try:
        _write(json.dumps(data) if as_json else text, sys.stdout)
        sys.stdout.flush()
    except OSError:
        # A closed pipe or a full disk. Python must not flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the library's progress, when stderr is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from tqdm import tqdm

    from ckmeans.progress import listening

    layout = "{desc} {bar} {n_fmt}/{total_fmt} [{elapsed}]"
    width, height = shutil.get_terminal_size()
    size = {"ncols": min(width - 1, _WIDEST_BAR), "nrows": height}
    with tqdm(desc="reading", total=1, leave=False, bar_format=layout, miniters=0, **size) as bar:

        def advance(stage: str, done: int, total: int) -> None:
            bar.desc, bar.total, bar.n = stage, total, done
            bar.update(0)

        with listening(advance):
            yield


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    text = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)
