"""Run a command, and turn what goes wrong into one line and an exit code."""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from ckmeans._messages import for_command
from ckmeans.cli.arguments import parser
from ckmeans.cli.console import progress_bar, say

# A shell reports a process that a signal ended as 128 plus the signal's number.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 on success, 1 for bad input and 130 on Ctrl-C. Bad usage exits with 2."""
    args = parser().parse_args(argv)
    args.notes = []

    def note(message: Warning | str, *_: Any, **__: Any) -> None:
        if (text := for_command(message)) not in args.notes:
            args.notes.append(text)
            say(f"note: {text}")

    try:
        with warnings.catch_warnings(), progress_bar():
            warnings.simplefilter("always", UserWarning)
            warnings.simplefilter("ignore", DeprecationWarning)
            warnings.showwarning = note
            import_module(f"ckmeans.cli.{args.command}").run(args)
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python must not flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        say("ckmeans: interrupted")
        return _INTERRUPTED
    except MemoryError:
        say("ckmeans: error: Out of memory. A folder of Parquet files is read piece by piece.")
        return 1
    except (ValueError, TypeError, OSError) as error:
        say(f"ckmeans: error: {for_command(error)}")
        return 1
    return 0
