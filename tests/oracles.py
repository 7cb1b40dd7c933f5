"""The library's formulas in plain NumPy and Python. Nothing here imports it."""

from collections import Counter
from itertools import combinations
from math import sqrt

import numpy as np

COUNTED_VALUES = 255


def normalised(w):
    return w / w.sum(axis=-1, keepdims=True)


def softmax(x):
    return normalised(np.exp(x - x.max(axis=-1, keepdims=True)))


def rounding_variance(column):
    values = np.unique(column[~np.isnan(column)])
    if not 1 < len(values) <= COUNTED_VALUES:
        return 0.0
    return (np.ptp(values) / (len(values) - 1)) ** 2 / 12


class WeightedKMeans:
    """The scaling and smoothing that X gives, and one step of the method. NaN is a gap."""

    def __init__(
        self, X, weighting="power", beta=2.0, smoothing=0.2, scale=True, momentum=0.5, sharpness=1.5
    ):
        self.X = np.asarray(X, float)
        self.weighting, self.beta = weighting, beta
        self.momentum, self.sharpness = momentum, sharpness
        centred = self.X - np.nanmedian(self.X, axis=0)
        self.unit = np.nanstd(centred, axis=0) if scale else np.ones(self.X.shape[1])
        scaled = centred / self.unit
        self.variance = np.nanvar(scaled, axis=0)
        self.s = np.zeros(len(self.unit))
        if smoothing:
            self.s += smoothing * self.variance.mean() + [rounding_variance(c) for c in scaled.T]

    def distances(self, centres, weights, rows=None):
        rows = self.X if rows is None else np.asarray(rows, float)
        terms = ((rows[:, None] - centres) / self.unit) ** 2 + self.s
        total = np.nansum(weights**self.beta * terms, axis=2)
        present = ~np.isnan(rows)
        if self.weighting == "none" or present.all():
            return total
        return total * (present.mean(axis=1)[:, None] / (present @ weights.T)) ** self.beta

    def dispersions(self, labels, centres):
        """A cluster's share of gaps in a column counts as that much of a row of the table's."""
        found = []
        for k, centre in enumerate(centres):
            squares = ((self.X[labels == k] - centre) / self.unit) ** 2
            absent = np.isnan(squares).mean(axis=0)
            present = (~np.isnan(squares)).sum(axis=0)
            found.append((np.nansum(squares, axis=0) + absent * self.variance) / (present + absent))
        return np.array(found)

    def update(self, labels, weights):
        centres = np.array([np.nanmean(self.X[labels == k], axis=0) for k in range(len(weights))])
        v = self.dispersions(labels, centres)
        if self.weighting == "power":
            weights = normalised((v + self.s) ** (-1 / (self.beta - 1)))
        elif self.weighting == "soft":
            weights = self.momentum * weights + (1 - self.momentum) * softmax(-self.sharpness * v)
        elif self.weighting == "entropy":
            weights = softmax(self.sharpness * v.shape[1] * normalised(1 / (1 + v)))
        return centres, weights

    def run(self, centres, steps):
        """The centres, weights and distances after that many updates."""
        weights = np.full(np.shape(centres), 1 / self.X.shape[1])
        for _ in range(steps):
            labels = self.distances(centres, weights).argmin(axis=1)
            centres, weights = self.update(labels, weights)
        return centres, weights, self.distances(centres, weights)


def mismatches(rows, modes):
    """Rows x modes x columns. None is a gap, which is no mismatch."""
    return np.array(
        [
            [
                [a is not None and b is not None and a != b for a, b in zip(x, z, strict=True)]
                for z in modes
            ]
            for x in rows
        ],
        float,
    )


def mode(rows):
    """Each column's most frequent value: of several, the smallest."""
    counts = [Counter(v for v in column if v is not None) for column in zip(*rows, strict=True)]
    return [max(sorted(count), key=count.get) for count in counts]


def farthest_rows(rows, k):
    rows = [tuple(row) for row in rows]
    apart = mismatches(rows, rows).sum(axis=2)
    taken = list(max(combinations(range(len(rows)), 2), key=lambda pair: apart[pair]))
    while len(taken) < k:
        left = [i for i, row in enumerate(rows) if row not in [rows[t] for t in taken]]
        taken.append(max(left, key=lambda i: apart[i, taken].sum()))
    return taken[:k]


def masses(cell, frame):
    """Any form of cell as a dict from frozensets to masses."""
    found = Counter()
    for key, mass in (cell if isinstance(cell, dict) else {_frozen(cell): 1.0}).items():
        if key is None:
            key = frame
        found[frozenset(key if isinstance(key, set | frozenset) else [key])] += mass
    return dict(found)


def _frozen(cell):
    return frozenset(cell) if isinstance(cell, set) else cell


def jousselme(m1, m2):
    gap = {subset: m1.get(subset, 0) - m2.get(subset, 0) for subset in {*m1, *m2}}
    form = sum(gap[a] * gap[b] * len(a & b) / len(a | b) for a in gap for b in gap)
    return sqrt(max(form, 0) / 2)


def committed(cell, frame, ignorance):
    """How much a cell counts, and the masses by which it is compared."""
    m = masses(cell, frame)
    if ignorance == "compare":
        return 1.0, m
    m.pop(frozenset(frame), None)
    weight = sum(m.values())
    return weight, {subset: mass / weight for subset, mass in m.items()}


def belief_mode(cells, frame, ignorance):
    total = Counter()
    for cell in cells:
        weight, m = committed(cell, frame, ignorance)
        total.update({subset: weight * mass for subset, mass in m.items()})
    return {subset: mass / sum(total.values()) for subset, mass in total.items()}


def belief_distances(rows, modes, frames, ignorance):
    def term(cell, mode, frame):
        weight, m = committed(cell, frame, ignorance)
        return weight * jousselme(m, mode)

    return np.array([[sum(map(term, row, mode, frames)) for mode in modes] for row in rows])


def same_split(a, b):
    """Whether two labellings differ only in the clusters' numbers."""
    a, b = list(a), list(b)
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))
