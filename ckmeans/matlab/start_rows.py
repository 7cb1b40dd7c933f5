"""The rows that `rng('default'); randperm(n, k)` draws in MATLAB and in Octave."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import count

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import choice, whole
from .arguments import positions, unwrapped

# Both use the Mersenne Twister: MATLAB seeds it with a number, and Octave with an array.
SEEDS: dict[str, int | list[int]] = {"matlab": 5489, "octave": [0]}


def randperm(n: int, k: int, flavour: str = "matlab") -> NDArray[np.intp]:
    """The rows that `randperm(n, k)` draws just after the original function resets the generator.

    Parameters
    ----------
    n : int
        The rows are numbered from 1 to n.
    k : int
        How many to draw.
    flavour : "matlab" or "octave"
        The two programs draw different rows. docs/matlab.md says how far each is confirmed.

    Examples
    --------
    >>> from ckmeans import matlab
    >>> matlab.randperm(150, 3).tolist()
    [123, 135, 19]
    """
    k = whole("k", k, 1)
    n = whole("n", n, k)
    flavour = choice("flavour", flavour, SEEDS)
    uniform = iter(_uniform(flavour, 2 * k))
    return np.array((_matlab if flavour == "matlab" else _octave)(n, k, uniform), np.intp)


def start_rows(start: str | ArrayLike, n: int, k: int) -> NDArray[np.int32]:
    """The rows that the argument `start` names, counted from 0."""
    if k > n:
        raise ValueError(f"K is {k}, but X has only {n} rows. K must lie in 1..n.")
    start = unwrapped("start", start)
    if isinstance(start, np.ndarray) and start.dtype.kind == "U" and start.size == 1:
        start = start.item()  # text, as `loadmat` gives it
    if isinstance(start, str):
        start = randperm(n, k, choice("start", start, SEEDS))
    return positions("start", start, k, n, "n")


@lru_cache(maxsize=16)
def _uniform(flavour: str, size: int) -> list[float]:
    # Seeding the generator takes longer than clustering a small table.
    return list(np.random.RandomState(SEEDS[flavour]).random_sample(size).tolist())


def _octave(n: int, k: int, uniform: Iterator[float]) -> list[int]:
    slots: dict[int, int] = {}
    for i in range(k):
        j = i + int(next(uniform) * (n - i))
        slots[i], slots[j] = slots.get(j, j), slots.get(i, i)
    return [slots[i] + 1 for i in range(k)]


def _matlab(n: int, k: int, uniform: Iterator[float]) -> list[int]:
    rows: list[int] = []
    if 4 * k < n:
        slots: dict[int, int] = {}
        for left in range(n, n - k, -1):
            j = int(next(uniform) * left)
            rows.append(slots.get(j, j) + 1)
            slots[j] = slots.get(left - 1, left - 1)
        return rows
    # Rows are picked in rising order, and each is shuffled into those before it.
    picks = count(1) if k == n else _rising_picks(n, k, uniform)
    for m, row in zip(range(k), picks, strict=False):
        j = 0 if k == n and m == 0 else int(next(uniform) * (m + 1))
        rows.append(row)
        rows[m], rows[j] = rows[j], row
    return rows


def _rising_picks(n: int, k: int, uniform: Iterator[float]) -> Iterator[int]:
    passed = 0
    for wanted in range(k, 0, -1):
        u, chance = next(uniform), wanted / (n - passed)
        while u > chance:
            passed += 1
            chance += (1 - chance) * (wanted / (n - passed))
        passed += 1
        yield passed
