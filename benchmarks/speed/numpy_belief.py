"""Belief K-modes, `ignorance="skip"`, in vectorised NumPy: the baseline, for want of a peer."""

import numpy as np


def fit(
    masses: np.ndarray, sets: np.ndarray, modes: np.ndarray, max_iter: int
) -> tuple[np.ndarray, int]:
    """Return the labels and the number of iterations.

    `sets` is a mask of focal sets x values, with the whole frame last. `masses` is columns x rows
    x focal sets, and `modes` is columns x clusters x focal sets.
    """
    sets, masses, modes = sets[:-1], masses[..., :-1], modes[..., :-1]
    jaccard = (sets[:, None] & sets).sum(axis=2) / (sets[:, None] | sets).sum(axis=2)
    weight = masses.sum(axis=2, keepdims=True)
    committed = np.divide(masses, weight, out=np.zeros(masses.shape), where=weight > 0)
    own = np.einsum("jif,jif->ji", committed @ jaccard, committed)[..., None] / 2
    overall = masses.sum(axis=1, keepdims=True) / weight.sum(axis=1, keepdims=True)
    n, k = masses.shape[1], modes.shape[1]
    seen: set[bytes] = set()
    while len(seen) < max_iter:
        distances = np.zeros((n, k))
        for j, mode in enumerate(modes):
            product = mode @ jaccard
            term = committed[j] @ -product.T
            term += own[j]
            term += (product * mode).sum(axis=1) / 2
            np.sqrt(np.maximum(term, 0, out=term), out=term)
            term *= weight[j]
            distances += term
        labels = distances.argmin(axis=1)
        if labels.tobytes() in seen:
            return labels, len(seen) + 1
        seen.add(labels.tobytes())
        sums = np.eye(k)[labels].T @ masses
        totals = sums.sum(axis=2, keepdims=True)
        modes = np.divide(sums, totals, out=overall.repeat(k, axis=1), where=totals > 0)
    return labels, max_iter
