"""Run a command, and turn what goes wrong into one line and an exit code."""

import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

from ckmeans._messages import for_command
from ckmeans.cli.arguments import parser
from ckmeans.cli.console import progress_bar, say

# A shell reports a process that a signal ended as 128 plus the signal's number.
_SIGNALLED = 128
_SIGPIPE = 13  # which Windows has no name for
_BLAS_SPIN = "20"  # 2**20 cycles, which still bridges calls that follow one another


class _Stopped(BaseException):
    """Raised with the number of a signal, so that scratch files are removed on the way out."""


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0, 1 for bad input, 130 on Ctrl-C or 143 on SIGTERM. Bad usage exits with 2."""
    args = parser().parse_args(argv)
    args.notes = []

    def note(message: Warning | str, *_: Any, **__: Any) -> None:
        if (text := for_command(message)) not in args.notes:
            args.notes.append(text)
            say(f"note: {text}")

    try:
        with _stopping_cleanly(), warnings.catch_warnings(), progress_bar():
            warnings.simplefilter("always", UserWarning)
            warnings.simplefilter("ignore", DeprecationWarning)
            warnings.showwarning = note
            # With arguments, this is a call from a program whose process it is.
            load = _load_quickly if argv is None else import_module
            load(f"ckmeans.cli.{args.command}").run(args)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough.
        return _SIGNALLED + _SIGPIPE
    except KeyboardInterrupt:
        say("ckmeans: interrupted")
        return _SIGNALLED + signal.SIGINT
    except _Stopped as stop:
        say("ckmeans: terminated")
        return _SIGNALLED + stop.args[0]
    except MemoryError:
        say("ckmeans: error: Out of memory. A folder of Parquet files is read piece by piece.")
        return 1
    except (ValueError, TypeError, OSError) as error:
        say(f"ckmeans: error: {for_command(error)}")
        return 1
    return 0


def _load_quickly(command: str) -> ModuleType:
    """Import a command's module, in a process that is the command's own."""
    # Idle threads of OpenBLAS would spin for a tenth of a second, on cores that have other work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", _BLAS_SPIN)
    # What the imports create lives until the exit, so looking for garbage in it is wasted.
    gc.disable()
    try:
        if command.endswith((".fit", ".predict")) and "pandas" not in sys.modules:
            _load_scikit_learn_alone()
        return import_module(command)
    finally:
        gc.freeze()
        gc.enable()


def _load_scikit_learn_alone() -> None:
    """It works without pandas, but would spend a tenth of a second on loading it and PyArrow."""
    sys.modules["pandas"] = None  # type: ignore[assignment]
    try:
        import_module("sklearn")
    finally:
        del sys.modules["pandas"]


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Turn the signals of `kill` and of a closed terminal into `_Stopped`."""

    def stop(number: int, _: Any) -> None:
        raise _Stopped(number)

    # Only the main thread may set a handler, and `nohup` has asked for one signal to be ignored.
    in_main = threading.current_thread() is threading.main_thread()
    names = ("SIGTERM", "SIGHUP", "SIGBREAK") if in_main else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    handled = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    for number in handled:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
