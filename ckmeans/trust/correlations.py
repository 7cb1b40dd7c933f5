"""The correlations within a mixture's clusters, and how far a cell departs from them."""

import numpy as np
from numpy.typing import NDArray

from .._checks import Floats, Indices
from ..models.fitted_mixture import FittedMixture

LEAST_UNEXPLAINED = 0.005  # of a column's variance, so that a sum of others may be off by rounding
POOLED_ROWS = 10  # a column, for which a cluster's own covariance leans on that of all
PLAIN_ROWS = 2  # imagined rows a column with no correlation, since few rows show too much


def correlations(fitted: FittedMixture) -> tuple[Indices, list[Floats]]:
    """The numeric columns that have a covariance, and each cluster's correlations among them.

    They come from the fit's sums. The components' own covariances have a floor, which serves the
    search but blurs a strong correlation.
    """
    sums, joint, tiny = fitted.sums, fitted.components.joint, np.finfo(float).tiny
    numeric = np.flatnonzero(joint < fitted.metric.n_numeric)
    columns, d = joint[numeric], len(numeric)
    if d < 2:
        return columns, []
    means = sums.moments[0][:, columns] / np.maximum(sums.pulls, tiny)[:, None]
    explained = sums.pulls[:, None, None] * means[:, :, None] * means[:, None, :]
    scatter = sums.scatter[:, numeric][:, :, numeric]
    pooled = (scatter.sum(axis=0) - explained.sum(axis=0)) / sums.pulls.sum()
    covariances = [pooled] * fitted.n_clusters
    if len(scatter) > 1:
        lean = POOLED_ROWS * d * fitted.space.row_weight
        covariances = list(
            (scatter - explained + lean * pooled) / (sums.pulls + lean)[:, None, None]
        )
    noise = LEAST_UNEXPLAINED + PLAIN_ROWS * d * fitted.space.row_weight / sums.sizes.sum()
    found = []
    for covariance in covariances:
        covariance = covariance + np.diag(fitted.space.rounding_variance[columns])
        stds = np.sqrt(np.maximum(covariance.diagonal(), tiny))
        correlation = (covariance / np.outer(stds, stds)).clip(-1, 1)
        np.fill_diagonal(correlation, 1)
        # Gaps can leave correlations that no table could have.
        ridge = noise - min(np.linalg.eigvalsh(correlation)[0], 0)
        found.append((correlation + ridge * np.eye(d)) / (1 + ridge))
    return columns, found


def residuals(
    scores: Floats, present: NDArray[np.bool_], correlation: Floats, limit: float
) -> Floats:
    """How many standard deviations each cell lies from what the row's other cells predict.

    It is 0 throughout a row with gaps in which none can pass `limit`.
    """
    precision = np.linalg.inv(correlation)
    # Unlike a matrix product, this rounds a row alike whatever rows come with it.
    pulls = np.einsum("ij,jk->ik", scores, precision)
    found = np.abs(pulls) / np.sqrt(precision.diagonal())
    has_gaps = ~present.all(axis=1)
    found[has_gaps] = 0
    # However gaps are filled, the row's Mahalanobis distance bounds each of its residuals.
    rows = np.flatnonzero(has_gaps & ((pulls * scores).sum(axis=1) > limit**2))
    patterns, pattern_of = np.unique(present[rows], axis=0, return_inverse=True)
    for i, pattern in enumerate(patterns):
        at = np.ix_(rows[pattern_of.ravel() == i], np.flatnonzero(pattern))
        found[at] = residuals(scores[at], present[at], correlation[np.ix_(pattern, pattern)], limit)
    return np.asarray(found)
