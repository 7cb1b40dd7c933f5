"""Let a caller follow a long fit."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Within this block, fits call `listener(stage, done, total)`. A stage may end early."""
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


def report(stage: str, done: int, total: int) -> None:
    for listener in _listeners.get():
        listener(stage, done, total)


def print_line(stage: str, done: int, total: int) -> None:
    """The listener behind `verbose=1`."""
    print(f"{stage} {done} of at most {total}", file=sys.stderr, flush=True)
