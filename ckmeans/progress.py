"""Follow a long fit, for instance to draw a progress bar.

Examples
--------
>>> from ckmeans import KModes, progress
>>> stages = set()
>>> with progress.listening(lambda stage, done, total: stages.add(stage)):
...     model = KModes(2, random_state=0).fit([["a"], ["a"], ["b"]])
>>> "start" in stages
True
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

__all__ = ["listening"]

Listener = Callable[[str, int, int], None]
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Within this `with` block, fits call `listener(stage, done, total)` as they go.

    Parameters
    ----------
    listener : function
        It gets the name of a stage, such as "start", "iteration" or "choosing K", the steps done,
        and the most steps that the stage can take. A stage may end early, and may come again.

    Examples
    --------
    >>> from ckmeans import AdaptiveKMeans, choose_k, progress
    >>> def show(stage, done, total):
    ...     if stage == "choosing K":
    ...         print(done, "of", total)
    >>> X = [[x + step / 10] for x in (0, 20) for step in range(10)]
    >>> with progress.listening(show):
    ...     choice = choose_k(AdaptiveKMeans(random_state=0), X, [2, 3])
    1 of 2
    2 of 2
    """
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
