"""The definitions, on dense vectors: `m[b]` is the mass of the subset whose bits are b."""

import math
from itertools import product

import numpy as np


def discounted(m, reliability):
    return np.append(reliability * m[:-1], 1 - reliability * (1 - m[-1]))


def combined(sources, rule):
    """The combination, and the conflict."""
    result, returned = np.zeros((2, len(sources[0])))
    for subsets in product(*(np.flatnonzero(m) for m in sources)):
        masses = [m[subset] for m, subset in zip(sources, subsets, strict=True)]
        common = np.bitwise_and.reduce(subsets)
        result[common] += math.prod(masses)
        if not common:
            for subset, mass in zip(subsets, masses, strict=True):
                returned[subset] += math.prod(masses) * mass / sum(masses)
    conflict, result[0] = result[0], 0
    if rule == "dempster":
        result /= 1 - conflict
    elif rule == "yager":
        result[-1] += conflict
    elif rule == "pcr6":
        result += returned
    else:
        result = np.mean(sources, axis=0)
    return result, conflict


def belief(m, subset):
    return sum(m[b] for b in range(1, len(m)) if b & subset == b)


def plausibility(m, subset):
    return sum(m[b] for b in range(1, len(m)) if b & subset)


def pignistic(m, subset):
    return sum(m[b] * (b & subset).bit_count() / b.bit_count() for b in range(1, len(m)))
